"""Texts that fit none of a classifier's models, or fit one only in another case."""

import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import tallygram as tg

ENGLISH = (Path(__file__).parents[2] / "examples/harbour.train").read_text().splitlines()
BACKWARDS = [line[::-1] for line in ENGLISH]
FOREIGN = [
    "船は正午に出ます",
    "Паром отходит в полдень",
    "kivuko kinaondoka kila siku saa sita mchana",
]


def trained(texts, **options):
    return tg.LanguageModel.train(texts, order=3, **options)


@pytest.mark.parametrize("tokens", ["chars", "words", "whitespace"])
def test_only_a_known_language_gets_a_label(tokens, command):
    models = {"en": trained(ENGLISH, tokens=tokens), "ne": trained(BACKWARDS, tokens=tokens)}
    texts = ["the ferry leaves the harbour", "THE FERRY LEAVES THE HARBOUR", *FOREIGN]
    # So few words do not show how a language is spelt.
    texts = texts if tokens == "chars" else texts[:-1]
    expected = ["en", "en", None, None, None][: len(texts)]
    classifier = tg.Classifier(models)
    assert [classifier.classify(text)[0] for text in texts] == expected
    assert np.isnan(classifier.probabilities(texts)[:, 0]).tolist() == [not x for x in expected]
    closed = pickle.loads(pickle.dumps(tg.Classifier(models, always_label=True)))
    assert all(closed.classify(text)[0] for text in texts)

    for label, model in models.items():
        model.save(f"{label}.tgm")
    Path("in.txt").write_text("\n".join(texts), encoding="utf-8")
    line = "lm classify --model en=en.tgm --model ne=ne.tgm in.txt"
    assert [row["label"] for row in command(line)] == expected
    assert all(row["label"] for row in command(f"{line} --always-label"))


def test_a_model_of_capitals_still_gets_capitals():
    loud = [line.upper() for line in ENGLISH]
    models = {"calm": trained(ENGLISH, tokens="chars"), "loud": trained(loud, tokens="chars")}
    assert tg.Classifier(models).classify("THE FERRY LEAVES THE HARBOUR")[0] == "loud"


def test_dna_gets_a_label_though_context_says_nothing():
    rng, weights = random.Random(1), {"at": [3, 2, 2, 3], "gc": [2, 3, 3, 2]}

    def genes(kind):
        return ["".join(rng.choices("ACGT", weights[kind], k=1000)) for _ in range(20)]

    classifier = tg.Classifier(
        {k: tg.LanguageModel.train(genes(k), tokens="chars") for k in weights}
    )
    for kind in weights:
        assert {classifier.classify(gene)[0] for gene in genes(kind)} == {kind}
    assert classifier.classify("the ferry leaves the harbour")[0] is None


def test_a_model_that_counted_unknown_words_does_not_win_by_them():
    counted = trained(BACKWARDS, vocabulary_size=30, count_unknown=True)
    classifier = tg.Classifier({"en": trained(ENGLISH), "ne": counted}, always_label=True)
    assert classifier.classify("the ferry Zorbix Quux Blarg leaves the harbour")[0] == "en"
