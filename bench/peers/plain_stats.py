"""The baseline for each `stats` command: Counter, NumPy and scipy, as users write it."""

import csv
import gzip
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.serving import Result, serve

# Importing scipy is a part only of the jobs that need it.
if sys.argv[1] in {"posterior", "predict", "fit"}:
    from scipy import optimize, special, stats

Array = NDArray[Any]


def lines(path: str) -> Iterator[str]:
    opener = gzip.open if path.endswith(".gz") else open
    with opener("/dev/stdin" if path == "-" else path, "rt", encoding="utf-8") as file:
        yield from file


def count(path: str) -> Counter[str]:
    if path.endswith(".csv"):
        rows = csv.reader(lines(path))
        column = next(rows).index("romanised")
        return Counter(row[column].strip() for row in rows)
    return Counter(chain.from_iterable(map(str.split, lines(path))))


def vector(values: Iterable[float]) -> Array:
    return np.fromiter(values, float)


def both(first: str, second: str) -> tuple[Array, Array]:
    """The counts of two files, over the words of either."""
    one, other = count(first), count(second)
    new = [n for word, n in other.items() if word not in one]
    return (
        vector(chain(one.values(), [0] * len(new))),
        vector(chain((other.get(word, 0) for word in one), new)),
    )


def printed(labels: Iterable[str], *columns: Array) -> Iterator[str]:
    form = "%s" + "\t%.6g" * len(columns) + "\n"
    for row in zip(labels, *(column.tolist() for column in columns), strict=True):
        yield form % row


def zipf(path: str) -> Result:
    counts = count(path)
    ranked = np.sort(vector(counts.values()))[::-1]
    ranks = np.arange(1, len(ranked) + 1)
    slope = np.polyfit(np.log(ranks), np.log(ranked), 1, w=ranks**-0.5)[0]
    return -slope, [f"{word}\t{n}\n" for word, n in counts.most_common(20)]


def estimate(path: str) -> Result:
    words, counts = zip(*count(path).most_common(), strict=True)
    n = vector(counts)
    mle, add_one = n / n.sum(), (n + 1) / (n.sum() + len(n))
    return add_one @ add_one, printed(words, n, mle, add_one)


def posterior(path: str) -> Result:
    words, counts = zip(*count(path).most_common(), strict=True)
    n = vector(counts)
    alpha, total = n + 1, n.sum() + len(n)
    distinct, places = np.unique(alpha, return_inverse=True)
    low, high = (bound[places] for bound in stats.beta(distinct, total - distinct).interval(0.95))
    mean = alpha / total
    deviation = np.sqrt(mean * (1 - mean) / (total + 1))
    return high @ high, printed(words, n, alpha - n, alpha, mean, n / n.sum(), deviation, low, high)


def predict(path: str, future: str) -> Result:
    n, m = both(path, future)
    return stats.dirichlet_multinomial.logpmf(m.astype(int), n + 1, int(m.sum())), []


def entropy(path: str, model: str) -> Result:
    n, m = both(path, model)
    return -(n / n.sum()) @ np.log2((m + 1) / (m.sum() + len(m))), []


def words(path: str, draws: str) -> Result:
    counts = count(path)
    labels, n = list(counts), vector(counts.values())
    drawn = np.random.default_rng(0).choice(len(n), int(draws), p=n / n.sum())
    return len(drawn), (labels[at] + "\n" for at in drawn.tolist())


def dirichlet(alpha: str, draws: str) -> Result:
    drawn = np.random.default_rng(0).dirichlet(vector(map(float, alpha.split(","))) + 1, int(draws))
    form = "\t".join(["%.6f"] * drawn.shape[1]) + "\n"
    return len(drawn), (form % tuple(row.tolist()) for row in drawn)


def fit(path: str) -> Result:
    """L-BFGS over ln alpha, on the distinct pairs of a word and its count in a line."""
    rows = [Counter(line.split()) for line in lines(path)]
    cells, ids = Counter(chain.from_iterable(row.items() for row in rows)), dict[str, int]()
    word = np.array([ids.setdefault(each, len(ids)) for each, _ in cells])
    n, times = vector(n for _, n in cells), vector(cells.values())
    totals, rows_with = np.unique([row.total() for row in rows], return_counts=True)
    constant = rows_with @ special.gammaln(totals + 1) - times @ special.gammaln(n + 1)
    # Scaled by each word's frequency, the problem is well conditioned.
    scale = np.sqrt(np.bincount(word, times))

    def loss(scaled: Array) -> tuple[float, Array]:
        alpha = np.exp(scaled / scale)
        own, total = alpha[word], alpha.sum()
        value = times @ (special.gammaln(own + n) - special.gammaln(own))
        value -= rows_with @ (special.gammaln(total + totals) - special.gammaln(total))
        slope = np.bincount(word, times * (special.digamma(own + n) - special.digamma(own)))
        slope -= rows_with @ (special.digamma(total + totals) - special.digamma(total))
        return -value, -slope * alpha / scale

    start = np.log(100 * scale**2 / times.sum()) * scale
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B")
    return constant - best.fun, printed(ids, np.exp(best.x / scale))


def table(path: str, tokens: str) -> Result:
    cut = str.split if tokens == "whitespace" else lambda line: "▁".join(line.split())
    pairs = Counter(chain.from_iterable(pairwise(["<s>", *cut(line)]) for line in lines(path)))
    totals = Counter[str]()
    for (previous, _), n in pairs.items():
        totals[previous] += n
    shares = vector(n / totals[previous] for (previous, _), n in pairs.items())
    return float(shares @ shares), printed(map("\t".join, pairs), vector(pairs.values()), shares)


if __name__ == "__main__":
    serve(zipf, estimate, posterior, predict, entropy, words, dirichlet, fit, table)
