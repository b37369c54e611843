"""Language models give what the command gives, and refuse what makes no sense."""

import copy
import gzip
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import tallygram as tg
from tallygram import LanguageModel

SMOOTHINGS = ["mle", "add-one", "posterior-mean", "map", "held-out", "kneser-ney", "dirichlet"]
SMOOTHINGS += ["witten-bell", "katz", "stupid-backoff"]


def same_files(*names):
    return len({Path(name).read_bytes() for name in names}) == 1


@pytest.mark.parametrize(
    ("options", "flags"),
    [({"smoothing": name}, f"--smoothing {name}") for name in SMOOTHINGS]
    + [
        ({"smoothing": "map", "alpha": 2}, "--smoothing map --alpha 2"),
        (
            {"smoothing": "map", "alpha": "auto", "dev": "test.txt"},
            "--smoothing map --dev test.txt",
        ),
        (
            {"smoothing": "dirichlet", "strength": [1, 2, 3]},
            "--smoothing dirichlet --strength 1,2,3",
        ),
        ({"smoothing": "mle", "min_context_count": 4}, "--smoothing mle --min-context-count 4"),
        ({"tokens": "chars", "lowercase": True}, "--tokens chars --lowercase"),
        ({"prune": [0, 1], "vocabulary_size": 50}, "--prune 0,1 --vocabulary-size 50"),
        ({"vocabulary_size": 50, "count_unknown": True}, "--vocabulary-size 50 --count-unknown"),
        ({"vocabulary": Path("test.txt")}, "--vocabulary test.txt"),
        ({"length": "direct"}, "--length direct"),
        ({"threads": 1, "memory": "64M", "temp_dir": "."}, ""),
    ],
)
def test_training_gives_the_commands_file(train, command, options, flags):
    [summary] = command(f"lm train train.txt --order 3 -o command.tgm {flags}")
    model = LanguageModel.train(iter(train), order=3, **options)
    model.save("texts.tgm")
    LanguageModel.train_files(["train.txt"], 3, **options).save(Path("files.tgm"))
    assert same_files("command.tgm", "texts.tgm", "files.tgm")
    assert (model.summary["tokens"], model.info["ngrams"]) == (summary["tokens"], summary["ngrams"])


def test_counts_add_up_to_the_same_model(train, held_out, lm):
    tg.count_ngrams(train[:1000], "first.counts.zst", order=3)
    tg.count_ngrams(train[1000:], "rest.counts", order=3)
    again = LanguageModel.train_files(["first.counts.zst", "rest.counts"], order=3, counts=True)
    assert again.perplexity(held_out) == lm.perplexity(held_out)


def test_fallback_discounts_are_a_warning():
    with pytest.warns(UserWarning, match="no usable discounts") as warnings:
        LanguageModel.train(["a b", "b c"], order=2)
    assert len(warnings) == 1


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("m.tgm", {}, 0),
        ("m.arpa.gz", {}, 1e-6),
        ("m.model", {"format": "arpa"}, 1e-6),
        ("m.tgm", {"compact": True}, 1e-2),
    ],
)
def test_saving_and_loading(lm, held_out, name, options, tolerance):
    lm.save(name, **options)
    loaded = LanguageModel.load(Path(name))
    assert loaded.perplexity(held_out) == pytest.approx(lm.perplexity(held_out), rel=tolerance)
    assert loaded.info["quantized"] == ("compact" in options)
    assert sorted(loaded.vocabulary()) == sorted(lm.vocabulary())


def test_scores_agree_every_way(lm, held_out, command):
    lm.save("m.tgm")
    expected = [row["log10_prob"] for row in command("lm score m.tgm test.txt")]
    assert [lm.score(text) for text in held_out] == expected
    assert lm.score_batch(held_out).tolist() == expected
    assert [sum(row[1] for row in lm.score_tokens(text)) for text in held_out] == expected
    [evaluation] = command("lm eval m.tgm test.txt")
    assert evaluation.items() <= lm.evaluate(held_out).items()
    assert lm.perplexity(Path("test.txt")) == evaluation["perplexity"]
    assert lm.score_batch(held_out, measure="tokens").sum() == evaluation["tokens"]


@pytest.mark.parametrize("bos", [True, False])
@pytest.mark.parametrize("eos", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {"order": 1},
        {"order": 3},
        {"order": 20},
        {"smoothing": "stupid-backoff"},
        {"length": "direct"},
    ],
)
def test_steps_add_up_to_the_score(train, held_out, options, bos, eos):
    model = LanguageModel.train(train[:300], **options)
    for text in ["", *held_out]:
        total, state = 0, model.start(bos)
        for word in text.split() + ["</s>"] * eos:
            score, state = model.step(state, word)
            total += score
        assert model.score(text, bos=bos, eos=eos) == pytest.approx(total, abs=1e-9)


def test_only_the_outer_ends_of_several_lines_are_left_off(lm):
    parts = lm.score("w1é w2é", bos=False) + lm.score("w0é") + lm.score("w3é", eos=False)
    assert lm.score("w1é w2é\nw0é\n\nw3é", bos=False, eos=False) == pytest.approx(parts)


def test_states_merge_when_their_history_no_longer_matters(lm):
    after = [lm.step(lm.start(bos), "never")[1] for bos in (True, False)]
    assert len({*after, copy.deepcopy(after[0])}) == 1
    assert lm.start() != after[0]


@pytest.mark.parametrize("options", [{"order": 4}, {"order": 12}, {"length": "direct"}])
def test_a_pickled_state_goes_on_as_it_would_have(train, options):
    model = LanguageModel.train(train[:300], **options)
    state = model.start()
    for word in [*max(train[:300], key=len).split(), "never", "</s>"]:
        again = pickle.loads(pickle.dumps(state))
        assert again == state and model.step(again, word) == model.step(state, word)
        _, state = model.step(state, word)


def test_one_line_scores_as_it_does_among_many(lm):
    texts = ["", " \t", "<s> w1é </s> w2é", "w1é <unk>\r", "w1é\x0cw2é", "w1é\n", "w3é " * 5000]
    assert [lm.score(text) for text in texts] == lm.score_batch(texts).tolist()


def test_a_step_applies_the_tokeniser():
    model = LanguageModel.train(["Ab ab"], order=3, tokens="chars", lowercase=True)
    total, state = 0, model.start()
    for character in "AB a":
        score, state = model.step(state, character)
        total += score
    assert total == model.score("ab a", eos=False)
    assert "B" in model and "z" not in model


def test_predictions_are_the_commands(lm, command):
    lm.save("m.tgm")
    rows = command("lm next m.tgm w0é --top 5")
    assert lm.next_tokens("w0é", top=5) == [(row["token"], row["probability"]) for row in rows]
    rows = command("lm sample m.tgm --count 9 --seed 3 --prompt w1é --temperature 0.7 --top-k 20")
    drawn = lm.sample(9, seed=3, prompt="w1é", temperature=0.7, top_k=20)
    assert drawn == [row["text"] for row in rows]
    assert lm.sample(20) != lm.sample(20)
    assert sum(p for _, p in lm.next_tokens("w0é", top=1000)) == pytest.approx(1, abs=1e-3)


def test_summaries_and_notes_are_the_commands(train, command):
    expected = command("lm train train.txt --order 3 -o m.tgm")
    with pytest.warns(UserWarning, match="dev= is not used"):
        model = LanguageModel.train(train, order=3, dev=train)
    assert model.summary | {"bytes": model.info["bytes"]} == expected[0]
    assert model.info == command("lm info m.tgm")[0]
    assert model.evaluate(train) == command("lm eval m.tgm train.txt")[0]
    pruned = command("lm prune m.tgm --threshold 1e-4 -o small.tgm")[0]
    assert model.prune(1e-4).summary.items() < pruned.items()
    counted = command("lm count train.txt --order 2 -o counts.txt")[0]
    assert tg.count_ngrams(train, "counts.txt", order=2) == counted


def test_comparing_is_the_commands(train, held_out, command):
    rows = command("lm compare train.txt --test test.txt --order 2 --alpha 0.1,2")
    table = tg.compare(train, held_out, order=2, alpha=[0.1, 2])
    assert [(row["smoothing"], row["bytes"]) for row in table.rows] == [
        (row["smoothing"], row["bytes"]) for row in rows
    ]
    assert table.rows[-1]["perplexity"] == rows[-1]["perplexity"]
    assert table._repr_html_().count("<tr>") == len(rows) + 1
    assert "<svg" in table.plot()._repr_svg_()
    assert table.rows[-1].keys() == rows[-1].keys()
    again = pickle.loads(pickle.dumps(table))
    assert again.rows == table.rows and math.inf in [row["perplexity"] for row in again.rows]
    assert again.plot()._repr_svg_() == table.plot()._repr_svg_()


def test_mixing_pruning_and_classifying_are_the_commands(lm, held_out, command):
    other = LanguageModel.train(held_out[:100], order=2)
    lm.save("a.tgm")
    other.save("b.tgm")
    [report] = command("lm mix a.tgm b.tgm --dev test.txt -o command.tgm")
    mixed = LanguageModel.mix([lm, other], dev=held_out)
    assert mixed.summary.items() <= report.items()
    mixed.save("tuned.tgm")
    LanguageModel.mix([lm, other], np.array(report["weights"])).save("given.tgm")
    assert same_files("command.tgm", "tuned.tgm", "given.tgm")

    command("lm prune a.tgm --size 60K -o command.arpa")
    lm.prune(size="60K", format="arpa").save("pruned.arpa")
    ours, theirs = (
        Path(name).read_bytes().split(b"\n") for name in ("pruned.arpa", "command.arpa")
    )
    assert sorted(ours) == sorted(theirs)

    rows = command("lm classify --model a=a.tgm --model b=b.tgm --prior a=3,b=1 test.txt")
    classifier = tg.Classifier({"a": lm, "b": other}, priors={"b": 1, "a": 3})
    expected = [(row["label"], row["probability"]) for row in rows]
    assert [classifier.classify(text) for text in held_out] == expected
    probabilities = classifier.probabilities([*held_out, None])
    assert probabilities[:-1].max(axis=1).tolist() == [p for _, p in expected]
    assert np.isnan(probabilities[-1]).all()
    command("lm classify --model a=a.tgm --model b=b.tgm --prior a=3,b=1 test.txt --all -o c.jsonl")
    classifier.classify_files("test.txt", "labelled.jsonl", all=True)
    assert same_files("c.jsonl", "labelled.jsonl")
    assert tg.Classifier({"a": lm, "b": lm}).classify("w1é w2é") == ("a", 0.5)


def test_a_vocabulary_may_be_a_table_and_must_fit():
    Path("words.csv").write_text("word,count\nferry,3\nthe,9\n")
    lm = LanguageModel.train(["the ferry", "the boat"], 2, vocabulary=Path("words.csv"))
    assert [word in lm for word in ["ferry", "boat", "word", "3"]] == [True, False, False, False]
    assert lm.score("the ferry") > lm.score("the fery") + 2
    with pytest.raises(ValueError, match="differ in case"):
        LanguageModel.train(["the ferry"], 2, vocabulary=["THE", "FERRY"])


def test_a_dev_text_is_cut_as_the_models_cut_it():
    models = [LanguageModel.train([text], 2, tokens="chars") for text in ("ab", "bc")]
    with pytest.raises(ValueError, match="cut a list of tokens again"):
        LanguageModel.mix(models, dev=[["a", "b"]])


def test_a_text_that_no_model_allows_has_no_label():
    classifier = tg.Classifier({w: LanguageModel.train([w], 2, smoothing="mle") for w in "ab"})
    label, probability = classifier.classify("a b")
    assert label is None and math.isnan(probability)
    assert np.isnan(classifier.probabilities(["a b"])).all()


def test_files_take_the_options_of_reading(lm):
    Path("rows").write_bytes(gzip.compress("id;Body\n1;w1é w2é\n".encode("cp1252")))
    options = {"format": "csv.gz", "field": "body", "encoding": "windows-1252"}
    assert lm.evaluate(tg.Files("rows", **options))["log10_prob"] == lm.score("w1é w2é")
    assert "w2é" in LanguageModel.train_files("rows", **options)


def test_a_remedy_names_the_keyword():
    Path("bad.txt").write_bytes(b"fine\n\xff\n")
    with pytest.raises(ValueError, match=r"bad.txt, line 2: .* skip_invalid=True"):
        LanguageModel.train_files(["bad.txt"])
    assert LanguageModel.train_files(["bad.txt"], skip_invalid=True).summary["skipped_invalid"] == 1


def test_a_missing_file_is_named():
    with pytest.raises(FileNotFoundError) as raised:
        LanguageModel.load("nowhere.tgm")
    assert raised.value.filename == "nowhere.tgm"


def test_verify_finds_damage(lm):
    lm.save("m.tgm")
    damaged = bytearray(Path("m.tgm").read_bytes())
    damaged[1000] ^= 1
    Path("damaged.tgm").write_bytes(damaged)
    LanguageModel.load("m.tgm").verify()
    with pytest.raises(ValueError, match="damaged"):
        LanguageModel.load("damaged.tgm").verify()


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "no sentences", lambda _: LanguageModel.train([])),
        (ValueError, "order", lambda _: LanguageModel.train(["a"], order=0)),
        (ValueError, "from 0 up", lambda _: LanguageModel.train(["a"], order=-1)),
        (ValueError, "kneser-ney", lambda _: LanguageModel.train(["a"], smoothing="best")),
        (ValueError, "alpha", lambda _: LanguageModel.train(["a"], alpha=1)),
        (ValueError, "from 1 up", lambda _: LanguageModel.train(["a"], threads=0)),
        (ValueError, "500M", lambda _: LanguageModel.train(["a"], memory="lots")),
        (FileNotFoundError, "scratch", lambda _: LanguageModel.train(["a"], temp_dir="nowhere")),
        (TypeError, "smothing", lambda _: LanguageModel.train(["a"], smothing="mle")),
        (TypeError, "not one str", lambda _: LanguageModel.train("train.txt")),
        (ValueError, "data", lambda _: LanguageModel.load("train.txt")),
        (ValueError, "end the name", lambda lm: lm.save("model.txt")),
        (ValueError, "compact", lambda lm: lm.save("model.arpa", compact=True)),
        (FileNotFoundError, "nowhere", lambda lm: lm.save("nowhere/model.tgm")),
        (TypeError, "NoneType", lambda lm: lm.score(None)),
        (UnicodeEncodeError, "surrogate", lambda lm: lm.score("\ud800")),
        (ValueError, "measure", lambda lm: lm.score_batch([], measure="luck")),
        (ValueError, "temperature", lambda lm: lm.sample(temperature=-1)),
        (TypeError, "either", lambda lm: lm.prune()),
        (TypeError, "either", lambda lm: LanguageModel.mix([lm, lm])),
        (ValueError, "sum", lambda lm: LanguageModel.mix([lm, lm], [0.2, 0.2])),
        (ValueError, "model", lambda _: LanguageModel.mix([], [])),
        (ValueError, "model", lambda _: tg.Classifier({})),
        (ValueError, "prior", lambda lm: tg.Classifier({"a": lm, "b": lm}, {"a": 1})),
        (ValueError, "order", lambda _: tg.compare(["a"], ["a"], order=[])),
    ],
)
def test_refusals(lm, error, message, call):
    with pytest.raises(error, match=message):
        call(lm)
