"""Standing in for KenLM: scoring its binaries in place, `build_binary` and `query`."""

import json
from pathlib import Path

from harness import CORPORA, Ratios, Table, median_run, megabytes, quote, require_close, run
from harness.kenlm_tools import query_perplexity

# KenLM sums a sentence in single precision.
SAME = 1e-4
# For each kind of binary: its flags, and the target for `lm eval`.
KINDS = {"probing": ("probing", 4), "trie": ("trie", 3), "8-bit trie": ("-q 8 -b 8 -a 22 trie", 3)}


def main(folder: Path) -> None:
    ratios, peaks = Ratios(), []
    # KenLM is fastest on a small corpus when it is told to take little memory.
    for label, corpus, order, memory, times in [
        ("mixed 5-gram", "mixed", 5, "4G", 1),
        ("Brown trigram", "brown", 3, "100M", 5),
    ]:
        parts = [CORPORA / f"{corpus}.{part}" for part in ("dev", "test")]
        (folder / "text").write_bytes(b"".join(part.read_bytes() for part in parts))
        train = quote(CORPORA / f"{corpus}.train")
        run(f"lmplz -o {order} -S {memory} -T . <{train} >model.arpa && sync", folder)
        for kind, (flags, target) in KINDS.items():
            job, arguments = f"{label}, {kind}", f"-S {memory} -T . {flags} model.arpa"
            ours = median_run(f"tallygram build_binary {arguments} ours.bin", folder, times)
            theirs = median_run(f"build_binary {arguments} theirs.bin", folder, times)
            ratios.add(f"`build_binary`, {job}", "build_binary", theirs.seconds, ours.seconds, 4)
            peaks.append((job, theirs.peak_bytes, ours.peak_bytes))
            score(ratios, job, target, folder, times=2 * times + 1)
            run("rm theirs.bin ours.bin", folder)

    table = Table("Peak memory of `build_binary`", "KenLM", "Ours")
    for job, their_peak, our_peak in peaks:
        table.row(job, megabytes(their_peak), megabytes(our_peak))


def score(ratios: Ratios, job: str, target: float, folder: Path, times: int) -> None:
    """Both sides score the binary that KenLM built."""
    theirs = median_run("query -v summary theirs.bin <text", folder, times)
    perplexity = query_perplexity(theirs)
    from_ours = query_perplexity(run("query -v summary ours.bin <text", folder))
    require_close(from_ours, perplexity, 0, f"{job}: KenLM's perplexity from our binary")
    for threads, option in [("", ""), (", one thread", "--threads 1")]:
        ours = median_run(f"tallygram lm eval theirs.bin text --json {option}", folder, times)
        require_close(json.loads(ours.stdout)["perplexity"], perplexity, SAME, job)
        ratios.add(f"`lm eval`, {job}{threads}", "query", theirs.seconds, ours.seconds, target)

    theirs = median_run("query theirs.bin <text >theirs.out", folder, times)
    ours = median_run("tallygram query theirs.bin <text >ours.out", folder, times)
    run("cmp theirs.out ours.out && rm theirs.out ours.out", folder)
    ratios.add(f"`query`, every word, {job}", "query", theirs.seconds, ours.seconds, 4)
