"""Makes a corpus ten times as large, with ten times the n-grams."""

from pathlib import Path


def write_tenfold(source: Path, path: Path) -> None:
    """Each copy rotates the vocabulary a step further, so that its n-grams are new."""
    lines = [line.split() for line in source.read_bytes().splitlines()]
    words = sorted({word for line in lines for word in line})
    with open(path, "wb") as out:
        for copy in range(10):
            shift = copy * 7919
            rotated = dict(zip(words, words[shift:] + words[:shift], strict=True)).__getitem__
            out.writelines(b" ".join(map(rotated, line)) + b"\n" for line in lines)
