import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse
from python_calamine import CalamineWorkbook
from sklearn.feature_extraction.text import TfidfVectorizer

import tallygram as tg

FIRMS = {"id": [7, 8, 9], "name": ["Acme Ltd", None, "ACME Ltd"], "staff": [1.5, 2.0, 3.0]}
OTHERS = {"Name": ["Globex", "Acme Ltd"], "city": ["York", "Leeds"]}


def with_views(columns):
    """As Polars hands its strings over."""
    table = pa.table(pl.DataFrame(columns))
    assert pa.string_view() in table.schema.types
    return table


FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, with_views]


def rows_of(frame):
    return pa.table(frame).to_pylist()


def test_the_worked_values():
    texts = ["the cat sat on the mat", "the dog sat", "the cat chased the cat"]
    cosines = tg.cosine(texts, weighting="tfidf")
    assert cosines[[0, 0, 1], [1, 2, 2]] == pytest.approx([0.084770, 0.145398, 0], abs=1e-6)
    assert tg.cosine(texts[0], texts[1:], weighting="tfidf").tolist() == cosines[0, 1:].tolist()
    assert (tg.cosine("a b", "B a"), tg.cosine("a", ""), tg.cosine(np.ones(2), [0, 0])) == (1, 0, 0)


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_come_back_as_frames(frame):
    firms = frame(FIRMS)
    joined = tg.match(firms, frame(OTHERS), "name", min_similarity=0.9)
    assert type(joined) is type(firms)
    assert rows_of(joined)[1] == {
        **{"left": 9, "right": 1, "similarity": 1.0, "left_name": "ACME Ltd", "left_staff": 3.0},
        **{"right_Name": "Acme Ltd", "right_city": "Leeds"},
    }
    assert rows_of(tg.dedup(firms, "name")) == [{"kept": 7, "duplicate": 9, "similarity": 1.0}]
    assert rows_of(tg.dedup(firms["name"])) == [{"kept": 0, "duplicate": 2, "similarity": 1.0}]
    assert [row["id"] for row in rows_of(tg.drop_duplicates(firms, "name"))] == [7, 8]
    assert len(tg.dedup(frame(OTHERS), "name")) == 0
    hits = tg.Index.build(firms, field="name").search_batch(frame(OTHERS), field="name", top=1)
    assert rows_of(hits) == [{"query": 1, "id": 7, "rank": 1, "score": 1.0}]


@pytest.mark.parametrize("frame", FRAMES)
def test_unmatched_records_have_gaps(frame):
    others = frame(OTHERS | {"code": [1, 2**60 + 1]})
    joined = rows_of(tg.match(frame(FIRMS), others, "name", unmatched=True))
    shown = ("left", "right", "similarity", "left_staff", "right_city", "right_code")
    assert [[row[name] for name in shown] for row in joined] == [
        [7, 1, 1.0, 1.5, "Leeds", 2**60 + 1],
        [8, None, None, 2.0, None, None],
        [9, 1, 1.0, 3.0, "Leeds", 2**60 + 1],
    ]


@pytest.mark.parametrize("frame", FRAMES)
def test_keywords_of_a_frame(frame):
    rows = rows_of(tg.keywords(frame(FIRMS), "name", top=1, weighting="count"))
    assert rows == [{"id": id, "rank": 1, "term": "acme", "weight": 1.0} for id in (7, 9)]


def test_a_dataset_does_for_a_frame(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import Dataset

    firms, table = Dataset.from_dict(FIRMS).select([2, 0, 1]), pa.table(FIRMS).take([2, 0, 1])
    for call in (tg.dedup, tg.keywords, lambda docs, *field: tg.match(docs, docs, *field)):
        assert call(firms, "name") == call(table, "name")
        assert call(firms["name"]) == call(table["name"])
    assert tg.drop_duplicates(firms, "name")[:]["id"] == [9, 8]
    index = tg.Index.build(firms, field="name")
    assert index.search_batch(firms["name"], top=1)["id"].to_pylist() == [9, 9]
    assert tg.cosine(firms["name"])[0].tolist() == [1, 1, 0]


def test_a_number_among_names_is_a_name():
    names = ["Acme", 1664, "1664"]
    assert tg.dedup(names) == [{"kept": 1, "duplicate": 2, "similarity": 1.0}]
    assert tg.match(pd.Series(names), pl.Series([7, 1664]))["right"].tolist() == [1, 1]


def test_an_index_remembers_its_fields():
    frame = pd.DataFrame({"sku": ["a", "b"], "name": ["red fox", "hen"], "text": ["x", "y"]})
    index = tg.Index.build(frame[:1], field="name", id_field="sku")
    index.add(frame[1:])
    with pytest.raises(ValueError, match="already has"):
        index.add(frame[1:])
    assert index.search("hen") == [("b", 1.0)]


def test_a_workbook_keeps_text_as_text(command):
    record = {"id": "007", "text": "=A1 <é> &\r\n pos_x_max_", "n": 1.5, "long": 10**17}
    record |= {"markup": "<r><t>a</t></r>", "odd": "\1_x0041_"}
    Path("one.jsonl").write_text(json.dumps(record))
    Path("other.txt").write_text("zzz")
    command("docs match one.jsonl other.txt --unmatched -o out.xlsx")
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    header, row = sheet.to_python()
    texts = [str(10**17), record["markup"], record["odd"]]
    assert row == ["007", "", "", record["text"], 1.5, *texts, ""]
    assert all(header)


def test_pandas_labels_are_ids_and_sides_may_differ():
    names = pd.Series(FIRMS["name"], index=["x", "y", "z"])
    assert tg.dedup(names)["duplicate"].tolist() == ["z"]
    assert tg.dedup(names, id_field="")["duplicate"].tolist() == [2]
    joined = tg.match(pl.DataFrame(OTHERS), names.to_frame("firm"), "name", right_field="firm")
    assert joined.select("left", "right", "right_firm").rows() == [(1, "x", "Acme Ltd")]


def test_a_list_is_matched_with_a_frame():
    firms = pd.DataFrame(FIRMS)
    assert tg.match(["acme ltd"], firms, "name", id_field="id")["right"].tolist() == [7]
    assert tg.match(firms, ["acme ltd"], "name")["left"].tolist() == [7, 9]


def test_gaps_survive_a_change_of_library():
    columns = {"text": ["red", "hen"], "code": [2**60 + 1, None]}
    frames = [pl.DataFrame(columns), pd.DataFrame(columns, dtype=object).astype({"code": "Int64"})]
    for left, right in (frames, frames[::-1]):
        assert [row["right_code"] for row in rows_of(tg.match(left, right))] == columns["code"]


def test_an_index_grows_by_slices_of_a_frame():
    frame = pd.DataFrame({"text": ["red fox", "red hen", "owl"]})
    index = tg.Index.build(frame[:2])
    index.add(frame[2:])
    assert pickle.dumps(index) == pickle.dumps(tg.Index.build(frame))


@pytest.mark.parametrize("ids", [list(np.arange(5, 7)), [True, False], [("a", 1), ("a", 2)]])
def test_an_index_finds_the_ids_that_it_was_given(ids):
    index = tg.Index.build(["red fox", "red hen"], ids=ids)
    [(found, _)] = index.like(ids[0])
    assert np.array_equal(found, ids[1])
    assert list(index.explain("hen", found)) == ["hen"]


def test_python_and_the_command_agree(command, train):
    assert tg.dedup(Path("train.txt"), ngrams=(1, 2)) == command(
        "docs dedup train.txt --ngrams 1-2"
    )
    left, right = Path("test.txt"), tg.Files("train.txt")
    assert tg.match(left, right, top=2) == command("docs match test.txt train.txt --top 2")
    expected = command("docs match test.txt train.txt --min-similarity 0.9 --unmatched")
    assert tg.match(left, right, min_similarity=0.9, unmatched=True) == expected
    assert tg.keywords(left, top=2) == command("docs keywords test.txt --top 2")
    index = tg.Index.build(train, ids=range(1, len(train) + 1), weighting="bm25", min_df=2)
    index.save("ours.tgi")
    command("docs index train.txt -o theirs.tgi --weighting bm25 --min-df 2")
    assert [tg.Index.load("theirs.tgi").info()] == command("docs info theirs.tgi")
    expected = command("docs search ours.tgi --queries test.txt")
    assert tg.Index.load("theirs.tgi", verify=True).search_batch(left) == expected


def test_an_index_grows_and_pickles(train):
    whole, grown = tg.Index.build(train), tg.Index.build(train[:100])
    grown.add(iter(train[100:]))
    assert pickle.dumps(grown) == pickle.dumps(whole)
    copy = pickle.loads(pickle.dumps(whole))
    assert len(copy) == len(train)
    assert copy.like(5, top=3) == [hit for hit in whole.search(train[5], top=4) if hit[0] != 5][:3]


@pytest.mark.parametrize("name", ["m.npz", "m.mtx", "m.mtx.gz"])
def test_scipy_reads_the_matrix_that_sklearn_would_make(command, train, name):
    command(f"docs vectorize train.txt -o {name} --tokens sklearn --unit-length --min-df 30")
    matrix = scipy.sparse.load_npz(name) if name == "m.npz" else scipy.io.mmread(name)
    theirs = TfidfVectorizer(min_df=30)
    assert abs(matrix - theirs.fit_transform(train)).max() < 1e-12
    terms = Path(f"{name}.vocab").read_text(encoding="utf-8").splitlines()
    assert terms == theirs.get_feature_names_out().tolist()


def test_a_pickled_index_does_not_undo_the_additions_of_another():
    tg.Index.build(["red fox"]).save("a.tgi")
    first, second = tg.Index.load("a.tgi"), pickle.loads(pickle.dumps(tg.Index.load("a.tgi")))
    first.add(["hen"])
    first.save("a.tgi")
    second.add(["owl"])
    for rival in (second, pickle.loads(pickle.dumps(second))):
        with pytest.raises(ValueError, match="another writer"):
            rival.save("a.tgi")


def test_each_side_has_its_own_encoding_and_fields():
    old, new = Path("old.csv"), Path("new.csv")
    old.write_text("name\nMüller Söhne\n", encoding="cp1252")
    new.write_text("name\nMüller Söhne\n", encoding="utf-8")
    with pytest.raises(ValueError, match="right_encoding="):
        tg.match(new, old, "name")
    [row] = tg.match(new, old, "name", right_encoding="windows-1252")
    with pytest.warns(UserWarning, match="UTF-8"):
        assert tg.match(old, new, "name", encoding="windows-1252") == [row]
    assert (row["right_name"], row["similarity"]) == ("Müller Söhne", 1.0)
    for right in (new, pd.DataFrame(OTHERS)):
        with pytest.raises((KeyError, ValueError), match="right_field="):
            tg.match(new, right, "name", right_field="firm")


def test_ids_that_repeat_come_with_their_file_and_row(command):
    Path("shards").mkdir()
    for name in "ab":
        Path(f"shards/{name}.csv").write_text(f"id,text\n0,{name}\n1,a hen\n")
    with pytest.warns(UserWarning, match="id_field="):
        [row] = tg.dedup(Path("shards"))
    assert [row] == command("docs dedup shards")
    assert (Path(row["duplicate_file"]).name, row["duplicate_row"]) == ("b.csv", 3)


@pytest.mark.parametrize("name", ["in.xlsx", "in.json", "in.arrow", "in.parquet", "bare.csv"])
def test_every_command_reads_every_format(command, name):
    firms = pl.DataFrame({"key": ["a", "b", "c"], "name": ["Acme Ltd", "Globex", "ACME Ltd"]})
    firms.write_csv("in.csv")
    firms.write_csv("bare.csv", include_header=False)
    firms.write_json("in.json")
    firms.write_ipc("in.arrow")
    firms.write_parquet("in.parquet")
    command("docs dedup in.csv --field key -o in.xlsx")

    def results(source, fields):
        command(f"docs index {source} {fields} -o i.tgi")
        command(f"docs vectorize {source} {fields} -o m.mtx")
        jobs = ["dedup", "keywords", "similarity", "search i.tgi --queries", f"match {source}"]
        rows = [command(f"docs {job} {source} {fields}") for job in jobs]
        values = [[list(row.values()) for row in some] for some in rows]
        return values, Path("m.mtx").read_text(), Path("m.mtx.ids").read_text()

    named = "--field name --id-field key"
    fields = "--no-header --field 2 --id-field 1" if name == "bare.csv" else named
    assert results(name, fields) == results("in.csv", named)
    kept = "kept" + Path(name).suffix
    command(f"docs dedup {name} {fields} -o {kept}")
    assert [row["id"] for row in command(f"docs keywords {kept} {fields} --top 1")] == ["a", "b"]


def test_rows_have_types_in_parquet(command):
    pl.DataFrame(FIRMS).write_parquet("firms.parquet")
    line = "docs match firms.parquet firms.parquet --field name --unmatched"
    command(f"{line} -o out.parquet")
    assert pl.read_parquet("out.parquet").to_dicts() == command(line)


def test_parquet_keeps_its_ids_and_columns(command):
    pl.DataFrame(FIRMS).select("staff", "name", "id").write_parquet("firms.parquet")
    rows = command("docs dedup firms.parquet --field name -o kept.parquet")
    assert rows == [{"kept": 7, "duplicate": 9, "similarity": 1.0}]
    assert pl.read_parquet("kept.parquet").equals(pl.read_parquet("firms.parquet")[:2])
    Path("others.jsonl").write_text(json.dumps({"name": "acme ltd"}))
    [row] = command("docs match others.jsonl firms.parquet --field name")
    assert (row["right"], row["right_staff"]) == (7, 1.5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tg.dedup("one text"), TypeError, "not one str"),
        (lambda: tg.dedup(["a"], min_similarity=0), ValueError, "above 0"),
        (lambda: tg.dedup(["a"], memory="1G"), TypeError, "memory"),
        (lambda: tg.dedup(["a"], field="name"), TypeError, "data frames"),
        (lambda: tg.dedup(pd.DataFrame(OTHERS)), KeyError, "Name"),
        (lambda: tg.dedup(["a"], stop_words="english"), ValueError, "no list is built in"),
        (lambda: tg.match(["a"], ["a"], right_encoding="latin1"), TypeError, "for a Path"),
        (lambda: tg.dedup(["a"], max_df=1.5), ValueError, "between 0 and 1"),
        (lambda: tg.dedup(pd.Series(["a", "a"], index=[0, 0])), ValueError, "labels repeat"),
        (lambda: tg.dedup(pl.LazyFrame(FIRMS), "name"), TypeError, "collect"),
        (lambda: tg.drop_duplicates(["a"], pairs=True), TypeError, "pairs"),
        (lambda: tg.match(["a"], ["a"], "name"), TypeError, "data frames"),
        (lambda: tg.Index.build(["a"], ids=[np.nan]), ValueError, "id is missing"),
        (lambda: tg.match(["a"], ["a"], top=0), ValueError, "from 1 up"),
        (lambda: tg.Index.build(["a"], ids=[1, 2]), ValueError, "2 for 1"),
        (lambda: tg.Index.build(["a"], ids=[]), ValueError, "0 for 1"),
        (lambda: tg.Index.build(["a"], ids=["x"]).add(["b"]), ValueError, "have no"),
        (lambda: tg.Index.build(["a"]).like(1), ValueError, "0 documents"),
        (lambda: tg.Index.load("train.txt"), ValueError, "not a tallygram index"),
        (lambda: tg.cosine([1, 2], [1]), ValueError, "same length"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
