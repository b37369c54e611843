"""usage: ray_training.py FOLDER TIMES

Trains on a folder of shards by the command and on a local Ray, and prints what that cost.
Run it under scripts/loopback-only.
"""

import filecmp
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import tallygram.ray
from harness import Table, duration, megabytes, require, run
from jobs.ray_local import Slowdowns, start_ray

SERIAL = ("vocabulary", "totals", "join")
# The others write the text as ids, and the model in pieces.
SHUFFLED = ("shuffle", "count", "pairs", "estimate")


def main(shards: str, times: int) -> None:
    start_ray()
    natives, runs = [], []
    for _ in range(times):
        for model in ("native.tgm", "ray.tgm"):
            Path(model).unlink(missing_ok=True)
        natives.append(run(f"tallygram lm train {shards} -o native.tgm", Path()).seconds)
        started = time.perf_counter()
        summary = tallygram.ray.train(shards, "ray.tgm")
        runs.append((time.perf_counter() - started, summary))
    require(filecmp.cmp("native.tgm", "ray.tgm", shallow=False), "the models are the same bytes")
    seconds, summary = sorted(runs, key=lambda each: each[0])[times // 2]
    tokens, stages = summary["tokens"], summary["stages"]
    job = f"Training, {tokens / 1e6:.0f}M tokens, {sum(summary['ngrams']) / 1e6:.0f}M n-grams"
    Slowdowns().add(job, statistics.median_high(natives), seconds)

    table = Table("Stage", "Tasks", "Time", "CPU, ns a token", "Written, bytes a token")
    cpu = sum(stage["cpu_seconds"] for stage in stages)
    written = sum(stage["bytes_written"] for stage in stages)
    whole: dict[str, Any] = {"name": "all", "tasks": "", "seconds": seconds, "cpu_seconds": cpu}
    for stage in [*stages, whole | {"bytes_written": written}]:
        costs = (
            f"{stage['cpu_seconds'] / tokens * 1e9:.1f}",
            f"{stage['bytes_written'] / tokens:.1f}",
        )
        table.row(str(stage["name"]), str(stage["tasks"]), duration(stage["seconds"]), *costs)

    spread = [stage for stage in stages if stage["name"] not in SERIAL]
    serial_seconds = seconds - sum(stage["seconds"] for stage in spread)
    serial_cpu = cpu - sum(stage["cpu_seconds"] for stage in spread)
    shuffled = sum(stage["bytes_written"] for stage in stages if stage["name"] in SHUFFLED)
    size = Path("ray.tgm").stat().st_size
    table = Table("Figure", "Measured")
    table.row("Shuffled, bytes a token", f"{shuffled / tokens:.1f}")
    table.row(
        "Scratch space at its peak, bytes a token", f"{summary['scratch_bytes'] / tokens:.1f}"
    )
    table.row("CPU, ns a token", f"{cpu / tokens * 1e9:.0f}")
    table.row("The model", f"{megabytes(size)}, {size / tokens:.1f} bytes a token")
    table.row(
        "The largest shard",
        f"{summary['largest_shard'] / sum(summary['ngrams']):.2%} of the n-grams",
    )
    table.row("Words", f"{summary['ngrams'][0]:,}")
    table.row("Serial share of the time", f"{serial_seconds / seconds:.1%}")
    table.row("Serial share of the CPU", f"{serial_cpu / cpu:.1%}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
