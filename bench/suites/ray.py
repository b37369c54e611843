"""Ray on one node against the command: filtering 1 GB of JSON Lines, and training."""

from pathlib import Path

from data.tenfold import write_tenfold
from harness import CORPORA, REPO, ROOT, quote, run, script, unpack_wheel
from suites import filter as filtering

SHARDS = 16


def main(folder: Path) -> None:
    try:
        run(f"{quote(REPO / 'scripts/loopback-only')} true", folder)
    except SystemExit:
        print("\nRay is skipped: scripts/loopback-only needs Linux, root and iproute2")
        return
    unpack_wheel(folder)
    write_crawl(folder)
    filtering.train(folder)
    for model in ("pieces.tgm", "words.tgm"):
        on_ray(f"jobs.ray_filtering crawl {model}", folder)

    split(CORPORA / "mixed.train", folder / "mixed", ".txt")
    on_ray("jobs.ray_training mixed 5", folder)
    write_tenfold(CORPORA / "mixed.train", folder / "whole")
    split(folder / "whole", folder / "large", ".txt")
    on_ray("jobs.ray_training large 1", folder)


def write_crawl(folder: Path) -> None:
    """That of the suite `filter`, less the records that are too long for `ray.data.read_json`."""
    filtering.write_crawl(folder / "all", filtering.CRAWL_BYTES * 5 // 4)
    short = f"length < 1e6 && size < {filtering.CRAWL_BYTES} {{ size += length + 1; print }}"
    run(f"LC_ALL=C awk '{short}' all > whole && rm all", folder)
    split(folder / "whole", folder / "crawl", ".jsonl")


def split(whole: Path, shards: Path, suffix: str) -> None:
    shards.mkdir()
    run(f"split -n l/{SHARDS} --additional-suffix {suffix} {quote(whole)}", shards)


def on_ray(job: str, folder: Path) -> None:
    python = run(quote(REPO / "scripts/dev-python"), folder).stdout.strip() + "/python"
    # That script gives its command another home folder.
    confined = f"{quote(REPO / 'scripts/loopback-only')} {quote(Path(python))}"
    command = f"BENCH_DIR={quote(ROOT)} {script(job, python=confined)}"
    print(run(command, folder).stdout, end="", flush=True)
