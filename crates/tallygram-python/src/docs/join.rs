//! Matches and duplicates.

use std::num::NonZero;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use tallygram::Runtime;
use tallygram::docs::{Columns, Duplicates, Id, Join, Pair, Records, Settings};

use super::source::{Borrowed, Given, Source, ids_of, job, settings, value_of};
use crate::arguments::{Keywords, Object, optional_positive};
use crate::arrays::{Array, array_of, filled};
use crate::error::OrRaise;

/// Of documents that were read from files: their ids, and their fields by column.
type Table<'py> = Option<(Vec<Object<'py>>, Bound<'py, PyDict>)>;
/// The left and the right rows, their cosines, the left rows that are documents, and both tables.
type Joined<'py> =
    (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>, Array<'py, i64>, Table<'py>, Table<'py>);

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
    let base = if right.is_some() { Settings::for_names() } else { Settings::for_duplicates() };
    let (job, settings) = (job(py, &options)?, settings(base, &options)?);
    options.finish()?;
    let left = Source::of(left, &settings.analyzer)?;
    let right = right.map(|right| Source::of(right, &settings.analyzer)).transpose()?;
    let (left, right) = (left.borrow(py)?, right.as_ref().map(|r| r.borrow(py)).transpose()?);
    // Comparing takes much longer than reading does.
    let size = (left.size() + right.as_ref().map_or(0, Borrowed::size)).saturating_mul(16);
    let (sides, found) = job.run_sized(size, |runtime| {
        let Some(right) = &right else {
            let copies = Duplicates::among(left.documents(), &settings, threshold, runtime)?;
            let found =
                if pairs { all_pairs(&copies, runtime)? } else { Some(copies.find(runtime)?) };
            return Ok(([copies.records(); 2].map(Records::clone), found));
        };
        let [left, right] = [&left, right].map(|side| side.documents().with_fields());
        let join = Join::between(left, right, &settings, runtime)?;
        let found = join.matches(top.map_or(1, NonZero::get), threshold, runtime)?;
        Ok(([join.left(), join.right()].map(Records::clone), Some(found)))
    })?;
    let too_many = "the pairs do not fit in memory. Leave out pairs=True, or use the command";
    let found = found.ok_or_else(|| PyMemoryError::new_err(too_many))?;
    let table = |side: Option<&Borrowed>, records| {
        side.filter(|side| side.is_files()).map(|_| table_of(py, records)).transpose()
    };
    let lefts = (0..sides[0].len()).filter(|&row| sides[0].is_document(row));
    Ok((
        column(py, &found, |pair| pair.left as i64)?,
        column(py, &found, |pair| pair.right as i64)?,
        column(py, &found, |pair| pair.similarity)?,
        array_of(py, &Vec::from_iter(lefts.map(|row| row as i64)))?,
        table(Some(&left), &sides[0])?,
        table(right.as_ref(), &sides[1])?,
    ))
}

/// Unless they would fill the memory, as those of many copies of one text do.
fn all_pairs(copies: &Duplicates, runtime: &Runtime) -> tallygram::Result<Option<Vec<Pair>>> {
    let most = Runtime::allowed_memory() as usize / (8 * size_of::<Pair>());
    let mut all = Vec::new();
    let outcome = copies.pairs(runtime, |pairs| {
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
) -> PyResult<(Vec<Object<'py>>, Bound<'py, PyDict>)> {
    let (mut columns, table) = (Columns::of(records), PyDict::new(py));
    let lists = Vec::from_iter(columns.names().map(|_| PyList::empty(py)));
    columns.names().zip(&lists).try_for_each(|(name, list)| table.set_item(name, list))?;
    for row in 0..records.len() {
        for (list, json) in lists.iter().zip(columns.cells(row)) {
            list.append(json.map(|json| value_of(py, Id::Json(json))).transpose()?)?;
        }
    }
    Ok((ids_of(py, records)?, table))
}
