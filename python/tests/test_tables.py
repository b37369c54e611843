"""Tables and folders as pandas, Polars and `datasets` save them."""

import csv
import random

import datasets
import pandas as pd
import polars as pl
import pytest

import tallygram as tg


def test_json_arrays_and_tables_without_a_header(lm, held_out):
    frame = pd.DataFrame({"n": range(len(held_out)), "text": held_out, "x": float("nan")})
    frame.to_json("flat.json", orient="records")
    frame.to_json("indented.json.gz", orient="records", indent=2, force_ascii=False)
    pl.from_pandas(frame).write_json("polars.json")
    frame.to_csv("bare.csv", header=False, index=False, sep=";", encoding="cp1252")
    frame.to_csv("marked.csv", encoding="utf-8-sig")
    for files in [
        tg.Files("flat.json"),
        tg.Files("indented.json.gz"),
        tg.Files("polars.json"),
        tg.Files("bare.csv", header=False, field=2, encoding="cp1252"),
        tg.Files("marked.csv", encoding="utf-8-sig"),
    ]:
        assert lm.evaluate(files) == lm.evaluate(held_out)
    with pytest.raises(ValueError, match="header=False"):
        lm.evaluate(tg.Files("bare.csv", encoding="cp1252"))


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.json"])
def test_stats_tell_text_from_counts_by_the_columns(command, name):
    def ranked(**columns):
        frame = pl.DataFrame(columns)
        {"a.parquet": frame.write_parquet, "a.feather": frame.write_ipc}.get(
            name, frame.write_json
        )(name)
        return command(f"stats zipf {name}")

    expected = command("stats zipf tea=3 milk=1")
    assert ranked(drink=["tea", "milk"], cups=[3, 1]) == expected
    assert ranked(id=[7, 9], text=["tea tea", "tea milk"]) == expected


def test_a_saved_dataset_is_its_shards(lm, held_out, folder):
    splits = datasets.DatasetDict(test=datasets.Dataset.from_dict({"text": held_out}))
    splits.save_to_disk("saved", num_shards={"test": 3})
    (folder / "saved/README.md").write_text("# A dataset")
    with pytest.warns(UserWarning, match="left out .*README.md.*state.json"):
        assert lm.evaluate(folder / "saved") == lm.evaluate(held_out)


@pytest.mark.parametrize("separator", ",;\t")
def test_cells_are_those_that_the_csv_module_wrote(lm, command, separator):
    rng = random.Random(ord(separator))
    rows = [
        {
            name: "a" + "".join(rng.choices('é ",;\t\n\r', k=rng.randrange(30)))
            for name in ("x", "text")
        }
        for _ in range(5000)
    ]
    with open("a.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["x", "text"], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    lm.save("m.tgm")
    assert [{"x": it["x"], "text": it["text"]} for it in command("lm score m.tgm a.csv")] == rows


@pytest.mark.parametrize(
    "call",
    [
        lambda file: tg.dedup(file, "name"),
        lambda file: tg.keywords(file, "name"),
        lambda file: tg.Index.build(file, field="name"),
        lambda file: tg.match(file, ["Müller"], "name"),
        lambda file: tg.LanguageModel.train_files(file, 1, field="name", smoothing="mle"),
        lambda file: tg.Counts.read(file, ["name"]),
        lambda file: tg.Aligner.train(file, columns=("name", "town")),
    ],
)
def test_the_remedy_for_a_file_works_in_every_call(call, folder):
    (path := folder / "a.csv").write_text("name,town\nMüller,Köln\n", encoding="cp1252")
    with pytest.raises(ValueError, match=r"tg\.Files\(path, encoding=\.\.\.\)"):
        call(path)
    call(tg.Files(path, encoding="cp1252"))


@pytest.mark.parametrize("field", ["name", "firm"])
def test_files_keep_their_own_field_in_a_match(field, folder):
    (folder / "a.csv").write_text(f"{field}\nAcme\n")
    found = tg.match(tg.Files("a.csv", field=field), pl.DataFrame({"name": ["ACME"]}), "name")
    assert found[f"left_{field}"].to_list() == ["Acme"]
