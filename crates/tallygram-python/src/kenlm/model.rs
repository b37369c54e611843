use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyIterator, PyList, PyString, PyTuple};
use tallygram::internal::lm::{WordScores, into_kenlm_model, score_verbatim};
use tallygram::lm::{Ends, Model, Ngrams, Score, UNKNOWN_ID, WordScore};

use super::{Config, FullScoreReturn, KenlmState};
use crate::arguments::{Object, truth, wrong_type};
use crate::error::OrRaise;
use crate::job::{Job, on_text};
use crate::lm::Context;
use crate::progress::Display;

/// A language model, from ARPA, a KenLM binary or a `.tgm` file.
///
/// >>> from tallygram import kenlm
/// >>> lm.save("model.arpa")
/// >>> model = kenlm.Model("model.arpa")
/// >>> model.score("the cat sat") == lm.score("the cat sat")
/// True
/// >>> [(length, oov) for _, length, oov in model.full_scores("the cat purred")]
/// [(2, False), (3, False), (1, True), (1, False)]
#[pyclass(frozen, subclass, name = "Model", module = "tallygram.kenlm")]
pub struct KenlmModel(OnceLock<Loaded>);

struct Loaded {
    model: Model,
    start: Context,
    path: Py<PyBytes>,
}

impl KenlmModel {
    #[inline]
    fn loaded(&self) -> PyResult<&Loaded> {
        self.0.get().ok_or_else(|| PyValueError::new_err("Model.__init__ has not been called"))
    }

    #[inline]
    fn scored<T: Send>(
        &self,
        sentence: &Object,
        ends: Ends,
        read: impl FnOnce(WordScores) -> T + Send,
    ) -> PyResult<T> {
        let (model, bytes) = (&self.loaded()?.model, bytes_of(sentence)?);
        on_text(sentence.py(), bytes.len(), || score_verbatim(model, bytes, ends, read)).or_raise()
    }

    /// The two states may be one object.
    #[inline(always)]
    fn step(&self, before: &KenlmState, word: &Object, after: &KenlmState) -> PyResult<WordScore> {
        let model = &self.loaded()?.model;
        let word = model.word_id(bytes_of(word)?);
        let mut context = after.0.borrow_mut();
        if !std::ptr::eq(before, after) {
            context.clone_from(&before.0.borrow());
        }
        Ok(context.advance(model, word))
    }
}

#[pymethods]
#[allow(non_snake_case)]
impl KenlmModel {
    // Loading is left to `__init__`, so that a subclass can have other arguments.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<PyTuple>, _kwargs: Option<&Bound<PyDict>>) -> Self {
        Self(OnceLock::new())
    }

    #[pyo3(signature = (path, config = None))]
    fn __init__(&self, path: &Object, config: Option<&Config>) -> PyResult<()> {
        let (py, os) = (path.py(), path.py().import("os")?);
        let absolute = os.getattr("path")?.call_method1("abspath", (path,))?;
        let file: PathBuf = os.call_method1("fsdecode", (&absolute,))?.extract()?;
        let shows_progress =
            config.is_none_or(|config| config.show_progress) && std::io::stderr().is_terminal();
        let display = Display::of(&PyBool::new(py, shows_progress))?;
        let model = Job::new(py, None, display)
            .run(|runtime| into_kenlm_model(Ngrams::read(&file, runtime)?, runtime))
            .map_err(|error| match error.value(py) {
                cause if cause.is_instance_of::<PyValueError>() => {
                    PyOSError::new_err(format!("Cannot read model '{}' ({cause})", file.display()))
                }
                _ => error,
            })?;
        let path = os.call_method1("fsencode", (absolute,))?.cast_into()?.unbind();
        let loaded = Loaded { start: Context::start(&model).or_raise()?, model, path };
        self.0.set(loaded).map_err(|_| PyValueError::new_err("the model is already loaded"))
    }

    /// The absolute path of its file.
    #[getter]
    fn path(&self) -> PyResult<&Py<PyBytes>> {
        Ok(&self.loaded()?.path)
    }

    /// The length of its longest n-grams.
    #[getter]
    fn order(&self) -> PyResult<usize> {
        Ok(self.loaded()?.model.order())
    }

    /// The log10 probability of the words: after `<s>` if `bos`, and with `</s>` if `eos`.
    #[pyo3(signature = (sentence, bos = true, eos = true))]
    fn score(
        &self,
        sentence: &Object,
        #[pyo3(from_py_with = truth)] bos: bool,
        #[pyo3(from_py_with = truth)] eos: bool,
    ) -> PyResult<f64> {
        self.scored(sentence, Ends { start: bos, end: eos }, |scores| scores.log10_prob())
    }

    /// The perplexity of one sentence, counting `</s>`.
    fn perplexity(&self, sentence: &Object) -> PyResult<f64> {
        self.scored(sentence, Ends::BOTH, |scores| {
            let (log10_prob, tokens) = (scores.log10_prob(), scores.iter().len() as u64);
            Score { log10_prob, tokens, ..Score::default() }.perplexity()
        })
    }

    /// For each word, and for `</s>` if `eos`: `(log10 probability, n-gram length, is unknown)`.
    #[pyo3(signature = (sentence, bos = true, eos = true))]
    fn full_scores<'py>(
        &self,
        sentence: &Object<'py>,
        #[pyo3(from_py_with = truth)] bos: bool,
        #[pyo3(from_py_with = truth)] eos: bool,
    ) -> PyResult<Bound<'py, PyIterator>> {
        let (model, ends) = (&self.loaded()?.model, Ends { start: bos, end: eos });
        let fields = |score: WordScore| (score.log10_prob, score.ngram_length, score.is_oov);
        let list = |scores: WordScores| PyList::new(sentence.py(), scores.iter().map(fields));
        score_verbatim(model, bytes_of(sentence)?, ends, list).or_raise()??.try_iter()
    }

    /// Sets a state to the start of a sentence.
    fn BeginSentenceWrite(&self, state: &KenlmState) -> PyResult<()> {
        state.0.replace(self.loaded()?.start.clone());
        Ok(())
    }

    /// Sets a state to the empty context.
    fn NullContextWrite(&self, state: &KenlmState) {
        state.0.take();
    }

    /// The log10 probability of a word after `in_state`. The state after it goes to `out_state`.
    fn BaseScore(
        &self,
        in_state: &KenlmState,
        word: &Object,
        out_state: &KenlmState,
    ) -> PyResult<f32> {
        Ok(self.step(in_state, word, out_state)?.log10_prob)
    }

    /// `BaseScore` with the n-gram's length, and whether the word is unknown.
    fn BaseFullScore(
        &self,
        in_state: &KenlmState,
        word: &Object,
        out_state: &KenlmState,
    ) -> PyResult<FullScoreReturn> {
        let score = self.step(in_state, word, out_state)?;
        Ok(FullScoreReturn::new(score.log10_prob, score.ngram_length.into(), score.is_oov))
    }

    fn __contains__(&self, word: &Object) -> PyResult<bool> {
        Ok(self.loaded()?.model.word_id(bytes_of(word)?) != UNKNOWN_ID)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let name = py.import("os.path")?.call_method1("basename", (self.path()?,))?;
        Ok(format!("<Model from {}>", name.repr()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>(), (self.path()?,)).into_pyobject(py)
    }
}

#[inline(always)]
fn bytes_of<'a>(text: &'a Object) -> PyResult<&'a [u8]> {
    if let Ok(text) = text.cast_exact::<PyString>().or_else(|_| text.cast()) {
        Ok(text.to_str()?.as_bytes())
    } else {
        text.cast::<PyBytes>()
            .map(|bytes| bytes.as_bytes())
            .map_err(|_| wrong_type("str or bytes", text))
    }
}
