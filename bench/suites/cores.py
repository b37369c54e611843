"""Many cores, simulated: each job runs with 32 threads, and `replay.py` replays its tasks.

Aligning needs the data of $TALLYGRAM_DATA.
"""

import os
import shutil
from pathlib import Path

from data.align_data import write_corpus
from harness import CORPORA, PEER_PYTHON, RELEASE, WIDE, Table, client, duration, quote, run
from replay import CORES, record, replay
from suites.filter import write_crawl

SHARDS, SHARD_BYTES = 128, 8 * 10**6
KINDS = {"gzip": "jsonl.gz", "xz": "jsonl.xz", "Parquet": "parquet"}
TO_PARQUET = "from pyarrow import json, parquet as p; p.write_table(json.read_json('s'), 'parquet')"


def main(folder: Path) -> None:
    table = Table("Job", "One core", *(f"{n} cores" for n in CORES), "Serial share", "Target at 32")

    def add(job: str, arguments: str, speed_up: int, share: float) -> None:
        table.row(job, *measure(arguments, folder, speed_up, share))

    (folder / "train.txt").symlink_to(CORPORA / "mixed.train")
    add("`lm train`", "lm train train.txt -o model.tgm", 20, 0.015)
    write_shards(folder)
    for kind in KINDS:
        score, keep = f"lm score model.tgm {kind}", f"lm filter model.tgm {kind} --keep 30%"
        add(f"`lm score`, {kind} shards", f"{score} -o out", 20, 0.015)
        add(f"`lm filter --keep 30%`, {kind} shards", f"{keep} -o out", 20, 0.015)
    add("`lm score`, xz shards to one file", "lm score model.tgm xz -o out.tsv", 20, 0.015)
    if "TALLYGRAM_DATA" in os.environ:
        write_corpus(Path(os.environ["TALLYGRAM_DATA"]), None, folder)
        add("`align train`", "align train pairs.txt -o model.tga", 16, 0.02)
    (folder / "pages.jsonl").symlink_to(WIDE / "pages.jsonl")
    add("`docs index`", "docs index pages.jsonl -o pages.tgi", 12, 0.05)
    add("`docs dedup`", "docs dedup pages.jsonl -o out.jsonl", 12, 0.05)


def write_shards(folder: Path) -> None:
    """A folder of each kind, whose shards are links to one file."""
    write_crawl(folder / "s", SHARD_BYTES)
    run("gzip < s > jsonl.gz && xz < s > jsonl.xz", folder)
    run(f'PYTHONPATH={quote(client("pyarrow"))} {quote(PEER_PYTHON)} -c "{TO_PARQUET}"', folder)
    for kind, extension in KINDS.items():
        (folder / kind).mkdir()
        for shard in range(SHARDS):
            (folder / kind / f"{shard:03}.{extension}").symlink_to(folder / extension)


def measure(arguments: str, folder: Path, speed_up: int, share: float) -> list[str]:
    """Speed-ups are over the CPU time of one thread, so work that threads add lowers them."""
    logs = []
    for threads in (1, 32):
        # A run would resume from the shards of the one before it.
        shutil.rmtree(folder / "out", ignore_errors=True)
        command = [str(RELEASE / "tallygram"), *arguments.split(), "-q", f"--threads={threads}"]
        logs.append(record(command, folder))
    one_core = logs[0][-1]["cpu"] / 1e9
    replays = {cores: replay(logs[1], cores) for cores in CORES}
    is_met = one_core / replays[32].seconds >= speed_up and replays[32].serial_share < share
    return [
        duration(one_core),
        *(f"{one_core / each.seconds:.1f}x" for each in replays.values()),
        f"{replays[32].serial_share:.1%}",
        f"{speed_up}x, {share:.1%}" + ("" if is_met else ", missed"),
    ]
