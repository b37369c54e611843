//! Scores as arrays, under the keys of `tallygram lm score --json`.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tallygram::lm::Score;

use crate::report::Dict;

/// The fields of `tallygram lm score` as arrays, given the places of the texts that are missing.
pub fn columns(py: Python<'_>, mut scores: Vec<Score>, missing: Vec<usize>) -> PyResult<Dict<'_>> {
    for row in missing {
        scores[row] = Score { log10_prob: f64::NAN, ..Score::default() };
    }
    let numbers = |of: fn(&Score) -> f64| PyArray1::from_iter(py, scores.iter().map(of));
    let counts =
        |of: fn(&Score) -> u64| PyArray1::from_iter(py, scores.iter().map(|s| of(s) as i64));
    let columns = PyDict::new(py);
    columns.set_item("log10_prob", numbers(|score| score.log10_prob))?;
    columns.set_item("tokens", counts(|score| score.tokens))?;
    columns.set_item("oov", counts(|score| score.oov))?;
    columns.set_item("perplexity", numbers(Score::perplexity)).map(|()| columns)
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
