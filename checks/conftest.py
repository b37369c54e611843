import importlib.machinery
import importlib.util
import os
from pathlib import Path

import pytest

import harness
from arpa_variants import write_variants


def pytest_addoption(parser):
    parser.addoption("--corpus", default="brown", choices=["brown", "mixed"])
    parser.addoption("--pieces", action="append", help="a SentencePiece model to check too")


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


@pytest.fixture(scope="session")
def arpa_variants(tmp_path_factory):
    """A folder of small ARPA files: whole, pruned, without <unk>, and so on."""
    folder = tmp_path_factory.mktemp("kenlm")
    write_variants(folder)
    return folder


@pytest.fixture(scope="session")
def real_kenlm():
    """KenLM's own module, from the peers' environment."""
    folders = [str(folder) for folder in harness.PEERS.glob("venv/lib/python*/site-packages")]
    spec = importlib.machinery.PathFinder.find_spec("kenlm", folders)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def wheel():
    """The wheel that scripts/check has built and installed."""
    [path] = harness.REPO.glob("target/wheels/dev/*.whl")
    return path
