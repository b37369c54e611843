"""Data frames, columns, lists and files as documents, and results in the same form."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

from ._native import Files

# The command imports this package, and must start without the time that typing takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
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


def has_own_field(source: Any) -> bool:
    return isinstance(source, Files) and "field" in source._options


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


class NoSuchColumn(KeyError, ValueError):
    """A name that a table lacks, which is also a wrong value for the keyword that gave it."""

    __str__ = ValueError.__str__


def column_names(table: Any) -> list[Any] | None:
    """Those of a frame, a `Dataset` or a dict of columns. A stream of rows has none."""
    kind = type(table)
    if hasattr(kind, "collect") and hasattr(kind, "columns"):
        raise TypeError("expected a frame that is in memory. Call its collect() first")
    if isinstance(table, Mapping):
        return list(table)
    attributes = [name for name in ("column_names", "columns") if hasattr(kind, name)]
    if not attributes or not hasattr(kind, "__len__"):
        return None
    names = list(getattr(table, attributes[0]))
    if len(set(names)) < len(names):
        raise ValueError(f"some columns have the same name: {names}")
    return names


def _named(wanted: Any, names: Collection[Any]) -> Any:
    """The name itself, else one in another case, as in files."""
    alike = (name for name in names if str(name).strip().lower() == str(wanted).lower())
    return wanted if wanted in names else next(alike, None)


def _path(wanted: Any, names: Collection[Any], keyword: str) -> tuple[Any, str | None]:
    """The column that a name means, and what it says after a dot of that column's records."""
    if (name := _named(wanted, names)) is not None:
        return name, None
    outer, _, inner = str(wanted).partition(".")
    if (name := _named(outer, names)) is not None:
        return name, inner
    raise NoSuchColumn(f"no column {wanted!r} among {list(names)}. Choose one with {keyword}=")


def column_in(table: Any, wanted: Any, keyword: str) -> Any:
    """A column of a table, or of a list of records. `keyword` is the one that named it."""
    if isinstance(table, list):
        return [_field(record, wanted, keyword) for record in table]
    name, inner = _path(wanted, column_names(table) or [], keyword)
    return table[name] if inner is None else column_in(_values(table[name]), inner, keyword)


def _field(record: Any, wanted: str, keyword: str) -> Any:
    if record is None:
        return None
    if not hasattr(record, "keys"):
        raise TypeError(f"expected records with a field {wanted!r}, not {type(record).__name__}")
    name, inner = _path(wanted, record.keys(), keyword)
    return record[name] if inner is None else _field(record[name], inner, keyword)


def counted_columns(table: Any) -> list[tuple[str, list[Any]]] | None:
    """The names and values of a frame's columns, with pandas's labels if they mean anything."""
    if library_of(table) == "pyarrow" and getattr(getattr(table, "type", None), "names", None):
        # This is what its value_counts() gives.
        table = sys.modules["pyarrow"].Table.from_struct_array(table)
    names = None if isinstance(table, Mapping) else column_names(table)
    if names is None:
        return None
    columns = [(str(name), _values(table[name])) for name in names]
    index = table.index if library_of(table) == "pandas" else None
    if index is None or (index.names == [None] and index.dtype.kind in "iu"):
        return columns
    # A file marks the labels of a grid's rows by leaving them without a name.
    levels = enumerate(map(str, index.names) if index.nlevels > 1 else [""])
    return [(name, _values(index.get_level_values(at))) for at, name in levels] + columns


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
        if isinstance(source, os.PathLike | Files):
            self.texts = Files(source) if field is None else Files(source, field=field)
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
        names = column_names(frame) or []
        self.texts = column_in(frame, field, f"{side}field")
        name = None if self.id_field == "" else _named(self.id_field or "id", names)
        if self.id_field or name is not None:
            self.ids = column_in(frame, self.id_field or name, f"{side}id_field")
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
