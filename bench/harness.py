"""What every suite shares: the tools, timing a whole process, and the table of ratios."""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
ROOT = Path(os.environ.get("BENCH_DIR", Path.home() / ".cache/text-bench"))
CORPORA = ROOT / "corpora"
WIDE = CORPORA / "wide"
NLTK = ROOT / "nltk/lib/nltk_data/corpora"
PEERS = ROOT / "peers"
PEER_PYTHON = PEERS / "venv/bin/python"
BUILT = os.environ.get("TALLYGRAM_BUILD")
RELEASE = Path(BUILT or Path(os.environ.get("CARGO_TARGET_DIR", REPO / "target"), "release"))
DATATROVE = ("datatrove==0.10.1", "fasteners", "regex", "sentencepiece")


def prepare() -> None:
    """Installs the peers, builds the corpora, and builds tallygram. Each is done only once.

    $TALLYGRAM_BUILD may name the folder of a command that is built already.
    """
    for script in ("get-corpora", "get-wide-corpora", "get-peers"):
        subprocess.run([REPO / "bench" / script], check=True, stdout=subprocess.DEVNULL)
    if not BUILT:
        build = ["cargo", "build", "--release", "--locked", "--bins", "--examples"]
        subprocess.run(build, check=True, cwd=REPO)


def pip_install(folder: Path, *arguments: str | Path) -> Path:
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target"]
    subprocess.run([*command, folder, *arguments], check=True)
    return folder


def client(*requirements: str) -> Path:
    """A folder with some packages. Each client has its own, since they disagree about NumPy."""
    folder = ROOT / "clients" / "+".join(requirements)
    if not (folder / "done").exists():
        (pip_install(folder, "--upgrade", *requirements) / "done").touch()
    return folder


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


def unpack_wheel(folder: Path) -> None:
    """Builds the package into `wheel` there, for the peers' Python to import.

    $TALLYGRAM_PACKAGE may name the folder of one that is built already.
    """
    if built := os.environ.get("TALLYGRAM_PACKAGE"):
        shutil.copytree(built, folder / "wheel", dirs_exist_ok=True)
        return
    wheel = run(f"{quote(REPO / 'scripts/build-wheel')} release", folder).stdout.strip()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "wheel")


def quote(path: Path) -> str:
    return shlex.quote(str(path))


def require(holds: bool, claim: str) -> None:
    """Stops the benchmark unless both sides did the same work."""
    if not holds:
        raise SystemExit(f"not true: {claim}")


def require_close(ours: float, theirs: float, tolerance: float, what: str) -> None:
    claim = f"{what}: ours {ours} is within {tolerance:g} (relative) of the peer's {theirs}"
    require(abs(ours - theirs) <= tolerance * abs(theirs), claim)


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def duration(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-4 else f"{seconds * 1e6:.3g} µs"


class Table:
    """A Markdown table that is printed a row at a time."""

    def __init__(self, *headings: str) -> None:
        print()
        self.row(*headings)
        print("|" + "---|" * len(headings))

    def row(self, *cells: str) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)


class Ratios(Table):
    """Wall times side by side."""

    def __init__(self) -> None:
        super().__init__("Job", "Peer", "Peer's time", "Ours", "Ratio", "Target")

    def add(self, job: str, peer: str, theirs: float, ours: float, target: float) -> None:
        ratio = theirs / ours
        verdict = f"{target:g}x" + ("" if ratio >= target else ", missed")
        self.row(job, peer, duration(theirs), duration(ours), f"**{ratio:.1f}x**", verdict)
