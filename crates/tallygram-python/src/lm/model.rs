use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use tallygram::internal::lm::{choose_format, mix};
use tallygram::lm::{
    Ends, Evaluation, Model, Ngrams, Predictor, PruneTo, SampleOptions, Score, UNKNOWN_ID,
};
use tallygram::store::Output;
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Runtime, Summary};

use super::storage::{self, MappedFile};
use super::{Context, State, records, train};
use crate::arguments::{
    Keywords, Object, byte_size, natural, optional_natural, optional_positive, seed_or_fresh,
};
use crate::arrays::{Array, filled, vector};
use crate::error::OrRaise;
use crate::input::{Files, Text};
use crate::job::{Job, on_text};
use crate::report::{Dict, dictionary};

/// An n-gram language model. Make one with `train`, `train_files` or `load`.
///
/// It never changes, so threads can share it. It pickles: by its path if it is mapped from a
/// `.tgm` file or a KenLM binary, so that processes share that memory, and otherwise whole.
///
/// A text is a `str`, each of whose lines is a sentence, or a list of tokens. Many texts are any
/// iterable of those, or a column of pandas, Polars or Arrow.
///
/// Calls with `**options` take `threads`, `memory` (such as `"4G"`), `temp_dir` and `progress`,
/// which is `True` or a function of the stage's name, the amount done and the total.
///
/// >>> sentences = ["the cat sat", "the dog sat", "the cat ran", "a bird sang"]
/// >>> lm = tg.LanguageModel.train(sentences, order=3)
/// >>> lm.score("the cat sat") > lm.score("sat cat the")
/// True
#[pyclass(frozen, module = "tallygram")]
pub struct LanguageModel {
    pub(super) model: Model,
    pub(super) file: Option<MappedFile>,
    summary: Py<PyDict>,
    /// The latest, with the index that it has built. It is only locked with the GIL held.
    predictor: Mutex<Option<Arc<Predictor>>>,
}

impl LanguageModel {
    fn new(model: Model, file: Option<MappedFile>, summary: Dict) -> Self {
        Self { model, file, summary: summary.unbind(), predictor: Mutex::default() }
    }

    /// The model that a job makes, with its summary.
    pub(super) fn made(
        py: Python,
        job: Job,
        make: impl FnOnce(&Runtime) -> tallygram::Result<(Ngrams, Summary)> + Send,
    ) -> PyResult<Self> {
        let (model, summary) = job.run(|runtime| {
            let (ngrams, summary) = make(runtime)?;
            Ok((ngrams.into_model(runtime)?, summary))
        })?;
        Ok(Self::new(model, None, dictionary(py, &summary)?))
    }

    /// The file that it is mapped from, which no output may replace.
    pub(super) fn path(&self) -> Option<&Path> {
        Some(&self.file.as_ref()?.0)
    }

    /// One at the given temperature, or else at any.
    fn predictor(&self, py: Python, temperature: Option<f64>) -> PyResult<Arc<Predictor>> {
        let suits = |kept: &Arc<Predictor>| temperature.is_none_or(|t| t == kept.temperature());
        if let Some(kept) = self.predictor.lock().unwrap().clone().filter(suits) {
            return Ok(kept);
        }
        let make = |runtime: &_| Predictor::new(&self.model, temperature.unwrap_or(1.0), runtime);
        let predictor = Arc::new(Job::of(py, None)?.run(make)?);
        *self.predictor.lock().unwrap() = Some(predictor.clone());
        Ok(predictor)
    }

    fn evaluation<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Evaluation> {
        let mut job = Job::of(texts.py(), options)?;
        let input = job.input(texts)?;
        job.cut_by(&self.model.description().tokenizer);
        job.run(|runtime| self.model.evaluate(&input, runtime))
    }

    /// A missing text is scored as an empty one, and the places of those are returned too.
    pub(super) fn scores<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<(Vec<Score>, Vec<usize>)> {
        let score = |texts: &[&str], runtime: &_| self.model.score_batch(texts, runtime);
        Job::of(texts.py(), options)?.run_on_texts(texts, self.tokens(), 1, score)
    }

    #[inline]
    pub fn tokens(&self) -> &Tokens {
        &self.model.description().tokenizer.tokens
    }

    #[inline]
    pub(super) fn with_text<T: Send>(
        &self,
        text: &Object,
        work: impl FnOnce(&str) -> T + Send,
    ) -> PyResult<T> {
        let (py, text) = (text.py(), Text::required(text, self.tokens())?);
        let text = text.get().unwrap_or_default();
        Ok(on_text(py, text.len(), || work(text)))
    }
}

#[pymethods]
impl LanguageModel {
    /// Estimates a model from texts, which are read once and need not fit in memory.
    ///
    /// smoothing: `"kneser-ney"`, or `"mle"`, `"add-one"`, `"posterior-mean"`, `"map"`,
    ///   `"held-out"`, `"dirichlet"`, `"witten-bell"`, `"katz"` or `"stupid-backoff"`.
    /// alpha, strength: the pseudo-count of posterior-mean and map, and the prior's strength for
    ///   dirichlet. Left out, they are tuned on `dev`, or else on a share of the sentences.
    /// min_context_count: makes the one-context estimators use a context seen this often.
    /// tokens, lowercase: `"whitespace"`, or `"words"`, `"chars"`, `"letters"` or
    ///   `"sentencepiece:FILE"`.
    /// normalize: `"ccnet"` or `"datatrove"` rewrites each text first, and makes it one sentence.
    /// prune: for each order, the count at or below which an n-gram is left out.
    /// vocabulary, vocabulary_size: the words to keep, as a list, a file or a number. N-grams with
    ///   other words are left out, or with `count_unknown=True` are counted with `<unk>`.
    /// length: `"end-marker"` predicts `</s>`, and `"direct"` the sentence's length.
    ///
    /// >>> lm = tg.LanguageModel.train([["a", "b"], ["a", "c"]], order=2, smoothing="mle")
    /// >>> round(10 ** lm.score("a b"), 4)
    /// 0.5
    #[staticmethod]
    #[pyo3(signature = (sentences, order = 5, **options))]
    fn train<'py>(
        sentences: &Object<'py>,
        #[pyo3(from_py_with = natural)] order: usize,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        train::train(sentences.py(), order, options, |job, _| job.input(sentences))
    }

    /// Estimates a model from files or folders, with the options of `train` and of `Files`.
    ///
    /// With `counts=True`, the files are those that `count_ngrams` writes.
    ///
    /// >>> _ = Path("corpus.txt").write_text("the cat sat\nthe dog sat\n")
    /// >>> tg.LanguageModel.train_files(["corpus.txt"], order=2).summary["sentences"]
    /// 2
    #[staticmethod]
    #[pyo3(signature = (paths, order = 5, **options))]
    fn train_files<'py>(
        paths: &Object<'py>,
        #[pyo3(from_py_with = natural)] order: usize,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        train::train(paths.py(), order, options, |_, options| Files::open(paths, options))
    }

    /// Opens a `.tgm` file, ARPA or a KenLM binary. The content tells which it is.
    ///
    /// Files from other tools do not say how their text was cut: `tokens`, `lowercase` and
    /// `normalize` can, as in `load("en.arpa.bin", tokens="sentencepiece:en.sp.model", normalize="ccnet")`.
    ///
    /// >>> lm.save("model.arpa.gz")
    /// >>> tg.LanguageModel.load("model.arpa.gz").order
    /// 3
    #[staticmethod]
    #[pyo3(signature = (path, *, verify = true, **options))]
    fn load<'py>(
        py: Python<'py>,
        path: PathBuf,
        verify: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        let options = Keywords::new(options)?;
        let (job, tokenizer) = (Job::taking(py, &options)?, options.tokenizer()?);
        options.finish()?;
        let (model, file) = job.run(|runtime| storage::load(&path, verify, tokenizer, runtime))?;
        Ok(Self::new(model, file, PyDict::new(py)))
    }

    /// Writes it as the name says: `.tgm`, or `.arpa` or `.lm`, plain or compressed.
    ///
    /// Any other name needs a `format`, `"tgm"` or `"arpa"`. `compact` rounds the weights, for a
    /// `.tgm` file of about half the size. The file appears whole or not at all.
    #[pyo3(signature = (path, *, format = None, compact = false, **options))]
    fn save<'py>(
        &self,
        py: Python<'py>,
        path: PathBuf,
        format: Option<&str>,
        compact: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<()> {
        let format = choose_format(&path, ("format", format), compact).or_raise()?;
        let ngrams = Ngrams::from(self.model.clone());
        Job::of(py, options)?
            .run(|runtime| ngrams.save(Output::create(&path, [])?, format, runtime))
    }

    /// The log10 probability of a text: after `<s>` if `bos`, and with `</s>` if `eos`.
    ///
    /// >>> lm.score("the cat", eos=False) > lm.score("the cat")
    /// True
    #[pyo3(signature = (text, bos = true, eos = true))]
    fn score(&self, text: &Object, bos: bool, eos: bool) -> PyResult<f64> {
        self.with_text(text, |text| self.model.score_fragment(text, Ends { start: bos, end: eos }))
    }

    /// For each token and each `</s>`: `(token, log10 probability, n-gram length, is unknown)`.
    ///
    /// >>> [token for token, _, _, unknown in lm.score_tokens("the cat purred") if unknown]
    /// ['purred']
    fn score_tokens(&self, text: &Object) -> PyResult<Vec<(String, f32, u8, bool)>> {
        let tokens = self.with_text(text, |text| self.model.score_tokens(text))?.into_iter();
        Ok(tokens.map(|(token, s)| (token, s.log10_prob, s.ngram_length, s.is_oov)).collect())
    }

    /// The `score` of each text, or NaN for a missing one. It is much faster than a loop.
    ///
    /// `measure` may ask for each text's `"perplexity"`, `"tokens"` or `"oov"` instead.
    ///
    /// >>> lm.score_batch(["the cat sat", None, "a dog purred"], measure="oov")
    /// array([ 0., nan,  1.])
    #[pyo3(signature = (texts, *, measure = "log10_prob", **options))]
    fn score_batch<'py>(
        &self,
        texts: &Object<'py>,
        measure: &str,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Array<'py, f64>> {
        let (py, measure) = (texts.py(), super::scores::measure(measure)?);
        let (scores, missing) = self.scores(texts, options)?;
        filled(py, &[scores.len()], |out| {
            out.iter_mut().zip(&scores).for_each(|(out, score)| *out = measure(score));
            missing.into_iter().for_each(|row| out[row] = f64::NAN);
            Ok(())
        })
    }

    /// Writes the records of files or folders to `output` with their scores, as `lm score` does.
    ///
    /// `prefix` goes before the names of the added fields. The other options are those of `Files`.
    ///
    /// >>> _ = Path("posts.jsonl").write_text('{"text": "the cat sat"}')
    /// >>> lm.score_files("posts.jsonl", "scored.jsonl")["records_without_text"]
    /// 0
    #[pyo3(signature = (paths, output, *, per_token = false, **options))]
    fn score_files<'py>(
        &self,
        paths: &Object<'py>,
        output: PathBuf,
        per_token: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Dict<'py>> {
        let score = |to, _: &_, runtime: &_| self.model.score_records(to, per_token, runtime);
        let written = records::rewrite(paths, &[output], &[self], true, options, score)?;
        dictionary(paths.py(), &written.summary())
    }

    /// The perplexity of many texts together, or of the file that a `Path` or `Files` names.
    ///
    /// >>> lm.perplexity(sentences) < lm.perplexity(["sat dog a"])
    /// True
    #[pyo3(signature = (texts, **options))]
    fn perplexity<'py>(&self, texts: &Object<'py>, options: Option<&Dict<'py>>) -> PyResult<f64> {
        Ok(self.evaluation(texts, options)?.score.perplexity())
    }

    /// `perplexity` with all that goes into it, under the keys of `tallygram lm eval --json`.
    ///
    /// >>> result = lm.evaluate(["the cat purred"])
    /// >>> result["sentences"], result["tokens"], result["oov"]
    /// (1, 4, 1)
    #[pyo3(signature = (texts, **options))]
    fn evaluate<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Dict<'py>> {
        dictionary(texts.py(), &self.evaluation(texts, options)?.summary())
    }

    /// The state at the start of a sentence, or without `bos` that of no context at all.
    #[pyo3(signature = (bos = true))]
    fn start(&self, bos: bool) -> PyResult<State> {
        Ok(State(if bos { Context::start(&self.model).or_raise()? } else { Context::default() }))
    }

    /// The log10 probability of one token after a state, and the state after it.
    ///
    /// >>> total, state = 0, lm.start()
    /// >>> for word in ["the", "cat", "sat", "</s>"]:
    /// ...     score, state = lm.step(state, word)
    /// ...     total += score
    /// >>> total == lm.score("the cat sat")
    /// True
    fn step(&self, state: &State, word: &str) -> (f32, State) {
        let mut next = state.0.clone();
        let score = next.advance(&self.model, self.model.token_id(word));
        (score.log10_prob, State(next))
    }

    /// The most probable tokens after the start of a sentence, each with its probability.
    ///
    /// >>> [token for token, _ in lm.next_tokens("the", top=2)]
    /// ['cat', 'dog']
    #[pyo3(signature = (context, top = 10))]
    fn next_tokens(
        &self,
        context: &Object,
        #[pyo3(from_py_with = natural)] top: usize,
    ) -> PyResult<Vec<(String, f64)>> {
        let (py, context) = (context.py(), Text::required(context, self.tokens())?);
        let (predictor, context) = (self.predictor(py, None)?, context.get().unwrap_or_default());
        py.detach(|| predictor.next_tokens(context, top)).or_raise()
    }

    /// Draws sentences that begin with `prompt`. The same seed gives the same ones.
    ///
    /// A `temperature` below 1 favours probable tokens, and `top_k` allows only so many of them.
    ///
    /// >>> lm.sample(1, prompt="a", top_k=1)
    /// ['a bird sang']
    #[pyo3(signature = (
        count = 1, *, prompt = "", seed = None, temperature = 1.0, top_k = None,
        max_tokens = 10_000, **options
    ))]
    #[allow(clippy::too_many_arguments)]
    fn sample<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = natural)] count: u64,
        prompt: &str,
        #[pyo3(from_py_with = optional_natural)] seed: Option<u64>,
        temperature: f64,
        #[pyo3(from_py_with = optional_positive)] top_k: Option<NonZero<usize>>,
        #[pyo3(from_py_with = natural)] max_tokens: usize,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Vec<String>> {
        let (prompt, seed) = (prompt.to_owned(), seed_or_fresh(seed));
        let wanted = SampleOptions { count, prompt, seed, top_k, max_tokens };
        let (job, predictor) = (Job::of(py, options)?, self.predictor(py, Some(temperature))?);
        let mut sentences = Vec::new();
        job.run(|runtime| {
            predictor.sample(&wanted, runtime, |lines| {
                sentences.extend(lines.split_terminator('\n').map(String::from));
                Ok(())
            })
        })?;
        Ok(sentences)
    }

    /// Interpolates models into one, by the given `weights` or by those that suit `dev` best.
    ///
    /// >>> other = tg.LanguageModel.train(["a fish swam"], order=2)
    /// >>> mixed = tg.LanguageModel.mix([lm, other], dev=["the cat sat", "a fish sat"])
    /// >>> "fish" in mixed, round(sum(mixed.summary["weights"]), 6)
    /// (True, 1.0)
    #[staticmethod]
    #[pyo3(signature = (models, weights = None, *, dev = None, **options))]
    fn mix<'py>(
        py: Python<'py>,
        models: Vec<Py<Self>>,
        weights: Option<&Object<'py>>,
        dev: Option<&Object<'py>>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        if weights.is_some() == dev.is_some() {
            return Err(PyTypeError::new_err("give either weights or dev"));
        }
        let (mut job, weights) = (Job::of(py, options)?, weights.map(vector).transpose()?);
        let dev = dev.map(|dev| job.second_input(dev)).transpose()?;
        let models = Vec::from_iter(models.iter().map(|model| model.get().model.clone()));
        if let Some(first) = models.first() {
            job.cut_by(&first.description().tokenizer);
        }
        let weights = weights.unwrap_or_default();
        Self::made(py, job, |runtime| mix(models, weights, dev, runtime, |mixed, _| Ok(mixed)))
    }

    /// A model without the n-grams that matter least.
    ///
    /// It lacks each that alone would raise perplexity by less than the share `threshold`, or as
    /// many as bring its file to `size`, such as `"50M"`, when saved with `format` and `compact`.
    ///
    /// >>> sum(lm.prune(threshold=0.02).info["ngrams"]) < sum(lm.info["ngrams"])
    /// True
    #[pyo3(signature = (threshold = None, *, size = None, format = "tgm", compact = false, **options))]
    fn prune<'py>(
        &self,
        py: Python<'py>,
        threshold: Option<f64>,
        size: Option<&Object>,
        format: &str,
        compact: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        let format = choose_format(Path::new(""), ("format", Some(format)), compact).or_raise()?;
        let target = match (threshold, size) {
            (Some(threshold), None) => PruneTo::Threshold(threshold),
            (None, Some(size)) => PruneTo::Size { bytes: byte_size(size)?, format },
            _ => return Err(PyTypeError::new_err("give either threshold or size")),
        };
        Self::made(py, Job::of(py, options)?, |runtime| {
            self.model.prune(target, runtime).map(|(ngrams, pruned)| (ngrams, pruned.summary()))
        })
    }

    /// Checks every byte of a `.tgm` file against its checksums, as `load` does unless it is
    /// given `verify=False`.
    #[pyo3(signature = (**options))]
    fn verify<'py>(&self, py: Python<'py>, options: Option<&Dict<'py>>) -> PyResult<()> {
        Job::of(py, options)?.run(|runtime| self.model.verify(runtime))
    }

    /// The length of its longest n-grams.
    #[getter]
    fn order(&self) -> usize {
        self.model.order()
    }

    /// Its sizes and settings, tuned ones included.
    #[getter]
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dictionary(py, &self.model.summary())
    }

    /// What the training, mixing or pruning that made it saw and did. A loaded model has nothing.
    #[getter]
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        self.summary.bind(py).copy()
    }

    /// Its words: `<unk>`, `<s>`, `</s>`, and then the others.
    fn vocabulary(&self) -> PyResult<Vec<std::borrow::Cow<'_, str>>> {
        self.model.check_vocabulary().or_raise()?;
        Ok(self.model.vocabulary().words().map(String::from_utf8_lossy).collect())
    }

    /// The tokens that it cuts a text into.
    fn tokenize(&self, text: &str) -> Vec<String> {
        self.model.description().tokenizer.tokenize(text)
    }

    fn __contains__(&self, word: &str) -> bool {
        self.model.token_id(word) != UNKNOWN_ID
    }

    fn __repr__(&self) -> String {
        let ngrams: u64 = self.model.description().ngrams.iter().sum();
        format!("<LanguageModel of order {} with {ngrams} n-grams>", self.order())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let tokenizer = self.model.description().tokenizer.to_record();
        let arguments = (storage::pickled(py, self)?, tokenizer, &self.summary);
        (py.get_type::<Self>().getattr("_unpickle")?, arguments).into_pyobject(py)
    }

    #[staticmethod]
    fn _unpickle(source: &Object, tokenizer: &str, summary: Dict) -> PyResult<Self> {
        let (model, file) =
            storage::unpickled(source, Tokenizer::from_record(tokenizer).or_raise()?)?;
        Ok(Self::new(model, file, summary))
    }
}
