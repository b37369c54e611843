"""Matching, deduplication, keywords and cosines."""

from __future__ import annotations

import os

from . import _native
from ._tables import Table, as_list, has_fields, has_own_field, library_of, result, rows_where

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Unpack

    from ._native import _Read, _Vectors


def match(
    left: Any,
    right: Any,
    field: str | None = None,
    *,
    top: int = 1,
    min_similarity: float = 0.0,
    unmatched: bool = False,
    right_field: str | None = None,
    id_field: str | None = None,
    right_id_field: str | None = None,
    encoding: str | None = None,
    right_encoding: str | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """Finds for each left record the `top` most similar right ones, by character 3-grams.

    Accents and punctuation do not count, and legal forms such as `Ltd` count for little.

    Gives rows of `left` and `right`, which are ids, `similarity`, and the tables' other columns
    as `left_NAME` and `right_NAME`. They are a frame if either side is a frame or a column, and
    else a list of dicts. `unmatched` keeps the left records that have no match, with gaps on the
    right. The sides and the options are as in `Index.build`. `encoding` is that of a side that is
    a `Path`, and `right_encoding` that of the right side, if it differs.

    >>> rows = tg.match(["Acme Ltd", "Globex"], ["GLOBEX Inc", "Initech", "Acme Limited"])
    >>> [(row["left"], row["right"]) for row in rows]
    [(0, 2), (1, 0)]
    """

    def shared(side: Any, other: Any) -> tuple[str | None, str | None]:
        """Bare texts, and `Files` with a field, leave the names to the other side."""
        if has_fields(other) and not has_fields(side):
            return None, "" if id_field == "" else None
        return None if has_own_field(side) else field, id_field

    if (encoding and not any(isinstance(side, os.PathLike) for side in (left, right))) or (
        right_encoding and not isinstance(right, os.PathLike)
    ):
        raise TypeError("an encoding is for a Path, or else for tg.Files(path, encoding=...)")
    names = shared(right, left)
    lefts = Table(left, *shared(left, right))
    rights = Table(
        right,
        names[0] if right_field is None else right_field,
        names[1] if right_id_field is None else right_id_field,
        side="right_",
    )
    for table, side in ((lefts, left), (rights, right)):
        if isinstance(side, os.PathLike):
            table.texts = side
    (*rows, similarity), *reads = _native.match_documents(
        (lefts.given(), encoding),
        (rights.given(), right_encoding or encoding),
        min_similarity,
        top,
        bool(unmatched),
        **options,
    )
    library = lefts.library or rights.library
    ids, others = {}, {}
    places: dict[str, Any] = {}
    for name, table, chosen, read in zip(
        ("left", "right"), (lefts, rights), rows, reads, strict=True
    ):
        table.learn(read and read[:2])
        ids[name] = table.take(table.ids, chosen, library)
        for heading, column in table.columns.items():
            others[f"{name}_{heading}"] = table.take(column, chosen, library)
        places |= _places(f"{name}_id", table, read, chosen, library)
    scores: Any = similarity
    if unmatched and library != "pandas":
        scores = [None if value != value else value for value in similarity.tolist()]
    return result(ids | {"similarity": scores} | others | places, library)


def _places(name: str, table: Table, read: _Read, rows: Any, library: str | None) -> dict[str, Any]:
    """The file and the row of some records, if their ids do not tell them apart."""
    places = read[2] if read else {}
    return {f"{name}_{key}": table.take(column, rows, library) for key, column in places.items()}


def dedup(
    docs: Any,
    field: str | None = None,
    *,
    min_similarity: float | None = None,
    pairs: bool = False,
    id_field: str | None = None,
    per: str | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """Finds each document that shares its wording with an earlier one that is kept.

    They must share `min_similarity` of it, by default 0.8. With `tokens`, `weighting`, `ngrams`,
    `min_df` or `max_df`, the test is their cosine instead.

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
    (*rows, similarity), read = _native.find_duplicates(
        table.given(), min_similarity, pairs, **options
    )
    ids = {}
    places: dict[str, Any] = {}
    for name, chosen in zip(("kept", "duplicate"), rows, strict=True):
        ids[name] = table.take(read[0] if read else table.ids, chosen, table.library)
        places |= _places(name, table, read, chosen, table.library)
    return result(ids | {"similarity": similarity} | places, table.library)


def drop_duplicates(
    docs: Any,
    field: str | None = None,
    *,
    min_similarity: float | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """A frame, a column or a list of texts, without the duplicates that `dedup` finds.

    >>> tg.drop_duplicates(["The cat sat.", "A bird sang.", "the cat sat"])
    ['The cat sat.', 'A bird sang.']
    """
    import numpy as np

    if isinstance(docs, os.PathLike | _native.Files | str):
        raise TypeError("expected texts in memory. For files, run `tallygram docs dedup -o`")
    docs = docs if library_of(docs) or field else as_list(docs)
    given = Table(docs, field, "").given()
    (_, duplicates, _), _ = _native.find_duplicates(given, min_similarity, False, **options)
    is_kept = np.ones(len(docs), dtype=bool)
    is_kept[duplicates] = False
    return rows_where(docs, is_kept)


def keywords(
    docs: Any,
    field: str | None = None,
    *,
    top: int = 10,
    id_field: str | None = None,
    per: str | None = None,
    **options: Unpack[_Vectors],
) -> Any:
    """Lists each document's `top` heaviest terms, as rows of `id`, `rank`, `term` and `weight`.

    They are a frame if the documents are a frame or a column, and else a list of dicts. The
    documents and the options are as in `Index.build`.

    >>> [row["term"] for row in tg.keywords(["the cat sat", "the dog sat"], top=1)]
    ['cat', 'dog']
    """
    table = Table(docs, field, id_field, per)
    rows, ranks, terms, weights, read = _native.document_keywords(table.given(), top, **options)
    ids = table.take(read[0] if read else table.ids, rows, table.library)
    columns = {"id": ids, "rank": ranks, "term": terms, "weight": weights}
    return result(columns | _places("id", table, read, rows, table.library), table.library)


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
    if has_fields(value) or isinstance(value, dict):
        raise TypeError('expected one column, such as table["text"]')
    return [value] if isinstance(value, str) else as_list(value)
