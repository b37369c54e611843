"""Runs and times whole processes."""

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.places import PEER_PYTHON, PEERS, RELEASE, REPO


@dataclass(frozen=True)
class Run:
    """A shell command that has finished."""

    seconds: float
    peak_bytes: int
    stdout: str
    stderr: str


def run(command: str, folder: Path, watch: Callable[[int], None] | None = None) -> Run:
    """Runs a shell command in a folder, with tallygram and the peers on its path.

    `watch` is called with the shell's process id, several times a second.
    """
    path = os.pathsep.join([str(RELEASE), str(RELEASE / "examples"), str(PEERS / "bin")])
    env = os.environ | {"PATH": path + os.pathsep + os.environ["PATH"]}
    with (
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
        tempfile.NamedTemporaryFile("w+") as peak,
    ):
        start = time.perf_counter()
        shell = ["bash", "-o", "pipefail", "-c", command]
        # A child starts with its parent's peak of memory, so a small parent goes between.
        if not watch:
            shell = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak.name}", *shell]
        process = subprocess.Popen(shell, cwd=folder, env=env, stdout=stdout, stderr=stderr)
        while True:
            finished, status, usage = os.wait4(process.pid, os.WNOHANG if watch else 0)
            if finished or not watch:
                break
            watch(process.pid)
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        result = Run(
            seconds, int(peak.read() or usage.ru_maxrss) * 1024, stdout.read(), stderr.read()
        )
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{result.stderr[-2000:]}")
    return result


def median_run(command: str, folder: Path, times: int) -> Run:
    """The run of median time, with the highest peak of memory among all."""
    runs = [run(command, folder) for _ in range(times)]
    seconds = statistics.median_high(each.seconds for each in runs)
    peak = max(each.peak_bytes for each in runs)
    return Run(seconds, peak, runs[-1].stdout, runs[-1].stderr)


def quote(path: Path) -> str:
    return shlex.quote(str(path))


def script(module: str, *packages: Path, python: str = quote(PEER_PYTHON)) -> str:
    """The command for a module such as `peers.nltk_lm`. It can import an unpacked wheel."""
    path = ":".join(["$PWD/wheel", *map(quote, [REPO / "bench", *packages])])
    return f"PYTHONPATH={path} {python} -m {module}"
