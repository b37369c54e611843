//! Keywords and cosines.

use std::num::NonZero;

use pyo3::prelude::*;
use pyo3::types::PyList;
use tallygram::docs::{Documents, Settings, Vectors, cosine};

use super::source::{Given, Read, cut_of, job_with};
use crate::arguments::{Object, natural, positive};
use crate::arrays::{Array, array_of, filled, vector};
use crate::error::OrRaise;
use crate::input::Texts;
use crate::job::size_of_texts;
use crate::report::Dict;

/// Each keyword's row, rank, term and weight, and what was read of the rows.
type Listed<'py> =
    (Array<'py, i64>, Array<'py, i64>, Bound<'py, PyList>, Array<'py, f64>, Read<'py>);

/// Each document's `top` heaviest terms.
#[pyfunction]
#[pyo3(signature = (documents, top, **options))]
pub fn document_keywords<'py>(
    py: Python<'py>,
    documents: Given,
    #[pyo3(from_py_with = positive)] top: NonZero<usize>,
    options: Option<&Dict<'py>>,
) -> PyResult<Listed<'py>> {
    let (job, settings) = job_with(py, Settings::for_keywords(), options)?;
    let (read, vectors) = documents.lend(&settings.analyzer, Default::default(), |source| {
        let count = |runtime: &_| Vectors::of(source.documents, &settings, runtime);
        let vectors = job.run_sized(source.size(), count)?;
        Ok((source.read(py, vectors.records())?, vectors))
    })?;
    let terms = PyList::empty(py);
    let (mut rows, mut ranks, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..vectors.records().len() {
        py.check_signals()?;
        for ((term, weight), rank) in vectors.keywords(row, top.get()).into_iter().zip(1..) {
            terms.append(term)?;
            rows.push(row as i64);
            ranks.push(rank);
            weights.push(weight);
        }
    }
    Ok((array_of(py, &rows)?, array_of(py, &ranks)?, terms, array_of(py, &weights)?, read))
}

/// The cosines of the first `rows` texts with those from `first_column` on.
#[pyfunction]
#[pyo3(signature = (texts, rows, first_column, **options))]
pub fn document_cosines<'py>(
    texts: &Object<'py>,
    #[pyo3(from_py_with = natural)] rows: usize,
    #[pyo3(from_py_with = natural)] first_column: usize,
    options: Option<&Dict<'py>>,
) -> PyResult<Array<'py, f64>> {
    let py = texts.py();
    let (job, settings) = job_with(py, Settings::default(), options)?;
    let texts = Texts::with_numbers(texts, cut_of(&settings.analyzer))?;
    let (texts, _) = texts.with_gaps(py)?;
    let columns = first_column..texts.len();
    filled(py, &[rows, columns.len()], |cosines| {
        job.run_sized(size_of_texts(&texts).saturating_mul(rows), |runtime| {
            let vectors = Vectors::of(Documents::texts(&texts), &settings, runtime)?;
            vectors.cosines(0..rows, columns, cosines, runtime)
        })
    })
}

/// The cosine of two vectors of numbers.
#[pyfunction]
pub fn vector_cosine(a: &Object, b: &Object) -> PyResult<f64> {
    cosine(&vector(a)?, &vector(b)?).or_raise()
}
