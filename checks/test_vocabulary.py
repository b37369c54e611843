"""Models with a limited vocabulary, on real text with misspellings planted in it."""

import json
import random
import re

import pytest

from harness import CORPORA, NLTK, run

LIMITS = ["--vocabulary cmudict", "--vocabulary-size 1000", "--vocabulary-size 10000"]
ESTIMATORS = "kneser-ney katz witten-bell dirichlet stupid-backoff add-one posterior-mean mle"


def spoken(text):
    lines = (" ".join(re.findall(r"[a-z']+", line.lower())) for line in text.splitlines())
    return [line for line in lines if line]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds general text, speeches as a domain, and CMU's pronouncing dictionary."""
    folder = tmp_path_factory.mktemp("vocabulary")
    general = spoken((CORPORA / "brown.train").read_text())
    speeches = (path.read_text("latin1") for path in sorted(NLTK.glob("state_union/19[4-6]*")))
    domain = spoken("\n".join(speeches).replace(". ", "\n"))
    texts = {"general": general[::3], "test": domain[::10], "dev": domain[1::10]}
    texts["domain"] = [line for number, line in enumerate(domain) if number % 10 > 1]
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    (folder / "cmudict").write_text((NLTK / "cmudict/cmudict").read_text().lower())
    return folder


def share_won_by_misspellings(model, folder):
    """Swaps two letters of a known word in each test sentence."""
    known = set(run(f"tallygram lm info {model} --vocabulary", folder).stdout.split())
    rng, pairs = random.Random(0), []
    for words in map(str.split, (folder / "test").read_text().splitlines()):
        if places := [at for at, word in enumerate(words) if word in known and len(word) > 3]:
            word = words[at := rng.choice(places)]
            cut = rng.randrange(len(word) - 1)
            wrong = word[:cut] + word[cut + 1] + word[cut] + word[cut + 2 :]
            if wrong not in known:
                pairs += [words, [*words[:at], wrong, *words[at + 1 :]]]
    assert len(pairs) > 1000
    (folder / "pairs").write_text("".join(f"{' '.join(words)}\n" for words in pairs))
    rows = run(f"tallygram lm score {model} pairs", folder).stdout.splitlines()
    scores = [float(row.split("\t")[0]) for row in rows]
    wins = sum(wrong > right for right, wrong in zip(scores[::2], scores[1::2], strict=True))
    return wins / (len(pairs) / 2)


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("smoothing", ESTIMATORS.split())
def test_a_misspelling_loses(folder, smoothing, limit):
    run(f"tallygram lm train general --order 3 --smoothing {smoothing} {limit} -o m.tgm", folder)
    assert share_won_by_misspellings("m.tgm", folder) < 0.03


def test_it_wins_where_unknown_words_are_counted(folder):
    run(f"tallygram lm train general --order 3 {LIMITS[0]} --count-unknown -o m.tgm", folder)
    assert share_won_by_misspellings("m.tgm", folder) > 0.3


@pytest.mark.parametrize("limit", LIMITS)
def test_it_loses_after_the_whole_recipe_for_speech(folder, limit):
    for name in ["general", "domain"]:
        run(f"tallygram lm train {name} --order 3 {limit} -o {name}.tgm", folder)
    run("tallygram lm mix general.tgm domain.tgm --dev dev -o mixed.tgm", folder)
    run("tallygram lm prune mixed.tgm --size 4M -o speech.arpa", folder)
    run("tallygram build_binary trie speech.arpa speech.bin", folder)
    assert share_won_by_misspellings("speech.bin", folder) < 0.03


@pytest.mark.parametrize(
    "words, cause",
    [
        (f"cat {NLTK}/cmudict/cmudict", "differ in case"),
        (f"cat {NLTK}/europarl_raw/german/ep-00-01-17.de", "never uses"),
    ],
)
def test_a_list_that_does_not_fit_is_an_error(folder, words, cause):
    with pytest.raises(SystemExit, match=cause):
        run(f"{words} | tallygram lm train general --vocabulary - -o m.tgm", folder)


@pytest.mark.parametrize("flag, order, most", [("", 3, 1.02), ("--count-unknown", 1, 1.12)])
def test_a_mixture_stays_near_the_weighted_sum(folder, flag, order, most):
    run(f"tallygram lm train general --order 3 --vocabulary-size 2000 {flag} -o a.tgm", folder)
    run(f"tallygram lm train domain --order {order} -o b.tgm", folder)
    mixed = json.loads(run("tallygram lm mix a.tgm b.tgm --dev dev -o m.tgm --json", folder).stdout)
    assert mixed["dev_perplexity"] < most * mixed["dev_perplexity_of_sum"]


def test_kneser_ney_ranks_first_on_text_with_unknown_words(folder):
    rows = run("tallygram lm compare general --test test --order 3,2 --json", folder).stdout
    rows = list(map(json.loads, rows.splitlines()))
    assert [(row["smoothing"], row["order"]) for row in rows if row["rank"] == 1] == [
        ("kneser-ney", 3)
    ]
    assert min(rows, key=lambda row: row["perplexity"] or 1e9)["smoothing"] == "katz"
