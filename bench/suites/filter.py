"""Filtering 1 GB of JSON Lines by perplexity, against datatrove and against `json` with `kenlm`."""

import json
import os
import random
import re
import statistics
from pathlib import Path

from harness import (
    CORPORA,
    DATATROVE,
    PEER_PYTHON,
    Ratios,
    Table,
    client,
    megabytes,
    quote,
    require_close,
    run,
    script,
)

CRAWL_BYTES = 10**9
MOST_MEMORY = 300 * 10**6
PIECES = "--tokens sentencepiece:pieces.model --normalize datatrove"


def main(folder: Path) -> None:
    write_crawl(folder / "crawl.jsonl", CRAWL_BYTES)
    train(folder)
    ratios = Ratios()
    with_pieces(folder, ratios)
    with_whitespace(folder, ratios)
    memory(folder)


def write_crawl(path: Path, size: int) -> None:
    """Documents with CCNet's fields, each a few runs of held-out sentences or raw entries."""
    pools = [(CORPORA / f"mixed.{part}").read_text().split("\n")[:-1] for part in ("dev", "test")]
    with open(CORPORA / "entries.jsonl") as entries:
        pools.append([text for line in entries if (text := json.loads(line)["text"])])
    rng, written = random.Random(1), 0
    with open(path, "wb") as crawl:
        while written < size:
            pool = rng.choice(pools)
            starts = [rng.randrange(len(pool)) for _ in range(rng.randint(1, 9))]
            text = "\n".join(" ".join(pool[start : start + 3]) for start in starts)
            record = {"url": f"https://example.org/{written}", "length": len(text), "text": text}
            record |= {"language": "en", "language_score": round(rng.random(), 2)}
            written += crawl.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")


def train(folder: Path) -> None:
    """A 5-gram of words and one of 32,000 pieces, each in our format and as a probing binary."""
    text = quote(CORPORA / "mixed.train")
    run(f"awk 'NR % 8 == 0' {text} | tr 'A-Z1-9' 'a-z0' > sample.txt", folder)
    pieces = "input='sample.txt', model_prefix='pieces', vocab_size=32000"
    code = f"import sentencepiece as s; s.SentencePieceTrainer.train({pieces})"
    run(f'{quote(PEER_PYTHON)} -c "{code}"', folder)
    for name, tokens in [("words", ""), ("pieces", PIECES)]:
        run(f"tallygram lm train {text} {tokens} -o {name}.tgm", folder)
        run(f"tallygram build_binary probing {name}.tgm {name}.bin", folder)


def with_pieces(folder: Path, ratios: Ratios) -> None:
    ours = {"probing file": f"pieces.bin {PIECES}", "`.tgm`": "pieces.tgm"}
    peer = ("datatrove", "pieces.bin pieces.model")
    compare(folder, ratios, "SentencePiece, documents", "crawl.jsonl", peer, ours, 8)


def with_whitespace(folder: Path, ratios: Ratios) -> None:
    ours = {"probing file": "words.bin", "`.tgm`": "words.tgm"}
    peer = ("json + kenlm", "words.bin")
    compare(folder, ratios, "Whitespace, documents", "crawl.jsonl", peer, ours, 6)
    entries = (CORPORA / "entries.jsonl").read_bytes()
    with open(folder / "entries.jsonl", "wb") as repeated:
        repeated.writelines([entries] * round(CRAWL_BYTES / len(entries)))
    compare(folder, ratios, "Whitespace, entries", "entries.jsonl", peer, ours, 6)


def compare(
    folder: Path,
    ratios: Ratios,
    job: str,
    records: str,
    peer: tuple[str, str],
    ours: dict[str, str],
    target: int,
) -> None:
    """Both sides keep about 30%, by the same limit. Ours is timed with its search for flaws."""
    run(f"head -n 5000 {records} > first.jsonl", folder)
    rows = run(f"tallygram lm score {ours['`.tgm`']} first.jsonl", folder).stdout.splitlines()
    cut = statistics.quantiles((float(row.split()[3]) for row in rows), n=10)[2]
    # datatrove rounds to tenths.
    limit = f"{cut:.1f}5"
    python = f"{script('peers.python_filter', client(*DATATROVE))} {os.cpu_count()}"
    run(f"cat {records} {peer[1]} *.tgm > /dev/null", folder)
    theirs = run(f"{python} {limit} {records} theirs {peer[1]}", folder)
    for kind, model in ours.items():
        command = f"tallygram lm filter {model} {records} --max-perplexity {limit} --json"
        timed = run(f"{command} -o kept.jsonl", folder)
        plain = run(f"{command} --allow all -o kept.jsonl", folder)
        require_close(json.loads(plain.stdout)["kept"], int(theirs.stdout), 1e-4, "records kept")
        ratios.add(f"{job}, {kind}", peer[0], theirs.seconds, timed.seconds, target)


def memory(folder: Path) -> None:
    """Ten gigabytes are ten links to the one."""
    table = Table("`--keep 30%`", "Peak memory beyond the model", "Target")
    for tokens, gigabytes in [("pieces", 1), ("pieces", 10), ("words", 1), ("words", 10)]:
        (folder / "in").mkdir()
        for shard in range(gigabytes):
            (folder / f"in/{shard}.jsonl").symlink_to(folder / "crawl.jsonl")
        peak = peak_memory(f"exec tallygram lm filter {tokens}.tgm in --keep 30% -o out", folder)
        verdict = megabytes(MOST_MEMORY) + ("" if peak < MOST_MEMORY else ", missed")
        table.row(f"{gigabytes} GB, {tokens}", f"**{megabytes(peak)}**", verdict)
        run("rm -r in out", folder)


def peak_memory(command: str, folder: Path) -> int:
    """The most that was seen in use and not mapped from a file."""
    samples: list[int] = []

    def sample(process: int) -> None:
        status = Path(f"/proc/{process}/status").read_text()
        samples.extend(int(size) * 1024 for size in re.findall(r"RssAnon:\s*(\d+)", status))

    run(command, folder, sample)
    return max(samples)
