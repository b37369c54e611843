"""Arrays reach the distributions intact, and results come back in the right shape."""

import math
import pickle
from pathlib import Path
from xml.etree import ElementTree

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import tallygram as tg

P, ALPHA = np.array([0.2, 0.3, 0.5]), np.array([1.5, 2.0, 4.0])
COUNTS = np.random.default_rng(0).multinomial(6, P, 20_000)
OF_COUNTS = [
    (tg.Multinomial(P), stats.multinomial(6, P)),
    (tg.Polya(ALPHA), stats.dirichlet_multinomial(ALPHA, 6)),
]


def unaligned(counts):
    return np.frombuffer(b"x" + counts.tobytes(), counts.dtype, offset=1).reshape(counts.shape)


def with_duplicates(counts):
    """A sparse matrix whose indices fall within a row, and come twice."""
    values = np.hstack([counts[:, ::-1] / 2] * 2)
    indices, starts = np.tile([2, 1, 0], 2 * len(counts)), np.arange(len(counts) + 1) * 6
    return sparse.csr_matrix((values.ravel(), indices, starts), counts.shape)


@pytest.mark.parametrize(("ours", "scipys"), OF_COUNTS)
@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        np.asfortranarray,
        np.float32,
        np.uint8,
        lambda counts: counts.astype(">i8"),
        lambda counts: np.repeat(counts, 2, axis=1)[:, ::2],
        unaligned,
        pd.DataFrame,
        lambda counts: pd.DataFrame(counts).astype("Int64"),
        pl.DataFrame,
        lambda counts: pa.table(list(counts.T), names=list("abc")),
        sparse.csr_array,
        sparse.csc_matrix,
        with_duplicates,
    ],
)
def test_rows_of_counts(ours, scipys, convert):
    assert_allclose(ours.log_prob(convert(COUNTS)), scipys.logpmf(COUNTS), rtol=1e-10)


@pytest.mark.parametrize(("ours", "scipys"), OF_COUNTS)
def test_distributions_of_counts(ours, scipys):
    assert type(ours.log_prob([1, 2, 3])) is float
    assert ours.log_prob(COUNTS[:0]).shape == (0,)
    assert_allclose(ours.mean(6), scipys.mean())
    assert_allclose(ours.variance(6), np.diag(scipys.cov()))
    assert ours.log_prob(ours.mode(6)) == ours.log_prob(COUNTS).max()
    draws = ours.sample(6, 50_000, seed=1)
    assert draws.dtype == np.int64 and (draws.sum(axis=1) == 6).all()
    assert_allclose(draws.var(axis=0), ours.variance(6), rtol=0.05)
    assert_array_equal(draws, ours.sample(6, 50_000, seed=1, threads=1))
    assert_array_equal(draws[0], ours.sample(6, seed=1))
    assert not np.array_equal(ours.sample(6, 100), ours.sample(6, 100))


def test_dirichlet():
    ours, scipys = tg.Dirichlet(pd.Series(ALPHA)), stats.dirichlet(ALPHA)
    draws = ours.sample(20_000, seed=1)
    assert_allclose(ours.log_prob(draws), scipys.logpdf(draws.T), atol=1e-9)
    assert_allclose([ours.mean(), ours.variance()], [scipys.mean(), scipys.var()])
    assert_allclose(ours.mode(), (ALPHA - 1) / (ALPHA - 1).sum())
    assert ours.entropy_bits() == pytest.approx(scipys.entropy() / math.log(2))
    assert_allclose(ours.marginal(1).interval(0.9), stats.beta(2, 5.5).interval(0.9))
    assert_allclose(tg.Dirichlet.fit(draws).alpha, ALPHA, rtol=0.03)
    assert len(set(tg.Dirichlet.fit(draws, symmetric=True).alpha)) == 1


def test_draws_under_a_tiny_alpha_have_a_density():
    prior = tg.Dirichlet.symmetric(1e-4, 5)
    assert_allclose(prior.sample(100, seed=1).sum(axis=1), 1)
    assert np.isfinite(prior.log_prob(prior.sample(100, seed=1, log=True), log=True)).all()


def test_categorical():
    die = tg.Categorical(P)
    assert die.log_prob(2) == pytest.approx(math.log(0.5))
    assert_allclose(die.log_prob([[0], [2]]), np.log([[0.2], [0.5]]))
    assert type(die.sample()) is int
    assert_allclose(np.bincount(die.sample(100_000, seed=1)) / 100_000, P, atol=0.01)


def test_counts(command):
    counts = tg.Counts.of_text(Path("train.txt"))
    [expected] = command("stats zipf train.txt")
    assert (counts.total, counts.zipf()[0]) == (expected["tokens"], expected["exponent"])
    assert tg.Counts(Path("train.txt").read_text("utf-8").split())["w7é"] == counts["w7é"]
    held_out = tg.Counts.of_text(Path("test.txt"))
    rows = command("stats estimate train.txt --held-out test.txt --smoothing held-out")
    estimate = counts.estimate(held_out=held_out)
    assert "never" in estimate and estimate[rows[0]["outcome"]] == rows[0]["held_out"]
    for figure in (
        counts.plot_zipf(),
        counts.plot_held_out(held_out),
        counts.plot_posterior("w0é"),
    ):
        assert ElementTree.fromstring(figure._repr_svg_()).tag.endswith("svg")


def test_count_table():
    Path("tests.csv").write_text("health,result,count\nill,+,9\nill,-,1\nwell,+,99\nwell,-,891\n")
    table = tg.CountTable.read("tests.csv")
    assert_array_equal(table.to_numpy(), [[9, 1], [99, 891]])
    assert (table["well", "+"], table.joint()["ill", "+"]) == (99, 0.009)
    assert table.rows.estimate() == pytest.approx({"ill": 0.01, "well": 0.99})
    assert table.given_row("add-one")["ill", "-"] == pytest.approx(2 / 12)
    assert table.given_column(prior={"well": 1, "ill": 1})["ill", "+"] == pytest.approx(0.9)
    assert tg.CountTable([(1, "a"), (1, "a"), (2, "b")]).cells() == [("1", "a", 2), ("2", "b", 1)]
    assert math.isnan(tg.CountTable([("a", "x", 0), ("b", "x", 1)]).given_row()["a", "x"])
    assert table.given_row().plot().to_png().startswith(b"\x89PNG")


def test_labels_stay_text_in_a_notebook():
    table = tg.CountTable([("<script>", "a&b")])
    for shown in (table, table.rows, table.joint()):
        assert "<script>" in ElementTree.fromstring(shown._repr_html_()).itertext()


def test_a_huge_table_shows_an_excerpt():
    table = tg.CountTable((row, row) for row in range(50_000))
    assert len(table.given_column()._repr_html_()) < 20_000
    assert "most frequent" in repr(table)


@pytest.mark.parametrize(
    "value",
    [
        tg.Categorical(P),
        tg.Multinomial(P),
        tg.Dirichlet(ALPHA),
        tg.Polya(ALPHA),
        tg.Beta(1, 2),
        tg.Counts({"b": 0, "a": 2}),
        tg.CountTable([("b", "y", 0), ("a", "x", 2), ("b", "z", 1)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_pickling(value):
    assert repr(pickle.loads(pickle.dumps(value))) == repr(value)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: tg.Multinomial([0.2, 0.2, 0.2])),
        (ValueError, lambda: tg.Multinomial([])),
        (ValueError, lambda: tg.Multinomial([P])),
        (TypeError, lambda: tg.Multinomial(["a"])),
        (TypeError, lambda: tg.Multinomial(None)),
        (ValueError, lambda: tg.Multinomial(P).log_prob([1, 2])),
        (ValueError, lambda: tg.Multinomial(P).log_prob([1, 2, 3] * 2)),
        (ValueError, lambda: tg.Multinomial(P).log_prob([1, -2, 3])),
        (ValueError, lambda: tg.Multinomial(P).log_prob([1, np.nan, 3])),
        (ValueError, lambda: tg.Multinomial(P).log_prob(np.zeros((2, 0)))),
        (ValueError, lambda: tg.Multinomial(P).log_prob(np.zeros((2, 2, 3)))),
        (ValueError, lambda: tg.Multinomial(P).sample(-1)),
        (MemoryError, lambda: tg.Multinomial(P).sample(1, 2**55)),
        (ValueError, lambda: tg.Multinomial(P).sample(1, 2**62)),
        (MemoryError, lambda: tg.Dirichlet.symmetric(1, 2**55)),
        (ValueError, lambda: tg.Dirichlet([1, 0])),
        (ValueError, lambda: tg.Dirichlet(ALPHA).log_prob(np.full((3, 2), 0.5))),
        (ValueError, lambda: tg.Dirichlet(ALPHA).marginal(3)),
        (ValueError, lambda: tg.Dirichlet([1, 1]).plot()),
        (ValueError, lambda: tg.Polya.fit([[1, 0], [2, 0]])),
        (ValueError, lambda: tg.Categorical(P).log_prob(-1)),
        (TypeError, lambda: tg.Categorical(P).log_prob(0.5)),
        (ValueError, lambda: tg.estimate([1, 2], "held-out")),
        (ValueError, lambda: tg.Counts({"a": -1})),
        (KeyError, lambda: tg.Counts({"a": 1})["b"]),
        (KeyError, lambda: tg.CountTable([("a", "b")])["b", "a"]),
        (TypeError, lambda: tg.CountTable(["ab"])),
        (ValueError, lambda: tg.CountTable([("a",)])),
        (ValueError, lambda: tg.CountTable([("a", "b")]).plot(top=0)),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_value_is_no_label(missing):
    with pytest.raises(ValueError, match="missing value"):
        tg.Counts(["a", missing])
    with pytest.raises(ValueError, match="missing value"):
        tg.CountTable([("a", missing)])
    assert missing not in tg.Counts(["None", "nan"])


def test_the_pairs_that_were_seen_are_those_of_the_whole_table():
    given = tg.CountTable.of_text(["a quick quiz"]).given_row()
    rows, columns, values = given.seen()
    assert len(values) == 9
    assert (given.to_numpy()[rows, columns] == values).all()


def test_all_letters_are_outcomes_and_count_files_are_read():
    table = tg.CountTable.of_text(["i am a student", "i like this class"])
    assert table.given_row("add-one")["i", "▁"] == pytest.approx(3 / 31)
    assert len(tg.Counts.of_text(["ab"], tokens="letters")) == 27
    Path("counts").write_text("</s>\t1\na\t2\nb\t1\na b\t1\n")
    assert tg.Counts.of_text(Path("counts")).most_common() == [("a", 2), ("b", 1)]


def test_letters_are_not_counted_where_they_are_a_small_part():
    with pytest.raises(ValueError, match="a to z"):
        tg.CountTable.of_text(["Откройте Writer"])
    assert tg.CountTable.of_text(["Où est le café?"])["f", "e"] == 1


def test_a_long_line_is_one_sentence():
    table = tg.CountTable.of_text(["ab cd " * 20_000, "cd"], tokens="whitespace")
    assert set(table.cells()) == {
        ("<s>", "ab", 1),
        ("<s>", "cd", 1),
        ("ab", "cd", 20_000),
        ("cd", "ab", 19_999),
    }


def test_estimates_from_a_mapping_keep_its_labels():
    assert tg.estimate({"h": 4}) == {"h": 1}
    assert tg.estimate({"h": 3, "t": 1}, alpha={"t": 3, "h": 1}) == {"h": 0.5, "t": 0.5}
    assert tg.estimate(tg.Counts("a a b".split()), held_out={"a": 1, "c": 3})["c"] == 0.75
    with pytest.raises(ValueError, match='no number for "t"'):
        tg.estimate({"h": 3, "t": 1}, alpha={"h": 1})


def test_reports_are_those_of_the_command(command):
    counts, coin = tg.Counts({"h": 4, "t": 6}), "h=4 t=6 --alpha 2"
    assert counts.estimates(alpha=2).rows() == command(f"stats estimate {coin}")
    assert counts.predict({"h": 2}, alpha=2).rows() == command(f"stats predict {coin} --next h=2")
    entropy = counts.entropy(tg.Counts({"h": 1}), alpha=2)
    assert [entropy] == command(f"stats entropy {coin} --against h=1")
    for report, key, line in [
        (counts.posterior(alpha=2), "outcomes", f"posterior {coin}"),
        (counts.ranks(), "ranks", "zipf h=4 t=6"),
    ]:
        assert [{**report.summary, key: report.rows()}] == command(f"stats {line}")
        report.save("ours.csv")
        command(f"stats {line} -o theirs.csv")
        assert Path("ours.csv").read_bytes() == Path("theirs.csv").read_bytes()
    with pytest.warns(UserWarning, match='smoothing="add-one"'):
        assert counts.entropy(tg.Counts({"h": 1}))["cross_entropy_bits"] == math.inf


def test_other_libraries_read_the_rows_back():
    labels = ['a,"b"', "two\nlines", "tab\there; too", "é\x1b[2J", "007", "=1+1"]
    report = tg.Counts(dict(zip(labels, range(9, 3, -1), strict=True))).ranks()
    guarded = [*labels[:-1], "'=1+1"]
    for name, read, expected in [
        ("r.csv", pl.read_csv, guarded),
        ("r.tsv.gz", lambda name: pd.read_csv(name, sep="\t"), guarded),
        ("r.jsonl", pl.read_ndjson, labels),
        ("r.parquet", pl.read_parquet, labels),
        ("r.xlsx", lambda name: pd.read_excel(name, engine="calamine", dtype=object), labels),
    ]:
        report.save(name)
        frame = read(name)
        assert list(frame["outcome"]) == expected, name
        assert list(frame["count"]) == [9, 8, 7, 6, 5, 4], name
        assert list(frame["probability"]) == pytest.approx(np.arange(9, 3, -1) / 39), name


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict]
)
def test_frames_are_read_as_files_of_counts_are(frame):
    drinks = frame({"cups": [3, 1], "drink": ["tea", "milk"]})
    assert tg.Counts(drinks).items() == [("tea", 3), ("milk", 1)]
    assert tg.estimate(drinks, alpha=drinks) == {"tea": 0.75, "milk": 0.25}
    pairs = {"x": ["a", "a", "b"], "y": ["c", "c", "d"]}
    assert tg.CountTable(frame(pairs)).cells() == [("a", "c", 2), ("b", "d", 1)]
    assert tg.CountTable(frame(pairs | {"n": [1.0, 2.5, 4.0]}))["a", "c"] == 3.5
    for columns, error, cause in [
        (pairs, ValueError, "cannot tell the labels and the counts"),
        ({"x": ["a", None], "n": [1, 2]}, ValueError, "no label"),
        ({"x": ["a", "b"], "n": [1, None]}, ValueError, "not a count"),
        ({"x": [["a"]], "n": [1]}, TypeError, "a label"),
        ({"x": [], "n": []}, ValueError, "no counts"),
    ]:
        with pytest.raises(error, match=cause):
            tg.Counts(frame(columns))


@pytest.mark.parametrize("values", [["a", "b", "a"], [7, 5, 7]])
def test_each_library_s_own_counts(values):
    counted = pd.Series(values).value_counts()
    theirs = [pl.Series(values).value_counts(), pa.array(values).value_counts()]
    for counts in [*theirs, counted, counted.reset_index()]:
        assert dict(tg.Counts(counts).items()) == {str(values[0]): 2, str(values[1]): 1}
    table = tg.CountTable(pd.crosstab(pd.Series(values), pd.Series([1, 2, 2])))
    assert [table[values[0], 1], table[values[1], 1], table.total] == [1, 0, 3]
    with pytest.raises(TypeError, match="collect"):
        tg.Counts(theirs[0].lazy())
    with pytest.raises(TypeError, match="not dict"):
        tg.Counts(theirs[0].to_dicts())
