//! Matches, duplicates and cosines.

use std::num::NonZero;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use tallygram::Runtime;
use tallygram::docs::{Documents, Id, Join, Pair, Records, Settings, Vectors, cosine};

use super::source::{Borrowed, Given, Source, job, settings, size_of_texts, texts_of, value_of};
use crate::arguments::{Keywords, Object, natural, optional_positive};
use crate::arrays::{Array, filled, vector};
use crate::error::OrRaise;

/// Of documents that were read from files: their ids, and their fields by column.
type Table<'py> = Option<(Bound<'py, PyList>, Bound<'py, PyDict>)>;
/// The left and the right rows, their cosines, and the left and the right table.
type Joined<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>, Table<'py>, Table<'py>);

/// With `right`, the `top` matches. Without, the duplicates, or all pairs.
#[pyfunction]
#[pyo3(signature = (left, right, threshold, top = None, pairs = false, **options))]
pub fn join_documents<'py>(
    py: Python<'py>,
    left: Given,
    right: Option<Given>,
    threshold: f64,
    #[pyo3(from_py_with = optional_positive)] top: Option<NonZero<usize>>,
    pairs: bool,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Joined<'py>> {
    Join::check_threshold(threshold, right.is_some()).or_raise()?;
    let options = Keywords::new(options)?;
    let base = if right.is_some() { Settings::for_names() } else { Settings::default() };
    let (job, settings) = (job(py, &options)?, settings(base, &options)?);
    options.finish()?;
    let left = Source::of(left, &settings.analyzer)?;
    let right = right.map(|right| Source::of(right, &settings.analyzer)).transpose()?;
    let (left, right) = (left.borrow(py)?, right.as_ref().map(|r| r.borrow(py)).transpose()?);
    // Comparing takes much longer than reading does.
    let size = (left.size() + right.as_ref().map_or(0, Borrowed::size)).saturating_mul(16);
    let (join, found) = job.run_sized(size, |runtime| {
        let Some(right) = &right else {
            let join = Join::within(left.documents(), &settings, runtime)?;
            let found = match pairs {
                true => all_pairs(&join, threshold, runtime)?,
                false => Some(join.duplicates(threshold, runtime)?),
            };
            return Ok((join, found));
        };
        let [left, right] = [&left, right].map(|side| side.documents().with_fields());
        let join = Join::between(left, right, &settings, runtime)?;
        let found = join.matches(top.map_or(1, NonZero::get), threshold, runtime)?;
        Ok((join, Some(found)))
    })?;
    let too_many = "the pairs do not fit in memory. Leave out pairs=True, or use the command";
    let found = found.ok_or_else(|| PyMemoryError::new_err(too_many))?;
    let table = |side: Option<&Borrowed>, records| {
        side.filter(|side| side.is_files()).map(|_| table_of(py, records)).transpose()
    };
    Ok((
        column(py, &found, |pair| pair.left as i64)?,
        column(py, &found, |pair| pair.right as i64)?,
        column(py, &found, |pair| pair.similarity)?,
        table(Some(&left), join.left())?,
        table(right.as_ref(), join.right())?,
    ))
}

/// Unless they would fill the memory, as those of many copies of one text do.
fn all_pairs(join: &Join, least: f64, runtime: &Runtime) -> tallygram::Result<Option<Vec<Pair>>> {
    let most = Runtime::allowed_memory() as usize / (8 * size_of::<Pair>());
    let mut all = Vec::new();
    let outcome = join.pairs(least, runtime, |pairs| {
        all.extend_from_slice(pairs);
        if all.len() <= most { Ok(()) } else { Err(tallygram::Error::Interrupted) }
    });
    if all.len() <= most { outcome.map(|()| Some(all)) } else { Ok(None) }
}

fn column<'py, T: numpy::Element>(
    py: Python<'py>,
    pairs: &[Pair],
    value: impl Fn(&Pair) -> T,
) -> PyResult<Array<'py, T>> {
    filled(py, &[pairs.len()], |items| {
        items.iter_mut().zip(pairs).for_each(|(item, pair)| *item = value(pair));
        Ok(())
    })
}

fn table_of<'py>(
    py: Python<'py>,
    records: &Records,
) -> PyResult<(Bound<'py, PyList>, Bound<'py, PyDict>)> {
    let (ids, columns) = (PyList::empty(py), PyDict::new(py));
    for name in records.field_names() {
        columns.set_item(name, PyList::new(py, (0..records.len()).map(|_| py.None()))?)?;
    }
    for row in 0..records.len() {
        ids.append(value_of(py, records.id(row))?)?;
        for (name, json) in records.cells(row) {
            columns.as_any().get_item(name)?.set_item(row, value_of(py, Id::Json(json))?)?;
        }
    }
    Ok((ids, columns))
}

/// The cosines of the first `rows` texts with those from `first_column` on.
#[pyfunction]
#[pyo3(signature = (texts, rows, first_column, **options))]
pub fn document_cosines<'py>(
    texts: &Object<'py>,
    #[pyo3(from_py_with = natural)] rows: usize,
    #[pyo3(from_py_with = natural)] first_column: usize,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Array<'py, f64>> {
    let (py, options) = (texts.py(), Keywords::new(options)?);
    let (job, settings) = (job(py, &options)?, settings(Settings::default(), &options)?);
    options.finish()?;
    let texts = texts_of(texts, &settings.analyzer)?;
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
