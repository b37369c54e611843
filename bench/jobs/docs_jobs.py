"""One job of the docs suite in Python, ours or a peer's: `docs_jobs.py JOB ARGUMENT...`.

It prints its figures as JSON, such as the seconds that the job took, and saves its result.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse

import tallygram as tg

T = TypeVar("T")
THREADS = len(os.sched_getaffinity(0))
ANALYZERS: dict[str, dict[str, Any]] = {
    "sklearn": {},
    "char-wb": {"analyzer": "char_wb", "ngram_range": (3, 3)},
}
TOP, THRESHOLD = 10, 0.8
figures: dict[str, float] = {}


def peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def timed(name: str, job: Callable[[], T], times: int = 1) -> T:
    """Notes the median time, and how far the first run raised the peak of memory."""
    each: list[float] = []
    while True:
        before, start = peak_bytes(), time.perf_counter()
        result = job()
        each.append(time.perf_counter() - start)
        figures.setdefault(f"{name} memory", peak_bytes() - before)
        if len(each) == times:
            figures[name] = sorted(each)[times // 2]
            return result
        del result


def read(path: str) -> list[str]:
    with open(path, encoding="utf-8") as lines:
        if path.endswith(".jsonl"):
            return [json.loads(line)["text"] for line in lines]
        return [line.rstrip("\n") for line in lines]


def vectorize(side: str, path: str, tokens: str) -> None:
    from sklearn.feature_extraction import text

    from tallygram import sklearn as ours

    texts, kind = timed("read", lambda: read(path)), ours if side == "ours" else text
    job = lambda: kind.TfidfVectorizer(**ANALYZERS[tokens]).fit_transform(texts)  # noqa: E731
    matrix = timed("job", job, 3 if side == "ours" else 1)
    timed("write", lambda: scipy.sparse.save_npz(f"{side}.npz", matrix, compressed=False))


def search(engine: str, path: str, *query_files: str) -> None:
    """Each time is from the queries' texts to their results, once the engine is warm."""
    answer, scores_of = ENGINES[engine](read(path))
    for name in query_files:
        queries = read(name)
        answer(queries[:64])
        found = timed(name, lambda: answer(queries), 3)  # noqa: B023
        scores = [[*row, *[0] * TOP][:TOP] for row in scores_of(found)]
        np.save(f"{engine}-{Path(name).stem}.npy", scores)


Engine = tuple[Callable[[list[str]], Any], Callable[[Any], Any]]


def our_engine(texts: list[str], weighting: Any) -> Engine:
    index = tg.Index.build(texts, tokens="sklearn", weighting=weighting)
    return lambda queries: index.search_batch(queries, TOP), lambda found: [
        [score for _, score in hits] for hits in found
    ]


def bm25s_engine(texts: list[str]) -> Engine:
    import bm25s

    index, quiet = bm25s.BM25(backend="numba"), {"show_progress": False}
    index.index(bm25s.tokenize(texts, stopwords=None, **quiet), **quiet)

    def answer(queries: list[str]) -> Any:
        tokens = bm25s.tokenize(queries, stopwords=None, return_ids=False, **quiet)
        return index.retrieve(tokens, k=TOP, n_threads=THREADS, **quiet)

    return answer, lambda found: found.scores


def sp_matmul_engine(texts: list[str]) -> Engine:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sp_matmul_rs import sp_matmul_topn

    vectorizer = TfidfVectorizer(dtype=np.float32)
    postings = vectorizer.fit_transform(texts).T.tocsr()

    def answer(queries: list[str]) -> Any:
        vectors = vectorizer.transform(queries)
        return sp_matmul_topn(vectors, postings, TOP, sort=True, n_threads=THREADS)

    return answer, lambda found: np.split(found.data, found.indptr[1:-1])


def tantivy_engine(texts: list[str]) -> Engine:
    import tantivy
    from sklearn.feature_extraction.text import CountVectorizer

    cut, builder = CountVectorizer().build_analyzer(), tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    index = tantivy.Index(builder.build())
    writer = index.writer(heap_size=500_000_000, num_threads=1)
    for text in texts:
        writer.add_document(tantivy.Document(text=" ".join(cut(text))))
    writer.commit()
    index.reload()
    searcher = index.searcher()

    def answer_one(text: str) -> Any:
        return searcher.search(index.parse_query(" ".join(cut(text)), ["text"]), TOP, count=False)

    def answer(queries: list[str]) -> Any:
        with ThreadPoolExecutor(THREADS) as pool:
            parts = np.array_split(np.array(queries, dtype=object), 8 * THREADS)
            return [hit for p in pool.map(lambda p: [*map(answer_one, p)], parts) for hit in p]

    return answer, lambda found: [[score for score, _ in each.hits] for each in found]


ENGINES: dict[str, Callable[[list[str]], Engine]] = {
    "smooth-tfidf": lambda texts: our_engine(texts, "smooth-tfidf"),
    "bm25": lambda texts: our_engine(texts, "bm25"),
    "bm25s": bm25s_engine,
    "sp_matmul_rs": sp_matmul_engine,
    "tantivy": tantivy_engine,
}


def self_join(side: str, path: str, tokens: str) -> None:
    """Saves each pair once, the earlier row first."""
    import pandas as pd

    texts = read(path)
    if side == "ours":
        column = pd.Series(texts)
        job = lambda: tg.dedup(column, pairs=True, min_similarity=THRESHOLD, tokens=tokens)  # noqa: E731
        pairs = timed("job", job, 3).to_numpy()
    elif side == "sp_matmul_rs":
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sp_matmul_rs import sp_matmul_topn

        matrix = TfidfVectorizer(dtype=np.float32).fit_transform(texts)
        postings = matrix.T.tocsr()
        found = timed(
            "job", lambda: sp_matmul_topn(matrix, postings, TOP, THRESHOLD, n_threads=THREADS)
        ).tocoo()
        pairs = np.column_stack([found.row, found.col, found.data])
    else:
        from string_grouper import match_strings

        column, options = pd.Series(texts), {"number_of_processes": THREADS}
        found = timed("job", lambda: match_strings(column, min_similarity=THRESHOLD, **options))
        pairs = found[["left_index", "right_index", "similarity"]].to_numpy()
    np.save(f"{side}.npy", pairs[pairs[:, 0] < pairs[:, 1]])


def open_and_search(path: str, query: str) -> None:
    timed("job", lambda: tg.Index.load(path).search(query))


def compare_matrices(*paths: str) -> None:
    first, *others = map(scipy.sparse.load_npz, paths)
    figures["difference"] = max(abs(first - other).max() for other in others)


def compare_scores(ours: str, theirs: str) -> None:
    """A word that only a query has scales its cosines, so each row is scaled by its best."""
    a, b = (np.load(path) for path in (ours, theirs))
    a, b = (scores / np.maximum(scores[:, :1], 1e-30) for scores in (a, b))
    figures["difference"] = abs(a - b).max()


def compare_pairs(ours: str, theirs: str) -> None:
    a, b = ({(i, j): x for i, j, x in np.load(path).tolist()} for path in (ours, theirs))
    figures["difference"] = max(abs(a.get(pair, THRESHOLD) - x) for pair, x in b.items())
    figures.update(ours=len(a), theirs=len(b))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(figures))
