"""What the wide suites for statistics and alignment share: timing a job, and the tables."""

from dataclasses import dataclass
from pathlib import Path

from harness import Table, duration, median_run, megabytes, run, script


@dataclass(frozen=True)
class Timing:
    whole: float
    """Seconds for the process."""
    inner: float
    """Seconds without starting Python, importing or printing."""
    figure: float


def timed(module: str, arguments: str, folder: Path) -> Timing:
    """Of one run, or the best of three if that took under a second."""
    runs = [run(command := f"{script(module)} {arguments} >{module}.out", folder)]
    runs += [run(command, folder) for _ in range(2 * (runs[0].seconds < 1))]
    inner, figure = min(tuple(map(float, done.stderr.split()[-2:])) for done in runs)
    return Timing(min(done.seconds for done in runs), inner, figure)


class Sides(Table):
    """The command against a baseline's whole process, and Python against its inner time."""

    def __init__(self) -> None:
        super().__init__(
            "Job", "Input", "Against", "Its time", "Command", "Ratio", "Python", "Ratio"
        )

    def add(
        self, labels: tuple[str, str, str], theirs: Timing, command: float, python: Timing | None
    ) -> None:
        cells = [duration(theirs.whole), duration(command), f"**{theirs.whole / command:.1f}x**"]
        ratio = python and [duration(python.inner), f"**{theirs.inner / python.inner:.1f}x**"]
        self.row(*labels, *cells, *(ratio or ["", ""]))


def growth(commands: dict[str, str], files: tuple[str, str], folder: Path) -> None:
    """Prints how time and memory grow from one file to another of ten times its size."""
    table = Table("Job", "Time", "At ten times the size", "Peak memory", "At ten times the size")
    for label, command in commands.items():
        small, large = (
            median_run(f"tallygram {command.format(file)} >/dev/null", folder, times)
            for file, times in zip(files, (3, 1), strict=True)
        )
        times = [duration(each.seconds) for each in (small, large)]
        table.row(label, *times, megabytes(small.peak_bytes), megabytes(large.peak_bytes))
