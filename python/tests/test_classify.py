"""Texts that fit none of a classifier's models, or fit one only in another case."""

import pickle
import random
import unicodedata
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


def test_a_text_needs_the_main_script_of_its_model():
    japanese = ["船は正午に出ます", "乗客は港で船を待っています", "今日はいい天気ですね"] * 100
    model = trained(japanese + ENGLISH[:6], tokens="chars")
    classifier = tg.Classifier({"ja": model, "ru": trained(FOREIGN[1:2], tokens="chars")})
    texts = ["乗客は正午に出ます", "正午", ENGLISH[0], "今日正午乗客待船今日天気船出港"]
    assert [classifier.classify(text)[0] for text in texts] == ["ja", "ja", None, None]
    chinese = tg.Classifier(
        {"zh": trained(texts[3:], tokens="chars"), "en": trained(ENGLISH, tokens="chars")}
    )
    assert chinese.classify("乗客は正午に出ます")[0] is None


def test_decomposed_text_is_composed():
    korean = "배는 정오에 항구를 떠납니다"
    models = {"en": trained(ENGLISH, tokens="chars"), "ko": trained([korean], tokens="chars")}
    assert tg.Classifier(models).classify(unicodedata.normalize("NFD", korean))[0] == "ko"


def test_addresses_and_numbers_are_no_language():
    models = {"en": trained(ENGLISH, tokens="chars"), "ne": trained(BACKWARDS, tokens="chars")}
    junk = "@zxq_kvj #qqzjxk http://t.co/6TAEpQMBaN http://t.co/Le7bpWbMlO"
    texts = [f"the ferry leaves {junk}", junk, "12345 67890 3.14 2020"]
    assert [tg.Classifier(models).classify(text)[0] for text in texts] == ["en", None, None]


@pytest.mark.parametrize("tokens", ["chars", "whitespace"])
def test_models_of_numbers_label_numbers(tokens):
    rng = random.Random(1)

    def rows(low):
        return [" ".join(str(rng.randint(low, low + 9)) for _ in range(20)) for _ in range(50)]

    classifier = tg.Classifier({str(low): trained(rows(low), tokens=tokens) for low in (10, 70)})
    assert {classifier.classify(row)[0] for row in rows(70)} == {"70"}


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
