"""Documents against scikit-learn and bm25s, and their accuracy on Cranfield and Abt-Buy."""

import csv
import json
import math
import os
import pickle
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import sklearn
from sklearn.feature_extraction import text as theirs
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from harness import CORPORA, NLTK, PEER_PYTHON, client, run
from tallygram import sklearn as ours

UDHR = NLTK / "udhr2"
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
def test_folding_costs_nothing_on_cranfield(data, tmp_path, options):
    folded, written = (
        ndcg(data, cranfield_run(data, tmp_path, f"{options} {tokens}"))
        for tokens in ("", "--tokens words")
    )
    assert written >= 0.34
    assert folded >= written - 0.002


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


@pytest.mark.parametrize(("options", "expected"), [("", 0.8723), ("--tokens char-wb", 0.8538)])
def test_abt_buy(data, tmp_path, options, expected):
    left, right, gold = (data / f"abt-buy/{name}.csv" for name in ("left", "right", "matches"))
    run(
        f"tallygram docs match {left} {right} --field name {options} --unmatched -o out.csv",
        tmp_path,
    )
    with open(gold, newline="") as gold_rows, open(tmp_path / "out.csv", newline="") as rows:
        matches = {(row["left_id"], row["right_id"]) for row in csv.DictReader(gold_rows)}
        accuracy = np.mean([(row["left"], row["right"]) in matches for row in csv.DictReader(rows)])
    print(f"top-1 accuracy {accuracy:.4f}")
    assert accuracy == pytest.approx(expected, abs=0.002)


TO_ONNX = """
import pickle, sys, numpy as np, onnxruntime
from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
model, texts = pickle.load(open(sys.argv[1], "rb"))
options = {"locale": "C.UTF-8"}, {"zipmap": False}
graph = to_onnx(
    model,
    initial_types=[("text", StringTensorType([None]))],
    options={id(step): each for (_, step), each in zip(model.steps, options)},
)
session = onnxruntime.InferenceSession(graph.SerializeToString())
print(session.run(None, {"text": np.array(texts)})[1][:, 1].tolist())
"""


def test_a_pipeline_goes_to_onnx(tmp_path):
    texts = ["the ferry leaves at dawn", "buy cheap pills now", "the tide turns", "cheap loans now"]
    model = make_pipeline(ours.TfidfVectorizer(), LogisticRegression()).fit(texts, [0, 1, 0, 1])
    (tmp_path / "model").write_bytes(pickle.dumps((ours.to_sklearn(model), texts)))
    packages = client("skl2onnx", "onnxruntime", f"scikit-learn=={sklearn.__version__}")
    # Without site packages, so without tallygram.
    command = [sys.executable, "-S", "-c", TO_ONNX, tmp_path / "model"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(packages)})
    assert json.loads(printed) == pytest.approx(model.predict_proba(texts)[:, 1], abs=1e-5)
