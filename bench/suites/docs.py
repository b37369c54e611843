"""Documents, against scikit-learn, bm25s, sp_matmul_rs, tantivy and string_grouper."""

import json
import random
import re
from pathlib import Path

from harness import (
    CORPORA,
    ROOT,
    Ratios,
    Table,
    duration,
    median_run,
    megabytes,
    require,
    run,
    script,
    unpack_wheel,
)

NOUNS = ROOT / "nltk/lib/nltk_data/corpora/wordnet/index.noun"
QUERIES = 2000
ONE_QUERY = "'a small bird of the sea'"


def main(folder: Path) -> None:
    unpack_wheel(folder)
    write_inputs(folder)
    ratios = Ratios()
    memory = vectorize(folder, ratios)
    search(folder, ratios)
    join_documents(folder, ratios)
    join_names(folder, ratios)
    table = Table("Peak memory", "scikit-learn's call", "Our call", "The whole command")
    for row in memory:
        table.row(*row)
    ten_times(folder)


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def write_inputs(folder: Path) -> None:
    (folder / "docs.jsonl").symlink_to(CORPORA / "entries.jsonl")
    with open(folder / "docs.jsonl", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    rng, words = random.Random(1), re.compile(r"\w\w+").findall
    whole = rng.sample([text for text in texts if len(words(text)) >= 5], QUERIES)
    write_lines(folder / "whole.txt", whole)
    write_lines(
        folder / "short.txt", [" ".join(rng.sample(words(t), rng.randint(2, 5))) for t in whole]
    )
    nouns = [line.split()[0] for line in NOUNS.read_text().splitlines() if line[0] != " "]
    names = [noun.replace("_", " ") for noun in nouns]
    write_lines(folder / "names.txt", names)
    # string_grouper drops these characters before it takes 3-grams.
    write_lines(folder / "bare.txt", [re.sub(r"[,-./\s]", "", name) for name in names])

    def tenfold(items: list[str]) -> list[str]:
        """The items, and nine times as many that join the start of one to the end of another."""
        pairs = ((item, rng.choice(items)) for _ in range(9) for item in items)
        return items + [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairs]

    write_lines(folder / "docs10.jsonl", [json.dumps({"text": text}) for text in tenfold(texts)])
    write_lines(folder / "names10.txt", tenfold(names))


def job(arguments: str, folder: Path) -> dict[str, float]:
    done = run(f"{script('jobs.docs_jobs')} {arguments}", folder)
    return dict(json.loads(done.stdout))


def command(arguments: str, folder: Path) -> float:
    return median_run(f"tallygram docs {arguments} -q", folder, 5).seconds


def vectorize(folder: Path, ratios: Ratios) -> list[list[str]]:
    memory = []
    for label, tokens, target in [("words", "sklearn", 10), ("character 3-grams", "char-wb", 15)]:
        theirs, ours = (
            job(f"vectorize {side} docs.jsonl {tokens}", folder) for side in ("theirs", "ours")
        )
        line = f"tallygram docs vectorize docs.jsonl -o command.npz --tokens {tokens} --unit-length"
        done = median_run(line, folder, 5)
        compared = job("compare_matrices theirs.npz ours.npz command.npz", folder)
        require(compared["difference"] <= 1e-12, "the matrices are equal")
        ratios.add(f"`fit_transform`, {label}", "scikit-learn", theirs["job"], ours["job"], target)
        from_files = theirs["read"] + theirs["job"] + theirs["write"]
        ratios.add(
            "The same by the command, file to file",
            "scikit-learn",
            from_files,
            done.seconds,
            target,
        )
        peaks = (int(theirs["job memory"]), int(ours["job memory"]), done.peak_bytes)
        memory.append([f"Vectorising {label}", *map(megabytes, peaks)])
    return memory


def search(folder: Path, ratios: Ratios) -> None:
    times = {
        engine: job(f"search {engine} docs.jsonl short.txt whole.txt", folder)
        for engine in ("bm25s", "sp_matmul_rs", "tantivy", "smooth-tfidf", "bm25")
    }
    for weighting in ("smooth-tfidf", "bm25"):
        options = f"--tokens sklearn --weighting {weighting}"
        run(f"tallygram docs index docs.jsonl -o {weighting}.tgi {options}", folder)
    for name, label, target in [("short", "short queries", 3), ("whole", "whole documents", 2)]:
        file = f"{name}.txt"
        peer = min(("bm25s", "sp_matmul_rs", "tantivy"), key=lambda peer: times[peer][file])
        for weighting, twin, kind in [
            ("smooth-tfidf", "sp_matmul_rs", "cosine"),
            ("bm25", "bm25s", "BM25"),
        ]:
            compared = job(f"compare_scores {weighting}-{name}.npy {twin}-{name}.npy", folder)
            require(compared["difference"] < 1e-4, f"our scores are those of {twin}")
            row = f"Top 10 by {kind}, {label}"
            ratios.add(row, peer, times[peer][file], times[weighting][file], target)
            ours = command(f"search {weighting}.tgi --queries {file} --json", folder)
            ratios.add("The same by the command", peer, times[peer][file], ours, target)


def self_join(
    folder: Path,
    ratios: Ratios,
    label: str,
    peer: str,
    files: tuple[str, str],
    tokens: str,
    target: int,
) -> None:
    """The peer keeps only each row's best, so its pairs are among ours."""
    theirs = job(f"self_join {peer} {files[0]} {tokens}", folder)["job"]
    ours = job(f"self_join ours {files[1]} {tokens}", folder)["job"]
    compared = job(f"compare_pairs ours.npy {peer}.npy", folder)
    require(compared["difference"] < 1e-5, f"we find every pair that {peer} does")
    row = f"{label}: {compared['ours']:,} pairs, of which the peer gives {compared['theirs']:,}"
    ratios.add(row, peer, theirs, ours, target)
    ours = command(f"dedup {files[1]} --pairs --tokens {tokens} --json", folder)
    ratios.add("The same by the command", peer, theirs, ours, target)


def join_documents(folder: Path, ratios: Ratios) -> None:
    self_join(folder, ratios, "Self-join", "sp_matmul_rs", ("docs.jsonl",) * 2, "sklearn", 20)


def join_names(folder: Path, ratios: Ratios) -> None:
    files = ("names.txt", "bare.txt")
    self_join(folder, ratios, "Self-join of names", "string_grouper", files, "chars", 5)


def ten_times(folder: Path) -> None:
    table = Table("The command, by its defaults", "Time", "Memory", "Tenfold: time", "Memory")
    for label, line in [
        ("`vectorize`", "vectorize docs{}.jsonl -o command.npz"),
        ("`index`", "index docs{0}.jsonl -o docs{0}.tgi"),
        ("`search`, opening and one query", f"search docs{{}}.tgi {ONE_QUERY}"),
        ("`search`, short queries", "search docs{}.tgi --queries short.txt"),
        ("`search`, whole documents", "search docs{}.tgi --queries whole.txt"),
        ("`dedup`", "dedup docs{}.jsonl"),
        ("`dedup --tokens words`", "dedup docs{}.jsonl --tokens words"),
        ("`dedup`, names", "dedup names{}.txt"),
        ("`dedup --tokens char-wb`, names", "dedup names{}.txt --tokens char-wb"),
        ("`match`, 2,000 queries among the names", "match short.txt names{}.txt"),
    ]:
        cells = []
        for size, times in [("", 3), ("10", 3 if "search" in line else 1)]:
            done = median_run(f"tallygram docs {line.format(size)} -q", folder, times)
            cells += [duration(done.seconds), megabytes(done.peak_bytes)]
        table.row(label, *cells)
    opened = [
        job(f"open_and_search docs{size}.tgi {ONE_QUERY}", folder)["job"] for size in ("", "10")
    ]
    table.row(
        "`Index.load` and one query, in Python", duration(opened[0]), "", duration(opened[1]), ""
    )
