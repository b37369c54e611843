"""usage: python_align.py PAIRS ALGORITHM

Prints the seconds from a list of pairs in memory to a list of their links.
"""

import sys
import time
from pathlib import Path
from typing import Any

import tallygram as tg

if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").split("\n")[:-1]
    pairs = [line.split("|||") for line in lines]
    options: dict[str, Any] = {"algorithm": sys.argv[2]}
    start = time.perf_counter()
    links = tg.Aligner.train(pairs, **options).align(pairs)
    print(time.perf_counter() - start)
