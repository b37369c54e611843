import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import (
    Any,
    ClassVar,
    Literal,
    Protocol,
    Self,
    TypeAlias,
    TypedDict,
    Unpack,
    final,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "Aligner",
    "Beta",
    "Categorical",
    "Classifier",
    "Comparison",
    "CountTable",
    "Counts",
    "Decisions",
    "Dirichlet",
    "DocumentIndex",
    "Figure",
    "Files",
    "Filter",
    "LanguageModel",
    "Multinomial",
    "Polya",
    "Probabilities",
    "Report",
    "SpreadTraining",
    "State",
    "TermCounts",
    "__version__",
    "alignment_error",
    "character_rules",
    "compare",
    "count_ngrams",
    "document_cosines",
    "document_keywords",
    "estimate",
    "find_duplicates",
    "kenlm",
    "match_documents",
    "run_command",
    "run_shard",
    "score_columns",
    "symmetrize",
    "vector_cosine",
]
__version__: str
kenlm: ModuleType

def run_command(args: Sequence[str]) -> int: ...

_Path: TypeAlias = str | os.PathLike[str]
_Floats: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]

# Text

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Text: TypeAlias = str | Iterable[str]
_Texts: TypeAlias = Iterable[_Text | None] | _ArrowArray | _ArrowStream
_Input: TypeAlias = _Texts | Files | os.PathLike[str]

class _Resources(TypedDict, total=False):
    threads: int | None
    memory: int | str | None
    temp_dir: _Path | None
    progress: bool | Callable[[str, int, int | None], object] | None

_Paths: TypeAlias = _Path | Iterable[_Path] | Files

class _Reading(TypedDict, total=False):
    format: str | None
    field: str | int
    encoding: str
    skip_invalid: bool
    quoting: bool
    header: bool
    sheet: str | None

class _Tokenizing(_Resources, total=False):
    tokens: str | None
    lowercase: bool | None
    normalize: str | None

class _Rewriting(_Resources, _Reading, total=False):
    prefix: str

@final
class Files:
    _OPTIONS: ClassVar[list[str]]
    @property
    def _options(self) -> dict[str, Any]: ...
    def __new__(cls, paths: _Paths, **options: Unpack[_Reading]) -> Self: ...
    @property
    def paths(self) -> list[Path]: ...

@final
class Figure:
    def to_svg(self) -> str: ...
    def to_png(self) -> bytes: ...
    def save(self, path: _Path) -> None: ...

# Language models

_Estimator: TypeAlias = Literal["mle", "add-one", "posterior-mean", "map", "held-out"]
_Smoothing: TypeAlias = (
    _Estimator | Literal["kneser-ney", "dirichlet", "witten-bell", "katz", "stupid-backoff"]
)
_Alpha: TypeAlias = float | Literal["auto"] | None
_Format: TypeAlias = Literal["tgm", "arpa"]

class _Counting(_Tokenizing, total=False):
    vocabulary: _Input | None
    vocabulary_size: int | None
    counts: bool

class _Estimating(_Counting, total=False):
    strength: _Alpha | Iterable[float]
    min_context_count: int
    dev: _Input | None
    length: Literal["end-marker", "direct"]
    prune: int | Iterable[int] | None
    count_unknown: bool

class _Training(_Estimating, total=False):
    smoothing: _Smoothing
    alpha: _Alpha

class _TrainingOnFiles(_Training, _Reading): ...

_Figures: TypeAlias = NDArray[np.uint8]

@final
class Decisions:
    BUCKETS: tuple[str, str, str]
    FLAWS: list[str]
    @staticmethod
    def measure(filter: Filter, texts: _Texts, **options: Unpack[_Resources]) -> _Figures: ...
    @staticmethod
    def warn_of_overlap(in_sample: int) -> None: ...
    def __new__(cls, filter: Filter, blocks: Callable[[], Iterable[_Figures]]) -> Self: ...
    def classes(self, block: int, figures: _Figures) -> NDArray[np.int8]: ...

def run_shard(
    task: str, owner: Filter | LanguageModel, detailed: bool, **options: Unpack[_Resources]
) -> str: ...
def score_columns(
    model: LanguageModel, texts: _Texts, **options: Unpack[_Resources]
) -> dict[str, NDArray[Any]]: ...

@final
class SpreadTraining:
    def __new__(
        cls,
        output: _Path,
        inputs: Sequence[_Path],
        shared_dir: _Path | None,
        division: tuple[int, int],
        order: int,
        **options: Any,
    ) -> Self: ...
    @property
    def folder(self) -> Path: ...
    @staticmethod
    def read(folder: _Path, part: int, texts: _Input, **options: Unpack[_Resources]) -> int: ...
    @staticmethod
    def run(folder: _Path, stage: str, task: int, **options: Unpack[_Resources]) -> int: ...
    def next_stage(self) -> tuple[str, int] | None: ...
    def finish(self) -> dict[str, Any]: ...
    def close(self) -> None: ...

class _Comparing(_Estimating, total=False):
    order: int | Iterable[int]
    smoothing: _Smoothing | Iterable[_Smoothing]
    alpha: _Alpha | Iterable[_Alpha]

class _Evaluation(TypedDict):
    sentences: int
    tokens: int
    oov: int
    log10_prob: float
    cross_entropy_bits: float
    perplexity: float
    perplexity_without_oov: float
    impossible: int
    dropped_markers: int
    skipped_invalid: int
    records_without_text: int

@final
class State:
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...

@final
class LanguageModel:
    @staticmethod
    def train(sentences: _Input, order: int = 5, **options: Unpack[_Training]) -> LanguageModel: ...
    @staticmethod
    def train_files(
        paths: _Paths, order: int = 5, **options: Unpack[_TrainingOnFiles]
    ) -> LanguageModel: ...
    @staticmethod
    def load(
        path: _Path, *, verify: bool = True, **options: Unpack[_Tokenizing]
    ) -> LanguageModel: ...
    @staticmethod
    def mix(
        models: Sequence[LanguageModel],
        weights: ArrayLike | None = None,
        *,
        dev: _Input | None = None,
        **options: Unpack[_Resources],
    ) -> LanguageModel: ...
    @property
    def order(self) -> int: ...
    @property
    def info(self) -> dict[str, Any]: ...
    @property
    def summary(self) -> dict[str, Any]: ...
    def save(
        self,
        path: _Path,
        *,
        format: _Format | None = None,
        compact: bool = False,
        **options: Unpack[_Resources],
    ) -> None: ...
    def score(self, text: _Text, bos: bool = True, eos: bool = True) -> float: ...
    def score_tokens(self, text: _Text) -> list[tuple[str, float, int, bool]]: ...
    def score_batch(
        self,
        texts: _Texts,
        *,
        measure: Literal["log10_prob", "perplexity", "tokens", "oov"] = "log10_prob",
        **options: Unpack[_Resources],
    ) -> _Floats: ...
    def score_files(
        self,
        paths: _Paths,
        output: _Path,
        *,
        per_token: bool = False,
        **options: Unpack[_Rewriting],
    ) -> dict[str, int]: ...
    def perplexity(self, texts: _Input, **options: Unpack[_Resources]) -> float: ...
    def evaluate(self, texts: _Input, **options: Unpack[_Resources]) -> _Evaluation: ...
    def start(self, bos: bool = True) -> State: ...
    def step(self, state: State, word: str) -> tuple[float, State]: ...
    def next_tokens(self, context: _Text, top: int = 10) -> list[tuple[str, float]]: ...
    def sample(
        self,
        count: int = 1,
        *,
        prompt: str = "",
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        max_tokens: int = 10_000,
        **options: Unpack[_Resources],
    ) -> list[str]: ...
    def prune(
        self,
        threshold: float | None = None,
        *,
        size: int | str | None = None,
        format: _Format = "tgm",
        compact: bool = False,
        **options: Unpack[_Resources],
    ) -> LanguageModel: ...
    def verify(self, **options: Unpack[_Resources]) -> None: ...
    def vocabulary(self) -> list[str]: ...
    def tokenize(self, text: str) -> list[str]: ...
    def __contains__(self, word: str, /) -> bool: ...

class _Rule(TypedDict, total=False):
    keep: float | str | None
    buckets: bool | Iterable[float | str] | None
    min_perplexity: float | None
    max_perplexity: float | None
    max_difference: float | None
    allow: str | Iterable[str] | None
    cuts: float | Iterable[float | None] | None
    keep_blank: bool

@final
class Filter:
    def __new__(
        cls, model: LanguageModel, against: LanguageModel | None = None, **rule: Unpack[_Rule]
    ) -> Self: ...
    def scores(self, texts: _Texts, **options: Unpack[_Resources]) -> dict[str, NDArray[Any]]: ...
    def fit(self, texts: _Texts, **options: Unpack[_Resources]) -> Filter: ...
    def flaws(self, texts: _Texts, **options: Unpack[_Resources]) -> list[str | None]: ...
    def mask(self, texts: _Texts, **options: Unpack[_Resources]) -> NDArray[np.bool_]: ...
    def buckets(self, texts: _Texts, **options: Unpack[_Resources]) -> list[str | None]: ...
    def run(
        self,
        paths: _Paths,
        output: _Path,
        *,
        rejected: _Path | None = None,
        plot: _Path | None = None,
        add_scores: bool = False,
        **options: Unpack[_Rewriting],
    ) -> dict[str, Any]: ...
    def __getnewargs_ex__(self) -> tuple[tuple[object, ...], dict[str, object]]: ...

@final
class Classifier:
    def __new__(
        cls,
        models: Mapping[str, LanguageModel],
        priors: Mapping[str, float] | None = None,
        always_label: bool = False,
    ) -> Self: ...
    @property
    def labels(self) -> list[str]: ...
    def classify(self, text: _Text) -> tuple[str | None, float]: ...
    def probabilities(self, texts: _Texts, **options: Unpack[_Resources]) -> _Floats: ...
    def classify_files(
        self,
        paths: _Paths,
        output: _Path,
        *,
        all: bool = False,
        **options: Unpack[_Rewriting],
    ) -> dict[str, int]: ...

@final
class Comparison:
    @property
    def rows(self) -> list[dict[str, Any]]: ...
    def save(self, path: _Path) -> None: ...
    def plot(self) -> Figure: ...

def compare(sentences: _Input, test: _Input, **options: Unpack[_Comparing]) -> Comparison: ...
def count_ngrams(
    sentences: _Input, path: _Path, order: int = 5, **options: Unpack[_Counting]
) -> dict[str, Any]: ...

# Distributions. One vector gives a `float` and rows give an array, which types cannot tell apart.

class _Sparse(Protocol):
    def tocsr(self) -> Any: ...

@final
class Categorical:
    def __new__(cls, p: ArrayLike) -> Self: ...
    @staticmethod
    def from_counts(counts: ArrayLike) -> Categorical: ...
    @property
    def p(self) -> _Floats: ...
    def log_prob(self, outcomes: ArrayLike, *, threads: int | None = None) -> _Floats | Any: ...
    @overload
    def sample(
        self, size: None = None, *, seed: int | None = None, threads: int | None = None
    ) -> int: ...
    @overload
    def sample(
        self, size: int, *, seed: int | None = None, threads: int | None = None
    ) -> NDArray[np.intp]: ...
    def mode(self) -> int: ...
    def variance(self) -> _Floats: ...
    def entropy_bits(self) -> float: ...
    def cross_entropy_bits(self, model: Categorical) -> float: ...
    def divergence_bits(self, model: Categorical) -> float: ...

class _OfCounts:
    def log_prob(
        self, counts: ArrayLike | _Sparse, *, threads: int | None = None
    ) -> _Floats | Any: ...
    def sample(
        self,
        trials: int,
        size: int | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
    ) -> _Integers: ...
    def mean(self, trials: int) -> _Floats: ...
    def variance(self, trials: int) -> _Floats: ...
    def mode(self, trials: int) -> _Integers: ...

@final
class Multinomial(_OfCounts):
    def __new__(cls, p: ArrayLike) -> Self: ...
    @property
    def p(self) -> _Floats: ...

@final
class Polya(_OfCounts):
    def __new__(cls, alpha: ArrayLike) -> Self: ...
    @staticmethod
    def fit(
        counts: ArrayLike | _Sparse, *, symmetric: bool = False, threads: int | None = None
    ) -> Polya: ...
    @property
    def alpha(self) -> _Floats: ...
    @property
    def dirichlet(self) -> Dirichlet: ...

@final
class Dirichlet:
    def __new__(cls, alpha: ArrayLike) -> Self: ...
    @staticmethod
    def symmetric(alpha: float, outcomes: int) -> Dirichlet: ...
    @staticmethod
    def fit(p: ArrayLike, *, symmetric: bool = False, threads: int | None = None) -> Dirichlet: ...
    @property
    def alpha(self) -> _Floats: ...
    @property
    def concentration(self) -> float: ...
    def posterior(self, counts: ArrayLike) -> Dirichlet: ...
    def marginal(self, outcome: int) -> Beta: ...
    def log_prob(
        self, p: ArrayLike, *, log: bool = False, threads: int | None = None
    ) -> _Floats | Any: ...
    def sample(
        self,
        size: int | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
        log: bool = False,
    ) -> _Floats: ...
    def mean(self) -> _Floats: ...
    def mode(self) -> _Floats: ...
    def variance(self) -> _Floats: ...
    def entropy_bits(self) -> float: ...
    def plot(self, labels: Sequence[str] | None = None) -> Figure: ...

@final
class Beta:
    def __new__(cls, a: float, b: float) -> Self: ...
    @property
    def shape(self) -> tuple[float, float]: ...
    @property
    def dirichlet(self) -> Dirichlet: ...
    def log_prob(self, x: float) -> float: ...
    def quantile(self, probability: float) -> float: ...
    def interval(self, level: float = 0.95) -> tuple[float, float]: ...

# Counts. A label is a `str`, and any other object stands for its `str`.

@overload
def estimate(
    counts: Mapping[Any, float] | Counts,
    smoothing: _Estimator | None = None,
    *,
    alpha: ArrayLike | Mapping[Any, float] | None = None,
    held_out: Mapping[Any, float] | Counts | None = None,
) -> dict[str, float]: ...
@overload
def estimate(
    counts: ArrayLike,
    smoothing: _Estimator | None = None,
    *,
    alpha: ArrayLike | None = None,
    held_out: ArrayLike | None = None,
) -> _Floats: ...

@final
class Report:
    @property
    def summary(self) -> dict[str, Any]: ...
    def rows(self) -> list[dict[str, Any]]: ...
    def save(self, path: _Path) -> None: ...

@final
class Counts:
    def __new__(cls, counts: Mapping[Any, float] | Iterable[object]) -> Self: ...
    @staticmethod
    def of_text(texts: _Input, **options: Unpack[_Tokenizing]) -> Counts: ...
    @staticmethod
    def read(
        paths: _Paths,
        columns: Sequence[str] | None = None,
        **options: Unpack[_Reading],
    ) -> Counts: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def total(self) -> float: ...
    def to_numpy(self) -> _Floats: ...
    def items(self) -> list[tuple[str, float]]: ...
    def most_common(self, top: int = 10) -> list[tuple[str, float]]: ...
    def align(self, other: Counts) -> tuple[Counts, Counts]: ...
    def distribution(self) -> Categorical: ...
    def estimate(
        self,
        smoothing: _Estimator | None = None,
        *,
        alpha: ArrayLike | None = None,
        held_out: Counts | None = None,
    ) -> dict[str, float]: ...
    def estimates(
        self,
        *,
        alpha: ArrayLike | None = None,
        held_out: Counts | None = None,
        outcomes: Sequence[str] | None = None,
        top: int | None = None,
    ) -> Report: ...
    def posterior(
        self, *, alpha: ArrayLike | None = None, level: float = 0.95, top: int | None = None
    ) -> Report: ...
    def predict(self, next: object, *, alpha: ArrayLike | None = None) -> Report: ...
    def entropy(
        self,
        against: Counts | None = None,
        *,
        smoothing: _Estimator | None = None,
        alpha: ArrayLike | None = None,
    ) -> dict[str, Any]: ...
    def ranks(self, top: int = 20) -> Report: ...
    def zipf(self) -> tuple[float, float] | None: ...
    def plot_zipf(self) -> Figure: ...
    def plot_posterior(self, outcome: object, *, alpha: ArrayLike | None = None) -> Figure: ...
    def plot_held_out(self, held_out: Counts) -> Figure: ...
    def __getitem__(self, outcome: object, /) -> float: ...
    def __contains__(self, outcome: object, /) -> bool: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[str]: ...

class _Grid:
    def to_numpy(self) -> _Floats: ...
    def seen(self) -> tuple[NDArray[np.intp], NDArray[np.intp], _Floats]: ...
    def plot(self, top: int = 40) -> Figure: ...
    def __getitem__(self, pair: tuple[object, object], /) -> float: ...

@final
class CountTable(_Grid):
    def __new__(cls, pairs: Mapping[tuple[Any, Any], float] | Iterable[Iterable[Any]]) -> Self: ...
    @staticmethod
    def of_text(
        texts: _Input,
        of: Literal["transitions", "word-lengths", "sentences"] = "transitions",
        **options: Unpack[_Tokenizing],
    ) -> CountTable: ...
    @staticmethod
    def read(
        paths: _Paths,
        columns: Sequence[str] | None = None,
        **options: Unpack[_Reading],
    ) -> CountTable: ...
    @property
    def rows(self) -> Counts: ...
    @property
    def columns(self) -> Counts: ...
    @property
    def total(self) -> float: ...
    def cells(self) -> list[tuple[str, str, float]]: ...
    def save(self, path: _Path) -> None: ...
    def joint(self) -> Probabilities: ...
    def given_row(
        self,
        smoothing: _Estimator | None = None,
        *,
        alpha: float | None = None,
        held_out: CountTable | None = None,
    ) -> Probabilities: ...
    def given_column(
        self,
        smoothing: _Estimator | None = None,
        *,
        alpha: float | None = None,
        held_out: CountTable | None = None,
        prior: Mapping[Any, float] | Counts | None = None,
    ) -> Probabilities: ...
    def fit(self, *, symmetric: bool = False) -> tuple[Dirichlet, float]: ...

@final
class Probabilities(_Grid):
    @property
    def rows(self) -> list[str]: ...
    @property
    def columns(self) -> list[str]: ...
    def save(self, path: _Path, *, row: str | None = None, column: str | None = None) -> None: ...

# Documents

class _Effort(TypedDict, total=False):
    threads: int | None
    progress: bool | Callable[[str, int, int | None], object] | None

class _Vectors(_Effort, total=False):
    weighting: Literal["count", "binary", "tfidf", "smooth-tfidf", "bm25"]
    tokens: str
    ngrams: int | tuple[int, int]
    lowercase: bool
    keep_accents: bool
    stop_words: Iterable[str] | _Path | None
    min_df: int | float
    max_df: int | float

_Given: TypeAlias = tuple[_Input, list[str] | None, str | None, str | None, str | None]
_Read: TypeAlias = tuple[list[Any], dict[str, list[Any]], dict[str, list[Any]]] | None
_Matches: TypeAlias = tuple[_Integers, _Integers, _Floats]
_Columns: TypeAlias = NDArray[np.int32]

@final
class DocumentIndex:
    @staticmethod
    def build(documents: _Given, **options: Unpack[_Vectors]) -> DocumentIndex: ...
    def extended(self, documents: _Given, **options: Unpack[_Effort]) -> DocumentIndex: ...
    @staticmethod
    def load(path: _Path, verify: bool) -> DocumentIndex: ...
    def save(self, path: _Path) -> None: ...
    @staticmethod
    def from_bytes(bytes: bytes, lineage: bytes | None) -> DocumentIndex: ...
    def to_bytes(self) -> tuple[bytes, bytes]: ...
    def __len__(self) -> int: ...
    def fields(self) -> tuple[str | None, str | None]: ...
    def next_number(self) -> int | None: ...
    def info(self) -> dict[str, Any]: ...
    def search(self, query: str, is_id: bool, top: int) -> list[tuple[Any, float]]: ...
    def search_batch(
        self, queries: _Given, top: int, **options: Unpack[_Effort]
    ) -> tuple[_Read, list[list[tuple[Any, float]]]]: ...
    def explain(self, query: str, id: str) -> list[tuple[str, float]]: ...

def match_documents(
    left: tuple[_Given, str | None],
    right: tuple[_Given, str | None],
    threshold: float,
    top: int,
    unmatched: bool,
    **options: Unpack[_Vectors],
) -> tuple[_Matches, _Read, _Read]: ...
def find_duplicates(
    documents: _Given, threshold: float | None, pairs: bool, **options: Unpack[_Vectors]
) -> tuple[_Matches, _Read]: ...
def document_cosines(
    texts: _Texts, rows: int, first_column: int, **options: Unpack[_Vectors]
) -> _Floats: ...
def document_keywords(
    documents: _Given, top: int, **options: Unpack[_Vectors]
) -> tuple[_Integers, _Integers, list[str], _Floats, _Read]: ...
def vector_cosine(a: ArrayLike, b: ArrayLike) -> float: ...
def character_rules(text: str) -> tuple[str, str]: ...

@final
class TermCounts:
    def __new__(
        cls,
        texts: _Texts,
        analyzer: str,
        shortest: int,
        lowercase: bool,
        ngram_range: tuple[int, int],
        stop_words: Sequence[str],
        threads: int | None,
    ) -> Self: ...
    @property
    def rows(self) -> int: ...
    @property
    def characters(self) -> str: ...
    def frequencies(self) -> NDArray[np.uint32]: ...
    def totals(self) -> NDArray[np.uint64]: ...
    def vocabulary(self, columns: _Columns) -> dict[str, int]: ...
    def columns(self, vocabulary: dict[str, int]) -> _Columns: ...
    def counts(self, columns: _Columns) -> tuple[_Integers, _Columns, NDArray[np.uint64]]: ...
    def weights(
        self,
        columns: _Columns,
        binary: bool,
        sublinear: bool,
        idf: ArrayLike | None,
        norm: str | None,
    ) -> tuple[_Floats, _Columns, NDArray[np.uint64]]: ...

# Word alignment

_Pairs: TypeAlias = Iterable[Sequence[_Text | None] | Mapping[str, object]] | _Input
_Flaw: TypeAlias = Literal[
    "empty",
    "garbled",
    "copied",
    "swapped",
    "language",
    "unrelated",
    "numbers",
    "partial",
    "shuffled",
    "repeated",
]
_Links: TypeAlias = Iterable[Iterable[Sequence[int]]] | _Path
_Direction: TypeAlias = Literal["both", "forward", "reverse"]
_Symmetrization: TypeAlias = Literal[
    "intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and"
]

class _Directing(_Resources, total=False):
    direction: _Direction | None

class _Pairing(_Directing, total=False):
    target: _Input | None
    columns: Sequence[int] | Sequence[str] | None

class _Judging(_Resources, total=False):
    target: _Input | None
    columns: Sequence[int] | Sequence[str] | None
    min_score: float | None
    allow: _Flaw | Iterable[_Flaw] | None

class _Drawing(_Directing, total=False):
    method: _Symmetrization | None
    threshold: float | None

class _Linking(_Pairing, _Drawing): ...

class _Aligning(_Pairing, _Tokenizing, total=False):
    algorithm: Literal["hmm", "diagonal", "model1"]
    smoothing: Literal["mle", "posterior-mean", "variational"] | None
    alpha: float | None
    iterations: int | None

@final
class Aligner:
    @staticmethod
    def train(pairs: _Pairs, **options: Unpack[_Aligning]) -> Aligner: ...
    @staticmethod
    def load(path: _Path) -> Aligner: ...
    def save(self, path: _Path) -> None: ...
    def align(self, pairs: _Pairs, **options: Unpack[_Linking]) -> list[list[tuple[int, int]]]: ...
    def probabilities(
        self, pairs: _Pairs, **options: Unpack[_Linking]
    ) -> list[dict[tuple[int, int], float]]: ...
    def score(self, pairs: _Pairs, **options: Unpack[_Pairing]) -> _Floats: ...
    def flaws(self, pairs: _Pairs, **options: Unpack[_Judging]) -> list[_Flaw | None]: ...
    def lexicon(
        self,
        *,
        top: int | None = None,
        min_probability: float = 0.0,
        min_count: float = 0.0,
        direction: Literal["forward", "reverse"] | None = None,
    ) -> dict[str | None, dict[str, float]]: ...
    def plot(self, source: _Text, target: _Text, **options: Unpack[_Drawing]) -> Figure: ...

def symmetrize(
    forward: _Links, reverse: _Links, method: _Symmetrization = "grow-diag-final-and"
) -> list[list[tuple[int, int]]]: ...
def alignment_error(
    links: _Links,
    gold: _Links,
    possible: _Links | None = None,
    *,
    gold_first: bool = False,
    gold_from: int | None = None,
) -> dict[str, float]: ...
