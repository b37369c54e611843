"""Scoring and filtering a Ray Dataset with a pool of actors, each of which opens the model once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from numpy.typing import NDArray

from .._native import Decisions, Filter, score_columns
from .._tables import column_in
from ._cluster import (
    AnyModel,
    SharedFilter,
    SharedModel,
    open_filter,
    open_models,
    remote,
    slots,
    take,
)

# The bytes of each row's figures, which the library lays out as `_LAYOUT`.
_Figures = NDArray[np.uint8]
_LAYOUT = np.dtype(
    [("perplexity", "f8"), ("cross_entropy_difference", "f8"), ("flaw", "u4"), ("in_sample", "u4")]
)

# Actors that reserved whole cores would leave none for the tasks that read and write around them,
# and the Dataset would never end.
_RESERVED_SHARE = 0.1
# So many actors start at once. Ray adds the others if there is work for them.
_FIRST_ACTORS = 8
# Between the two passes of a share, this column holds the figures.
_FIGURES = "__tallygram_figures"
# The options that say where, and in what environment, the tasks after the actors must run too.
_PLACING = ("runtime_env", "resources", "label_selector", "scheduling_strategy")


def score(
    dataset: ray.data.Dataset,
    model: AnyModel,
    *,
    field: str = "text",
    prefix: str = "",
    threads: int = 1,
    **options: Any,
) -> ray.data.Dataset:
    """Adds the columns of `lm score`: `log10_prob`, `tokens`, `oov` and `perplexity`.

    Rows keep their order. A null text has null scores, and counts of 0.

    model: a `LanguageModel`, or the path of one, with `tokens`, `lowercase` and `normalize`.
    field: the column of text.
    prefix: goes before the names of the new columns. An existing column is never overwritten.
    threads: for each actor.

    The other options are those of `Dataset.map_batches`, such as `compute` and `num_cpus`.
    """
    pool = _pool(dataset, threads, options)
    [opened] = open_models([model], options)
    arguments = (SharedModel(opened), _Columns(field, prefix), threads)
    return _mapped(dataset, _Scorer, arguments, pool | {"udf_modifying_row_count": False} | options)


def filter(
    dataset: ray.data.Dataset,
    model: AnyModel,
    *,
    against: AnyModel | None = None,
    field: str = "text",
    add_scores: bool = False,
    drop: bool = True,
    prefix: str = "",
    threads: int = 1,
    **options: Any,
) -> ray.data.Dataset:
    """The rows that `lm filter` keeps, in order.

    Give a rule as for `Filter`: `keep`, `buckets`, or limits such as `max_perplexity`. A limit is
    applied lazily. `keep` and `buckets` rank all rows together, so they score the whole Dataset
    now, and hold it in Ray's object store.

    add_scores: adds `perplexity`, with `against` also `cross_entropy_difference`, and `flaw`.
    drop: if false, every row stays, and a new column `kept` says what was decided.

    The other options are those of `score`.
    """
    pool = _pool(dataset, threads, options)
    own, shared = open_filter(model, against, options)
    has_buckets = shared.rule.get("buckets", False) is not False
    scores = ["perplexity", *([] if against is None else ["cross_entropy_difference"]), "flaw"]
    label = "bucket" if has_buckets else None if drop else "kept"
    columns = _Verdicts(field, prefix, label, scores if add_scores else [])
    if "cuts" in shared.rule or not (has_buckets or "keep" in shared.rule):
        return _mapped(dataset, _Limiter, (shared, columns, threads), pool | options)
    measured = _mapped(dataset, _Measurer, (shared, columns, threads), pool | options)
    return _ranked(measured, own, columns, take(options, _PLACING))


def _pool(dataset: object, threads: int, options: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(dataset, ray.data.Dataset):
        kind = type(dataset).__name__
        raise TypeError(f"expected a Dataset, not {kind}. Paths go to score_files or filter_files")
    most = slots(threads)
    pool: dict[str, Any] = {"num_cpus": _RESERVED_SHARE * threads if most > 1 else 0}
    # Ray ignores `concurrency` if it is also given `compute`.
    if options.get("concurrency") is None:
        first = min(most, _FIRST_ACTORS)
        pool["compute"] = ray.data.ActorPoolStrategy(min_size=first, max_size=most)
    return pool


def _mapped(
    dataset: ray.data.Dataset, actor: type, arguments: tuple[Any, ...], options: dict[str, Any]
) -> ray.data.Dataset:
    return _in_order(
        dataset.map_batches(actor, fn_constructor_args=arguments, batch_format="pyarrow", **options)
    )


def _in_order(dataset: ray.data.Dataset) -> ray.data.Dataset:
    dataset.context.execution_options.preserve_order = True
    return dataset


@dataclass(frozen=True)
class _Columns:
    field: str
    prefix: str

    def texts(self, batch: pa.Table) -> Any:
        return column_in(batch, self.field, "field")

    def check(self, batch: pa.Table, name: str) -> None:
        if self.prefix + name in batch.column_names:
            raise ValueError(
                f"there is already a column {self.prefix + name!r}. Give the new ones a prefix="
            )

    def add(self, batch: pa.Table, name: str, values: Any) -> pa.Table:
        """NaNs become nulls."""
        self.check(batch, name)
        return batch.append_column(self.prefix + name, pa.array(values, from_pandas=True))


@dataclass(frozen=True)
class _Verdicts(_Columns):
    label: str | None
    scores: list[str]

    def apply(self, batch: pa.Table, figures: _Figures, classes: NDArray[np.int8]) -> pa.Table:
        if self.label == "bucket":
            names = pa.array(Decisions.BUCKETS).take(pa.array(classes, mask=classes < 0))
            batch = self.add(batch, self.label, names)
        elif self.label:
            batch = self.add(batch, self.label, classes == 0)
        for name in self.scores:
            values = np.ascontiguousarray(figures.view(_LAYOUT)[name])
            if name == "flaw":
                values = pa.array([None, *Decisions.FLAWS]).take(values)
            batch = self.add(batch, name, values)
        return batch if self.label else batch.filter(classes == 0)


class _Scorer:
    def __init__(self, model: SharedModel, columns: _Columns, threads: int) -> None:
        self.model, self.columns, self.threads = model.open(), columns, threads

    def __call__(self, batch: pa.Table) -> pa.Table:
        scores = score_columns(self.model, self.columns.texts(batch), threads=self.threads)
        for name, values in scores.items():
            batch = self.columns.add(batch, name, values)
        return batch


class _Measurer:
    def __init__(self, shared: SharedFilter, columns: _Verdicts, threads: int) -> None:
        self.filter, self.columns, self.threads = shared.open(), columns, threads

    def figures(self, batch: pa.Table) -> _Figures:
        return Decisions.measure(self.filter, self.columns.texts(batch), threads=self.threads)

    def __call__(self, batch: pa.Table) -> pa.Table:
        # A clash is found now, and not after all the scoring.
        for name in [self.columns.label, *self.columns.scores]:
            if name:
                self.columns.check(batch, name)
        kind, buffers = pa.binary(_LAYOUT.itemsize), [None, pa.py_buffer(self.figures(batch))]
        return batch.append_column(_FIGURES, pa.Array.from_buffers(kind, len(batch), buffers))


class _Limiter(_Measurer):
    def __call__(self, batch: pa.Table) -> pa.Table:
        figures = self.figures(batch)
        Decisions.warn_of_overlap(_in_sample(figures))
        return self.columns.apply(batch, figures, Decisions(self.filter, list).classes(0, figures))


def _ranked(
    measured: ray.data.Dataset, own: Filter, columns: _Verdicts, placing: dict[str, Any]
) -> ray.data.Dataset:
    """Only the figures come to this process, a block at a time, for the library to rank."""
    blocks = measured.materialize().to_arrow_refs()
    extract, decide = remote(_figures, "figures", 1, placing), remote(_decide, "decide", 1, placing)
    stored = [extract(block) for block in blocks]

    def figures() -> Iterator[_Figures]:
        return (ray.get(each) for each in stored)

    decisions = Decisions(own, figures)
    decided, in_sample = [], 0
    for index, (block, each) in enumerate(zip(blocks, figures(), strict=True)):
        if len(each):
            decided.append(decide(block, decisions.classes(index, each), columns))
            in_sample += _in_sample(each)
    Decisions.warn_of_overlap(in_sample)
    return _in_order(ray.data.from_arrow_refs(decided) if decided else ray.data.from_items([]))


def _figures(block: pa.Table) -> _Figures:
    # An empty block never reached an actor.
    if not len(block):
        return np.empty(0, np.uint8)
    column, size = block[_FIGURES].combine_chunks(), _LAYOUT.itemsize
    return np.frombuffer(column.buffers()[1], np.uint8, size * len(column), size * column.offset)


def _in_sample(figures: _Figures) -> int:
    return int(figures.view(_LAYOUT)["in_sample"].sum())


def _decide(block: pa.Table, classes: NDArray[np.int8], columns: _Verdicts) -> pa.Table:
    return columns.apply(block.drop_columns(_FIGURES), _figures(block), classes)
