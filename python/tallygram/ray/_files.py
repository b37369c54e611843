"""Scoring and filtering folders of files, with a task for each file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import ray

from .._native import Files, run_shard
from ._cluster import (
    AnyModel,
    AnyPath,
    Progress,
    SharedFilter,
    SharedModel,
    open_filter,
    open_models,
    refuse_url,
    remote,
    results,
    slots,
)


def score_files(
    paths: AnyPath | Iterable[AnyPath] | Files,
    output: AnyPath,
    model: AnyModel,
    *,
    per_token: bool = False,
    threads: int = 1,
    progress: Progress | None = None,
    ray_remote_args: dict[str, Any] | None = None,
    **options: Any,
) -> dict[str, int]:
    """`LanguageModel.score_files` on the cluster, with the same shards and the same summary.

    The arguments are as for `filter_files`.
    """
    slots(threads)
    [opened] = open_models([model], options)
    options["_workers"] = _workers(
        SharedModel(opened), per_token, threads, progress, ray_remote_args
    )
    return opened.score_files(paths, _folder(output), per_token=per_token, **options)


def filter_files(
    paths: AnyPath | Iterable[AnyPath] | Files,
    output: AnyPath,
    model: AnyModel,
    *,
    against: AnyModel | None = None,
    rejected: AnyPath | None = None,
    add_scores: bool = False,
    threads: int = 1,
    progress: Progress | None = None,
    ray_remote_args: dict[str, Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """`Filter.run` on the cluster, with the same shards and the same summary.

    `output` and `rejected` are folders. They and the input must have the same paths on every node.
    A run that was stopped resumes, whether Ray or the command began it.

    model, against: a `LanguageModel`, or the path of one, with `tokens`, `lowercase`, `normalize`.
    threads: for each task.
    progress: `True`, or a function of a stage's name, its tasks that have ended, and their total.
    ray_remote_args: more options for every task, such as `max_retries` or `resources`.

    The other options are the rule, as for `Filter`, and those of `Filter.run`.
    """
    slots(threads)
    own, shared = open_filter(model, against, options)
    options["_workers"] = _workers(shared, add_scores, threads, progress, ray_remote_args)
    rejected = None if rejected is None else _folder(rejected)
    return own.run(paths, _folder(output), rejected=rejected, add_scores=add_scores, **options)


def _folder(path: AnyPath) -> AnyPath:
    """A closing separator makes a new output a folder. An existing file is refused by its name."""
    refuse_url(path)
    return path if os.path.exists(path) else os.path.join(path, "")


def _workers(
    owner: SharedModel | SharedFilter,
    detailed: bool,
    threads: int,
    progress: Progress | None,
    ray_remote_args: dict[str, Any] | None,
) -> Callable[[str, list[str]], Iterator[tuple[int, str]]]:
    def run(stage: str, tasks: list[str]) -> Iterator[tuple[int, str]]:
        submit = remote(_run, stage, threads, ray_remote_args)
        return results(stage, [submit(task, stored, detailed, threads) for task in tasks], progress)

    # A model's tokeniser can take megabytes.
    stored = ray.put(owner)
    return run


def _run(task: str, owner: SharedModel | SharedFilter, detailed: bool, threads: int) -> str:
    return run_shard(task, owner.open(), detailed, threads=threads)
