"""Documents against scikit-learn and bm25s, and their accuracy on Cranfield and Abt-Buy."""

import csv
import json
import math
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction import text as theirs

from harness import CORPORA, PEER_PYTHON, ROOT, run
from tallygram import sklearn as ours

UDHR = ROOT / "nltk/lib/nltk_data/corpora/udhr2"
TRIGRAMS = {"analyzer": "char_wb", "ngram_range": (3, 3)}


def entries():
    with open(CORPORA / "entries.jsonl", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def declarations():
    """The Universal Declaration of Human Rights in 400 languages, a line at a time."""
    files = sorted(UDHR.glob("*.txt"))
    return [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("texts", "parameters"),
    [
        (entries, {}),
        (lambda: entries()[::8], TRIGRAMS),
        (declarations, {}),
        (lambda: declarations()[::4], TRIGRAMS),
    ],
)
def test_matrices_equal_sklearns(texts, parameters):
    texts, a, b = texts(), ours.TfidfVectorizer(**parameters), theirs.TfidfVectorizer(**parameters)
    matrix = a.fit_transform(texts)
    # Only the matrices from Rust have their columns in order.
    assert matrix.has_sorted_indices
    assert abs(matrix - b.fit_transform(texts)).max() <= 1e-12
    assert a.vocabulary_ == b.vocabulary_


def test_sklearns_own_tests_pass_on_our_classes(tmp_path):
    tests = Path(theirs.__file__).with_name("tests") / "test_text.py"
    pytest_ = [sys.executable, "-m", "pytest", "-p", "sklearn_swap", "-p", "no:cacheprovider", "-q"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    (tmp_path / "pytest.ini").touch()
    command = [*pytest_, "-c", "pytest.ini", tests]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    print(done.stdout[-3000:])
    assert done.returncode == 0
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 100
    assert int(re.search(r"counted in Rust (\d+)", done.stdout)[1]) > 300


def cranfield_run(data, folder, options):
    """Each query's documents and scores, read back from a TREC run."""
    docs, queries = data / "cranfield/docs.jsonl", data / "cranfield/queries.jsonl"
    run(f"tallygram docs index {docs} -o i.tgi {options}", folder)
    ranked = defaultdict(dict)
    for line in run(
        f"tallygram docs search i.tgi --queries {queries} --trec", folder
    ).stdout.splitlines():
        query, _, document, _, score, _ = line.split()
        ranked[query][document] = float(score)
    return ranked


def ndcg(data, ranked):
    relevant = defaultdict(set)
    for line in (data / "cranfield/qrels.txt").read_text().splitlines():
        query, _, document, grade = line.split()
        if int(grade) > 0:
            relevant[query].add(document)

    def gain(hits):
        return sum(hit / math.log2(rank) for rank, hit in zip(range(2, 12), hits, strict=False))

    each = [
        gain(d in good for d in ranked[q]) / gain([1] * len(good)) for q, good in relevant.items()
    ]
    print(f"nDCG@10 {np.mean(each):.4f}")
    return np.mean(each)


@pytest.mark.parametrize(("weighting", "expected"), [("smooth-tfidf", 0.3482), ("tfidf", 0.3417)])
def test_cranfield_with_sklearns_tokens(data, tmp_path, weighting, expected):
    ranked = cranfield_run(data, tmp_path, f"--tokens sklearn --weighting {weighting}")
    assert ndcg(data, ranked) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("options", ["", "--weighting bm25"])
def test_cranfield_by_default(data, tmp_path, options):
    assert ndcg(data, cranfield_run(data, tmp_path, options)) >= 0.34


BM25S = """
import json, sys, bm25s
docs, queries = ([json.loads(line)["text"] for line in open(path)] for path in sys.argv[1:])
open("stop.txt", "w").write("\\n".join(bm25s.stopwords.STOPWORDS_EN))
index = bm25s.BM25()
index.index(bm25s.tokenize(docs, show_progress=False), show_progress=False)
found = index.retrieve(bm25s.tokenize(queries, show_progress=False), k=10, show_progress=False)
print(json.dumps(found.scores.tolist()))
"""


def test_cranfield_scores_equal_those_of_bm25s(data, tmp_path):
    files = [data / "cranfield/docs.jsonl", data / "cranfield/queries.jsonl"]
    expected = json.loads(subprocess.check_output([PEER_PYTHON, "-c", BM25S, *files], cwd=tmp_path))
    ranked = cranfield_run(
        data, tmp_path, "--tokens sklearn --weighting bm25 --stop-words stop.txt"
    )
    scores = [list(hits.values()) for hits in ranked.values()]
    np.testing.assert_allclose(scores, expected, rtol=1e-5)
    assert ndcg(data, ranked) == pytest.approx(0.3521, abs=0.002)


def test_abt_buy(data, tmp_path):
    left, right, gold = (data / f"abt-buy/{name}.csv" for name in ("left", "right", "matches"))
    run(f"tallygram docs match {left} {right} --field name --unmatched -o out.csv", tmp_path)
    with open(gold, newline="") as gold_rows, open(tmp_path / "out.csv", newline="") as rows:
        matches = {(row["left_id"], row["right_id"]) for row in csv.DictReader(gold_rows)}
        accuracy = np.mean([(row["left"], row["right"]) in matches for row in csv.DictReader(rows)])
    print(f"top-1 accuracy {accuracy:.4f}")
    assert accuracy >= 0.85
    assert accuracy == pytest.approx(0.8538, abs=0.002)
