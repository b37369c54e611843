"""How a script offers jobs to the wide suites for statistics and alignment.

A job takes its arguments, and returns a figure and rows. Both sides' figures must agree. Only a
baseline prints its rows, as the command does, after it has been timed.
"""

import sys
import time
from collections.abc import Callable, Iterable

Result = tuple[float, Iterable[str]]


def serve(*jobs: Callable[..., Result]) -> None:
    """Runs the job that the command line names, and reports its seconds and figure last."""
    job = {job.__name__: job for job in jobs}[sys.argv[1]]
    start = time.perf_counter()
    figure, rows = job(*sys.argv[2:])
    seconds = time.perf_counter() - start
    sys.stdout.writelines(rows)
    print(seconds, float(figure), file=sys.stderr)
