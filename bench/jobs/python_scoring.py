"""Times the same Python calls on `kenlm` and on tallygram. It runs in the peers' environment.

It prints each job's name and the best seconds of both sides, which take turns, and stops unless
they give the same total.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import kenlm

import tallygram as tg
import tallygram.kenlm
from harness import require_close


def score(model: Any, lines: list[str]) -> float:
    return float(sum([model.score(line) for line in lines]))


def full_scores(model: Any, lines: list[str]) -> float:
    total = 0.0
    for line in lines:
        for log_prob, _, _ in model.full_scores(line):
            total += log_prob
    return total


def base_score(model: Any, new_state: Callable[[], Any], sentences: list[list[str]]) -> float:
    total, before, after = 0.0, new_state(), new_state()
    for words in sentences:
        model.BeginSentenceWrite(before)
        for word in words:
            total += model.BaseScore(before, word, after)
            before, after = after, before
    return total


def new_states(model: Any, sentences: list[list[str]]) -> float:
    """What a decoder does with `kenlm`, since each hypothesis keeps its state."""
    total, new_state = 0.0, kenlm.State
    for words in sentences:
        model.BeginSentenceWrite(before := new_state())
        for word in words:
            total += model.BaseScore(before, word, after := new_state())
            before = after
    return total


def step(model: tg.LanguageModel, sentences: list[list[str]]) -> float:
    total = 0.0
    for words in sentences:
        state = model.start()
        for word in words:
            log_prob, state = model.step(state, word)
            total += log_prob
    return total


def timed(job: Callable[[], float]) -> tuple[float, float]:
    start = time.perf_counter()
    total = job()
    return time.perf_counter() - start, total


def main(their_file: Path, our_file: Path, text: Path, repeats: int) -> None:
    lines = text.read_text(encoding="utf-8").split("\n")[:-1]
    sentences = [[*line.split(), "</s>"] for line in lines]
    theirs, ours = kenlm.Model(str(their_file)), tallygram.kenlm.Model(our_file)
    native = tg.LanguageModel.load(our_file)
    their_loop = partial(score, theirs, lines)
    jobs: dict[str, list[Callable[[], float]]] = {
        "score": [their_loop, partial(score, ours, lines)],
        "LanguageModel.score": [their_loop, partial(score, native, lines)],
        "score_batch": [their_loop, lambda: float(native.score_batch(lines).sum())],
        "full_scores": [partial(full_scores, model, lines) for model in (theirs, ours)],
        "BaseScore": [
            partial(base_score, theirs, kenlm.State, sentences),
            partial(base_score, ours, tallygram.kenlm.State, sentences),
        ],
        "step": [partial(new_states, theirs, sentences), partial(step, native, sentences)],
    }
    for name, sides in jobs.items():
        runs = [[timed(side) for side in sides] for _ in range(repeats)]
        (their_time, their_total), (our_time, our_total) = map(min, zip(*runs, strict=True))
        # KenLM adds up in single precision, which tells in the longest lines.
        require_close(our_total, their_total, 1e-5, name)
        print(name, their_time, our_time)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("their_file", "our_file", "text"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("repeats", type=int)
    main(**vars(parser.parse_args()))
