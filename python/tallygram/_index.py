"""Search."""

from __future__ import annotations

import os
import threading

from . import _native
from ._tables import Table, as_list, has_fields, has_own_field, id_text, result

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
        self._locks: dict[int, threading.RLock] = {}

    def _turn(self) -> threading.RLock:
        """The lock for changing it. Each process has its own, as `fork` may copy one while held."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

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

        The options are `weighting`, `tokens`, `ngrams`, `lowercase`, `keep_accents`, `stop_words`,
        `min_df`, `max_df`, `threads` and `progress`.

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
        """Adds documents, as if it had been built from them all. That takes time for them all.

        `field` and `id_field` are by default those that it was built with. The ids must be new.
        Threads that add take turns, and searches go on meanwhile.
        """
        if has_fields(docs):
            built = self._native.fields()
            if field is None and not has_own_field(docs):
                field = built[0]
            if id_field is None and ids is None:
                id_field = built[1]
        table = _named(docs, ids, field, id_field, per)
        with self._turn():
            first = self._native.next_number()
            if ids is None and table.labels is not None and first is not None:
                # The next slice of a frame whose labels are only its rows' places.
                if as_list(table.labels) == list(range(first, first + len(table.labels))):
                    table.ids = None
            self._native = self._native.extended(table.given(with_ids=True), **options)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, verify: bool = True) -> Index:
        """Maps a saved index into memory. `verify=False` does not check it for damage."""
        return cls(_native.DocumentIndex.load(path, verify))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and `tallygram docs search` read.

        After `add`, it is an error if the file that this came from has since been changed by
        another writer, whose documents would be lost.
        """
        with self._turn():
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
        read, results = self._native.search_batch(table.given(), top, **options)
        if table.library is None and read is None:
            return results
        import numpy as np

        rows = np.repeat(np.arange(len(results)), [len(hits) for hits in results])
        columns = {
            "query": table.take(read[0] if read else table.ids, rows, table.library),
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

    def info(self) -> dict[str, Any]:
        """Its size and its settings, as `tallygram docs info --json` gives them."""
        return self._native.info()

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} documents, {self.info()['weighting']}>"

    def __getstate__(self) -> tuple[bytes, bytes]:
        return self._native.to_bytes()

    def __setstate__(self, state: tuple[bytes, bytes] | bytes) -> None:
        # Earlier releases pickled the file alone.
        parts = (state, None) if isinstance(state, bytes) else state
        self._native, self._locks = _native.DocumentIndex.from_bytes(*parts), {}


def _named(
    docs: Any, ids: Iterable[Any] | None, field: str | None, id_field: str | None, per: str | None
) -> Table:
    table = Table(docs, field, id_field, per)
    if ids is not None:
        if id_field or isinstance(table.texts, _native.Files):
            raise TypeError("ids= is for texts in memory, and in place of id_field=")
        table.ids = ids
    return table
