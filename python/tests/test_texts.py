"""Every container of texts gives what a list does."""

import gc
import sqlite3

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tallygram as tg


def backwards(columns):
    """A Dataset whose rows are not in the order of its table."""
    dataset = datasets.Dataset.from_dict(columns)
    return dataset.select(range(len(dataset) - 1, -1, -1))


CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "token lists": lambda texts: [None if text is None else text.split() for text in texts],
    "numpy": lambda texts: np.array(texts, dtype=object),
    "pandas": pd.Series,
    "pandas objects": lambda texts: pd.Series(texts, dtype=object),
    "pandas NA": lambda texts: pd.Series(texts, dtype="string[python]"),
    "pandas categories": lambda texts: pd.Series(texts, dtype="category"),
    "polars": pl.Series,
    "polars slice": lambda texts: pl.Series(["x", None, "y", *texts])[3:],
    "polars categories": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow large": lambda texts: pa.array(texts, pa.large_string()),
    "arrow views": lambda texts: pa.array(texts, pa.string_view()),
    "arrow slice": lambda texts: pa.array(["x", None, "y", *texts, "z"])[3:-1],
    "arrow chunks": lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.string()),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "arrow dictionary chunks": lambda texts: pa.chunked_array(
        [pa.array(part, pa.string()).dictionary_encode() for part in (texts[:-1], texts[-1:])]
    ),
    "datasets": lambda texts: backwards({"text": texts[::-1]})["text"],
    "datasets member": lambda texts: backwards({"a": [{"b": t} for t in texts[::-1]]})["a"]["b"],
    "datasets transform": lambda texts: backwards({"raw": texts[::-1]}).with_transform(
        lambda rows: {"raw": [text and f" {text}" for text in rows["raw"]]}
    )["raw"],
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(lm, train, name):
    # There is enough of it to be fed in several chunks.
    texts = ["", None, "w1é", *train * 6, None]
    expected = [np.nan if text is None else lm.score(text) for text in texts]
    np.testing.assert_array_equal(lm.score_batch(CONTAINERS[name](texts)), expected)
    assert lm.evaluate(CONTAINERS[name](texts)) == lm.evaluate(filter(None, texts))


@pytest.mark.parametrize(
    "make",
    [
        lambda columns: pa.table(pl.DataFrame(columns)),
        lambda columns: pl.DataFrame(columns).to_arrow(compat_level=pl.CompatLevel.newest())[:3],
        lambda columns: pa.table(pl.DataFrame(columns)).to_batches()[0],
        lambda columns: backwards({name: values[::-1] for name, values in columns.items()}),
    ],
)
def test_views_and_datasets_are_frames(make):
    columns = {
        "id": ["a", "b", "c"],
        "text": ["red fox", "owl", "Red fox"],
        "tags": [["x"], [], None],
    }
    frame, plain = make(columns), pa.table(columns)
    for call in (tg.dedup, tg.keywords, lambda docs: tg.match(docs, docs)):
        assert call(frame).to_pylist() == call(plain).to_pylist()
        assert call(frame["text"]).to_pylist() == call(plain["text"]).to_pylist()
    kept = tg.drop_duplicates(frame)
    assert type(kept) is type(frame) and len(kept) == 2
    assert tg.drop_duplicates(frame["text"]).to_pylist() == ["red fox", "owl"]


def test_no_texts_give_an_empty_array(lm):
    for empty in ([], pa.array([], pa.string()), pl.Series([], dtype=pl.String)):
        assert lm.score_batch(empty).shape == (0,)


def test_arrow_is_read_in_place_and_then_released(lm, train):
    class Exporter:
        """It cannot be iterated, so its buffers are the only way to its text."""

        def __arrow_c_stream__(self, requested_schema=None):
            return pa.chunked_array([train, train]).__arrow_c_stream__()

    gc.collect()
    before = pa.total_allocated_bytes()
    assert lm.score_batch(Exporter()).tolist() == lm.score_batch(train * 2).tolist()
    assert pa.total_allocated_bytes() == before


def test_arrow_that_is_not_utf8_is_refused(lm):
    with pytest.raises(ValueError, match="UTF-8"):
        lm.score_batch(pa.array([b"\xff"]).view(pa.string()))


def test_an_iterator_stays_on_its_thread(train, lm):
    with sqlite3.connect(":memory:") as database:
        database.execute("create table texts (text)")
        database.executemany("insert into texts values (?)", zip(train))
        rows = database.execute("select text from texts")
        assert tg.LanguageModel.train((text for (text,) in rows), order=3).info == lm.info


def test_a_generators_own_exception_comes_through(train):
    def texts():
        yield from train * 10
        raise LookupError("the source dried up")

    with pytest.raises(LookupError, match="dried up"):
        tg.LanguageModel.train(texts())


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        ("a text", TypeError, "not one str"),
        (pd.DataFrame({"text": ["a"]}), TypeError, "one column"),
        (pl.DataFrame({"text": ["a"]}), TypeError, "one column"),
        (pa.table({"text": ["a"]}), TypeError, "one column"),
        (datasets.Dataset.from_dict({"text": ["a"]}), TypeError, "one column"),
        (pa.array([1]), TypeError, "not int"),
        (["a", None, 7], TypeError, "row 2, from 0: .* not int"),
        ([b"a"], TypeError, "not bytes"),
        ([{"text": "a"}], TypeError, "not dict"),
        ([[1, 2]], TypeError, "str token"),
        ([["new york"]], ValueError, "white space"),
        (7, TypeError, "not iterable"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_not_texts_is_refused(lm, texts, error, message):
    for call in (lm.score_batch, lm.perplexity, tg.LanguageModel.train):
        with pytest.raises(error, match=message):
            call(texts)


def test_what_would_be_misread_is_refused():
    lm = tg.LanguageModel.train(["a b"], order=2)
    table = pl.DataFrame({"x": ["a", "b"], "y": ["c", "d"]})
    for call, argument in [
        (lm.score_batch, {"text": ["a b"]}),
        (lm.score, pd.DataFrame({"text": ["a b"]})),
        (tg.CountTable, table.lazy()),
        (tg.Counts, pd.Series([7, 7, 9])),
    ]:
        with pytest.raises(TypeError):
            call(argument)
    with pytest.raises(ValueError, match="whole numbers"):
        tg.Categorical([0.3, 0.7]).log_prob(np.array([0.9, 1.7], dtype=object))


def test_a_list_of_tokens_is_never_cut_again():
    letters = tg.LanguageModel.train(["ab a"], order=2, tokens="chars")
    for call in (letters.score_batch, letters.evaluate, lambda texts: letters.score(texts[0])):
        with pytest.raises(ValueError, match="as a str"):
            call([["a", "b"]])
    with pytest.raises(ValueError, match="as a str"):
        tg.LanguageModel.train([["C++"]], tokens="words")
