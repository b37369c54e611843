"""Our models and scores against KenLM's."""

import json
import re

import pytest

from harness import quote, run
from harness.kenlm_tools import arpa_counts, our_perplexity, query_perplexity


def ngram_digest(arpa, folder):
    ngrams = f"grep -aP '\\t' {arpa} | cut -f2 | LC_ALL=C sort -S 2G -T . | cksum"
    return run(ngrams, folder).stdout


def assert_same_token_scores(arpa, text, folder):
    theirs = run(f"query -v word {arpa} <{quote(text)}", folder).stdout
    theirs = re.findall(r"=\d+ (\d+) (\S+)\t", theirs)
    rows = run(f"tallygram lm score {arpa} {quote(text)} --per-token --json", folder).stdout
    ours = [token for row in rows.split("\n")[:-1] for token in json.loads(row)["per_token"]]
    assert len(ours) > 10_000
    for token, (length, prob) in zip(ours, theirs, strict=True):
        assert abs(token["log10_prob"] - float(prob)) < 1e-5, token
        assert token["ngram_length"] == int(length), token


@pytest.mark.parametrize("order", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("pruned", [False, True])
def test_the_same_model_as_lmplz(corpus, tmp_path, order, pruned):
    train, test = corpus
    prune = [[0, 1], [1, 1, 2], [0, 0, 1], [0, 1, 1], [0, 0, 1, 2]][order - 2] if pruned else [0]
    counts = [str(count) for count in prune]
    run(f"lmplz -o {order} -S 1G -T . --prune {' '.join(counts)} <{quote(train)} >k.arpa", tmp_path)
    options = f"--order {order} --prune {','.join(counts)}"
    run(f"tallygram lm train {quote(train)} {options} -o t.arpa", tmp_path)

    assert arpa_counts(tmp_path / "t.arpa") == arpa_counts(tmp_path / "k.arpa")
    assert ngram_digest("t.arpa", tmp_path) == ngram_digest("k.arpa", tmp_path)
    expected = pytest.approx(our_perplexity("k.arpa", test, tmp_path), rel=1e-4)
    assert query_perplexity(run(f"query -v summary t.arpa <{quote(test)}", tmp_path)) == expected
    assert our_perplexity("t.arpa", test, tmp_path) == expected
    assert_same_token_scores("k.arpa", test, tmp_path)
    run("rm k.arpa t.arpa", tmp_path)
