"""Mishaps on real text: each run gives an error or the right result, and never another result."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import CORPORA, RELEASE


@pytest.fixture(autouse=True)
def lines(tmp_path, monkeypatch):
    """Each test starts in a folder with some of the Brown corpus, and a model of that."""
    monkeypatch.chdir(tmp_path)
    lines = (CORPORA / "brown.train").read_bytes().splitlines(keepends=True)[:4000]
    Path("text.txt").write_bytes(b"".join(lines[:500]))
    assert outcome("lm train text.txt --order 3 -o m.tgm")[0] == 0
    return lines


def start(arguments, *before):
    command = [*before, RELEASE / "tallygram", "-q", *arguments.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def outcome(arguments, *before):
    process = start(arguments, *before)
    printed = process.communicate()[0]
    return process.returncode, printed


@pytest.mark.parametrize(
    ("making", "using"),
    [
        ("lm train text.txt --order 3 -o a.tgm", "lm score a.tgm text.txt"),
        ("docs index text.txt -o a.tgi", "docs search a.tgi --queries text.txt"),
        *[
            (f"lm filter m.tgm text.txt --keep 1 -o a.txt.{kind}", f"lm score m.tgm a.txt.{kind}")
            for kind in ["zst", "gz", "xz", "bz2"]
        ],
    ],
)
def test_flipped_bits(making, using):
    assert outcome(making)[0] == 0
    path, expected = Path(making.split()[-1]), outcome(using)
    assert expected[0] == 0
    sound, wrong = path.read_bytes(), 0
    for bit in random.Random(1).sample(range(8 * len(sound)), 60):
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        found = outcome(using)
        wrong += found[0] != 1 and found != expected
    assert wrong == 0, f"{wrong} of 60"


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
@pytest.mark.parametrize(
    "job", ["docs dedup", "lm filter m.tgm --keep 50%", "align filter --min-score -9"]
)
def test_an_input_that_is_replaced(lines, job, replace):
    # Every fourth pair repeats an earlier one, and every fifth lacks a side.
    sides = [lines[n - 3 * (n % 4 == 3)].strip()[:80] for n in range(2000)]
    old = [b"%s ||| %s\n" % (side, side[::-1] * (n % 5 > 0)) for n, side in enumerate(sides)]
    versions, arguments, right = (
        [b"".join(old), b"".join(old[::-1])],
        f"{job} in.txt -o out.txt",
        [],
    )
    for version in versions:
        Path("in.txt").write_bytes(version)
        began = time.perf_counter()
        assert outcome(arguments)[0] == 0
        took = time.perf_counter() - began
        right.append(Path("out.txt").read_bytes())
    wrong = 0
    for share in [0.2, 0.35, 0.5, 0.65, 0.8]:
        Path("in.txt").write_bytes(versions[0])
        Path("new.txt").write_bytes(versions[1])
        process = start(arguments)
        time.sleep(took * share)
        # It never sees the file half written, which would be an input like any other.
        process.send_signal(signal.SIGSTOP)
        replace("new.txt", "in.txt")
        process.send_signal(signal.SIGCONT)
        process.communicate()
        wrong += process.returncode not in (0, 1) or Path("out.txt").read_bytes() not in right
    assert wrong == 0, f"{wrong} of 5"


def test_eight_runs_add_to_one_index(lines):
    for number in range(8):
        Path(f"{number}.txt").write_bytes(b"".join(lines[number::8]))
    assert outcome("docs index text.txt -o a.tgi")[0] == 0
    runs = [start(f"docs index {number}.txt -o a.tgi --add") for number in range(8)]
    assert [run.communicate()[1] for run in runs] == [b""] * 8
    assert json.loads(outcome("docs info a.tgi --json")[1])["documents"] == 4500


@pytest.mark.skipif(not shutil.which("strace"), reason="it needs strace")
def test_a_kill_between_link_and_rename():
    before = {path: path.read_bytes() for path in Path().iterdir()}
    killer = ["strace", "-f", "-e", "trace=/^rename", "-e", "inject=/^rename:signal=KILL"]
    assert outcome("lm train text.txt -o m.tgm", *killer)[0] == -signal.SIGKILL
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
