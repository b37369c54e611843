"""Word alignment, in both directions and symmetrised. It needs the data of $TALLYGRAM_DATA."""

import os
from pathlib import Path

from data.align_data import error_rate, write_corpus
from harness import (
    PEERS,
    Ratios,
    Table,
    duration,
    median_run,
    megabytes,
    quote,
    require,
    run,
    script,
    unpack_wheel,
)

# For each corpus and algorithm, the target against each peer.
CORPORA: dict[str, tuple[str | int, dict[str, dict[str, int]]]] = {
    "XL-WA ru": ("ru", {"hmm": {"eflomal": 2, "sil-thot": 2}, "diagonal": {"sil-thot": 2}}),
    "Hansards 10k": (10_000, {"hmm": {"eflomal": 2, "sil-thot": 2}, "diagonal": {"sil-thot": 2}}),
    "Hansards 100k": (
        100_000,
        {"hmm": {"eflomal": 8, "sil-thot": 7}, "diagonal": {"sil-thot": 14}},
    ),
}
PEER_COMMANDS = {
    "eflomal": f"{quote(PEERS)}/venv/bin/eflomal-align --overwrite -i lower.txt"
    " -f peer.forward -r peer.reverse",
    "sil-thot": f"{script('peers.thot_align')} lower.txt peer",
}


def main(folder: Path) -> None:
    if "TALLYGRAM_DATA" not in os.environ:
        print("align: skipped, since TALLYGRAM_DATA is not set")
        return
    data = Path(os.environ["TALLYGRAM_DATA"])
    compare(data, folder)
    scale(data, folder)


def compare(data: Path, folder: Path) -> None:
    unpack_wheel(folder)
    ratios, results = Ratios(), []
    for label, (name, targets) in CORPORA.items():
        write_corpus(data, name, folder)
        # The peers do not fold case themselves.
        text = (folder / "pairs.txt").read_text(encoding="utf-8")
        (folder / "lower.txt").write_text(text.lower(), encoding="utf-8")
        seconds, errors = {}, {}
        for peer, command in PEER_COMMANDS.items():
            theirs = run(command, folder)
            errors[peer] = error_rate(
                "tallygram align symmetrize peer.forward peer.reverse", folder
            )
            seconds[peer] = theirs.seconds
            results.append((label, peer, errors[peer], theirs.peak_bytes))
        for algorithm, by_peer in targets.items():
            command = f"tallygram align train lower.txt --algorithm {algorithm} >ours.links"
            ours = median_run(command, folder, 3)
            errors[algorithm] = error_rate("cat ours.links", folder)
            results.append((label, algorithm, errors[algorithm], ours.peak_bytes))
            in_python = f"{script('jobs.python_align')} lower.txt {algorithm}"
            times = {"": ours.seconds, ", Python": float(run(in_python, folder).stdout)}
            for peer, target in by_peer.items():
                for how, time in times.items():
                    ratios.add(f"{label}, `{algorithm}`{how}", peer, seconds[peer], time, target)
        require(errors["hmm"] < errors["eflomal"], f"{label}: fewer errors than eflomal")
        require(
            errors["diagonal"] < errors["sil-thot"] + 0.5, f"{label}: as few errors as sil-thot"
        )

    table = Table("Corpus", "Aligner", "AER", "Peak memory")
    for label, aligner, error, peak in results:
        table.row(label, aligner, f"{error:.1f}", megabytes(peak))


def scale(data: Path, folder: Path) -> None:
    table = Table("All the Hansards", "Time", "AER", "Peak memory")
    write_corpus(data, None, folder)
    for algorithm in ("hmm", "diagonal"):
        command = f"tallygram align train pairs.txt --lowercase --algorithm {algorithm} >ours.links"
        ours = run(command, folder)
        error = error_rate("cat ours.links", folder)
        table.row(algorithm, duration(ours.seconds), f"{error:.1f}", megabytes(ours.peak_bytes))
