"""The jobs of plain_stats.py, through our Python package."""

from pathlib import Path

import numpy as np

import tallygram as tg
from harness.serving import Result, serve


def count(path: str) -> tg.Counts:
    if path.endswith(".csv"):
        return tg.Counts.read(path, ["romanised"])
    return tg.Counts.of_text(tg.Files(path))


def zipf(path: str) -> Result:
    counts = count(path)
    exponent, _ = counts.zipf() or (0, 0)
    return exponent, [f"{word}\t{n}\n" for word, n in counts.most_common(20)]


def estimate(path: str) -> Result:
    n = count(path).to_numpy()
    _, add_one = tg.estimate(n), tg.estimate(n, "add-one")
    return float(add_one @ add_one), []


def posterior(path: str) -> Result:
    n = count(path).to_numpy()
    belief = tg.Dirichlet(n + 1)
    _, firsts, places = np.unique(n, return_index=True, return_inverse=True)
    high = np.array([belief.marginal(at).interval(0.95)[1] for at in firsts.tolist()])[places]
    belief.mean(), np.sqrt(belief.variance())
    return high @ high, []


def predict(path: str, future: str) -> Result:
    n, m = (counts.to_numpy() for counts in count(path).align(count(future)))
    return float(tg.Polya(n + 1).log_prob(m)), []


def entropy(path: str, model: str) -> Result:
    data, known = count(path).align(count(model))
    smoothed = tg.Categorical(tg.estimate(known.to_numpy(), "add-one"))
    return data.distribution().cross_entropy_bits(smoothed), []


def words(path: str, draws: str) -> Result:
    return np.size(count(path).distribution().sample(int(draws), seed=0)), []


def dirichlet(alpha: str, draws: str) -> Result:
    belief = tg.Dirichlet([float(n) + 1 for n in alpha.split(",")])
    return len(belief.sample(int(draws), seed=0)), []


def fit(path: str) -> Result:
    return tg.CountTable.of_text(Path(path), "sentences").fit()[1], []


def table(path: str, tokens: str) -> Result:
    pairs = tg.CountTable.of_text(Path(path), tokens=tokens)
    shares = pairs.given_row().seen()[2]
    return float(shares @ shares), []


if __name__ == "__main__":
    serve(zipf, estimate, posterior, predict, entropy, words, dirichlet, fit, table)
