"""The stand-ins give what scikit-learn's own classes do."""

import io
import pickle
import random
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.feature_extraction import text as theirs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tallygram import sklearn as ours

CLASSES = ["CountVectorizer", "TfidfVectorizer"]
PIECES = [*"aabbeT1_  .'-\n\t\x1c\0", *"éΣσİßЖж猫٣²ⓐ\u0301\u0e31\xa0\u2028😀", " the ", "ab "]
NATIVE = [
    {},
    {"lowercase": False, "binary": True},
    {"ngram_range": (1, 3), "stop_words": "english"},
    {"ngram_range": (2, 2), "stop_words": ["ab", "The"], "min_df": 2},
    {"min_df": 0.02, "max_df": 0.2},
    {"max_features": 40},
    {"max_features": 40, "binary": True, "dtype": np.float32},
    {"token_pattern": r"(?u)\b\w+\b"},
    {"token_pattern": r"\w{3,}"},
    {"strip_accents": "unicode"},
    {"preprocessor": str.upper},
    {"vocabulary": ["the", "absent", "ab", "aa"]},
    {"vocabulary": {"the ab": 1, "ab": 0}, "ngram_range": (1, 2)},
    {"analyzer": "char", "ngram_range": (1, 3)},
    {"analyzer": "char", "lowercase": False, "ngram_range": (2, 2)},
    {"analyzer": "char_wb", "ngram_range": (3, 3)},
    {"analyzer": "char_wb", "ngram_range": (2, 6)},
    {"analyzer": "char_wb", "ngram_range": (5, 6), "strip_accents": "ascii"},
]
IN_PYTHON = [
    {"token_pattern": r"[a-z]+"},
    {"tokenizer": str.split, "token_pattern": None},
    {"analyzer": list},
    {"analyzer": "char", "ngram_range": (0, 1)},
]
WEIGHTS = [
    {"norm": "l1", "sublinear_tf": True},
    {"norm": None, "smooth_idf": False},
    {"use_idf": False},
]


def texts(seed):
    rng = random.Random(seed)
    pieces = [PIECES, [piece for piece in PIECES if piece.isascii()]]
    lengths = [rng.randrange(60) for _ in range(300)] + [9000]
    return ["".join(rng.choices(rng.choice(pieces), k=length)) for length in lengths]


def assert_same(a, b):
    assert (type(a), a.dtype, a.shape, a.nnz) == (type(b), b.dtype, b.shape, b.nnz)
    assert abs(a - b).max() <= (1e-12 if a.dtype != np.float32 else 1e-7)


def assert_agree(name, parameters, train, test):
    a, b = getattr(ours, name)(**parameters), getattr(theirs, name)(**parameters)
    assert_same(a.fit_transform(train), b.fit_transform(train))
    assert a.vocabulary_ == b.vocabulary_
    assert_same(a.transform(test), b.transform(test))
    assert_same(pickle.loads(pickle.dumps(clone(a).fit(train))).transform(test), b.transform(test))


@pytest.fixture
def only_rust(monkeypatch):
    count = theirs.CountVectorizer._count_vocab

    def guarded(self, *arguments, **options):
        assert not isinstance(self, ours.CountVectorizer), "counted in Python"
        return count(self, *arguments, **options)

    monkeypatch.setattr(theirs.CountVectorizer, "_count_vocab", guarded)


@pytest.mark.filterwarnings("ignore:Your stop_words")
@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("parameters", NATIVE, ids=str)
def test_parameters_in_rust(name, parameters, only_rust):
    assert_agree(name, parameters, texts(1), texts(2))


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("parameters", IN_PYTHON, ids=str)
def test_parameters_in_python(name, parameters):
    assert_agree(name, parameters, texts(1), texts(2))


@pytest.mark.parametrize("parameters", WEIGHTS, ids=str)
def test_weights(parameters, only_rust):
    assert_agree("TfidfVectorizer", parameters, texts(1), texts(2))


def test_every_character_is_cut_as_this_python_cuts_it(only_rust):
    import unicodedata

    known = [
        c
        for c in map(chr, range(sys.maxunicode))
        if unicodedata.category(c) not in ("Cn", "Cs", "Co")
    ]
    documents = [
        " ".join(f"a{c}b" for c in known[at : at + 500]) for at in range(0, len(known), 500)
    ]
    a, b = ours.CountVectorizer(), theirs.CountVectorizer()
    assert_same(a.fit_transform(documents), b.fit_transform(documents))
    assert a.vocabulary_ == b.vocabulary_


@pytest.mark.parametrize("odd", ["\ud800", "\U00031350", "\U00010d50"])
def test_surrogates_and_characters_that_only_one_side_knows(odd):
    assert_agree("TfidfVectorizer", {}, ["ab cd", f"ab{odd}cd"], [f"{odd}{odd} ab"])
    files = [io.StringIO(f"ab{odd}cd")]
    assert ours.CountVectorizer(input="file").fit_transform(files).nnz > 0


def test_every_kind_of_input(only_rust):
    documents = [text.replace("\0", "") for text in texts(3)[:20]]
    expected = theirs.TfidfVectorizer().fit_transform(documents)
    paths = [Path(f"{number}.txt") for number in range(len(documents))]
    for path, document in zip(paths, documents, strict=True):
        path.write_bytes(document.encode("utf-16"))
    for given, parameters in [
        (iter(documents), {}),
        (np.array(documents), {}),
        (pd.Series(documents), {}),
        (pl.Series(documents), {}),
        ([document.encode() for document in documents], {}),
        (map(io.StringIO, documents), {"input": "file"}),
        (paths, {"input": "filename", "encoding": "utf-16"}),
    ]:
        assert_same(ours.TfidfVectorizer(**parameters).fit_transform(given), expected)


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize(
    ("parameters", "documents"),
    [
        ({}, "one text"),
        ({}, []),
        ({}, ["a", ""]),
        ({}, ["ab", np.nan]),
        ({}, ["ab", None]),
        ({}, [["ab", "cd"]]),
        ({"min_df": 3}, ["ab", "ab"]),
        ({"min_df": 2}, ["ab", "cd"]),
        ({"max_df": 1.5}, ["ab"]),
        ({"ngram_range": (2, 1)}, ["ab"]),
        ({"analyzer": "words"}, ["ab"]),
    ],
)
def test_the_same_errors(name, parameters, documents):
    errors = []
    for module in (ours, theirs):
        with pytest.raises(Exception) as caught:
            getattr(module, name)(**parameters).fit_transform(documents)
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1]


def test_a_subclass_and_a_changed_vocabulary_are_followed():
    class Stemming(ours.CountVectorizer):
        def build_analyzer(self):
            analyze = super().build_analyzer()
            return lambda document: [word[:3] for word in analyze(document)]

    assert Stemming().fit(["walks walked"]).vocabulary_ == {"wal": 0}
    counter = ours.CountVectorizer().fit(["red fox"])
    counter.vocabulary_["hen"] = 2
    assert counter.transform(["hen hen fox"]).toarray().tolist() == [[1, 0, 2]]


@pytest.mark.parametrize("module", [ours, theirs])
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_an_infinite_idf_is_refused(module):
    fitted = module.TfidfVectorizer(vocabulary=["fox", "hen"], smooth_idf=False).fit(["fox"])
    with pytest.raises(ValueError, match="infinity"):
        fitted.transform(["hen"])


def test_grid_search_on_processes():
    documents, labels = texts(4)[:60], [0, 1] * 30
    grid = {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)]}
    scores = []
    for module, jobs in [(ours, 2), (theirs, 1)]:
        pipeline = make_pipeline(module.TfidfVectorizer(), LogisticRegression())
        with warnings.catch_warnings(action="error"):
            search = GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, scoring="neg_log_loss")
            scores.append(search.fit(documents, labels).cv_results_["mean_test_score"])
    assert scores[0] == pytest.approx(scores[1], abs=1e-9)


@pytest.mark.parametrize("name", CLASSES)
def test_a_fitted_search_becomes_sklearns_own(name):
    texts, labels = ["red fox", "red hen", "blue jay", "blue tit"], [0, 0, 1, 1]
    pipeline = make_pipeline(getattr(ours, name)(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1, 2]}, cv=2).fit(texts, labels)
    plain = ours.to_sklearn(search)
    assert type(plain.best_estimator_[0]) is getattr(theirs, name)
    assert type(search.best_estimator_[0]) is getattr(ours, name)
    assert b"tallygram" not in pickle.dumps(plain)
    np.testing.assert_allclose(plain.predict_proba(texts), search.predict_proba(texts))
