"""Trains an nltk.lm model, and prints the log10 probability of each test token as a JSON list.

usage: nltk_lm.py ESTIMATOR ORDER TRAIN TEST

The n-grams are cut as tallygram cuts them: one <s>, which is never predicted.
"""

import json
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nltk import lm


def sentences(path: str) -> list[list[str]]:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return [["<s>", *line.split(), "</s>"] for line in lines]


def ngrams(words: list[str], order: int) -> Iterator[tuple[str, ...]]:
    for end in range(2, len(words) + 1):
        yield from (tuple(words[start:end]) for start in range(max(end - order, 0), end))


class Vocabulary(lm.Vocabulary):  # type: ignore[misc]
    """Knows <s>, and does not count it as an outcome."""

    def __len__(self) -> int:
        return int(super().__len__()) - 1


class WittenBell(lm.smoothing.WittenBell):  # type: ignore[misc]
    """Goes on from the unigrams to the uniform distribution, where nltk stops."""

    def unigram_score(self, word: str) -> float:
        types, counts = len(self.counts.unigrams), self.counts.unigrams
        return float((counts[word] + types / len(self.vocab)) / (counts.N() + types))


def main(name: str, order: int, train: str, test: str) -> None:
    text = sentences(train)
    vocabulary = Vocabulary(word for words in text for word in words)
    makers: dict[str, Callable[[], Any]] = {
        "mle": lambda: lm.MLE(order, vocabulary),
        "add-one": lambda: lm.Laplace(order, vocabulary),
        "posterior-mean": lambda: lm.Lidstone(0.01, order, vocabulary),
        "witten-bell": lambda: lm.models.InterpolatedLanguageModel(
            WittenBell, order, vocabulary=vocabulary
        ),
        "stupid-backoff": lambda: lm.StupidBackoff(0.4, order, vocabulary),
    }
    trained = makers[name]()
    trained.fit(ngrams(words, order) for words in text)
    scores = (
        trained.score(words[end], words[max(end - order + 1, 0) : end])
        for words in sentences(test)
        for end in range(1, len(words))
    )
    print(json.dumps([math.log10(score) if score else None for score in scores]))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), *sys.argv[3:])
