#!/usr/bin/env python3
"""Simulates a run of tallygram on more cores than this machine has, from a log of its tasks.

    bench/replay.py -- tallygram lm train corpus.txt -o model.tgm --threads 32

The log gives the CPU time of each task's steps: take, work and finish. They are replayed
under the pipeline's own rules, and all other CPU time of the process counts as serial. The
simulation knows nothing of memory bandwidth, disks, or locks within a task.
"""

import argparse
import heapq
import json
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Lane = tuple[int, int]
Pipeline = dict[str, Any]
CORES = (8, 32, 128)


class Step(NamedTuple):
    weight: int
    split: int
    take: int
    work: int
    finish: int


class Schedule:
    """The rules of `runtime/schedule.rs`, for one pipeline of the log."""

    def __init__(self, pipeline: Pipeline, threads: int) -> None:
        self.steps: dict[Lane, list[Step]] = defaultdict(list)
        for part, piece, weight, times in pipeline["steps"]:
            self.steps[part, piece].append(Step(weight, *times))
        self.is_one_order, self.most_open = pipeline["is_one_order"], pipeline["most_open"]
        self.room_ahead = pipeline["most_ahead"]
        self.window = threads * pipeline["window"] // pipeline["threads"]
        # The next step of each lane that is free, and of each whose turn it is to be finished.
        self.free = {(0, 0): 0} if self.steps else {}
        self.turns = {(0, 0): 0}
        self.waiting: dict[tuple[Lane, int], int] = {}
        self.open = 0

    def has_own_order(self, lane: Lane) -> bool:
        return not self.is_one_order and lane[1] == 0

    def may_take(self, lane: Lane) -> bool:
        if lane in self.turns:
            return self.free[lane] - self.turns[lane] < max(self.window // len(self.turns), 2)
        if self.free[lane] == 0 and self.open >= self.most_open:
            return False
        if self.has_own_order(lane):
            return bool(len(self.turns) < self.most_open)
        return bool(self.room_ahead > 0)

    def next_task(self) -> Iterator[int] | None:
        """What a free thread does next, as the durations of its steps."""
        lane = next(filter(self.may_take, sorted(self.free)), None)
        if lane is None:
            return None
        index = self.free.pop(lane)
        if index == 0:
            self.open += 1
            if self.has_own_order(lane):
                self.turns[lane] = 0
            if lane[1] == 0 and (lane[0] + 1, 0) in self.steps:
                self.free[lane[0] + 1, 0] = 0
        return self.task(lane, index)

    def task(self, lane: Lane, index: int) -> Iterator[int]:
        step = self.steps[lane][index]
        if index == 0 and (lane[0], lane[1] + 1) in self.steps:
            yield step.split
            self.free[lane[0], lane[1] + 1] = 0
        yield step.take
        if index + 1 < len(self.steps[lane]):
            self.free[lane] = index + 1
        else:
            self.open -= 1
        weight = 0 if lane in self.turns else step.weight
        self.room_ahead -= weight
        yield step.work
        self.waiting[lane, index] = weight
        while self.turns.get(lane) == index and (lane, index) in self.waiting:
            weight = self.waiting.pop((lane, index))
            yield self.steps[lane][index].finish
            self.room_ahead += weight
            del self.turns[lane]
            if index + 1 < len(self.steps[lane]):
                index += 1
            elif (lane[0], lane[1] + 1) in self.steps:
                lane, index = (lane[0], lane[1] + 1), 0
            elif self.is_one_order:
                lane, index = (lane[0] + 1, 0), 0
            else:
                return
            self.turns[lane] = index


def simulate(pipeline: Pipeline, threads: int) -> tuple[int, int]:
    """How long a pipeline takes with a core for each thread, and how long only one is busy."""
    schedule = Schedule(pipeline, threads)
    running: list[tuple[int, int, Iterator[int]]] = []
    now = alone = started = 0
    while True:
        while len(running) < threads and (task := schedule.next_task()):
            started += 1
            heapq.heappush(running, (now + next(task), started, task))
        if not running:
            return now, alone
        end, number, task = heapq.heappop(running)
        alone += 0 if running else end - now
        now = end
        if (duration := next(task, None)) is not None:
            heapq.heappush(running, (now + duration, number, task))


@dataclass(frozen=True)
class Replay:
    """A run on so many cores. Times are in nanoseconds."""

    cpu: int
    # By the call site, and what at that site took the time.
    wall: Counter[str]
    alone: Counter[str]
    busy: Counter[str]

    @property
    def seconds(self) -> float:
        return self.wall.total() / 1e9

    @property
    def serial_share(self) -> float:
        return self.alone.total() / self.cpu


def replay(log: list[Pipeline], cores: int) -> Replay:
    """The log's last line has the CPU time of the whole process."""
    *pipelines, last = log
    result = Replay(last["cpu"], Counter(), Counter(), Counter())
    most_threads = max((pipeline["threads"] for pipeline in pipelines), default=1)

    def add(what: str, wall: int, alone: int, busy: int) -> None:
        result.wall[what] += wall
        result.alone[what] += alone
        result.busy[what] += busy

    ended = 0
    for pipeline in pipelines:
        site = pipeline["site"].removeprefix("crates/tallygram/src/").rpartition(":")[0]
        add(f"serial, before {site}", *[pipeline["began"] - ended] * 3)
        # A pipeline that was given fewer threads than the others would be so again.
        threads = cores if pipeline["threads"] == most_threads else min(cores, pipeline["threads"])
        logged = sum(sum(step[-1]) for step in pipeline["steps"])
        add(site, *simulate(pipeline, threads), logged)
        ended = pipeline["ended"]
        add(f"outside the tasks of {site}", *[ended - pipeline["began"] - logged] * 3)
    add("serial, after the last pipeline", *[result.cpu - ended] * 3)
    return result


def record(command: list[str], folder: Path | None = None) -> list[Pipeline]:
    """Runs a command that is one process of tallygram, and returns its log."""
    with tempfile.NamedTemporaryFile("r") as log:
        env = os.environ | {"TALLYGRAM_TASK_LOG": log.name}
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{command[0]} failed")
        return [*map(json.loads, log), {"cpu": round((usage.ru_utime + usage.ru_stime) * 1e9)}]


def report(log: list[Pipeline], one_core: float | None) -> None:
    replays = {cores: replay(log, cores) for cores in CORES}
    middle = replays[32]
    base = one_core or middle.cpu / 1e9
    print(
        f"CPU time {middle.cpu / 1e9:.3f} s; only one thread can run for {middle.serial_share:.2%}"
    )
    for cores, each in replays.items():
        print(f"{cores:4} cores: {each.seconds:8.3f} s, {base / each.seconds:5.1f}x")
    steps: dict[str, list[list[int]]] = defaultdict(list)
    for pipeline in log[:-1]:
        steps[pipeline["site"].rpartition(":")[0]] += [step[-1] for step in pipeline["steps"]]
    print("\nMost to blame at 32 cores, in ms:\n    lost    alone      CPU")
    lost = Counter({what: wall - middle.busy[what] // 32 for what, wall in middle.wall.items()})
    for what, time in lost.most_common(12):
        figures = (time, middle.alone[what], middle.busy[what])
        print(" ".join(f"{figure / 1e6:8.1f}" for figure in figures), "", what, end="")
        if own := steps.get(f"crates/tallygram/src/{what}"):
            _, take, _, finish = (sum(column) / 1e6 for column in zip(*own, strict=True))
            longest = max(map(sum, own)) / 1e6
            print(f" ({len(own)} tasks, longest {longest:.1f}, {take=:.1f}, {finish=:.1f})", end="")
        print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", nargs="*", help="the command to run; without one, --log is read")
    parser.add_argument("--log", type=Path, help="a file that keeps the log")
    parser.add_argument(
        "--one-core",
        type=float,
        metavar="SECONDS",
        help="the CPU time with --threads 1, to compare with (default: this run's)",
    )
    args = parser.parse_args()
    if not args.command and not args.log:
        parser.error("give a command or --log")
    lines = record(args.command) if args.command else json.loads(args.log.read_text())
    if args.command and args.log:
        args.log.write_text(json.dumps(lines))
    report(lines, args.one_core)
