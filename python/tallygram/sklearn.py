"""Stand-ins for scikit-learn's `CountVectorizer` and `TfidfVectorizer`, on all cores.

They are subclasses, with the same parameters, columns and matrices. Text is cut and counted in
Rust. What only Python can honour, such as a callable tokeniser, is left to the parent class.

>>> from tallygram.sklearn import TfidfVectorizer
>>> TfidfVectorizer().fit_transform(["the cat sat", "the dog sat"]).toarray().round(2)
array([[0.7, 0. , 0.5, 0.5],
       [0. , 0.7, 0.5, 0.5]])
"""

# mypy: disable-error-code="import-untyped"

import copy
import io
import os
import re
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
import scipy.sparse
import sklearn
from numpy.typing import NDArray
from sklearn.feature_extraction import text
from sklearn.utils.validation import check_is_fitted

from ._native import TermCounts, character_rules

__all__ = ["CountVectorizer", "TfidfVectorizer", "to_sklearn"]

_Model = TypeVar("_Model")

# The token patterns that match whole runs of word characters, of some least length.
_RUNS = re.compile(r"(?:\(\?u\))?(?:\\b)?(?:((?:\\w)+)\+|\\w\{([1-9]\d?),\})(?:\\b)?")
# If a subclass changes one of these, only Python can follow it.
_HOOKS = (
    "build_analyzer",
    "build_tokenizer",
    "_word_ngrams",
    "_char_ngrams",
    "_char_wb_ngrams",
    "_white_spaces",
    "_count_vocab",
    "_limit_features",
    "_sort_features",
)
_PARENT = text.CountVectorizer
_DTYPES: tuple[type, ...] = (np.int32, np.int64, np.float32, np.float64)
_LONGEST_NGRAM = 32


@dataclass
class _Counted:
    """Documents that Rust has counted, with each term's column or -1."""

    counts: TermCounts
    columns: NDArray[np.int32]
    width: int

    def frequencies(self) -> NDArray[np.float64]:
        frequencies, kept = np.zeros(self.width), self.columns >= 0
        frequencies[self.columns[kept]] = self.counts.frequencies()[kept]
        return frequencies

    def matrix(self, values: NDArray[Any], columns: NDArray[Any], starts: NDArray[Any]) -> Any:
        is_array = sklearn.get_config().get("sparse_interface") == "sparray"
        kind = scipy.sparse.csr_array if is_array else scipy.sparse.csr_matrix
        starts = starts.astype(np.int32 if len(values) < 2**31 else np.int64)
        matrix = kind((values, columns, starts), shape=(self.counts.rows, self.width))
        matrix.has_canonical_format = True
        return matrix


def _threads() -> int | None:
    """joblib sets this in its workers, so that together they take each core once."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return (int(limit) or None) if limit.isdecimal() else None


class CountVectorizer(text.CountVectorizer):  # type: ignore[misc]
    """scikit-learn's `CountVectorizer`, whose documentation holds for this one."""

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        """Learns the vocabulary, and gives the documents' counts."""
        counted, raw_documents = self._fit_natively(raw_documents)
        return self._counts(counted) if counted else super().fit_transform(raw_documents)

    def transform(self, raw_documents: Any) -> Any:
        """Gives the documents' counts."""
        counted, raw_documents = self._transform_natively(raw_documents)
        return self._counts(counted) if counted else super().transform(raw_documents)

    def _counts(self, counted: _Counted) -> Any:
        if np.issubdtype(self.dtype, np.integer) and not self.binary:
            values: NDArray[Any]
            values, columns, starts = counted.counts.counts(counted.columns)
        else:
            weights = counted.counts.weights(counted.columns, bool(self.binary), False, None, None)
            values, columns, starts = weights
        return counted.matrix(values.astype(self.dtype, copy=False), columns, starts)

    def _fit_natively(self, documents: Any) -> tuple[_Counted | None, Any]:
        """The counts if Rust can make them, and the documents to give the parent if not."""
        if not sklearn.get_config()["skip_parameter_validation"]:
            self._validate_params()
        counts, documents = self._count(documents)
        if counts is None or not (self.vocabulary is not None or len(counts.frequencies())):
            return None, documents
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if not self.fixed_vocabulary_:
            columns = self._choose_columns(counts)
            self.vocabulary_ = counts.vocabulary(columns)
            return _Counted(counts, columns, len(self.vocabulary_)), documents
        if self.lowercase and any(c.isupper() for term in self.vocabulary_ for c in term):
            message = "Upper case characters found in vocabulary while 'lowercase' is True. "
            warnings.warn(
                message + "These entries will not be matched with any documents", stacklevel=3
            )
        return _Counted(counts, counts.columns(self.vocabulary_), len(self.vocabulary_)), documents

    def _transform_natively(self, documents: Any) -> tuple[_Counted | None, Any]:
        if isinstance(documents, str):
            return None, documents
        self._check_vocabulary()
        if type(self.vocabulary_) is not dict:
            return None, documents
        counts, documents = self._count(documents)
        if counts is None:
            return None, documents
        return _Counted(counts, counts.columns(self.vocabulary_), len(self.vocabulary_)), documents

    def _choose_columns(self, counts: TermCounts) -> NDArray[np.int32]:
        least, most = (
            float(limit) * (1 if isinstance(limit, Integral) else counts.rows)
            for limit in (self.min_df, self.max_df)
        )
        if most < least:
            raise ValueError("max_df corresponds to < documents than min_df")
        frequencies = counts.frequencies().astype(np.int64)
        kept = np.flatnonzero((least <= frequencies) & (frequencies <= most))
        if not len(kept):
            raise ValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        if self.max_features is not None and len(kept) > self.max_features:
            # The same sort of the same numbers breaks ties as scikit-learn's does.
            kind = np.int64 if np.issubdtype(self.dtype, np.integer) else self.dtype
            totals = (frequencies if self.binary else counts.totals())[kept].astype(kind)
            kept = np.sort(kept[np.argsort(-totals)[: self.max_features]])
        columns = np.full(len(frequencies), -1, dtype=np.int32)
        columns[kept] = np.arange(len(kept))
        return columns

    def _inherits(self, name: str) -> bool:
        original = getattr(_PARENT, name, None)
        return name not in vars(self) and getattr(type(self), name, None) is original

    def _shortest_word(self) -> int | None:
        """The least length of a token, or None unless Rust can cut text as the parameters say."""
        lengths = self.ngram_range
        is_plain = (
            all(map(self._inherits, _HOOKS))
            and any(self.dtype == kind or self.dtype == np.dtype(kind) for kind in _DTYPES)
            and isinstance(lengths, tuple)
            and len(lengths) == 2
            and all(isinstance(length, Integral) for length in lengths)
            and 1 <= lengths[0] <= lengths[1] <= _LONGEST_NGRAM
        )
        if is_plain and self.analyzer in ("char", "char_wb"):
            return 1
        if is_plain and self.analyzer == "word" and self.tokenizer is None:
            if runs := _RUNS.fullmatch(str(self.token_pattern)):
                return len(runs[1]) // 2 if runs[1] else int(runs[2])
        return None

    def _count(self, documents: Any) -> tuple[TermCounts | None, Any]:
        shortest = self._shortest_word()
        if shortest is None or isinstance(documents, str):
            return None, documents
        # It warns of stop words that no token could be.
        self.build_analyzer()
        only_lowers = self.preprocessor is None and not self.strip_accents
        only_lowers = only_lowers and self._inherits("build_preprocessor")
        if not hasattr(documents, "__arrow_c_stream__") and not isinstance(documents, list):
            documents = list(documents)
        if self.input == "content" and only_lowers and self._inherits("decode"):
            if counts := self._count_texts(documents, shortest, bool(self.lowercase)):
                return counts, documents
        texts = [self.decode(document) for document in documents]
        if self.input == "file" and all(isinstance(each, str) for each in texts):
            documents = [io.StringIO(each, newline="") for each in texts]
        if not only_lowers:
            texts = list(map(self.build_preprocessor(), texts))
        return self._count_texts(texts, shortest, only_lowers and bool(self.lowercase)), documents

    def _count_texts(self, texts: Any, shortest: int, lowercase: bool) -> TermCounts | None:
        stop_words = list(self.get_stop_words() or ()) if self.analyzer == "word" else []
        try:
            counts = TermCounts(
                texts, self.analyzer, shortest, lowercase, self.ngram_range, stop_words, _threads()
            )
        except (TypeError, ValueError):
            # Some are bytes, missing, or hold half a surrogate pair.
            return None
        # This Python may know another version of Unicode.
        seen = counts.characters
        agrees = character_rules(seen) == (seen.lower(), "".join(re.findall(r"\w", seen)))
        return counts if agrees and counts.rows else None


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):  # type: ignore[misc]
    """scikit-learn's `TfidfVectorizer`, whose documentation holds for this one."""

    # For any dtype but float64, the parent weighs our counts, and so rounds as it always does.

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learns the vocabulary and the idf."""
        counted, raw_documents = self._fit_weights(raw_documents)
        if not counted:
            super().fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        """Learns the vocabulary and the idf, and gives the documents' weights."""
        counted, raw_documents = self._fit_weights(raw_documents)
        return self._weights(counted) if counted else super().fit_transform(raw_documents)

    def transform(self, raw_documents: Any) -> Any:
        """Gives the documents' weights."""
        check_is_fitted(self, msg="The TF-IDF vectorizer is not fitted")
        counted, width = None, len(getattr(self, "vocabulary_", ()))
        fitted = getattr(self, "_tfidf", None)
        idf = getattr(fitted, "idf_", None)
        fits = (
            getattr(fitted, "n_features_in_", None) == width if idf is None else len(idf) == width
        )
        # Unsmoothed, a given term that no document held has an infinite idf.
        is_finite = idf is None or getattr(fitted, "smooth_idf", False) or np.isfinite(idf).all()
        if self.dtype == np.float64 and fits and is_finite:
            counted, raw_documents = self._transform_natively(raw_documents)
        return self._weights(counted) if counted else super().transform(raw_documents)

    def _fit_weights(self, documents: Any) -> tuple[_Counted | None, Any]:
        if self.dtype != np.float64:
            return None, documents
        counted, documents = self._fit_natively(documents)
        if counted:
            names = ("norm", "use_idf", "smooth_idf", "sublinear_tf")
            self._tfidf = text.TfidfTransformer(**{name: getattr(self, name) for name in names})
            self._tfidf.n_features_in_ = counted.width
            if self.use_idf:
                extra = int(self.smooth_idf)
                shares = (counted.counts.rows + extra) / (counted.frequencies() + extra)
                self._tfidf.idf_ = np.log(shares) + 1
        return counted, documents

    def _weights(self, counted: _Counted) -> Any:
        fitted = self._tfidf
        idf, flags = getattr(fitted, "idf_", None), (bool(self.binary), bool(fitted.sublinear_tf))
        return counted.matrix(*counted.counts.weights(counted.columns, *flags, idf, fitted.norm))


def to_sklearn(model: _Model) -> _Model:
    """A copy of a vectoriser, or of anything that holds some, with scikit-learn's own classes.

    What is fitted stays fitted. Tools that look an estimator up by its class, as skl2onnx does,
    need this, and a pickle of the copy loads without tallygram.

    >>> from tallygram.sklearn import TfidfVectorizer, to_sklearn
    >>> type(to_sklearn(TfidfVectorizer().fit(["the cat sat"])))
    <class 'sklearn.feature_extraction.text.TfidfVectorizer'>
    """
    parents = {CountVectorizer: text.CountVectorizer, TfidfVectorizer: text.TfidfVectorizer}
    copies: dict[int, Any] = {}
    result = copy.deepcopy(model, copies)
    for part in copies.values():
        if type(part) in parents:
            part.__class__ = parents[type(part)]
    return result
