"""Documents on inputs that nothing was tuned to, small and large, and at ten times the size."""

import csv
import gzip
import json
import random
from pathlib import Path

from harness import WIDE, Table, duration, median_run, megabytes, run, script, unpack_wheel
from suites.docs import write_lines

LETTER = (
    "Dear customer, your order has been dispatched from our warehouse and should arrive within "
    "three working days. If you have any questions about this delivery please contact our support "
    "team quoting the reference below."
)
CHOICES = {"depot": 20, "courier": 30, "item": 100, "size": 10, "day": 365, "town": 200}
PARTS = ("vectors", "search", "joins", "cosines")


def main(folder: Path) -> None:
    unpack_wheel(folder)
    write_inputs(folder)
    for part in PARTS:
        print(run(f"{script('jobs.wide_docs_jobs')} {part}", folder).stdout, end="", flush=True)
    ten_times(folder)


def write_inputs(folder: Path) -> None:
    def lines(name: str) -> list[str]:
        return (WIDE / name).read_text(encoding="utf-8").split("\n")[:-1]

    def letter() -> str:
        fields = (f"{name} {name[:2]}{rng.randrange(size)}" for name, size in CHOICES.items())
        return " ".join([LETTER, *fields])

    rng = random.Random(1)
    russian, forms, rows = lines("russian.train"), lines("forms.train"), lines("names.csv")
    pages = [" ".join(json.loads(line)["text"].split()) for line in lines("pages.jsonl")]
    pages, (header, *rows) = [page for page in pages if page], rows
    rng.shuffle(rows)
    names = [" ".join(row[2].split()) or "-" for row in csv.reader(rows)]
    letters = [letter() for _ in range(300_000)]
    for name, texts in {
        "russian": russian,
        "russian-10": rng.sample(russian, 10),
        "russian-200": rng.sample(russian, 200),
        "russian-2000": rng.sample(russian, 2000),
        "russian-long": [" ".join(russian[start::4]) for start in range(4)],
        "russian-queries": rng.sample(lines("russian.test"), 2000),
        "japanese": lines("japanese.train"),
        "forms": forms[: len(forms) // 2],
        "pages": pages[::4],
        "pages-1000": rng.sample(pages, 1000),
        "names": names[:100_000],
        "names-500": names[:500],
        "other-names": names[-20_000:],
        "other-names-500": names[-500:],
        "letters": letters[:10_000],
    }.items():
        write_lines(folder / f"{name}.txt", texts)
    (folder / "pages.txt.gz").write_bytes(gzip.compress((folder / "pages.txt").read_bytes(), 1))
    for name, texts in {"forms": forms, "pages": pages, "letters": letters}.items():
        write_lines(folder / f"{name}1.txt", texts[::10])
        write_lines(folder / f"{name}10.txt", texts)
    for size, step in [(1, 10), (10, 1)]:
        write_lines(folder / f"names{size}.csv", [header, *rows[::step]])
        columns = [f"c{number}" for number in range(500 * size)]
        wide = [",".join([name.replace(",", ""), *columns]) for name in ["text", *names[:200]]]
        write_lines(folder / f"wide{size}.csv", wide)
    write_lines(folder / "few.csv", [header, *rows[:2000]])


def ten_times(folder: Path) -> None:
    table = Table("The command", "Time", "Memory", "Tenfold: time", "Memory")
    names = "names{0}.csv --field romanised"
    for label, line in [
        ("`vectorize`, word forms", "vectorize forms{0}.txt -o m.npz"),
        ("`index`, word forms", "index forms{0}.txt -o i.tgi"),
        ("`keywords`, pages", "keywords pages{0}.txt -o out.csv"),
        ("`dedup`, pages", "dedup pages{0}.txt"),
        ("`dedup`, 30,000 form letters", "dedup letters{0}.txt"),
        ("`dedup --tokens char-wb`, 74,000 names", f"dedup {names} --tokens char-wb"),
        ("`match`, 2,000 names among those", f"match few.csv {names}"),
        (
            "`match --min-similarity 0.8`, those with themselves",
            f"match names{{0}}.csv {names} --min-similarity 0.8 -o out.csv",
        ),
        ("`match`, 200 rows of 500 columns", "match wide{0}.csv wide{0}.csv -o out.csv"),
    ]:
        cells = []
        for size, times in [(1, 3), (10, 1)]:
            done = median_run(f"tallygram docs {line.format(size)} -q", folder, times)
            cells += [duration(done.seconds), megabytes(done.peak_bytes)]
        table.row(label, *cells)
