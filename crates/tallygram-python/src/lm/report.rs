//! The library's results as dictionaries, under the keys of the command's `--json`.

use std::ffi::CString;

use numpy::PyArray1;
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tallygram::lm::{Candidate, Evaluation, Model, Score, TrainSummary};
use tallygram::records::Written;

pub type Dict<'py> = Bound<'py, PyDict>;

macro_rules! dict {
    ($py:expr, { $($key:literal: $value:expr),* $(,)? }) => {{
        let dict = pyo3::types::PyDict::new($py);
        $(dict.set_item($key, $value)?;)*
        dict
    }};
}
pub(super) use dict;

/// What the command would say in a note.
pub fn warn(py: Python, note: &str) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(note)?, 1)
}

pub fn written(py: Python<'_>, written: Written) -> PyResult<Dict<'_>> {
    Ok(dict!(py, {
        "records_without_text": written.skipped.without_text,
        "skipped_invalid": written.skipped.invalid,
        "shards": written.shards,
        "resumed": written.resumed,
    }))
}

/// Also warns of what would surprise.
pub fn training<'py>(py: Python<'py>, summary: &TrainSummary) -> PyResult<Dict<'py>> {
    if let Some(note) = summary.fallback_note() {
        warn(py, &note)?;
    }
    Ok(dict!(py, {
        "sentences": summary.sentences,
        "tokens": summary.tokens,
        "unknown_tokens": summary.unknown_tokens,
        "dropped_markers": summary.stray_markers,
        "skipped_invalid": summary.skipped.invalid,
        "records_without_text": summary.skipped.without_text,
        "tuning_tokens": summary.tuning_tokens,
        "pruned": &summary.pruned,
        "discounts": Vec::from_iter(summary.discounts.iter().map(|each| each.amounts)),
        "scratch_bytes": summary.scratch_bytes,
    }))
}

pub fn evaluation<'py>(py: Python<'py>, evaluation: &Evaluation) -> PyResult<Dict<'py>> {
    let score = evaluation.score;
    Ok(dict!(py, {
        "sentences": evaluation.sentences,
        "tokens": score.tokens,
        "oov": score.oov,
        "log10_prob": score.log10_prob,
        "cross_entropy_bits": score.cross_entropy_bits(),
        "perplexity": score.perplexity(),
        "perplexity_without_oov": score.perplexity_without_oov(),
        "impossible": score.impossible,
        "dropped_markers": evaluation.stray_markers,
        "skipped_invalid": evaluation.skipped.invalid,
        "records_without_text": evaluation.skipped.without_text,
    }))
}

pub fn description<'py>(py: Python<'py>, model: &Model) -> PyResult<Dict<'py>> {
    let description = model.description();
    let estimator = description.estimator.as_ref();
    Ok(dict!(py, {
        "order": description.order(),
        "ngrams": &description.ngrams,
        "smoothing": estimator.map(|estimator| estimator.smoothing.name()),
        "alpha": estimator.and_then(|estimator| estimator.alpha),
        "strength": estimator.map_or(&[][..], |estimator| &estimator.strength),
        "min_context_count": estimator.map_or(0, |estimator| estimator.min_context_count),
        "length": description.length().to_string(),
        "tokens": description.tokenizer.tokens.to_string(),
        "lowercase": description.tokenizer.lowercase,
        "normalize": description.tokenizer.normalize.map(|rules| rules.to_string()),
        "quantized": description.quantized,
        "bytes": model.size_in_bytes(),
    }))
}

pub fn candidate<'py>(
    py: Python<'py>,
    candidate: &Candidate,
    rank: Option<usize>,
) -> PyResult<Dict<'py>> {
    let Candidate { estimator, score, .. } = candidate;
    Ok(dict!(py, {
        "smoothing": estimator.smoothing.name(),
        "order": candidate.order,
        "alpha": estimator.alpha,
        "strength": &estimator.strength,
        "rank": rank,
        "cross_entropy_bits_without_oov": candidate.cross_entropy_bits_without_oov(),
        "cross_entropy_bits": score.cross_entropy_bits(),
        "perplexity": score.perplexity(),
        "perplexity_without_oov": score.perplexity_without_oov(),
        "impossible": score.impossible,
        "ngrams": candidate.ngrams,
        "bytes": candidate.bytes,
    }))
}

/// The fields of `tallygram lm score` as arrays, given the places of the texts that are missing.
pub fn score_columns(
    py: Python<'_>,
    mut scores: Vec<Score>,
    missing: Vec<usize>,
) -> PyResult<Dict<'_>> {
    for row in missing {
        scores[row] = Score { log10_prob: f64::NAN, ..Score::default() };
    }
    let numbers = |of: fn(&Score) -> f64| PyArray1::from_iter(py, scores.iter().map(of));
    let counts =
        |of: fn(&Score) -> u64| PyArray1::from_iter(py, scores.iter().map(|s| of(s) as i64));
    Ok(dict!(py, {
        "log10_prob": numbers(|score| score.log10_prob),
        "tokens": counts(|score| score.tokens),
        "oov": counts(|score| score.oov),
        "perplexity": numbers(Score::perplexity),
    }))
}

/// What a key of `tallygram lm score --json` reads from a score.
pub fn measure(key: &str) -> PyResult<fn(&Score) -> f64> {
    match key {
        "log10_prob" => Ok(|score| score.log10_prob),
        "perplexity" => Ok(Score::perplexity),
        "tokens" => Ok(|score| score.tokens as f64),
        "oov" => Ok(|score| score.oov as f64),
        _ => {
            Err(PyValueError::new_err("the measure must be log10_prob, perplexity, tokens or oov"))
        }
    }
}
