"""Works out seeded cases with scipy and mpmath, for the library's reference test.

It runs in the peers' environment. The cases that `cargo test` reads by itself are those of
`stats_cases.py crates/tallygram/tests/stats/reference.csv`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

Case = str
Vector = NDArray[np.float64]

mp.mp.dps = 60


def case(by: str, what: str, parameters: object, at: object, value: object) -> Case:
    lists = (np.atleast_1d(np.asarray(x, dtype=float)).tolist() for x in (parameters, at, value))
    return ",".join([by, what, *(" ".join(map(repr, numbers)) for numbers in lists)]) + "\n"


def exact(values: Vector) -> list[Any]:
    return [mp.mpf(value) for value in values.tolist()]


def normalised(values: Vector) -> list[Any]:
    total = mp.fsum(exact(values))
    return [value / total for value in exact(values)]


def ln_beta(alpha: list[Any]) -> Any:
    return mp.fsum(map(mp.loggamma, alpha)) - mp.loggamma(mp.fsum(alpha))


def ln_orderings(counts: list[Any]) -> Any:
    return mp.loggamma(mp.fsum(counts) + 1) - mp.fsum(mp.loggamma(n + 1) for n in counts)


def dot_logs(weights: list[Any], theta: Vector) -> Any:
    return mp.fsum(w * mp.log(p) for w, p in zip(weights, normalised(theta), strict=True) if w)


def extreme(rng: np.random.Generator) -> Iterator[Case]:
    """Counts up to 1e15 and pseudo-counts from 1e-9 to 1e15, mostly where terms cancel most."""
    size = int(rng.choice([2, 2, 3, 5, 12]))
    scale = 10 ** rng.uniform(-9, 15, 1 if rng.random() < 0.6 else size)
    alpha = np.clip(scale * rng.uniform(0.2, 1, size), 1e-9, 1e15)
    theta = np.maximum(rng.dirichlet(alpha), 1e-200)
    if rng.random() < 0.2:
        theta = rng.dirichlet(np.ones(size))
    mean = theta * 10 ** rng.uniform(0, 15)
    counts = np.clip(np.round(rng.normal(mean, np.sqrt(mean) * rng.choice([0.1, 1, 30]))), 0, 1e15)
    theta *= 1 + rng.choice([0, 3e-7])
    a, n = exact(alpha), exact(counts)
    yield case("mpmath", "multinomial", theta, counts, ln_orderings(n) + dot_logs(n, theta))
    density = dot_logs([x - 1 for x in a], theta) - ln_beta(a)
    yield case("mpmath", "dirichlet", alpha, theta, density)
    posterior = [x + m for x, m in zip(a, n, strict=True)]
    yield case("mpmath", "polya", alpha, counts, ln_orderings(n) + ln_beta(posterior) - ln_beta(a))
    whole = mp.digamma(mp.fsum(a))
    entropy = ln_beta(a) - mp.fsum((x - 1) * (mp.digamma(x) - whole) for x in a)
    yield case("mpmath", "dirichlet entropy", alpha, [], entropy / mp.log(2))


def ordinary(rng: np.random.Generator) -> Iterator[Case]:
    size = int(rng.integers(2, 10))
    alpha = 10 ** rng.uniform(-1, 2, size)
    theta, other = rng.dirichlet(np.ones(size), 2)
    trials = int(10 ** rng.uniform(0, 4))
    counts = rng.multinomial(trials, other)
    multinomial = stats.multinomial(trials, theta)
    dirichlet, polya = stats.dirichlet(alpha), stats.dirichlet_multinomial(alpha, trials)
    yield case("scipy", "multinomial", theta, counts, multinomial.logpmf(counts))
    yield case("scipy", "dirichlet", alpha, theta, dirichlet.logpdf(theta))
    yield case("scipy", "polya", alpha, counts, polya.logpmf(counts))
    moments = [*multinomial.mean(), *np.diag(multinomial.cov())]
    yield case("scipy", "multinomial moments", theta, trials, moments)
    yield case("scipy", "dirichlet moments", alpha, [], [*dirichlet.mean(), *dirichlet.var()])
    yield case("scipy", "polya moments", alpha, trials, [*polya.mean(), *polya.var()])
    yield case("scipy", "dirichlet entropy", alpha, [], dirichlet.entropy() / np.log(2))
    bits = [stats.entropy(theta, base=2), stats.entropy(theta, other, base=2)]
    yield case("scipy", "entropy and divergence", theta, other, bits)


def quantile(rng: np.random.Generator) -> Iterator[Case]:
    """scipy's inverse is unreliable for huge counts, so its forward function is solved instead."""
    a, b = shape = 10 ** rng.uniform(-1, rng.choice([2, 6, 15]), 2)
    level = rng.choice([1e-6, 0.025, 0.4, 0.975])

    def excess(log: float) -> float:
        return float(special.betainc(a, b, np.exp(log)) - level)

    log = optimize.brentq(excess, -700, 0, xtol=1e-15, maxiter=500)
    yield case("scipy", "log quantile", shape, level, log)


def fits(rng: np.random.Generator) -> Iterator[Case]:
    """The highest of scipy's likelihoods that a general optimiser finds."""
    alpha = 10 ** rng.uniform(-0.3, 0.7, 3)
    thetas = rng.dirichlet(alpha, 12)
    counts = rng.multinomial(rng.integers(20, 80, len(thetas)), thetas)

    def of_counts(logs: Vector) -> float:
        alpha = np.exp(logs) * np.ones(3)
        return -float(stats.dirichlet_multinomial.logpmf(counts, alpha, counts.sum(1)).sum())

    def of_thetas(logs: Vector) -> float:
        return -float(stats.dirichlet.logpdf(thetas.T, np.exp(logs) * np.ones(3)).sum())

    for what, loss, rows in [("polya", of_counts, counts), ("dirichlet", of_thetas, thetas)]:
        for name, free in [("fit", 3), ("symmetric fit", 1)]:
            options = {"xatol": 1e-8, "fatol": 1e-12}
            best = optimize.minimize(
                loss, np.full(free, 0.5), method="Nelder-Mead", options=options
            )
            yield case("scipy", f"{what} {name}", rows.ravel(), [], best.x * np.ones(3))


def write_cases(path: Path, seed: int, scale: int) -> None:
    rng = np.random.default_rng(seed)
    rounds = [(extreme, 50 * scale), (ordinary, 4 * scale), (quantile, 40 * scale)]
    with path.open("w") as file:
        for make, count in [*rounds, (fits, 1 + scale // 10)]:
            for _ in range(count):
                file.writelines(make(rng))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=int, default=1, help="how many times as many cases")
    arguments = parser.parse_args()
    write_cases(arguments.output, arguments.seed, arguments.scale)
