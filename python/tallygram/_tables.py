"""Data frames, columns, lists and files as documents, and results in the same form."""

from __future__ import annotations

import os
import sys

from ._native import Files

# The command imports this package, and must start without the time that typing takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._native import _Given

_LIBRARIES = ("pandas", "polars", "pyarrow")


def _home_of(value: object, libraries: tuple[str, ...]) -> str | None:
    homes = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((home for home in homes if home in libraries), None)


def _is_dataset(value: object) -> bool:
    """Whether it is a `datasets.Dataset` or a column of one, and not a stream of them."""
    is_listed = hasattr(value, "__len__") and not isinstance(value, dict)
    return is_listed and _home_of(value, ("datasets",)) is not None


def library_of(value: object) -> str | None:
    """The data frame library whose frame or column it is. A `Dataset` holds PyArrow's."""
    return "pyarrow" if _is_dataset(value) else _home_of(value, _LIBRARIES)


def as_arrow(value: Any) -> Any:
    """The table in a `Dataset`, or the array in its column. Anything else is left as it is."""
    if not _is_dataset(value):
        return value
    if hasattr(value, "column_name"):
        whole, name = value.source, value.column_name
        if hasattr(whole, "column_name"):
            import pyarrow.compute

            return pyarrow.compute.struct_field(as_arrow(whole), [name])
        is_computed = whole.format["type"] == "custom"
        return as_arrow(whole if is_computed else whole.select_columns(name))[name]
    if value.format["type"] == "custom":
        return sys.modules["pyarrow"].table(value[:])
    return value.with_format("arrow")[:]


def as_list(column: Any) -> list[Any]:
    column = as_arrow(column)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def has_fields(source: Any) -> bool:
    """Whether it is a frame or files, and so takes a `field`."""
    has_columns = hasattr(type(source), "columns") or hasattr(type(source), "column_names")
    is_frame = has_columns and library_of(source) is not None
    return is_frame or isinstance(source, os.PathLike | Files)


def _values(column: Any) -> list[Any]:
    """With `None` for each of pandas's ways to miss a value, which other libraries refuse."""
    if library_of(column) != "pandas":
        return as_list(column)
    pairs = zip(as_list(column), as_list(column.isna()), strict=True)
    return [None if is_missing else value for value, is_missing in pairs]


def _as_json(value: Any) -> Any:
    from numbers import Real

    return value.item() if isinstance(value, Real) and hasattr(value, "item") else str(value)


def id_text(id: Any) -> str:
    """An id as an index spells it."""
    json = _encoder()(id)
    return str(id) if json.startswith('"') else json


def _encoder() -> Callable[[Any], str]:
    import json

    return json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_json).encode


def _encoded(ids: list[Any]) -> list[str]:
    """Each as JSON. The general way would take longer than indexing a short text does."""
    from json.encoder import encode_basestring

    kinds = set(map(type, ids))
    if kinds == {int}:
        return list(map(str, ids))
    return list(map(encode_basestring if kinds == {str} else _encoder(), ids))


def _named(wanted: str, names: list[Any]) -> Any:
    """The name itself, else one in another case, as in files."""
    alike = (name for name in names if str(name).strip().lower() == str(wanted).lower())
    return wanted if wanted in names else next(alike, None)


class Table:
    """Documents, with their ids and any other columns."""

    def __init__(
        self,
        source: Any,
        field: str | None,
        id_field: str | None,
        per: str | None = None,
        side: str = "",
    ) -> None:
        """`side` goes before the names of the keywords that a message suggests."""
        source = as_arrow(source)
        self.library = library_of(source)
        self.field = field if isinstance(field, str) else None
        self.id_field = id_field
        self.per = per
        self.ids: Any = None
        self.labels: Any = None
        self.columns: dict[Any, Any] = {}
        self.texts = source
        if isinstance(source, os.PathLike):
            self.texts = Files(source, field=field or "text")
        elif isinstance(source, Files):
            if field is not None:
                raise TypeError("give field= to Files itself")
        elif per is not None:
            raise TypeError("per= is for files")
        elif has_fields(source):
            self._take_frame(source, "text" if field is None else field, side)
        elif field is not None or id_field:
            raise TypeError("field= and id_field= are for data frames and files")
        if self.ids is None and self.library == "pandas" and id_field != "":
            labels = getattr(source, "index", None)
            if labels is not None and not labels.equals(
                sys.modules["pandas"].RangeIndex(len(labels))
            ):
                self.ids, self.labels = labels.to_series(), labels

    def _take_frame(self, frame: Any, field: str, side: str) -> None:
        if hasattr(type(frame), "collect"):
            raise TypeError("expected a frame that is in memory. Call its collect() first")
        names = list(frame.column_names if self.library == "pyarrow" else frame.columns)
        if len(set(names)) < len(names):
            raise ValueError(f"some columns have the same name: {names}")
        text = _named(field, names)
        name = _named("id" if self.id_field is None else self.id_field, names)
        if text is None:
            raise KeyError(f"no column {field!r} among {names}. Choose one with {side}field=")
        if name is None and self.id_field:
            raise KeyError(f"no column {self.id_field!r} among {names}. Correct {side}id_field=")
        if self.id_field == "":
            name = None
        self.texts = frame[text]
        self.ids = None if name is None else frame[name]
        self.columns = {other: frame[other] for other in names if other != name}

    def given(self, with_ids: bool = False) -> _Given:
        """As the native module takes it."""
        ids = None
        if with_ids and self.ids is not None:
            try:
                ids = _encoded(as_list(self.ids))
            except ValueError as error:
                remedy = "Fill it in, or number the documents with id_field=''"
                raise ValueError(f"an id is missing or infinite. {remedy}") from error
        return self.texts, ids, self.field, self.id_field, self.per

    def learn(self, read: tuple[list[Any], dict[str, list[Any]]] | None) -> None:
        """Takes the ids and columns that were read from its files."""
        if read is not None:
            self.ids, self.columns = read

    def take(self, column: Any, rows: Any, library: str | None) -> Any:
        """Some rows of one of its columns, fit for a frame of that library. Row -1 is a gap."""
        has_gaps = len(rows) > 0 and rows.min() < 0
        if column is None and not has_gaps:
            return rows
        if column is None or isinstance(column, list) or library != self.library:
            if column is None:
                column = range(rows.max() + 1)
            values = _values(column) if library else as_list(column)
            taken = [values[row] if row >= 0 else None for row in rows.tolist()]
            if library == "pandas" and set(map(type, taken)) == {int, type(None)}:
                # A gap would make floats of them, and round the large ones.
                return sys.modules["pandas"].Series(taken, dtype=object)
            return taken
        if library == "pandas":
            if has_gaps and column.dtype.kind in "iub":
                column = column.convert_dtypes()
            if has_gaps:
                return column.reset_index(drop=True).reindex(rows).reset_index(drop=True)
            return column.iloc[rows].reset_index(drop=True)
        if has_gaps:
            module, places = (
                sys.modules[str(library)],
                [r if r >= 0 else None for r in rows.tolist()],
            )
            is_polars = library == "polars"
            rows = module.Series(places, dtype=int) if is_polars else module.array(places, "int64")
        return column.gather(rows) if library == "polars" else _arrow_rows(column, rows)


def rows_where(docs: Any, is_kept: Any) -> Any:
    """The rows of a frame, a column or a list that an array of booleans keeps, in the same form."""
    library = library_of(docs)
    if library is None:
        return [row for row, keeps in zip(docs, is_kept, strict=True) if keeps]
    if library != "pyarrow":
        return docs[is_kept] if library == "pandas" else docs.filter(is_kept)
    [rows] = is_kept.nonzero()
    if _is_dataset(docs) and has_fields(docs):
        return docs.select(rows)
    return _arrow_rows(as_arrow(docs), rows)


def _arrow_rows(source: Any, rows: Any) -> Any:
    """PyArrow cannot take rows from views of strings, which is what Polars gives it."""
    if not has_fields(source):
        plain = _without_views(source.type)
        is_plain = plain == source.type
        return source.take(rows) if is_plain else source.cast(plain).take(rows).cast(source.type)
    columns = [_arrow_rows(column, rows) for column in source.columns]
    return type(source).from_arrays(columns, schema=source.schema)


def _without_views(kind: Any) -> Any:
    pa = sys.modules["pyarrow"]
    inner = [kind.field(at) for at in range(kind.num_fields)]
    plain = [field.with_type(_without_views(field.type)) for field in inner]
    if plain == inner:
        flat = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
        return next((new for old, new in flat.items() if kind == old), kind)
    return pa.struct(plain) if pa.types.is_struct(kind) else pa.large_list(plain[0])


def result(columns: dict[str, Any], library: str | None) -> Any:
    """A frame of that library, or else a list with a dict for each row."""
    if library is None:
        rows = zip(*map(as_list, columns.values()), strict=True)
        return [dict(zip(columns, row)) for row in rows]  # noqa: B905
    module = sys.modules[library]
    return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
