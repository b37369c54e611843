"""Our side of the stats suite from Python. It reads, prints and writes as `stats_speed` does."""

import argparse
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tallygram as tg
from peers.scipy_stats import REPEATS


def main(folder: Path, trials: int) -> None:
    alpha, p = np.fromfile(folder / "alpha"), np.fromfile(folder / "p")
    counts = np.fromfile(folder / "counts", np.int64).reshape(-1, len(p))
    rows, counts = len(counts), counts.squeeze()
    thetas = np.fromfile(folder / "thetas").reshape(counts.shape)
    multinomial, dirichlet, polya = tg.Multinomial(p), tg.Dirichlet(alpha), tg.Polya(alpha)
    jobs: dict[str, Callable[[], object]] = {
        "multinomial-log": lambda: multinomial.log_prob(counts),
        "dirichlet-log": lambda: dirichlet.log_prob(thetas),
        "polya-log": lambda: polya.log_prob(counts),
        "multinomial-draws": lambda: multinomial.sample(trials, rows),
        "dirichlet-draws": lambda: dirichlet.sample(rows),
    }
    calls = 2000 if rows == 1 else 1
    for name, job in jobs.items():
        print(name, min(timeit.repeat(job, number=calls, repeat=REPEATS)) / calls)
        np.asarray(job()).tofile(folder / name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("trials", type=int)
    main(**vars(parser.parse_args()))
