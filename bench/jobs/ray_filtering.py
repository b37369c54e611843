"""usage: ray_filtering.py FOLDER MODEL

Filters a folder of JSON Lines by the command and on a local Ray, and prints the times.
Run it under scripts/loopback-only.
"""

import filecmp
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

import tallygram.ray
from harness import Table, duration, require, run
from jobs.ray_local import Slowdowns, start_ray


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def files(table: Slowdowns, crawl: str, model: str, flag: str, **rule: Any) -> tuple[float, Any]:
    """Returns the command's time and summary."""
    native = run(f"tallygram lm filter {model} {crawl} -o native/ {flag} --json", Path())
    seconds, summary = timed(lambda: tallygram.ray.filter_files(crawl, "on-ray", model, **rule))
    same = filecmp.cmpfiles("native", "on-ray", os.listdir(crawl), shallow=False)[0]
    require(len(same) == summary["shards"], "the shards are the same bytes")
    table.add(f"`{model}`, `filter_files`, `{flag.split()[0]}`", native.seconds, seconds)
    shutil.rmtree("native")
    shutil.rmtree("on-ray")
    return native.seconds, json.loads(native.stdout)


def main(crawl: str, model: str) -> None:
    start_ray()
    run(f"cat {crawl}/* {model} > /dev/null", Path())
    table = Slowdowns()
    [limit] = files(table, crawl, model, "--keep 30%", keep="30%")[1]["cuts"]
    native, summary = files(table, crawl, model, f"--max-perplexity {limit}", max_perplexity=limit)

    def kept(dataset: ray.data.Dataset) -> int:
        return int(tallygram.ray.filter(dataset, model, max_perplexity=limit).materialize().count())

    def read(**options: Any) -> ray.data.Dataset:
        return ray.data.read_json(crawl, override_num_blocks=len(os.listdir(crawl)), **options)

    reading, loaded = timed(lambda: read().materialize())
    tiny = ray.data.from_items([{"text": "a"}] * 8, override_num_blocks=8)
    start_up = min(timed(lambda: kept(tiny))[0] for _ in range(2))
    for job, dataset in [
        ("a Dataset in memory", loaded),
        ("after `read_json`", read()),
        ("after `read_json(num_cpus=0.1)`", read(num_cpus=0.1)),
    ]:
        seconds, count = timed(lambda dataset=dataset: kept(dataset))  # type: ignore[misc]
        require(count == summary["kept"], "as many records are kept")
        table.add(f"`{model}`, `filter`, {job}", native, seconds - start_up)
    apart = Table("Apart", "Time")
    apart.row("Starting the pool of actors", duration(start_up))
    apart.row("`read_json` alone", duration(reading))


if __name__ == "__main__":
    main(*sys.argv[1:])
