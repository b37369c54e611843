"""Probabilities of text from counts: n-gram language models, and distributions.

>>> import tallygram as tg
>>> lm = tg.LanguageModel.train(["the cat sat", "the dog sat", "the cat ran"], order=2)
>>> lm.next_tokens("the", top=1)[0][0]
'cat'

`tallygram.kenlm` has the API of KenLM's module.
`tallygram.sklearn` has stand-ins for scikit-learn's vectorisers.
"""

from ._documents import cosine, dedup, drop_duplicates, keywords, match
from ._index import Index
from ._native import (
    Aligner,
    Beta,
    Categorical,
    Classifier,
    Comparison,
    Counts,
    CountTable,
    Dirichlet,
    Figure,
    Files,
    Filter,
    LanguageModel,
    Multinomial,
    Polya,
    Probabilities,
    Report,
    State,
    __version__,
    alignment_error,
    compare,
    count_ngrams,
    estimate,
    symmetrize,
)

__all__ = [
    "Aligner",
    "Beta",
    "Categorical",
    "Classifier",
    "Comparison",
    "CountTable",
    "Counts",
    "Dirichlet",
    "Figure",
    "Files",
    "Filter",
    "Index",
    "LanguageModel",
    "Multinomial",
    "Polya",
    "Probabilities",
    "Report",
    "State",
    "__version__",
    "alignment_error",
    "compare",
    "cosine",
    "count_ngrams",
    "dedup",
    "drop_duplicates",
    "estimate",
    "keywords",
    "match",
    "symmetrize",
]
