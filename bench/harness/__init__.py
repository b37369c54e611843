"""What every suite and check shares."""

from harness.installing import DATATROVE, client, pip_install, prepare, unpack_wheel
from harness.places import CORPORA, NLTK, PEER_PYTHON, PEERS, RELEASE, REPO, ROOT, WIDE
from harness.processes import Run, median_run, quote, run, script
from harness.tables import Ratios, Table, duration, megabytes, require, require_close

__all__ = [
    "CORPORA",
    "DATATROVE",
    "NLTK",
    "PEERS",
    "PEER_PYTHON",
    "RELEASE",
    "REPO",
    "ROOT",
    "WIDE",
    "Ratios",
    "Run",
    "Table",
    "client",
    "duration",
    "median_run",
    "megabytes",
    "pip_install",
    "prepare",
    "quote",
    "require",
    "require_close",
    "run",
    "script",
    "unpack_wheel",
]
