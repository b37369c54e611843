"""Baselines for the `align` commands: NLTK, and plain Python where it has nothing as fast."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path

from harness.serving import Result, serve

# Importing NLTK is a part only of the job that needs it.
if sys.argv[1:2] == ["evaluate"]:
    from nltk.translate.metrics import alignment_error_rate

Link = tuple[int, int]


def lines(path: str) -> Iterator[str]:
    with Path(path).open(encoding="utf-8") as file:
        yield from file


def sides(line: str) -> list[list[str]]:
    return [side.split() for side in line.split("|||")]


def links(line: str) -> set[Link]:
    return {(int(i), int(j)) for i, j in (link.split("-") for link in line.split())}


def numbered(rows: Iterable[set[Link]]) -> set[tuple[int, Link]]:
    return {(pair, link) for pair, row in enumerate(rows) for link in row}


def evaluate(found: str, gold: str) -> Result:
    return alignment_error_rate(*(numbered(map(links, lines(path))) for path in (gold, found))), []


def grown(forward: set[Link], reverse: set[Link]) -> set[Link]:
    """grow-diag-final-and"""
    chosen, others = forward & reverse, sorted(forward ^ reverse)
    sources, targets = {i for i, _ in chosen}, {j for _, j in chosen}

    def choose(i: int, j: int) -> None:
        chosen.add((i, j))
        sources.add(i)
        targets.add(j)

    size = -1
    while size != (size := len(chosen)):
        for i, j in others:
            near = product((i - 1, i, i + 1), (j - 1, j, j + 1))
            if (i not in sources or j not in targets) and not chosen.isdisjoint(near):
                choose(i, j)
    for i, j in sorted(forward - chosen) + sorted(reverse - chosen):
        if i not in sources and j not in targets:
            choose(i, j)
    return chosen


def symmetrize(forward: str, reverse: str) -> Result:
    rows = list(map(grown, map(links, lines(forward)), map(links, lines(reverse))))
    return sum(map(len, rows)), (
        " ".join(f"{i}-{j}" for i, j in sorted(row)) + "\n" for row in rows
    )


def lexicon(pairs: str, linked: str) -> Result:
    counts = defaultdict[str, Counter[str]](Counter)
    for (source, target), row in zip(map(sides, lines(pairs)), lines(linked), strict=True):
        for i, j in links(row):
            counts[source[i]][target[j]] += 1
    rows = [
        (word, translation, n / total, n)
        for word, row in sorted(counts.items())
        for total in [row.total()]
        for translation, n in row.most_common()
    ]
    return len(rows), ("{}\t{}\t{:.6f}\t{}\n".format(*row) for row in rows)


def show(pairs: str, linked: str, line: str) -> Result:
    text, row = (next(islice(lines(path), int(line) - 1, None)) for path in (pairs, linked))
    (source, target), cells = sides(text), links(row)
    marks = (
        " ".join("·●"[(i, j) in cells] for j in range(len(target))) for i in range(len(source))
    )
    return len(cells), [*target, *map("{} {}\n".format, source, marks)]


def model_1(pairs: list[list[list[str]]], alpha: float) -> Iterator[set[Link]]:
    """Its links, after five iterations. The empty word is NULL."""
    size = len({word for _, target in pairs for word in target})
    table = defaultdict[tuple[str, str], float](lambda: 1 / size)
    for _ in range(5):
        counts, totals = defaultdict[tuple[str, str], float](float), defaultdict[str, float](float)
        for source, target in pairs:
            for word in target:
                weights = [(given, table[given, word]) for given in ["", *source]]
                total = sum(weight for _, weight in weights)
                for given, weight in weights:
                    counts[given, word] += weight / total
                    totals[given] += weight / total
        table.update(
            {cell: (n + alpha) / (totals[cell[0]] + alpha * size) for cell, n in counts.items()}
        )
    for source, target in pairs:
        columns = ([table[given, word] for given in ["", *source]] for word in target)
        best = (column.index(max(column)) - 1 for column in columns)
        yield {(i, j) for j, i in enumerate(best) if i >= 0}


def sweep(path: str, gold: str) -> Result:
    pairs, sure = list(map(sides, lines(path))), numbered(map(links, lines(gold)))
    found = [numbered(model_1(pairs, alpha)) for alpha in (0, 0.01)]
    errors = [1 - 2 * len(each & sure) / (len(each) + len(sure)) for each in found]
    return errors[-1], [f"{errors}\n"]


if __name__ == "__main__":
    serve(evaluate, symmetrize, lexicon, show, sweep)
