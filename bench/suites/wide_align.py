"""Every `align` command against eflomal, sil-thot or a plain script, on untuned text."""

import csv
import json
import random
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from harness import (
    PEERS,
    WIDE,
    Table,
    median_run,
    quote,
    require,
    require_close,
    run,
    script,
    unpack_wheel,
)
from harness.wide_tables import Sides, Timing, growth, timed

EFLOMAL = f"{quote(PEERS)}/venv/bin/eflomal-align --overwrite -f peer.forward -r peer.reverse -i"
THOT = script("peers.thot_align")
CORPORA = {
    "ja": "English-Japanese, 500 pairs",
    "long": "English-Russian, 40 pairs of 400 tokens a side",
    "names": "The letters of 30,000 Japanese names",
    "ru": "English-Russian, 18,000 pairs",
}


def write_corpora(folder: Path) -> None:
    """In lower case, since the peers do not fold it."""

    def read(name: str) -> list[list[str]]:
        lines = (WIDE / name).read_text("utf-8").lower().split("\n")[:-1]
        return [line.split(" ||| ") for line in lines]

    russian = read("en-ru.pairs")
    with (WIDE / "names.csv").open(encoding="utf-8") as file:
        names = [row[1:] for row in islice(csv.reader(file), 1, 720_000, 24)]
    runs = (russian[at : at + 40] for at in range(0, 36_000, 900))
    corpora = {
        "ja": read("en-ja.pairs")[::57][:500],
        "long": [[" ".join(side) for side in zip(*each, strict=True)] for each in runs],
        "names": [[" ".join("".join(side.lower().split())) for side in pair] for pair in names],
        "ru": russian[:36_000:2],
        "tenth": russian[::10],
        "all": russian,
    }
    for name, pairs in corpora.items():
        (folder / name).write_text("".join(" ||| ".join(pair) + "\n" for pair in pairs), "utf-8")


def disagreement(folder: Path) -> float:
    """The AER of our links, with the peer's as gold."""
    peer = "tallygram align symmetrize peer.forward peer.reverse"
    return float(
        json.loads(run(f"{peer} | tallygram align eval out - --json", folder).stdout)["aer"]
    )


def against_aligners(table: Sides, name: str, folder: Path) -> None:
    def add(job: str, peer: str, theirs: Timing, command: str, in_python: str = "") -> None:
        ours = median_run(f"({command}) >out", folder, 3 if theirs.whole < 5 else 1)
        python = timed("jobs.python_wide_align", in_python, folder) if in_python else None
        printed = (folder / "out").read_text("utf-8")
        figure = printed.count("\n") if "filter" in job else len(printed.split())
        require(not python or python.figure == figure, f"{job}: Python gives what the command does")
        table.add((job, CORPORA[name], peer), theirs, ours.seconds, python)

    if name in {"ja", "ru"}:
        seconds = run(f"{EFLOMAL} {name} -F forward.scores -R reverse.scores", folder).seconds
        theirs = Timing(seconds, seconds, 0)
        add("`train`", "eflomal", theirs, f"tallygram align train {name}", f"train {name} hmm")
        require(disagreement(folder) < 0.6, "many of our links are eflomal's")
        add("`filter`", "eflomal", theirs, f"tallygram align filter {name}", f"clean {name}")
    done = run(f"{THOT} {name} peer", folder)
    training, aligning = map(float, done.stdout.split()[-2:])
    theirs = Timing(done.seconds, training + aligning, 0)
    diagonal = f"tallygram align train {name} --algorithm diagonal"
    add("`train`, `diagonal`", "sil-thot", theirs, diagonal, f"train {name} diagonal")
    require(disagreement(folder) < 0.05, "our links are sil-thot's")
    if name in {"ja", "ru"}:
        each = f"tallygram fast_align -i {name} -dov"
        both = f"{each} >ours; {each} -r | tallygram align symmetrize ours -"
        add("`fast_align`, twice", "sil-thot", theirs, both)
        require(disagreement(folder) < 0.05, "fast_align's links are sil-thot's")
        run(f"{diagonal} -o model.tga >/dev/null; gzip -1 <{name} >pairs.gz", folder)
        apply = "tallygram align apply model.tga - --format text.gz <pairs.gz"
        theirs = Timing(aligning, aligning, 0)
        add("`apply`, gzip on a pipe", "sil-thot", theirs, apply, f"apply model.tga {name}")
        require(disagreement(folder) < 0.05, "the saved model's links are sil-thot's")


def last_aer(output: str) -> float:
    return float(json.loads(output.splitlines()[-1])["aer"])


def against_scripts(table: Sides, name: str, folder: Path) -> None:
    """It uses the links that sil-thot has just made."""
    line = (folder / name).read_bytes().count(b"\n") - 2
    files = "peer.forward peer.reverse"
    jobs: list[tuple[str, str, Callable[[str], float]]] = [
        (f"evaluate {files}", f"eval {files} --json", last_aer),
        (f"symmetrize {files}", f"symmetrize {files}", lambda out: len(out.split())),
        (
            f"lexicon {name} peer.forward",
            f"lexicon {name} --links peer.forward",
            lambda out: out.count("\n") - 1,
        ),
        (
            f"show {name} peer.forward {line}",
            f"show {name} peer.forward --line {line}",
            lambda out: out.count("●"),
        ),
        (
            f"sweep {name} peer.forward",
            f"sweep {name} --gold peer.forward --alpha 0.01 --json",
            last_aer,
        ),
    ]
    # On the large corpus, Model 1 in plain Python would take most of a minute.
    for job, command, figure in jobs[: -1 if name == "ru" else None]:
        theirs = timed("peers.plain_align", job, folder)
        ours = median_run(f"tallygram align {command} >out", folder, 3)
        in_python = job.startswith(("evaluate", "symmetrize"))
        python = timed("jobs.python_wide_align", job, folder) if in_python else None
        # Model 1 has ties, which rounding decides.
        tolerance = 0.02 if job.startswith("sweep") else 1e-9
        require_close(figure((folder / "out").read_text("utf-8")), theirs.figure, tolerance, job)
        require_close((python or theirs).figure, theirs.figure, tolerance, f"{job}, from Python")
        labels = f"`{command.split()[0]}`", CORPORA[name], "NLTK" if "eval" in job else "Script"
        table.add(labels, theirs, ours.seconds, python)


def spoilt(pair: list[str], other: list[str], way: str, draw: random.Random) -> list[str]:
    side = draw.randrange(2)
    words = pair[side].split()
    changed = {
        "Unrelated": other[side].split(),
        "Cut short": words[: int(len(words) * draw.uniform(0.3, 0.6))],
        "Run on": words + other[side].split(),
        "Shuffled": draw.sample(words, len(words)),
    }
    return [" ".join(changed[way]) if at == side else text for at, text in enumerate(pair)]


def cleaning(folder: Path) -> None:
    """Spoils a sixth of the pairs that have eight English tokens, and counts those dropped."""
    ways = ["Unrelated", "Cut short", "Run on", "Shuffled", "Left as it was"]
    table, draw = Table("Pairs dropped", *ways), random.Random(1)
    for name, label in (("en-ru", "English-Russian"), ("en-ja", "English-Japanese")):
        lines = dict.fromkeys((WIDE / f"{name}.pairs").read_text("utf-8").split("\n")[:-1])
        pairs = [line.split(" ||| ") for line in lines]
        long = [at for at, pair in enumerate(pairs) if len(pair[0].split()) >= 8]
        chosen = {at: ways[n % 4] for n, at in enumerate(draw.sample(long, len(long) // 6))}
        with (folder / "spoilt").open("w", encoding="utf-8") as out:
            for at, pair in enumerate(pairs):
                way = chosen.get(at)
                sides = spoilt(pair, pairs[draw.choice(long)], way, draw) if way else pair
                print(way or ways[-1], *sides, sep=" ||| ", file=out)
        run("tallygram align filter spoilt --columns 2,3 --allow repeated,copied -o kept", folder)
        before, after = (
            Counter(run(f"cut -d '|' -f 1 {file}", folder).stdout.split(" \n"))
            for file in ("spoilt", "kept")
        )
        table.row(
            f"{label}, {len(pairs):,} pairs",
            *(f"{1 - after[way] / before[way]:.1%}" for way in ways),
        )


def main(folder: Path) -> None:
    unpack_wheel(folder)
    write_corpora(folder)
    table = Sides()
    for name in CORPORA:
        against_aligners(table, name, folder)
        if name in {"ja", "ru"}:
            against_scripts(table, name, folder)
    commands = {
        "`train`": "align train {}",
        "`train`, `diagonal`": "align train {} --algorithm diagonal",
        "`filter`": "align filter {}",
    }
    growth(commands, ("tenth", "all"), folder)
    cleaning(folder)
