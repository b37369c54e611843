"""Training, converting and scoring on text that nothing was tuned to, against KenLM."""

import json
from dataclasses import dataclass
from pathlib import Path

from data.tenfold import write_tenfold
from harness import WIDE, Table, duration, median_run, megabytes, quote, require, require_close, run
from harness.kenlm_tools import arpa_counts, query_perplexity

# KenLM sums a sentence in single precision, which shows in a long one.
SAME = 1e-3


@dataclass(frozen=True)
class Case:
    name: str
    corpus: str
    order: int
    # lmplz is fastest when it is told to take little more than it needs.
    memory: str = "200M"
    # What the corpus goes through first, untimed, and the extension that this gives it.
    reshape: str = "cat"
    extension: str = ""
    piped: bool = False
    characters: bool = False


CASES = [
    Case("Russian", "russian", 5),
    Case("Japanese characters", "japanese", 6, characters=True),
    Case("13 languages", "scripts", 5, "1G"),
    Case("3 million words", "forms", 3, "1G"),
    Case("One word a line", "scripts", 3, reshape="tr ' ' '\\n'"),
    Case(
        "Lines of 1 MB",
        "scripts",
        3,
        reshape="""awk '{ORS = NR % 10000 ? " " : "\\n"} 1; END {printf "\\n"}'""",
    ),
    Case("Through a pipe", "scripts", 3, piped=True),
    Case("gzip", "scripts", 3, reshape="gzip", extension=".gz"),
    Case("xz", "scripts", 3, reshape="xz -1", extension=".xz"),
    Case("bzip2", "scripts", 3, reshape="bzip2", extension=".bz2"),
]


def main(folder: Path) -> None:
    jobs = "Text to a ready model", "Text to ARPA", "ARPA to binary", "Scoring", "`query`"
    table = Table("Text", *jobs)
    for case in CASES:
        table.row(f"{case.name}, order {case.order}", *measure(case, folder))
    scale(folder)


def scale(folder: Path) -> None:
    write_tenfold(WIDE / "scripts.train", folder / "10")
    (folder / "1").symlink_to(WIDE / "scripts.train")
    table = Table("13 languages, order 5", "Time", "Memory", "Tenfold: time", "Memory")
    for job, command in [
        ("Text to a ready model", "train {0} -o {0}.tgm"),
        ("Text to ARPA", "train {0} -o {0}.arpa"),
        ("ARPA to binary", "convert {0}.arpa -o {0}.tgm"),
        ("Scoring", "eval {0}.tgm {0}"),
    ]:
        cells = []
        for size in ("1", "10"):
            result = median_run(f"tallygram lm {command.format(size)}", folder, 3)
            cells += [duration(result.seconds), megabytes(result.peak_bytes)]
        table.row(job, *cells)


def prepare(case: Case, folder: Path) -> tuple[str, str]:
    """Our file of text, and KenLM's, which is already cut into characters if those count."""
    ours = f"text{case.extension}"
    run(f"<{quote(WIDE / f'{case.corpus}.train')} {case.reshape} >{ours}", folder)
    if not case.characters:
        return ours, ours
    lines = (folder / ours).read_text("utf-8").split("\n")[:-1]
    spaced = (" ".join(line.replace(" ", "▁")) + "\n" for line in lines)
    (folder / "spaced").write_text("".join(spaced), "utf-8")
    return ours, "spaced"


def measure(case: Case, folder: Path) -> list[str]:
    our_text, their_text = prepare(case, folder)
    feed = f"cat {their_text} |" if case.piped else f"<{their_text}"
    source = f"- < <(cat {our_text})" if case.piped else our_text
    tokens = "--tokens chars" if case.characters else ""

    def timed(command: str) -> float:
        return median_run(command, folder, 3).seconds

    flags = f"-o {case.order} -S {case.memory} -T . --discount_fallback"
    lmplz = run(f"{feed} lmplz {flags} >theirs.arpa", folder).seconds
    build = run("build_binary probing theirs.arpa theirs.bin", folder).seconds
    train = f"tallygram lm train {source} --order {case.order} {tokens} -o"
    ready, arpa = timed(f"{train} ours.tgm"), timed(f"{train} ours.arpa")
    counts = [arpa_counts(folder / f"{side}.arpa") for side in ("ours", "theirs")]
    require(counts[0] == counts[1], f"{case.name}: both list as many n-grams")
    convert = timed("tallygram lm convert theirs.arpa -o converted.tgm")

    # The training text is scored, since only it has the shape and the size of the case.
    query = median_run(f"{feed} query -v summary theirs.bin", folder, 3)
    ours = median_run(f"tallygram lm eval ours.tgm {source} --json", folder, 3)
    require_close(json.loads(ours.stdout)["perplexity"], query_perplexity(query), SAME, case.name)
    every_word = [
        timed(f"{feed} {program} theirs.bin >{side}.out")
        for side, program in [("theirs", "query"), ("ours", "tallygram query")]
    ]
    run("cmp theirs.out ours.out && rm theirs.* ours.*", folder)
    times = [(lmplz + build, ready), (lmplz, arpa), (build, convert), (query.seconds, ours.seconds)]
    return [f"{duration(we)}, **{they / we:.1f}x**" for they, we in [*times, every_word]]
