"""usage: thot_align.py PAIRS OUT

Aligns in both directions with sil-thot's port of fast_align, as `fast_align -d -o -v` would, and
writes OUT.forward and OUT.reverse. It prints the seconds of training, and those of aligning.
It runs in the peers' environment.
"""

import sys
import time
from pathlib import Path

from thot.alignment import FastAlignModel

seconds = {"training": 0.0, "aligning": 0.0}


def align(given: list[list[str]], generated: list[list[str]]) -> list[list[int]]:
    """For each generated word, its position in the given sentence from 1 up, or 0."""
    start = time.perf_counter()
    model = FastAlignModel()
    model.variational_bayes = True
    for pair in zip(given, generated, strict=True):
        model.add_sentence_pair(*pair)
    model.start_training()
    for _ in range(4):
        model.train()
    model.end_training()
    trained = time.perf_counter()
    rows = [matrix.to_list() for _, matrix in model.get_best_alignments(given, generated)]
    seconds["training"] += trained - start
    seconds["aligning"] += time.perf_counter() - trained
    return rows


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").split("\n")[:-1]
    sides = [[line.split("|||")[side].split() for line in lines] for side in (0, 1)]
    for name, step in (("forward", 1), ("reverse", -1)):
        with Path(f"{sys.argv[2]}.{name}").open("w") as out:
            for positions in align(*sides[::step]):
                links = ((i - 1, j)[::step] for j, i in enumerate(positions) if i)
                print(*(f"{i}-{j}" for i, j in links), file=out)
    print(*seconds.values())
