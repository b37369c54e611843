"""Training on ten times the usual text within 1 GB of memory, against lmplz."""

import json
import os
import re
from pathlib import Path

from data.tenfold import write_tenfold
from harness import CORPORA, Run, Table, duration, megabytes, require, run


def with_scratch(command: str, folder: Path) -> tuple[Run, int]:
    """Runs a program, and watches the disk space of the nameless files that it has open."""
    peak = 0

    def watch(pid: int) -> None:
        nonlocal peak
        try:
            files = [file.stat() for file in Path(f"/proc/{pid}/fd").iterdir()]
        except OSError:
            return
        sizes = {file.st_ino: file.st_blocks * 512 for file in files if file.st_nlink == 0}
        peak = max(peak, sum(sizes.values()))

    return run(f"exec {command}", folder, watch), peak


def main(folder: Path) -> None:
    # A child builds the corpus, or the programs would inherit its peak of memory.
    if not (child := os.fork()):
        write_tenfold(CORPORA / "mixed.train", folder / "large")
        os._exit(0)
    os.waitpid(child, 0)
    options = "--memory 1G --temp-dir . -o /dev/null --to arpa --json"
    ours = with_scratch(f"tallygram lm train large {options}", folder)
    theirs = with_scratch("lmplz -o 5 -S 1G -T . --discount_fallback <large >/dev/null", folder)
    summary = json.loads(ours[0].stdout)
    counts = [int(count) for count in re.findall(r"^\d (\d+) D1=", theirs[0].stderr, re.M)]
    require(summary["ngrams"] == counts, "both count as many n-grams")

    heading = f"{summary['tokens'] / 1e6:.0f}M tokens, {sum(counts) / 1e6:.0f}M n-grams"
    table = Table(heading, "Time", "Peak memory", "Scratch space")
    for name, (result, scratch) in [("lmplz -S 1G", theirs), ("--memory 1G", ours)]:
        cells = duration(result.seconds), megabytes(result.peak_bytes), megabytes(scratch)
        table.row(f"`{name}`", *cells)
