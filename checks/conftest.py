import os
from pathlib import Path

import pytest

import harness


def pytest_addoption(parser):
    parser.addoption("--corpus", default="brown", choices=["brown", "mixed"])


@pytest.fixture(scope="session", autouse=True)
def prepared():
    harness.prepare()


@pytest.fixture(scope="session")
def corpus(request):
    """The paths of a corpus's training and test text."""
    name = request.config.getoption("--corpus")
    return harness.CORPORA / f"{name}.train", harness.CORPORA / f"{name}.test"


@pytest.fixture(scope="session")
def data():
    """The folder of public evaluation data, which is not part of the repository."""
    if "TALLYGRAM_DATA" not in os.environ:
        pytest.skip("TALLYGRAM_DATA is not set")
    return Path(os.environ["TALLYGRAM_DATA"])
