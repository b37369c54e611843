"""The jobs of the wide suite for alignment that our Python package has."""

from pathlib import Path
from typing import Any

import tallygram as tg
from harness.serving import Result, serve


def train(path: str, algorithm: Any) -> Result:
    pairs = Path(path).read_text(encoding="utf-8").split("\n")[:-1]
    return sum(map(len, tg.Aligner.train(pairs, algorithm=algorithm).align(pairs))), []


def apply(model: str, path: str) -> Result:
    return sum(map(len, tg.Aligner.load(model).align(Path(path)))), []


def clean(path: str) -> Result:
    pairs = Path(path).read_text(encoding="utf-8").split("\n")[:-1]
    return tg.Aligner.train(pairs, tokens="words").flaws(pairs).count(None), []


def evaluate(found: str, gold: str) -> Result:
    return tg.alignment_error(found, gold)["aer"], []


def symmetrize(forward: str, reverse: str) -> Result:
    return sum(map(len, tg.symmetrize(forward, reverse))), []


if __name__ == "__main__":
    serve(train, apply, clean, evaluate, symmetrize)
