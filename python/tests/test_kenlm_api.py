"""What KenLM's users rely on. checks/ compares the numbers with KenLM's own."""

import copy
import os
import pickle
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tallygram as tg
from tallygram import kenlm


@pytest.fixture
def model(lm):
    lm.save("m.arpa")
    return kenlm.Model("m.arpa")


def build_binary(*arguments):
    subprocess.run([sys.executable, "-m", "tallygram", "build_binary", *arguments], check=True)


@pytest.mark.parametrize("path", ["m.arpa", b"m.arpa", Path("m.arpa")])
def test_paths(model, path):
    config = kenlm.Config()
    config.load_method, config.show_progress = 2, 0
    loaded = kenlm.LanguageModel(path, config)
    assert loaded and loaded.path == os.path.abspath(b"m.arpa")
    assert pickle.loads(pickle.dumps(loaded)).score("w1é") == model.score("w1é")


@pytest.mark.parametrize("path", ["nowhere.arpa", "train.txt", "."])
def test_a_failed_load_is_an_os_error(path):
    with pytest.raises(OSError):
        kenlm.Model(path)


def test_a_subclass_can_have_its_own_arguments(model):
    class Named(kenlm.Model):
        def __init__(self, name, *, suffix):
            with pytest.raises(ValueError, match="__init__"):
                self.score("too early")
            super().__init__(name + suffix)

    assert Named("m", suffix=".arpa").score("w1é") == model.score("w1é")


def test_a_sentence_is_all_its_bytes(model):
    assert model.score("w1é w2é".encode()) == model.score("w1é\nw2é") == model.score("w1é w2é")
    assert [oov for *_, oov in model.full_scores(b"a\0b w1\xc3\xa9 \xff")] == [
        True,
        False,
        True,
        False,
    ]
    assert model.score("w1é </s>", 1, 0) == model.score("w1é")


def test_a_long_sentence_is_summed_in_double_precision(model, train):
    sentence = " ".join(train * 20)
    assert model.score(sentence) == sum(score for score, *_ in model.full_scores(sentence))


def test_states(model):
    state, fresh = kenlm.State(), kenlm.State()
    model.BeginSentenceWrite(state)
    kept = copy.deepcopy(state)
    total = sum(model.BaseScore(state, word, state) for word in ["w0é", "w1é"])
    assert total == model.score("w0é w1é", eos=False)
    assert fresh < kept != state and kept != "a state"
    model.NullContextWrite(state)
    assert len({state, fresh, copy.copy(fresh)}) == 1


def test_states_of_a_high_order(train, model):
    tg.LanguageModel.train(train, order=12).save("long.tgm")
    long, state = kenlm.Model("long.tgm"), kenlm.State()
    sentence = max(train, key=len)
    long.BeginSentenceWrite(state)
    total = sum(long.BaseScore(state, word, state) for word in sentence.split())
    assert total == long.score(sentence, eos=False)
    assert model.BaseScore(state, "w1é", kenlm.State()) == model.score("w1é", False, False)
    long.BaseScore(state, "never", state)
    assert state == kenlm.State()


def test_a_state_from_another_model_does_no_harm(model, train):
    tg.LanguageModel.train(["w0é w1é"], order=2).save("small.arpa")
    build_binary("small.arpa", "small.probing")
    build_binary("trie", "small.arpa", "small.trie")
    state = kenlm.State()
    for other in map(kenlm.Model, ["small.arpa", "small.probing", "small.trie"]):
        for word in " ".join(train[:100]).split():
            model.BaseScore(state, word, state)
            assert other.BaseScore(state, word, kenlm.State()) < 0


@pytest.mark.parametrize("kind", ["probing", "trie", "-q 8 -b 8 -a 22 trie"])
def test_a_damaged_binary_gives_an_error_or_a_result(model, held_out, kind):
    build_binary(*kind.split(), "m.arpa", "m.bin")
    whole, rng, outcomes = Path("m.bin").read_bytes(), random.Random(1), set()
    assert tg.LanguageModel.load("m.bin").score("w1é") == kenlm.Model("m.bin").score("w1é")
    for number in range(60):
        damaged = bytearray(whole[: rng.randrange(len(whole))] if number % 3 == 0 else whole)
        for _ in range(200 * (number % 3)):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        Path(f"{number}.bin").write_bytes(damaged)
        try:
            outcomes |= set(map(type, map(kenlm.Model(f"{number}.bin").score, held_out)))
        except OSError:
            outcomes.add(OSError)
    assert outcomes == {float, OSError}


def test_the_second_distribution_has_this_version():
    manifest = Path(__file__).parents[2] / "packages/tallygram-kenlm/pyproject.toml"
    project = tomllib.loads(manifest.read_text())["project"]
    assert project["version"] == tg.__version__
    assert project["dependencies"] == [f"tallygram=={tg.__version__}"]
