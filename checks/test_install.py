"""Every way of installing gives something that trains and scores, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tallygram
from harness import RELEASE, REPO

TRAIN, TEST = REPO / "examples/harbour.train", REPO / "examples/harbour.test"
TOOLS = Path(sys.executable).parent
# The dependencies that the tests compiled serve here too. Our own crates are compiled afresh, and
# optimising them would take minutes.
UNOPTIMISED = [
    f"--config=profile.dev.package.{crate}.opt-level=0"
    for crate in ("tallygram", "tallygram-cli", "tallygram-python")
]
ENVIRONMENT = os.environ | {
    "CARGO_TARGET_DIR": str(RELEASE.parent),
    "MATURIN_PEP517_ARGS": " ".join(["--profile=dev", *UNOPTIMISED]),
    "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
}


def call(*command, cwd):
    options = {"cwd": cwd, "env": ENVIRONMENT, "text": True}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new git repository with the checkout's files as they are now."""
    folder = tmp_path_factory.mktemp("repository")
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPO)
    for name in listed.split("\0"):
        if (REPO / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPO / name, folder / name)
    identity = ["-c", "user.name=check", "-c", "user.email=check@localhost"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Snapshot"]):
        call("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def perplexity():
    return tallygram.LanguageModel.train(TRAIN).perplexity(TEST)


def perplexity_by_command(program, folder):
    call(program, "lm", "train", TRAIN, "-o", "model.tgm", cwd=folder)
    evaluation = call(program, "lm", "eval", "model.tgm", TEST, "--json", cwd=folder)
    return json.loads(evaluation)["perplexity"]


# Cargo goes by files' dates, and only pip's clone has fresh ones. So that comes first, or the
# others could take what an earlier run compiled.
@pytest.mark.parametrize("source", ["git", "sdist", "wheel"])
def test_pip(source, wheel, repository, perplexity, tmp_path):
    if source == "sdist":
        call(TOOLS / "maturin", "sdist", "--out", tmp_path, cwd=repository)
    [requirement] = {
        "wheel": [wheel],
        "sdist": tmp_path.glob("*.tar.gz"),
        "git": [f"git+{repository.as_uri()}"],
    }[source]
    call(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    call(
        TOOLS / "pip",
        "--python",
        python,
        "install",
        "-q",
        "--no-compile",
        requirement,
        cwd=tmp_path,
    )

    assert perplexity_by_command(tmp_path / "venv/bin/tallygram", tmp_path) == perplexity
    code = (
        "import sys, pathlib, tallygram as tg;"
        "assert tg.__file__.startswith(sys.prefix);"
        "train, test = map(pathlib.Path, sys.argv[1:]);"
        "lm = tg.LanguageModel.train(train);"
        "assert lm.score_batch(['the ferry'])[0] == lm.score('the ferry');"
        "print(lm.perplexity(test))"
    )
    assert float(call(python, "-c", code, TRAIN, TEST, cwd=tmp_path)) == perplexity


@pytest.mark.parametrize("source", ["path", "git"])
def test_cargo(source, repository, perplexity, tmp_path):
    # By path this is the README's command, which finds the release build already made.
    where = {
        "path": ["--path", REPO / "crates/tallygram-cli"],
        "git": ["--git", repository.as_uri(), "tallygram-cli", "--debug", *UNOPTIMISED],
    }[source]
    call("cargo", "install", "--locked", "--root", tmp_path, *where, cwd=tmp_path)
    assert perplexity_by_command(tmp_path / "bin/tallygram", tmp_path) == perplexity
