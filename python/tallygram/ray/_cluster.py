"""What every call needs of Ray: its size, tasks, and models that reach its workers."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import ray

from .._native import Filter, LanguageModel

AnyPath = str | os.PathLike[str]
AnyModel = LanguageModel | AnyPath
Progress = Callable[[str, int, int | None], object] | bool

_RULE = ("keep", "buckets", "min_perplexity", "max_perplexity", "max_difference")
_WITH_RULE = ("allow", "cuts")
_TOKENIZING = ("tokens", "lowercase", "normalize")
_CANCEL_SECONDS = 30
# Waiting costs time for each task that is waited for, so many are collected at once.
_WAITS_PER_STAGE = 200


def slots(threads: int) -> int:
    """How many tasks the cluster can run at once. Like Ray's calls, it connects if need be."""
    if threads < 1:
        raise ValueError(f"expected a number of threads from 1 up, not {threads}")
    if not ray.is_initialized():
        ray.init()
    cores = ray.cluster_resources().get("CPU", 0)
    if ray.available_resources().get("CPU", 0) < cores:
        # A failed Dataset's actors hold their share of the cores until its cycles are collected.
        gc.collect()
    return max(1, int(cores) // threads)


def remote(
    function: Callable[..., Any], stage: str, threads: int, options: dict[str, Any] | None
) -> Callable[..., Any]:
    """What submits a task."""
    own = {"num_cpus": threads, "name": f"tallygram.{stage.lower()}"}
    if threads > 1 and "num_cpus" not in (options or {}):
        _check_fits(threads)
    submit: Callable[..., Any] = ray.remote(**own | (options or {}))(function).remote
    return submit


def _check_fits(threads: int) -> None:
    """Ray would wait for ever for a larger node. A cluster with no cores yet may still grow."""
    most = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    if 0 < most < threads:
        raise ValueError(
            f"threads={threads} is for each task, and no node has more than {most:g} cores. "
            f"To wait for one that has, add ray_remote_args={{'num_cpus': {threads}}}"
        )


def _show(stage: str, done: int, total: int | None) -> None:
    line = f"{stage}: {done} of {total} tasks"
    print(" " * len(line) if done == total else line, end="\r", file=sys.stderr, flush=True)


def results(stage: str, tasks: list[Any], progress: Progress | None) -> Iterator[tuple[int, Any]]:
    """Each task's index and result, as they end.

    Ray runs a task again if its worker dies. On any other failure the rest are cancelled.
    """
    indices, pending = {task: index for index, task in enumerate(tasks)}, tasks
    report = progress if callable(progress) else _show
    try:
        while True:
            if progress:
                report(stage, len(tasks) - len(pending), len(tasks))
            if not pending:
                return
            ray.wait(pending)
            most = min(len(pending), 1 + len(tasks) // _WAITS_PER_STAGE)
            ready, pending = ray.wait(pending, num_returns=most, timeout=1)
            yield from ((indices[task], ray.get(task)) for task in ready)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    finally:
        for task in pending:
            ray.cancel(task)
        # A task that is still running could write a file after the call has ended.
        if pending:
            ray.wait(pending, num_returns=len(pending), timeout=_CANCEL_SECONDS)


def refuse_url(path: AnyPath) -> None:
    """As a path, `s3://bucket` would be a new folder `s3:` on this machine."""
    if "://" in os.fspath(path):
        raise ValueError(f"{path} is a URL. Give a path that all nodes share, or use a Dataset")


def take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


class SharedModel:
    """A model that is cheap to send, and that each node holds once however many workers use it.

    One that is mapped from a file travels as its path. Any other goes into Ray's object store,
    where workers query it in place.
    """

    def __init__(self, model: LanguageModel) -> None:
        reduced: Any = model.__reduce__()
        self._restore, (source, *self._settings) = reduced
        is_bytes = isinstance(source, bytes)
        self._source = ray.put(np.frombuffer(source, np.uint8)) if is_bytes else source

    def open(self) -> LanguageModel:
        is_stored = isinstance(self._source, ray.ObjectRef)
        source = ray.get(self._source) if is_stored else self._source
        model: LanguageModel = self._restore(source, *self._settings)
        return model


class SharedFilter:
    def __init__(self, models: list[LanguageModel], rule: dict[str, Any]) -> None:
        self._models, self.rule = [SharedModel(model) for model in models], rule

    def open(self) -> Filter:
        return Filter(*[model.open() for model in self._models], **self.rule)


def open_models(models: list[AnyModel], options: dict[str, Any]) -> list[LanguageModel]:
    """Takes the options that say how models from files cut text."""
    tokenizing = take(options, _TOKENIZING)
    if tokenizing and any(isinstance(model, LanguageModel) for model in models):
        raise TypeError(f"{min(tokenizing)} is for a model's file. Give it to LanguageModel.load")
    return [
        model if isinstance(model, LanguageModel) else LanguageModel.load(model, **tokenizing)
        for model in models
    ]


def open_filter(
    model: AnyModel, against: AnyModel | None, options: dict[str, Any]
) -> tuple[Filter, SharedFilter]:
    """Takes the options of the models and of the rule. Returns it for here and for workers."""
    rule = {name: value for name, value in take(options, _RULE).items() if value is not None}
    if against is None and all(value is False for value in rule.values()):
        raise TypeError(f"give against, or one of {', '.join(_RULE)}")
    rule |= {name: value for name, value in take(options, _WITH_RULE).items() if value is not None}
    # The rule is read twice.
    rule |= {name: list(value) for name, value in rule.items() if isinstance(value, Iterator)}
    models = open_models([model] if against is None else [model, against], options)
    return Filter(*models, **rule), SharedFilter(models, rule)
