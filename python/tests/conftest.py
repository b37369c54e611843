import json
import os
import random
import subprocess
import sys

import pytest

import tallygram as tg

# Otherwise `datasets` reports each file that it loads to a counter on the internet.
os.environ["HF_HUB_OFFLINE"] = "1"


def random_sentences(count, seed):
    """Sentences whose words follow Zipf's law, so that they share n-grams."""
    rng = random.Random(seed)
    words, weights = [f"w{rank}é" for rank in range(300)], [1 / (1 + rank) for rank in range(300)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 12))) for _ in range(count)]


@pytest.fixture(scope="session")
def train():
    return random_sentences(3000, seed=1)


@pytest.fixture(scope="session")
def held_out():
    return [*random_sentences(200, seed=2), "w1é never seen w2é"]


@pytest.fixture(scope="session")
def lm(train):
    return tg.LanguageModel.train(train, order=3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, train, held_out):
    """Each test starts in a folder of its own, with train.txt and test.txt."""
    monkeypatch.chdir(tmp_path)
    for name, lines in [("train.txt", train), ("test.txt", held_out)]:
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return tmp_path


@pytest.fixture
def command():
    """Runs `tallygram --json`, and gives the objects that it prints."""

    def run(line):
        arguments = [sys.executable, "-m", "tallygram", *line.split(), "--json"]
        printed = subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(row) for row in printed.splitlines()]

    return run
