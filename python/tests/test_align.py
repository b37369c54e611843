import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tallygram as tg

PAIRS = [
    ("the house", "la maison"),
    ("the flower", "la fleur"),
    ("", "rien"),
    ("a red flower", "une fleur rouge"),
    ("a house", "une maison"),
    ("red", "rouge"),
]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))
LINES = [f"{source} ||| {target}\n" for source, target in PAIRS]


def command(*arguments):
    line = [sys.executable, "-m", "tallygram", "align", *arguments]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("algorithm", ["hmm", "diagonal", "model1"])
def test_the_command_python_files_and_pickles_agree(algorithm):
    Path("pairs.txt").write_text("".join(LINES))
    printed = command("train", "pairs.txt", "--algorithm", algorithm, "-o", "command.tga")
    aligner = tg.Aligner.train(PAIRS, algorithm=algorithm)
    aligner.save("python.tga")
    assert Path("python.tga").read_bytes() == Path("command.tga").read_bytes()
    for model in (aligner, tg.Aligner.load("command.tga"), pickle.loads(pickle.dumps(aligner))):
        lines = (" ".join(f"{i}-{j}" for i, j in links) for links in model.align(PAIRS))
        assert list(lines) == printed.splitlines()
    assert [list(links) for links in aligner.probabilities(PAIRS)] == aligner.align(PAIRS)


def test_every_form_of_pairs_gives_the_same_links():
    Path("source").write_text("\n".join(SOURCES))
    Path("target").write_text("\n".join(TARGETS))
    frame = pd.DataFrame({"en": [source or None for source in SOURCES], "fr": TARGETS})
    records = [{"translation": {"en": source or None, "fr": target}} for source, target in PAIRS]
    pl.DataFrame(records).write_parquet("set.parquet")
    aligner = tg.Aligner.train(iter(PAIRS))
    for pairs, options in [
        (LINES, {}),
        ([(source.split(), target.split()) for source, target in PAIRS], {}),
        ([f"id\t{target}\t{source}" for source, target in PAIRS], {"columns": (2, 1)}),
        (frame.itertuples(index=False), {}),
        (frame["en"], {"target": frame["fr"]}),
        (frame, {"columns": ("en", "fr")}),
        (pl.DataFrame({"fr": TARGETS, "en": SOURCES}), {"columns": ["en", "fr"]}),
        (records, {"columns": ("translation.en", "translation.fr")}),
        (frame, {"columns": (0, 1)}),
        (datasets.Dataset.from_pandas(frame), {"columns": ("en", "fr")}),
        (datasets.Dataset.from_pandas(frame)["en"], {"target": TARGETS}),
        *(
            (table(records), {"columns": ("translation.en", "translation.fr")})
            for table in (
                pd.DataFrame,
                pl.DataFrame,
                pa.Table.from_pylist,
                datasets.Dataset.from_list,
            )
        ),
        (Path("set.parquet"), {"columns": ("translation.en", "translation.fr")}),
        (pl.Series(SOURCES), {"target": TARGETS}),
        (Path("source"), {"target": tg.Files("target")}),
    ]:
        assert aligner.align(pairs, **options) == aligner.align(PAIRS)
    assert aligner.align([]) == []


def test_scores_and_the_lexicon():
    aligner = tg.Aligner.train(PAIRS * 20)
    good, bad = aligner.score([("a flower", "une fleur"), ("the house", "une fleur")])
    assert good > max(bad, 0)
    assert next(iter(aligner.lexicon()["house"])) == "maison"
    assert sum(aligner.lexicon(direction="reverse")["fleur"].values()) == pytest.approx(1)
    assert "&lt;b&gt;" in aligner.plot("<b> house", "maison").to_svg()


def test_flaws_are_those_by_which_the_command_filters_parquet():
    lines = (Path(__file__).parents[2] / "examples/harbour.pairs").read_text("utf-8").splitlines()
    pairs = [line.split(" ||| ") for line in [*lines, lines[0]]] + [["the quay", None]]
    frame = pl.DataFrame([{"id": 7, "pair": {"en": en, "fr": fr}} for en, fr in pairs])
    frame.write_parquet("all.parquet")
    command("filter", "all.parquet", "--columns", "pair.en,pair.fr", "-o", "kept.parquet")
    aligner = tg.Aligner.train(pairs, tokens="words")
    flaws = aligner.flaws(pairs)
    assert flaws == [None] * 24 + ["unrelated", "repeated", "empty"]
    assert pl.read_parquet("kept.parquet").equals(frame.head(24))
    assert aligner.flaws(pairs, allow="repeated", min_score=-99)[-2:] == [None, "empty"]


def test_raw_pairs_get_the_commands_flaws_and_notes():
    lines = (Path(__file__).parents[2] / "examples/harbour.pairs").read_text("utf-8").splitlines()
    ideographs = {}

    def unspaced(text):
        return "".join(
            ideographs.setdefault(w, chr(0x4E00 + len(ideographs))) for w in text.split()
        )

    pairs = [(en, unspaced(fr) + "。" * 6) for en, fr in (line.split(" ||| ") for line in lines)]
    Path("all.jsonl").write_text("".join(json.dumps({"a": a, "b": b}) + "\n" for a, b in pairs))
    command("filter", "all.jsonl", "--columns", "a,b", "-o", "kept.jsonl")
    kept = [
        tuple(json.loads(line).values()) for line in Path("kept.jsonl").read_text().splitlines()
    ]
    with pytest.warns(UserWarning, match="no spaces"):
        aligner = pickle.loads(pickle.dumps(tg.Aligner.train(pairs)))
    assert [
        pair for pair, flaw in zip(pairs, aligner.flaws(pairs), strict=True) if not flaw
    ] == kept
    assert len(kept) >= 24
    shifted = [(one[0], two[1]) for one, two in itertools.pairwise(pairs)]
    with pytest.raises(ValueError, match="out of step"):
        tg.Aligner.train(shifted, tokens="words").flaws(shifted)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("call", ["hmm", "diagonal", "model1", "align", "score", "flaws"])
def test_ctrl_c_ends_the_work_on_long_pairs(call):
    pairs = [(" ".join(f"a{n % 9}" for n in range(4000)), "b " * 4000)] * 99
    aligner, previous = (
        tg.Aligner.train(PAIRS),
        signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    timer, start = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]), time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            if hasattr(aligner, call):
                getattr(aligner, call)(pairs)
            else:
                tg.Aligner.train(pairs[:1], algorithm=call, iterations=999)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < 1.2


def test_the_directions_combine_as_symmetrize_does():
    aligner = tg.Aligner.train(PAIRS, algorithm="diagonal")
    forward, reverse = (aligner.align(PAIRS, direction=way) for way in ("forward", "reverse"))
    assert tg.symmetrize(forward, reverse, "union") == aligner.align(PAIRS, method="union")
    Path("gold").write_text("0-0 0?1\n")
    assert tg.alignment_error([[], [(0, 1)]], "gold") == {"precision": 1, "recall": 0, "aer": 0.5}
    assert tg.alignment_error([[(0, 1)]], [[(1, 2)]], gold_from=1)["aer"] == 0
    with pytest.warns(UserWarning, match="gold_from="):
        assert tg.alignment_error([[(0, 1)]], [[(1, 2)]])["aer"] == 1


@pytest.mark.parametrize(
    ("pairs", "options", "error", "message"),
    [
        ("a ||| b", {}, TypeError, "many pairs"),
        (pd.DataFrame(PAIRS).assign(more=1), {}, TypeError, "target="),
        (
            pl.DataFrame({"en": ["a"]}),
            {"columns": ("en", "fr")},
            ValueError,
            "no column 'fr' among",
        ),
        ([("a", "b", "c")], {}, TypeError, "each pair"),
        (["a b"], {}, ValueError, "line 1: expected"),
        (["a"], {"target": ["b", "c"]}, ValueError, "2 texts, and the source has 1"),
        ([], {}, ValueError, "no pair"),
        (PAIRS, {"alpha": 0.1}, ValueError, "model1 and diagonal"),
        (PAIRS, {"algoritm": "hmm"}, TypeError, "algoritm"),
        (Path("absent"), {}, FileNotFoundError, "absent"),
    ],
)
def test_mistakes_are_named(pairs, options, error, message):
    with pytest.raises(error, match=message):
        tg.Aligner.train(pairs, **options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_are_found_as_in_files(frame):
    aligner, (en, fr) = tg.Aligner.train(PAIRS), map(list, zip(*PAIRS, strict=True))
    table, expected = frame({"en": en, "fr": fr}), aligner.align(PAIRS)
    assert aligner.align(table, columns=("EN", "Fr")) == expected
    with pytest.warns(UserWarning, match='"en" is taken as the source'):
        assert aligner.align(table) == expected
    records = [{"en": source, "fr": target} for source, target in PAIRS]
    assert aligner.align(records, columns=("EN", "fr")) == expected
    assert aligner.align(frame({"pair": records}), columns=("Pair.EN", "pair.fr")) == expected
