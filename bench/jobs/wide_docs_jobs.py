"""One table of the suite wide_docs, in the folder of its inputs: `wide_docs_jobs.py PART`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sp_matmul_rs import sp_matmul_topn

import tallygram as tg
from harness import Table, duration, median_run, quote, require
from jobs.docs_jobs import ENGINES, THREADS, THRESHOLD, TOP, read
from tallygram.sklearn import TfidfVectorizer as OurVectorizer

TRIGRAMS = {"analyzer": "char_wb", "ngram_range": (3, 3)}
Timed = tuple[float, Any]


def timed(job: Callable[[], Any]) -> Timed:
    """The median time of as many runs as fit in half a second, and the result."""
    each: list[float] = []
    while sum(each) < 0.5 and len(each) < 200:
        result, start = None, time.perf_counter()
        result = job()
        each.append(time.perf_counter() - start)
    return float(np.median(each)), result


def command(arguments: str) -> float:
    return median_run(f"tallygram docs {arguments} -q", Path(), 3).seconds


def start_up() -> float:
    """What a peer's script takes before its first call."""
    imports = "import sp_matmul_rs, sklearn.feature_extraction.text"
    return median_run(f"{quote(Path(sys.executable))} -c '{imports}'", Path(), 1).seconds


def written() -> Any:
    return pd.read_csv("out.csv", keep_default_na=False, low_memory=False)


def require_equal(ours: Any, theirs: Any, tolerance: float = 1e-9) -> None:
    require(ours.shape == theirs.shape, f"the shapes {ours.shape} and {theirs.shape} are equal")
    require(abs(ours - theirs).max() <= tolerance, "our results are the peer's")


class Sides(Table):
    """The peer's call beside ours, and beside the command's whole process."""

    def __init__(self) -> None:
        super().__init__("Job", "Peer", "Peer's time", "Python", "Ratio", "Command", "Ratio")

    def add(self, job: str, peer: str, theirs: float, *ours: float | None) -> None:
        cells = []
        for seconds in [*ours, None][:2]:
            cells += [duration(seconds), f"**{theirs / seconds:.1f}x**"] if seconds else ["", ""]
        self.row(job, peer, duration(theirs), *cells)
        # In so small a job, the command's time is mostly that of starting and of syncing a file.
        if theirs < 0.05 and len(ours) == 2 and ours[1]:
            self.add(
                "The same, with the peer's start too", peer, theirs + start_up(), None, ours[1]
            )


def vectors() -> None:
    def fit(label: str, name: str, source: str | None, tokens: str = "sklearn") -> None:
        texts, options = read(f"{name}.txt"), TRIGRAMS if tokens == "char-wb" else {}
        theirs, matrix = timed(lambda: TfidfVectorizer(**options).fit_transform(texts))
        ours, found = timed(lambda: OurVectorizer(**options).fit_transform(texts))
        require_equal(found, matrix)
        line = f"vectorize {source} -o m.npz --unit-length --tokens {tokens}"
        whole = command(line) if source else None
        # The command composes accents for 3-grams, and scikit-learn does not.
        if source and not options:
            require_equal(scipy.sparse.load_npz("m.npz"), matrix)
        label = f"Vectorise {label}, {matrix.shape[1]:,} terms"
        table.add(label, "scikit-learn", theirs, ours, whole)

    def keywords(label: str, name: str) -> None:
        def of_peer() -> Any:
            vectorizer = TfidfVectorizer(norm=None)
            matrix, terms = vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
            rows = np.repeat(np.arange(len(texts)), np.diff(matrix.indptr))
            order = np.lexsort([-matrix.data, rows])
            best = order[np.arange(len(rows)) - matrix.indptr[rows] < TOP]
            return terms[matrix.indices[best]], matrix.data[best]

        texts = read(f"{name}.txt")
        theirs, (_, weights) = timed(of_peer)
        whole = command(f"keywords {name}.txt --tokens sklearn -o out.csv")
        require_equal(written()["weight"].to_numpy(), weights)
        table.add(f"Keywords of {label}", "scikit-learn", theirs, None, whole)

    table = Sides()
    fit("pages, from gzip", "pages", "pages.txt.gz")
    fit("Japanese by 3-grams", "japanese", "japanese.txt", "char-wb")
    fit("word forms", "forms", "forms.txt")
    fit("4 long Russian lines, from a pipe", "russian-long", "- < <(cat russian-long.txt)")
    fit("100,000 names", "names", "names.txt")
    fit("2,000 Russian lines", "russian-2000", "russian-2000.txt")
    fit("10 Russian lines", "russian-10", None)
    texts = read("russian-2000.txt")
    for label, options in [("", {}), (", with stop words", {"stop_words": "english"})]:
        fitted = [kind(**options).fit(texts) for kind in (TfidfVectorizer, OurVectorizer)]
        (theirs, row), (ours, found) = (timed(lambda: v.transform(texts[:1])) for v in fitted)  # noqa: B023
        require_equal(found, row)
        table.add(f"`transform` one line{label}", "scikit-learn", theirs, ours)
    keywords("pages", "pages")
    keywords("Russian lines", "russian")


def search() -> None:
    def fastest(times: dict[str, Timed]) -> tuple[str, float]:
        peer = min(("bm25s", "sp_matmul_rs", "tantivy"), key=lambda peer: times[peer][0])
        return peer, times[peer][0]

    def scores(engine: str, found: Any) -> Any:
        return np.array([[*row, *[0] * TOP][:TOP] for row in engines[engine][1][1](found)])

    table, names = Sides(), ("bm25s", "sp_matmul_rs", "tantivy", "bm25")
    for name in names:
        ENGINES[name](read("russian-200.txt"))[0](["warm"])
    for label, name, asked in [
        ("Russian lines", "russian", "russian-queries"),
        ("pages", "pages", "pages-1000"),
        ("200 Russian lines", "russian-200", "russian-queries"),
    ]:
        texts, queries = read(f"{name}.txt"), read(f"{asked}.txt")
        engines = {engine: timed(lambda: ENGINES[engine](texts)) for engine in names}  # noqa: B023
        whole = command(f"index {name}.txt -o i.tgi --tokens sklearn --weighting bm25")
        is_small = len(texts) < 1000
        table.add(
            f"Index {label}", *fastest(engines), engines["bm25"][0], None if is_small else whole
        )
        for job, some in [(f"{len(queries):,} queries", queries), ("One query", queries[:1])]:
            found = {name: timed(lambda: e[1][0](some)) for name, e in engines.items()}  # noqa: B023
            ours, theirs = (scores(engine, found[engine][1]) for engine in ("bm25", "bm25s"))
            require_equal(ours, theirs, 1e-4 * theirs.max())
            line = f"search i.tgi --queries {asked}.txt -o out.csv"
            answered = command(line) if some is queries and not is_small else None
            table.add(f"{job} among them", *fastest(found), found["bm25"][0], answered)


def joins() -> None:
    def product(left: list[str], right: list[str], top: int, least: float, **options: Any) -> Any:
        vectorizer = TfidfVectorizer(dtype=np.float32, **options)
        matrix = vectorizer.fit_transform(left if right is left else left + right)
        rows, columns = matrix[: len(left)], matrix[-len(right) :].T.tocsr()
        return sp_matmul_topn(rows, columns, top, least, n_threads=THREADS).tocoo()

    def match(label: str, files: tuple[str, str], least: float) -> None:
        left, right = (read(name) for name in files)
        theirs, best = timed(lambda: product(left, right, 1, least, **TRIGRAMS))
        frames = [pd.DataFrame({"text": side}) for side in (left, right)]
        ours, found = timed(
            lambda: tg.match(frames[0], frames[1], min_similarity=least, tokens="char-wb")
        )
        whole = command(
            f"match {' '.join(files)} --tokens char-wb --min-similarity {least} -o out.csv"
        )
        for rows, first in [(found, 0), (written(), 1)]:
            scores = np.full((2, len(left)), least, dtype=float)
            scores[0, rows["left"] - first], scores[1, best.row] = rows["similarity"], best.data
            require_equal(scores[0], scores[1], 1e-4)
        table.add(f"Match {label}", "sp_matmul_rs", theirs, ours, whole)

    def dedup(label: str, name: str, tokens: str) -> None:
        texts, options = read(f"{name}.txt"), TRIGRAMS if tokens == "char-wb" else {}
        theirs, best = timed(lambda: product(texts, texts, TOP, THRESHOLD, **options))
        column = pd.Series(texts)
        ours, found = timed(lambda: tg.dedup(column, pairs=True, tokens=tokens))
        whole = command(f"dedup {name}.txt --pairs --tokens {tokens} --report out.csv")
        pairs = set(zip(found["kept"], found["duplicate"], strict=True))
        clear = (best.row < best.col) & (best.data > THRESHOLD + 1e-4)
        wanted = set(zip(best.row[clear], best.col[clear], strict=True))
        require(wanted <= pairs and len(written()) == len(pairs), "we find the peer's pairs")
        table.add(f"Similar pairs of {label}", "sp_matmul_rs", theirs, ours, whole)

    table = Sides()
    match("20,000 names among 100,000", ("other-names.txt", "names.txt"), 0)
    match("them from a cosine of 0.5", ("other-names.txt", "names.txt"), 0.5)
    match("them from a cosine of 0.8", ("other-names.txt", "names.txt"), 0.8)
    match("500 names among 500", ("other-names-500.txt", "names-500.txt"), 0)
    dedup("100,000 names", "names", "char-wb")
    dedup("pages", "pages", "sklearn")
    dedup("Russian lines", "russian", "sklearn")
    dedup("10,000 form letters", "letters", "sklearn")
    dedup("2,000 Russian lines", "russian-2000", "sklearn")


def cosines() -> None:
    from sklearn.metrics.pairwise import cosine_similarity

    def of_peer(texts: list[str]) -> Any:
        return cosine_similarity(TfidfVectorizer().fit_transform(texts))

    table = Sides()
    for label, name in [
        ("1,000 pages", "pages-1000"),
        ("2,000 Russian lines", "russian-2000"),
        ("10 Russian lines", "russian-10"),
    ]:
        texts = read(f"{name}.txt")
        theirs, matrix = timed(lambda: of_peer(texts))  # noqa: B023
        ours, found = timed(lambda: tg.cosine(texts, tokens="sklearn"))  # noqa: B023
        require_equal(found, matrix)
        table.add(f"Cosines among {label}", "scikit-learn", theirs, ours)
        if len(texts) == 1000:
            theirs += timed(lambda: np.savetxt("theirs.txt", matrix, "%.6f"))[0]  # noqa: B023
            whole = command(f"similarity {name}.txt --tokens sklearn > ours.txt")
            require_equal(np.loadtxt("ours.txt", skiprows=1)[:, 1:], matrix, 1e-6)
            table.add("The same, printed", "scikit-learn and NumPy", theirs, None, whole)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
