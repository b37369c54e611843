"""Every `stats` command against a script of Counter, NumPy and scipy, on untuned text."""

import json
from collections.abc import Callable
from pathlib import Path

from harness import WIDE, median_run, quote, require_close, run, unpack_wheel
from harness.wide_tables import Sides, growth, timed

Figure = Callable[[str], float]
ALPHA = ",".join(map(str, range(27)))
MAKE = """
    tr '\\n' ' ' <scripts.test >line.txt
    tr ' ' '\\n' <scripts.test >words.txt
    gzip -1 <scripts.test >scripts.gz
    head -n 2000 russian.train >few.txt
"""


def key(name: str) -> Figure:
    return lambda output: float(json.loads(output.split("\n")[0])[name])


def squares(output: str) -> float:
    """Of the last column of the rows."""
    rows = output.split("\n\n")[-1].split("\n")[1:-1]
    return sum(float(row.rsplit(" ", 1)[1]) ** 2 for row in rows)


def lines(headings: int) -> Figure:
    return lambda output: output.count("\n") - headings


# For each job: the command's arguments, and how its figure is found in what it prints.
COMMANDS: dict[str, tuple[str, Figure]] = {
    "zipf": ("zipf {} --json", key("exponent")),
    "estimate": ("estimate {} --smoothing mle,add-one", squares),
    "posterior": ("posterior {}", squares),
    "predict": ("predict {} --next {} --json", key("log_prob")),
    "entropy": ("entropy {} --against {} --smoothing add-one --json", key("cross_entropy_bits")),
    "words": ("sample {} --count {}", lines(0)),
    "dirichlet": ("sample {} --from dirichlet --count {}", lines(1)),
    "fit": ("fit {} --json", key("log_likelihood")),
    "table": ("table {} --tokens {}", squares),
}
JOBS = [
    ("zipf", "Russian, 74,000 words, standard input", "- <russian.test"),
    ("zipf", "7.2M words, of 3.3M kinds", "forms.train"),
    ("zipf", "One line of 4 MB", "line.txt"),
    ("zipf", "A word a line", "words.txt"),
    ("zipf", "A column of CSV, 741,000 rows", "names.csv"),
    ("estimate", "Russian, 74,000 words", "russian.test"),
    ("estimate", "460,000 outcomes", "forms.test"),
    ("posterior", "Russian, 74,000 words", "russian.test"),
    ("posterior", "460,000 outcomes", "forms.test"),
    ("predict", "Russian, 74,000 words", "russian.test few.txt"),
    ("predict", "8 scripts, 3.7M words", "scripts.train scripts.test"),
    ("entropy", "Russian, 74,000 words", "russian.test few.txt"),
    ("entropy", "8 scripts, 3.7M words, partly gzip", "scripts.gz scripts.train"),
    ("words", "1,000 Russian words", "russian.test 1000"),
    ("words", "2M words of 460,000 kinds", "forms.test 2000000"),
    ("dirichlet", "200,000 Dirichlet draws of 27", f"{ALPHA} 200000"),
    ("fit", "Russian, 2,000 lines", "few.txt"),
    ("fit", "Russian, 52,000 lines", "russian.train"),
    ("table", "Japanese, 80,000 characters", "japanese.test chars"),
    ("table", "8 scripts, 3.3M words", "scripts.train whitespace"),
]


def main(folder: Path) -> None:
    unpack_wheel(folder)
    run(f"ln -s {quote(WIDE)}/* . && {MAKE}", folder)
    table = Sides()
    for job, label, arguments in JOBS:
        template, figure = COMMANDS[job]
        command = template.format(*arguments.split(" ", template.count("{}") - 1))
        command += " --columns romanised" * arguments.endswith(".csv")
        theirs = timed("peers.plain_stats", f"{job} {arguments}", folder)
        ours = median_run(f"tallygram stats {command} >out", folder, 3 if theirs.whole < 2 else 1)
        python = timed("jobs.python_wide_stats", f"{job} {arguments}", folder)
        require_close(figure((folder / "out").read_text("utf-8")), theirs.figure, 1e-3, label)
        require_close(python.figure, theirs.figure, 1e-5, f"{label}, from Python")
        table.add((f"`{command.split()[0]}`", label, "Script"), theirs, ours.seconds, python)
    grown = {f"`{name}`": f"stats {name} {{}}" for name in ("zipf", "posterior", "fit")}
    grown["`table`"] = "stats table {} --tokens whitespace"
    run("awk 'NR % 10 == 0' scripts.train >tenth", folder)
    growth(grown, ("tenth", "scripts.train"), folder)
