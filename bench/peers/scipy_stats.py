"""scipy's side of the stats suite. It runs in the peers' environment.

`make` writes the arrays for both sides. `time` prints each job's name and seconds, and stops unless
the results that tallygram left in the folder agree with scipy's.
"""

import argparse
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from harness import require

Array = NDArray[Any]
REPEATS = 3


def make(folder: Path, rows: int, outcomes: int, trials: int) -> None:
    rng = np.random.default_rng(0)
    # Pseudo-counts below 1 and above it are drawn from in different ways.
    alpha = rng.uniform(0.5, 3, outcomes)
    p = rng.dirichlet(alpha)
    alpha.tofile(folder / "alpha")
    p.tofile(folder / "p")
    rng.multinomial(trials, p, rows).tofile(folder / "counts")
    rng.dirichlet(alpha, rows).tofile(folder / "thetas")


def require_draws_of(draws: Array, total: float, mean: Array, variance: Array) -> None:
    require(bool(np.allclose(draws.sum(1), total, rtol=1e-12)), f"each draw sums to {total}")
    common = mean * len(draws) > 20 if total > 1 else mean > 0
    if len(draws) > 1:
        errors = (draws.mean(0) - mean)[common] ** 2 / variance[common] * len(draws)
        slack = 5 * np.sqrt(2 / len(errors))
        require(abs(errors.mean() - 1) < slack, "the draws have scipy's means and variances")


def time(folder: Path, rows: int, outcomes: int, trials: int) -> None:
    def read(name: str, dtype: type = float) -> Array:
        return np.fromfile(folder / name, dtype).reshape(rows, -1)

    alpha, p = np.fromfile(folder / "alpha"), np.fromfile(folder / "p")
    counts, thetas = read("counts", np.int64).squeeze(), read("thetas").squeeze().T
    rng = np.random.default_rng(1)
    multinomial, dirichlet = stats.multinomial(trials, p), stats.dirichlet(alpha)
    polya, by_outcome = stats.dirichlet_multinomial(alpha, trials), np.ascontiguousarray(thetas)
    # Each job takes the fastest of these ways to ask for it.
    jobs: dict[str, list[Callable[[], Array]]] = {
        "multinomial-log": [lambda: multinomial.logpmf(counts)],
        "dirichlet-log": [lambda: dirichlet.logpdf(thetas), lambda: dirichlet.logpdf(by_outcome)],
        "polya-log": [lambda: polya.logpmf(counts)],
        "multinomial-draws": [lambda: multinomial.rvs(rows, random_state=rng)],
        "dirichlet-draws": [lambda: dirichlet.rvs(rows, random_state=rng)],
    }
    calls = 2000 if rows == 1 else 1
    for name, ways in jobs.items():
        seconds = min(min(timeit.repeat(way, number=calls, repeat=REPEATS)) for way in ways)
        print(name, seconds / calls)
        if name.endswith("log"):
            agree = np.allclose(read(name).squeeze(), ways[0](), rtol=1e-8, atol=0)
            require(bool(agree), f"{name} gives scipy's values")
    draws = read("multinomial-draws", np.int64)
    require_draws_of(draws, trials, multinomial.mean(), trials * p * (1 - p))
    require_draws_of(read("dirichlet-draws"), 1, dirichlet.mean(), dirichlet.var())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["make", "time"])
    parser.add_argument("shape", type=int, nargs=3, help="rows, outcomes and trials")
    arguments = parser.parse_args()
    {"make": make, "time": time}[arguments.step](Path.cwd(), *arguments.shape)
