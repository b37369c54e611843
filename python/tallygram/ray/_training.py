"""Training as Ray tasks. The stages are the library's; this only submits them and waits."""

from __future__ import annotations

import heapq
import itertools
import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import ray

from .._native import Files, SpreadTraining
from ._cluster import AnyPath, Progress, remote, results, slots, take

# Several tasks for each core keep the cores busy while a stage's last tasks end.
_PARTITIONS_PER_WORKER = 4
# More text than this in one part would make the task that reads it costly to run again.
_PART_BYTES = 1 << 30
# Every task of the next stage opens the file of every part.
_MOST_PARTS_BY_SIZE = 2048

_Item = TypeVar("_Item")


class _Done(NamedTuple):
    bytes_written: int
    cpu_seconds: float
    worker: str


def train(
    texts: AnyPath | Iterable[AnyPath] | Files | ray.data.Dataset,
    output: AnyPath,
    order: int = 5,
    *,
    shared_dir: AnyPath | None = None,
    partitions: int | None = None,
    threads: int = 1,
    memory: int | str | None = None,
    temp_dir: AnyPath | None = None,
    progress: Progress | None = None,
    ray_remote_args: dict[str, Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Trains one model on the cluster and writes it, with the same bytes as on one machine.

    texts: files or folders that every node can read, or a Dataset with a column of text.
    output: ends in `.tgm`, or in `.arpa` or `.lm`, plain or compressed. Only this process writes
      it. Any other name needs `to="tgm"` or `"arpa"`, and `compact=True` rounds the weights.
    shared_dir: where tasks leave files for each other. It must have the same path here and on
      every node. By default it is the output's folder.
    partitions: at least how many tasks count, estimate and write. By default, four for each task
      that the cluster can run at once.
    threads, memory, temp_dir: for each task. Its memory is by default its cores' share of half
      the node's, beyond which it spills to `temp_dir` on its node.
    progress: `True`, or a function of a stage's name, its tasks that have ended, and their total.
    ray_remote_args: more options for every task, such as `max_retries` or `resources`.

    The other options are those of `LanguageModel.train_files`, except that nothing can be tuned.
    Returns its `summary`, with `ngrams`, and with what each of the `stages` cost.
    """
    workers = slots(threads)
    reading = take(options, Files._OPTIONS)
    if isinstance(texts, Files):
        reading = texts._options | reading
    if isinstance(texts, ray.data.Dataset):
        read, paths, parts = _read_blocks, [], _blocks_in_parts(texts, reading, workers)
    else:
        paths = [path.absolute() for path in _files(texts, reading)]
        read, parts = _read_files, _in_parts(paths, [p.stat().st_size for p in paths], workers)
    if partitions is None:
        partitions = _PARTITIONS_PER_WORKER * workers

    # Workers have another current folder.
    temp_dir = None if temp_dir is None else os.path.abspath(temp_dir)
    resources = {"threads": threads, "memory": memory, "temp_dir": temp_dir}
    training = SpreadTraining(output, paths, shared_dir, (len(parts), partitions), order, **options)
    try:
        folder, read_task = training.folder, remote(read, "read", threads, ray_remote_args)
        tasks = [read_task(folder, n, reading, resources, *part) for n, part in enumerate(parts)]
        stages = [_wait("read", tasks, progress)]
        while following := training.next_stage():
            stage, count = following
            task = remote(_run, stage, threads, ray_remote_args)
            tasks = [task(folder, stage, n, resources) for n in range(count)]
            stages.append(_wait(stage, tasks, progress))
        started, cpu = time.perf_counter(), time.process_time()
        summary = training.finish()
        joined = _Done(0, time.process_time() - cpu, "driver")
        return summary | {"stages": [*stages, _report("join", [joined], started)]}
    finally:
        training.close()


def _files(paths: AnyPath | Iterable[AnyPath] | Files, reading: dict[str, Any]) -> list[Path]:
    files = Files(paths, **reading).paths
    if not files:
        raise ValueError("no files were given")
    for path in files:
        if path == Path("-") or not path.is_file():
            raise ValueError(f"{path} is not a regular file, so no other process can read it")
    return files


def _blocks_in_parts(texts: ray.data.Dataset, reading: dict[str, Any], workers: int) -> list[Any]:
    if unused := reading.keys() - {"field"}:
        raise TypeError(f"{min(unused)} is for files, not for a Dataset")
    column = texts.select_columns([reading.setdefault("field", "text")]).materialize()
    blocks = column.to_arrow_refs()
    usual_size = column.size_bytes() // max(1, len(blocks))
    return _in_parts(blocks, [usual_size] * len(blocks), workers)


def _in_parts(items: Sequence[_Item], sizes: Sequence[int], workers: int) -> list[list[_Item]]:
    """Groups of about equal size. The model does not depend on the order of its text."""
    by_size = min(sum(sizes) // _PART_BYTES, _MOST_PARTS_BY_SIZE)
    count = max(1, min(len(items), max(workers, by_size)))
    parts: list[list[_Item]] = [[] for _ in range(count)]
    loads = [(0, n) for n in range(count)]
    for size, item in sorted(zip(sizes, items, strict=True), key=lambda pair: -pair[0]):
        load, n = loads[0]
        parts[n].append(item)
        heapq.heapreplace(loads, (load + size + 1, n))
    return parts


def _timed(work: Callable[[], int]) -> _Done:
    cpu = time.process_time()
    return _Done(work(), time.process_time() - cpu, ray.get_runtime_context().get_worker_id())


def _read_files(folder: Path, part: int, reading: Any, resources: Any, *paths: Any) -> _Done:
    return _timed(lambda: SpreadTraining.read(folder, part, Files(paths, **reading), **resources))


def _read_blocks(folder: Path, part: int, reading: Any, resources: Any, *blocks: Any) -> _Done:
    columns = [block[reading["field"]] for block in blocks if block.num_rows]
    return _timed(lambda: SpreadTraining.read(folder, part, _joined(columns), **resources))


def _joined(columns: list[pa.ChunkedArray]) -> Any:
    # With the null, a part without any rows still has a chunk.
    chunks = [pa.nulls(1), *(chunk for column in columns for chunk in column.chunks)]
    if all(chunk.type in (pa.null(), pa.string(), pa.large_string()) for chunk in chunks):
        return pa.chunked_array([chunk.cast(pa.large_string()) for chunk in chunks])
    # Lists of tokens are text too. A cast would refuse them, and make text of numbers.
    return itertools.chain.from_iterable(chunk.to_pylist() for chunk in chunks)


def _run(folder: Path, stage: str, task: int, resources: Any) -> _Done:
    return _timed(lambda: SpreadTraining.run(folder, stage, task, **resources))


def _wait(stage: str, tasks: list[Any], progress: Progress | None) -> dict[str, Any]:
    started = time.perf_counter()
    return _report(stage, [done for _, done in results(stage, tasks, progress)], started)


def _report(stage: str, done: list[_Done], started: float) -> dict[str, Any]:
    return {
        "name": stage,
        "tasks": len(done),
        "workers": len({each.worker for each in done}),
        "seconds": time.perf_counter() - started,
        "cpu_seconds": sum(each.cpu_seconds for each in done),
        "bytes_written": sum(each.bytes_written for each in done),
    }
