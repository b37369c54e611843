"""Filtering, and Parquet files as PyArrow writes and reads them."""

import datetime
import decimal
import json
import math
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tallygram as tg


def table_of(texts):
    """A column of every kind that copying could spoil."""
    rng, rows = random.Random(1), range(len(texts))
    nested = pa.list_(pa.struct([("k", pa.list_(pa.int8())), ("v", pa.string())]))

    def column(make, kind):
        return pa.array([make(row) if rng.random() < 0.8 else None for row in rows], kind)

    columns = {
        "nested": column(lambda row: [{"k": [1, None][: row % 3], "v": None}] * (row % 4), nested),
        "id": pa.array([2**64 - 1 - row for row in rows], pa.uint64()),
        "text": pa.array(texts, pa.large_string()),
        "when": column(lambda row: 10**18 + row, pa.timestamp("ns", "Asia/Tokyo")),
        "day": column(lambda row: datetime.date(2020, 1, 1 + row % 28), pa.date32()),
        "span": column(lambda row: row, pa.duration("ms")),
        "price": column(lambda row: decimal.Decimal(row) / 100, pa.decimal128(30, 2)),
        "kind": column(lambda row: "ab"[row % 2], pa.string()).dictionary_encode(),
        "tags": column(lambda row: [("a", row)], pa.map_(pa.string(), pa.int32())),
        "vector": pa.array([[row, 0.5] for row in rows], pa.list_(pa.float32(), 2)),
        "blob": column(lambda row: b"\xff\0", pa.binary(2)),
        "flag": column(lambda row: row % 3 == 0, pa.bool_()),
        "nothing": pa.nulls(len(texts)),
    }
    table = pa.table(columns, metadata={"licence": "CC0"})
    identifier = pa.field("id", pa.uint64(), nullable=False, metadata={"unit": "none"})
    return table.set_column(1, identifier, table["id"])


@pytest.fixture
def texts(train, held_out):
    return [*train, None, "", *held_out] * 3


def assert_same(found, expected):
    assert found.schema.equals(expected.schema, check_metadata=True)
    assert found.drop_columns("when").to_pylist() == expected.drop_columns("when").to_pylist()
    assert found["when"].equals(expected["when"])


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 4000, "compression": "zstd"},
        {"data_page_version": "2.0", "data_page_size": 500, "use_dictionary": False},
    ],
)
def test_parquet_keeps_its_types_and_metadata(lm, texts, options):
    pq.write_table(table_of(texts), "in.parquet", **options)
    original, best = pq.read_table("in.parquet"), tg.Filter(lm, keep=0.3)
    best.run("in.parquet", "kept.parquet", rejected="rest.parquet")
    mask = best.mask(original["text"])
    assert mask.sum() == round(0.3 * (len(texts) - 6))
    assert_same(pq.read_table("kept.parquet"), original.filter(mask))
    assert_same(pq.read_table("rest.parquet"), original.filter(~mask))
    codec = pq.read_metadata("kept.parquet").row_group(0).column(0).compression
    assert codec == options.get("compression", "snappy").upper()

    lm.score_files("in.parquet", "scored.parquet", prefix="lm_")
    scored = pq.read_table("scored.parquet")
    assert_same(scored.select(original.column_names), original)
    assert scored["lm_tokens"].type == pa.int64() and scored["lm_perplexity"].null_count == 3
    expected = lm.score_batch(texts, measure="perplexity")
    np.testing.assert_array_equal(scored["lm_perplexity"].to_numpy(), expected)


def test_parquet_becomes_json_lines(lm, held_out):
    table = table_of(held_out)
    pq.write_table(table, "in.parquet")
    tg.Filter(lm).run("in.parquet", "out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    for name in ("nested", "id", "text", "vector", "flag", "nothing"):
        assert [row[name] for row in rows] == table[name].to_pylist()
    moments = [row["when"] and pd.Timestamp(row["when"]).value for row in rows]
    assert moments == table["when"].cast(pa.int64()).to_pylist()


def test_other_readers_see_added_columns(lm, held_out):
    frame = pd.DataFrame({"text": held_out, "kind": pd.Categorical(["a"] * len(held_out))})
    frame.to_parquet("pandas.parquet")
    pl.from_pandas(frame).write_parquet("polars.parquet")
    buckets = tg.Filter(lm, buckets=True)
    for name in ("pandas.parquet", "polars.parquet"):
        buckets.run(name, "out.parquet", add_scores=True)
        assert pd.read_parquet("out.parquet")["kind"].dtype == "category"
        assert pl.read_parquet("out.parquet")["bucket"].to_list() == buckets.buckets(held_out)


def test_parquet_without_rows_keeps_its_columns(lm, held_out):
    pq.write_table(table_of(held_out), "in.parquet")
    nothing = tg.Filter(lm, max_perplexity=1)
    assert nothing.run("in.parquet", "none.parquet")["kept"] == 0
    assert nothing.run("none.parquet", "again.parquet")["records"] == 0
    assert pq.read_schema("again.parquet") == pq.read_schema("in.parquet")


def test_parquet_of_many_row_groups_and_of_other_columns(lm):
    noise = [random.Random(row).randbytes(40_000) for row in range(1000)]
    table = pa.table({"text": ["w1é"] * 1000, "noise": noise})
    pq.write_table(table, "a.parquet", compression="none")
    tg.Filter(lm).run(["a.parquet", "a.parquet"], "out.parquet")
    assert pq.read_table("out.parquet") == pa.concat_tables([table, table])
    assert pq.read_metadata("out.parquet").num_row_groups > 2
    pq.write_table(table.select(["text"]), "b.parquet")
    with pytest.raises(ValueError, match=r"b\.parquet: its columns differ"):
        tg.Filter(lm).run(["a.parquet", "b.parquet"], "out.parquet")


@pytest.mark.filterwarnings("ignore:the general model")
def test_scores_are_the_commands(lm, held_out, command):
    lm.save("lm.tgm")
    general = tg.LanguageModel.train(held_out[:50], order=2)
    general.save("general.tgm")
    texts = [*held_out, None, "", "w1é\nw2é w3é"]
    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    scores = pickle.loads(pickle.dumps(tg.Filter(lm, general))).scores(pa.array(texts))
    command("lm filter lm.tgm in.jsonl --against general.tgm --buckets --add-scores -o out.jsonl")
    decided = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    scored = command("lm score lm.tgm in.jsonl")
    for key, values in scores.items():
        rows = scored if key in scored[0] else decided
        expected = [row[key.removeprefix("filter_")] for row in rows]
        np.testing.assert_array_equal(values, np.array(expected, dtype=float))
    assert tg.Filter(lm, general, buckets=True).buckets(texts) == [row["bucket"] for row in decided]


def test_a_limited_vocabulary_does_not_keep_gibberish(train):
    small = tg.LanguageModel.train(train, order=2, vocabulary_size=60, count_unknown=True)
    gibberish, good = "qq zz xx yy", "w0é w1é w0é w2é"
    scores = tg.Filter(small).scores([gibberish, good])
    assert scores["perplexity"][0] < scores["perplexity"][1]
    assert tg.Filter(small, keep="50%").mask([gibberish, good]).tolist() == [False, True]
    alone = [small.step(small.start(bos=False), word)[0] for word in small.vocabulary()]
    corrected = small.score(gibberish) + 4 * (min(alone[3:]) - alone[0])
    assert scores["filter_perplexity"][0] == pytest.approx(10 ** (-corrected / 5))


def test_against_shares_unknown_words_over_the_joint_vocabulary():
    own = tg.LanguageModel.train(["a b"], order=1)
    other = tg.LanguageModel.train(["a c d e"], order=1)
    # The first lacks c, d and e, the second lacks b, and each keeps a share for all other words.
    lead = other.score("b c z") - 2 * math.log10(2) - (own.score("b c z") - 2 * math.log10(4))
    difference = tg.Filter(own, other).scores(["b c z"])["cross_entropy_difference"]
    assert difference == pytest.approx([lead * math.log2(10) / 4])
    assert tg.Filter(own, other).mask(["a b", "c d"]).tolist() == [True, False]


def test_a_normalised_text_is_one_sentence_however_it_arrives(command):
    texts = ["Él pagó\n 12,5 €", "él PAGÓ 7 €"]
    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    lm = tg.LanguageModel.train(texts, order=2, normalize="datatrove")
    assert lm.summary["sentences"] == 2 and lm.info["normalize"] == "datatrove"
    assert lm.tokenize(texts[0]) == ["el", "pago", "0", "€"]
    command("lm train in.jsonl --order 2 --normalize datatrove -o lm.arpa")
    expected = [lm.score(texts[1])] * 2
    assert expected[0] == np.float32(expected[0])
    assert pickle.loads(pickle.dumps(lm)).score_batch(texts).tolist() == expected
    assert [row["log10_prob"] for row in command("lm score lm.arpa in.jsonl")] == expected
    assert lm.evaluate(texts)["log10_prob"] == sum(expected)


def test_a_share_is_fitted_once_and_applied_row_by_row(lm, held_out):
    texts = list(dict.fromkeys(held_out))
    for rule, decide in [({"keep": "30%"}, tg.Filter.mask), ({"buckets": True}, tg.Filter.buckets)]:
        whole = tg.Filter(lm, **rule)
        with pytest.raises(ValueError, match=r"one text.*fit\(texts\)"):
            decide(whole, texts[:1])
        fitted = pickle.loads(pickle.dumps(whole.fit(texts)))
        assert [decide(fitted, [text])[0] for text in texts] == list(decide(whole, texts))
    with pytest.raises(ValueError, match="3 texts"):
        tg.Filter(lm, keep="10%").mask(texts[:3])
    with pytest.raises(ValueError, match="one text"):
        tg.Filter(lm, keep="30%").mask([texts[0], None, ""])
    for sample in ([], [None, ""], ["=-="] * 9):
        with pytest.raises(ValueError, match="words and no flaw"):
            tg.Filter(lm, keep="30%").fit(sample)
    summary = tg.Filter(lm, keep="30%").run("test.txt", "kept.txt")
    again = tg.Filter(lm, keep="30%", cuts=summary["cuts"]).run("test.txt", "again.txt")
    assert again["cuts"] == summary["cuts"] and again["kept"] >= summary["kept"]


def test_flaws_are_the_commands(command):
    examples = Path(__file__).parents[2] / "examples"
    lm = tg.LanguageModel.train_files(examples / "harbour.train", order=2)
    lm.save("lm.tgm")
    texts = ["the ferry leaves at 6.30", "1 22 3.5", "=-= ★", "the ferry " * 9, "", None]
    flaws = [None, "numbers", "symbols", "repetition", None, None]
    assert tg.Filter(lm).flaws(texts) == flaws
    assert tg.Filter(lm, allow="numbers").mask(texts).nonzero()[0].tolist() == [0, 1]
    assert tg.Filter(lm, allow="all").mask(texts).sum() == 4
    assert tg.Filter(lm, allow="numbers,symbols").mask(texts).sum() == 3
    fitted = tg.Filter(lm, keep="50%", allow=iter(["numbers"])).fit(texts)
    assert pickle.loads(pickle.dumps(fitted)).flaws(texts[1:3]) == [None, "symbols"]
    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    [summary] = command("lm filter lm.tgm in.jsonl --buckets --add-scores -o out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["flaw"] for row in rows] == flaws
    assert [row["bucket"] for row in rows] == ["head", "tail", "tail", "tail", None, None]
    assert tg.Filter(lm, buckets=True).run("in.jsonl", "again.jsonl") == summary


def test_labelled_numbers_and_shuffled_words_are_flaws():
    examples = Path(__file__).parents[2] / "examples"
    lm = tg.LanguageModel.train_files(examples / "harbour.train", order=2)
    texts = [
        "January 2019 (12) February 2019 (7) September 2018 (31) November 2018 (4) December 2017",
        " ".join(random.Random(1).choices(["of", "the", "in", "to", "and", "on", "it"], k=60)),
        "The ferry leaves at 6.30, 7.45 and 9.15 from 3 May 2019.",
    ]
    assert tg.Filter(lm).flaws(texts) == ["numbers", "repetition", None]


def test_a_small_vocabulary_rejects_unknown_words(train):
    small = tg.LanguageModel.train(train, order=2, vocabulary_size=40, count_unknown=True)
    assert tg.Filter(small).flaws(["qq zz xx yy", "w0é zz xx w1é"]) == ["unknown", None]


def test_an_overlap_with_the_general_model_is_seen(lm, held_out):
    against = tg.Filter(lm, tg.LanguageModel.train(held_out, order=3))
    with pytest.warns(UserWarning, match="trained on [0-9]+ of these"):
        against.mask(held_out)


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ({"keep": 30}, ValueError),
        ({"keep": 0.3, "max_perplexity": 9}, TypeError),
        ({"buckets": ["60%", "30%"]}, ValueError),
        ({"max_difference": 0}, ValueError),
        ({"max_perplexity": math.nan}, ValueError),
        ({"allow": "digits"}, ValueError),
        ({"max_perplexity": 9, "cuts": [9]}, ValueError),
        ({"buckets": True, "cuts": [9, 3]}, ValueError),
        ({"share": 0.3}, TypeError),
    ],
)
def test_bad_rules(lm, rule, error):
    with pytest.raises(error):
        tg.Filter(lm, **rule)


def test_the_records_are_written_even_if_there_is_nothing_to_plot(lm):
    Path("empty.jsonl").write_text('{"text": ""}\n')
    with pytest.warns(UserWarning, match="no plot"):
        summary = tg.Filter(lm, keep=0.5).run("empty.jsonl", "kept.jsonl", plot="cut.svg")
    assert summary["empty"] == 1 and Path("kept.jsonl").exists() and not Path("cut.svg").exists()


@pytest.mark.parametrize("plot", ["out.svg", "./rejected.svg", "model.svg"])
def test_a_plot_replaces_no_other_file(lm, plot):
    lm.save("model.svg", format="tgm")
    best = tg.Filter(tg.LanguageModel.load("model.svg"), keep=0.5)
    with pytest.raises(ValueError, match=r"invalid (plot|output)"):
        best.run("test.txt", "out.svg", rejected="rejected.svg", plot=plot)
    tg.LanguageModel.load("model.svg").verify()
