"""Search, matching and deduplication."""

from __future__ import annotations

import os

from . import _native
from ._tables import Table, as_list, has_fields, id_text, library_of, result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Unpack

    from ._native import _Effort, _Vectors


class Index:
    """Documents that can be searched exactly, by cosine or by BM25.

    >>> index = tg.Index.build(["the cat sat on the mat", "the dog sat", "a bird sang"])
    >>> [(id, round(score, 3)) for id, score in index.search("dog sat")]
    [(1, 0.855), (0, 0.19)]
    """

    __module__ = "tallygram"

    def __init__(self, native: _native.DocumentIndex) -> None:
        if not isinstance(native, _native.DocumentIndex):
            raise TypeError("make an index with Index.build or Index.load")
        self._native = native

    @classmethod
    def build(
        cls,
        docs: Any,
        *,
        ids: Iterable[Any] | None = None,
        field: str | None = None,
        id_field: str | None = None,
        per: str | None = None,
        **options: Unpack[_Vectors],
    ) -> Index:
        """Indexes texts, a column, a data frame, a `Path` or `Files`.

        A frame's or a record's text is its `field`, by default `text`. Its id is its `id_field`,
        by default `id`; or else pandas's label; or else its place, from 0 in memory and from 1 in
        files. `ids` names texts in memory instead.

        The options are `weighting`, `tokens`, `ngrams`, `lowercase`, `stop_words`, `min_df`,
        `max_df`, `threads` and `progress`.

        >>> index = tg.Index.build(["red fox", "red hen"], ids=["a", "b"], weighting="bm25")
        >>> index.search("hen")[0][0]
        'b'
        """
        given = _named(docs, ids, field, id_field, per).given(with_ids=True)
        return cls(_native.DocumentIndex.build(given, **options))

    def add(
        self,
        docs: Any,
        *,
        ids: Iterable[Any] | None = None,
        field: str | None = None,
        id_field: str | None = None,
        per: str | None = None,
        **options: Unpack[_Effort],
    ) -> None:
        """Adds documents, as if it had been built from them all. That takes time for them all."""
        table, first = _named(docs, ids, field, id_field, per), self._native.next_number()
        if ids is None and table.labels is not None and first is not None:
            # The next slice of a frame whose labels are only its rows' places.
            if as_list(table.labels) == list(range(first, first + len(table.labels))):
                table.ids = None
        self._native = self._native.extended(table.given(with_ids=True), **options)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, verify: bool = False) -> Index:
        """Maps a saved index into memory. `verify` checks every byte first."""
        return cls(_native.DocumentIndex.load(path, verify))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and `tallygram docs search` read."""
        self._native.save(path)

    def search(self, query: str, top: int = 10) -> list[tuple[Any, float]]:
        """The id and score of the best documents, best first, among those that score above 0."""
        return self._native.search(query, False, top)

    def like(self, id: Any, top: int = 10) -> list[tuple[Any, float]]:
        """The same for an indexed document as the query. It is itself left out."""
        return self._native.search(id_text(id), True, top)

    def search_batch(
        self,
        queries: Any,
        top: int = 10,
        *,
        field: str | None = None,
        id_field: str | None = None,
        **options: Unpack[_Effort],
    ) -> Any:
        """What `search` gives for each of many texts, on all cores.

        For a frame or a column it is a frame instead, of `query`, `id`, `rank` and `score`. For
        files it is such rows as a list of dicts.

        >>> results = tg.Index.build(["red fox", "red hen"]).search_batch(["hen", "fox"], top=1)
        >>> [hits[0][0] for hits in results]
        [1, 0]
        """
        table = Table(queries, field, id_field)
        askers, results = self._native.search_batch(table.given(with_ids=True), top, **options)
        if table.library is None and not isinstance(table.texts, _native.Files):
            return results
        columns = {
            "query": [asker for asker, hits in zip(askers, results, strict=True) for _ in hits],
            "id": [id for hits in results for id, _ in hits],
            "rank": [rank for hits in results for rank in range(1, len(hits) + 1)],
            "score": [score for hits in results for _, score in hits],
        }
        return result(columns, table.library)

    def explain(self, query: str, id: Any) -> dict[str, float]:
        """What each term adds to a document's score, the most first.

        >>> list(tg.Index.build(["red fox", "red hen"]).explain("a red hen", 1))
        ['hen', 'red']
        """
        return dict(self._native.explain(query, id_text(id)))

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} documents, {self._native.weighting()}>"

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.DocumentIndex.from_bytes(state)


def _named(
    docs: Any, ids: Iterable[Any] | None, field: str | None, id_field: str | None, per: str | None
) -> Table:
    table = Table(docs, field, id_field, per)
    if ids is not None:
        if id_field or isinstance(table.texts, _native.Files):
            raise TypeError("ids= is for texts in memory, and in place of id_field=")
        table.ids = ids
    return table


def match(
    left: Any,
    right: Any,
    field: str | None = None,
    *,
    top: int = 1,
    min_similarity: float = 0.0,
    right_field: str | None = None,
    id_field: str | None = None,
    right_id_field: str | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """Finds for each left record the `top` most similar right ones, by character 3-grams.

    Gives rows of `left` and `right`, which are ids, `similarity`, and the tables' other columns
    as `left_NAME` and `right_NAME`. They are a frame if either side is a frame or a column, and
    else a list of dicts. The sides and the options are as in `Index.build`.

    >>> rows = tg.match(["Acme Ltd", "Globex"], ["GLOBEX Inc", "Initech", "Acme Limited"])
    >>> [(row["left"], row["right"]) for row in rows]
    [(0, 2), (1, 0)]
    """

    def shared(side: Any, other: Any) -> tuple[str | None, str | None]:
        """Bare texts leave the names to a table that they are matched with."""
        if has_fields(other) and not has_fields(side):
            return None, "" if id_field == "" else None
        return field, id_field

    right_names = shared(right, left)
    sides = {
        "left": Table(left, *shared(left, right)),
        "right": Table(
            right,
            right_names[0] if right_field is None else right_field,
            right_names[1] if right_id_field is None else right_id_field,
        ),
    }
    *rows, similarity, left_read, right_read = _native.join_documents(
        sides["left"].given(), sides["right"].given(), min_similarity, top, **options
    )
    sides["left"].learn(left_read)
    sides["right"].learn(right_read)
    library = sides["left"].library or sides["right"].library
    ids, others = {}, {}
    for (side, table), chosen in zip(sides.items(), rows, strict=True):
        ids[side] = table.take(table.ids, chosen, library)
        for name, column in table.columns.items():
            others[f"{side}_{name}"] = table.take(column, chosen, library)
    return result(ids | {"similarity": similarity} | others, library)


def dedup(
    docs: Any,
    field: str | None = None,
    *,
    min_similarity: float = 0.8,
    pairs: bool = False,
    id_field: str | None = None,
    per: str | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """Finds each document that is similar enough to an earlier one that is kept.

    Gives rows of `kept` and `duplicate`, which are ids, and `similarity`: one for each duplicate,
    or with `pairs` one for every similar pair. They are a frame if the documents are a frame or a
    column, and else a list of dicts. The documents and the options are as in `Index.build`.

    >>> tg.dedup(["The cat sat.", "A bird sang.", "the cat sat"])
    [{'kept': 0, 'duplicate': 2, 'similarity': 1.0}]
    """
    table = Table(docs, field, id_field, per)
    if table.labels is not None and not table.labels.is_unique:
        # Dropping a duplicate by its label would drop other rows with it.
        raise ValueError(
            "the labels repeat, so they cannot say which row is a duplicate. "
            "Call reset_index(), or pass id_field='' for the rows' places"
        )
    *rows, similarity, read, _ = _native.join_documents(
        table.given(), None, min_similarity, None, pairs, **options
    )
    table.learn(read)
    kept, duplicate = (table.take(table.ids, chosen, table.library) for chosen in rows)
    return result({"kept": kept, "duplicate": duplicate, "similarity": similarity}, table.library)


def drop_duplicates(
    docs: Any, field: str | None = None, *, min_similarity: float = 0.8, **options: Unpack[_Vectors]
) -> Any:
    """A frame, a column or a list of texts, without the duplicates that `dedup` finds.

    >>> tg.drop_duplicates(["The cat sat.", "A bird sang.", "the cat sat"])
    ['The cat sat.', 'A bird sang.']
    """
    import numpy as np

    if isinstance(docs, os.PathLike | _native.Files | str):
        raise TypeError("expected texts in memory. For files, run `tallygram docs dedup -o`")
    library = library_of(docs)
    docs = docs if library or field else as_list(docs)
    given = Table(docs, field, "").given()
    _, duplicates, *_ = _native.join_documents(given, None, min_similarity, None, False, **options)
    is_kept = np.ones(len(docs), dtype=bool)
    is_kept[duplicates] = False
    if library is None:
        return [text for text, keep in zip(docs, is_kept, strict=True) if keep]
    return docs[is_kept] if library == "pandas" else docs.filter(is_kept)


def cosine(a: Any, b: Any = None, **options: Unpack[_Vectors]) -> Any:
    """The cosine of two texts, or of two vectors of numbers. It is 0 if either is empty.

    For many texts it is an array: of each in `a` with each in `b`, or else with each other. The
    idf comes from all the texts that are given. The options are as in `Index.build`.

    >>> round(tg.cosine("the cat sat", "the dog sat", weighting="count"), 4)
    0.6667
    >>> tg.cosine(["red fox", "red hen", "owl"]).round(2)[0].tolist()
    [1.0, 0.37, 0.0]
    >>> tg.cosine([3, 4], [4, 3])
    0.96
    """
    from numbers import Number

    if b is None:
        if isinstance(a, str):
            raise TypeError("expected a second text, or many texts")
        texts = _texts(a)
        return _native.document_cosines(texts, len(texts), 0, **options)
    rows, columns = _texts(a), _texts(b)
    if rows and all(isinstance(item, Number) for item in rows + columns):
        if options:
            raise TypeError(f"vectors of numbers take no {next(iter(options))}=")
        return _native.vector_cosine(rows, columns)
    cosines = _native.document_cosines(rows + columns, len(rows), len(rows), **options)
    if isinstance(a, str):
        return float(cosines[0, 0]) if isinstance(b, str) else cosines[0]
    return cosines[:, 0] if isinstance(b, str) else cosines


def _texts(value: Any) -> list[Any]:
    if hasattr(type(value), "columns") or isinstance(value, dict):
        raise TypeError('expected one column, such as table["text"]')
    return [value] if isinstance(value, str) else as_list(value)
