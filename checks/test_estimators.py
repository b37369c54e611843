"""The other estimators against nltk.lm and IRSTLM, and the tools on real text."""

import json
import math

import pytest

from harness import CORPORA, ROOT, quote, run, script
from harness.kenlm_tools import our_perplexity, query_perplexity

BROWN, BROWN_TEST = CORPORA / "brown.train", CORPORA / "brown.test"


def token_scores(model, text, folder):
    rows = run(f"tallygram lm score {model} {text} --per-token --json", folder).stdout
    return [token for row in rows.splitlines() for token in json.loads(row)["per_token"]]


@pytest.fixture
def small(tmp_path):
    run(f"head -3000 {quote(BROWN)} >train && head -100 {quote(BROWN_TEST)} >test", tmp_path)
    run("head -20 train >>test", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "name", ["mle", "add-one", "posterior-mean", "witten-bell", "stupid-backoff"]
)
def test_the_same_scores_as_nltk(small, name):
    peer = script("peers.nltk_lm")
    theirs = json.loads(run(f"{peer} {name} 3 train test", small).stdout)
    alpha = "--alpha 0.01" if name == "posterior-mean" else ""
    run(f"tallygram lm train train --order 3 --smoothing {name} {alpha} -o m.tgm", small)
    # nltk gives 0 for unknown words without a prior, and for mle after an unseen context.
    pairs = [
        (a["log10_prob"], b)
        for a, b in zip(token_scores("m.tgm", "test", small), theirs, strict=True)
        if b is not None
    ]
    assert len(pairs) > 500
    for ours, expected in pairs:
        assert ours == pytest.approx(expected, abs=1e-5)


def test_the_same_witten_bell_as_irstlm(small):
    run("sed 's|.*|<s> & </s>|' train >wrapped", small)
    run("irstlm tlm -tr=wrapped -n=3 -lm=wb -ps=no -bo=no -o=i.arpa", small)
    run("tallygram lm train train --order 3 --smoothing witten-bell -o m.arpa", small)

    def bigram_and_trigram_weights(name):
        rows = (line.split("\t") for line in (small / name).read_text().splitlines())
        return {row[1]: row for row in rows if len(row) > 1 and "<s>" not in row[1]}

    ours, theirs = bigram_and_trigram_weights("m.arpa"), bigram_and_trigram_weights("i.arpa")

    def own_share(rows, ngram):
        """What a context gives from its own counts. The two differ only in their unigrams."""
        context, suffix = ngram.rsplit(" ", 1)[0], ngram.split(" ", 1)[1]
        return 10 ** float(rows[ngram][0]) - 10 ** (
            float(rows[context][2]) + float(rows[suffix][0])
        )

    ngrams = [ngram for ngram in ours if " " in ngram]
    assert len(ngrams) > 50_000
    for ngram in ngrams:
        assert own_share(ours, ngram) == pytest.approx(own_share(theirs, ngram), abs=1e-5)


@pytest.mark.parametrize("name", ["add-one", "posterior-mean", "dirichlet", "witten-bell", "katz"])
def test_kenlm_scores_the_exported_arpa_alike(small, name):
    for model in ("m.tgm", "m.arpa"):
        run(f"tallygram lm train train --order 3 --smoothing {name} -o {model}", small)
    theirs = query_perplexity(run("query -v summary m.arpa <test", small))
    assert our_perplexity("m.tgm", small / "test", small) == pytest.approx(theirs, rel=1e-5)


@pytest.mark.parametrize("smoothing", ["katz", "witten-bell", "kneser-ney"])
def test_heavy_entropy_pruning_beats_count_pruning_at_equal_size(tmp_path, smoothing):
    train = f"tallygram lm train {quote(BROWN)} --order 4 --smoothing {smoothing}"
    run(f"{train} -o whole.tgm && {train} --prune 0,3 -o counted.tgm", tmp_path)
    size = (tmp_path / "counted.tgm").stat().st_size
    run(f"tallygram lm prune whole.tgm --size {size} -o pruned.tgm", tmp_path)
    pruned, counted = (
        our_perplexity(m, BROWN_TEST, tmp_path) for m in ("pruned.tgm", "counted.tgm")
    )
    assert (tmp_path / "pruned.tgm").stat().st_size <= size
    assert pruned < counted


def test_a_tuned_mix_beats_each_model(tmp_path):
    run(f"tail -60000 {quote(CORPORA / 'mixed.train')} >other", tmp_path)
    run(f"(cat {quote(BROWN_TEST)}; tail -2000 {quote(CORPORA / 'mixed.dev')}) >dev", tmp_path)
    run(f"tallygram lm train {quote(BROWN)} --order 3 -o a.arpa", tmp_path)
    run("tallygram lm train other --order 4 -o b.tgm", tmp_path)
    summary = run("tallygram lm mix a.arpa b.tgm --dev dev -o m.arpa --json", tmp_path).stdout
    mixed = query_perplexity(run("query -v summary m.arpa <dev", tmp_path))
    assert mixed < 0.8 * min(json.loads(summary)["dev_perplexity_of_each"])


def test_the_eleven_languages_of_europarl_are_told_apart(tmp_path):
    corpus = ROOT / "nltk/lib/nltk_data/corpora/europarl_raw"
    languages = sorted(path.name for path in corpus.iterdir() if path.is_dir())
    labels, held_out = [], []
    for language in languages:
        texts = (file.read_text(encoding="utf-8") for file in sorted((corpus / language).iterdir()))
        lines = [line.strip() for text in texts for line in text.split("\n")]
        (tmp_path / language).write_text("\n".join(lines[: len(lines) * 9 // 10]))
        run(f"tallygram lm train {language} --tokens chars -o {language}.tgm", tmp_path)
        held_out += [line for line in lines[len(lines) * 9 // 10 :] if len(line) >= 40]
        labels += [language] * (len(held_out) - len(labels))
    (tmp_path / "test").write_text("\n".join(held_out))
    models = " ".join(f"--model {language}={language}.tgm" for language in languages)
    rows = run(f"tallygram lm classify {models} test", tmp_path).stdout.splitlines()
    right = sum(row.split("\t")[0] == label for row, label in zip(rows, labels, strict=True))
    print(f"{right} of {len(labels)} lines")
    assert len(languages) == 11
    assert right >= math.ceil(0.999 * len(labels))
