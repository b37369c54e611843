"""The parallel corpora with gold links that alignment is measured on."""

import itertools
import json
import lzma
from pathlib import Path

from harness import run

XL_WA = ("es", "hu", "nl", "ru")


def write_corpus(data: Path, name: str | int | None, folder: Path) -> None:
    """Writes pairs.txt, whose last lines are the gold pairs, and gold.links.

    `name` is a language of XL-WA, or how many pairs of the Hansards to take, or None for all.
    """
    if isinstance(name, str):
        source = data / "xl-wa" / name
        text = (source / "train.txt").read_bytes()
    else:
        source = data / "hansards"
        with lzma.open(source / "train.txt.xz") as lines:
            text = b"".join(itertools.islice(lines, name))
    (folder / "pairs.txt").write_bytes(text + (source / "gold.txt").read_bytes())
    (folder / "gold.links").write_bytes((source / "gold.links").read_bytes())


def error_rate(links: str, folder: Path) -> float:
    """The AER, in percent, of the links that a shell command prints."""
    measured = run(f"{links} | tallygram align eval - gold.links --json", folder)
    return 100 * float(json.loads(measured.stdout)["aer"])
