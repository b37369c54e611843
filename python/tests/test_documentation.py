"""The examples in docstrings run, and the stubs match the module."""

import doctest
import inspect
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tallygram as tg
from tallygram import kenlm


def public_objects():
    yield "tallygram", tg
    for module in (tg, kenlm):
        for name in set(module.__all__) - {"__version__"}:
            item = getattr(module, name)
            yield f"{module.__name__}.{name}", item
            for member in vars(item) if inspect.isclass(item) else []:
                if not member.startswith("_") and not member.isupper() and name != "Config":
                    yield f"{module.__name__}.{name}.{member}", getattr(item, member)


PUBLIC = dict(public_objects())


def assert_examples_hold(text, name, names):
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_everything_has_a_docstring():
    bare = [name for name, item in PUBLIC.items() if not item.__doc__]
    assert [name for name in bare if "FullScoreReturn." not in name] == []


@pytest.mark.parametrize("name", sorted(n for n in PUBLIC if ">>>" in (PUBLIC[n].__doc__ or "")))
def test_docstring_examples(name):
    # As in the docstring of LanguageModel.
    sentences = ["the cat sat", "the dog sat", "the cat ran", "a bird sang"]
    names = {"tg": tg, "np": np, "math": math, "Path": Path, "sentences": sentences}
    names["lm"] = tg.LanguageModel.train(sentences, order=3)
    assert_examples_hold(PUBLIC[name].__doc__, name, names)


def test_the_stubs_match_the_module():
    stubbed = ["tallygram._native", "tallygram.kenlm"]
    subprocess.run([sys.executable, "-m", "mypy.stubtest", *stubbed], check=True)
