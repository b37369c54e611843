"""Alignment against published figures and other aligners, on corpora with gold links."""

import json
import random
import statistics

import pytest

from data.align_data import XL_WA, error_rate, write_corpus
from harness import run, script

# Alpha, AER and log-likelihood, worked out independently on the first 10,000 Hansards pairs.
MODEL_1 = [
    (None, 38.76, -864_103.27),
    (0.0001, 38.33, -874_948.05),
    (0.001, 36.07, -936_343.77),
    (0.01, 33.73, -1_087_861.79),
    (0.1, 36.26, -1_302_811.71),
    (1, 50.76, -1_535_630.63),
]
# The AER of `fast_align -d -o -v` under grow-diag-final-and, and under intersect.
FAST_ALIGN = {
    10_000: (20.8, 15.9),
    "es": (30.9, 30.6),
    "hu": (53.6, 51.6),
    "nl": (19.9, 19.9),
    "ru": (31.1, 32.3),
}


def test_model_1_gives_the_worked_table(data, tmp_path):
    write_corpus(data, 10_000, tmp_path)
    sweep = run("tallygram align sweep pairs.txt --gold gold.links --lowercase --json", tmp_path)
    rows = map(json.loads, sweep.stdout.splitlines())
    for row, (alpha, error, likelihood) in zip(rows, MODEL_1, strict=True):
        assert row["alpha"] == alpha
        assert 100 * row["aer"] == pytest.approx(error, abs=0.01)
        assert row["log_likelihood"] == pytest.approx(likelihood, rel=1e-7)


@pytest.mark.parametrize("name", FAST_ALIGN)
def test_the_diagonal_model_has_the_error_rate_of_fast_align(data, tmp_path, name):
    write_corpus(data, name, tmp_path)
    command = "tallygram align train pairs.txt --algorithm diagonal --lowercase --method "
    errors = [error_rate(command + way, tmp_path) for way in ("grow-diag-final-and", "intersect")]
    assert errors == pytest.approx(FAST_ALIGN[name], abs=0.1)


def test_fast_align_gives_the_links_of_its_port(data, tmp_path):
    write_corpus(data, "nl", tmp_path)
    run(f"{script('peers.thot_align')} pairs.txt peer", tmp_path)
    for direction, flag in (("forward", ""), ("reverse", "-r")):
        run(f"cp peer.{direction} gold.links", tmp_path)
        assert error_rate(f"tallygram fast_align -i pairs.txt -d -o -v {flag}", tmp_path) < 1


@pytest.mark.parametrize(("names", "most"), [([10_000], 6.3), ([100_000], 5.3), (XL_WA, 20.0)])
def test_the_default_model_makes_few_errors(data, tmp_path, names, most):
    errors = []
    for name in names:
        write_corpus(data, name, tmp_path)
        errors.append(error_rate("tallygram align train pairs.txt", tmp_path))
    assert statistics.mean(errors) <= most


def test_scores_find_the_pairs_that_are_no_translations(data, tmp_path):
    write_corpus(data, "hu", tmp_path)
    lines = (tmp_path / "pairs.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.split("|||") for line in lines]
    spoilt = random.Random(1).sample(range(len(pairs)), len(pairs) // 10)
    # Each gets the translation of another sentence of about its length.
    spoilt.sort(key=lambda index: len(pairs[index][0]))
    for first, second in zip(spoilt[::2], spoilt[1::2], strict=True):
        pairs[first][1], pairs[second][1] = pairs[second][1], pairs[first][1]
    text = "".join("|||".join(pair) + "\n" for pair in pairs)
    (tmp_path / "pairs.txt").write_text(text, encoding="utf-8")
    rows = run("tallygram align train pairs.txt --json", tmp_path).stdout.splitlines()
    scores = [json.loads(row)["score"] for row in rows]
    lowest = sorted(range(len(scores)), key=scores.__getitem__)[: len(spoilt)]
    assert len(set(lowest) & set(spoilt)) >= 0.9 * len(spoilt)
