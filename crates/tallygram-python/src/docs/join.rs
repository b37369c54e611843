//! Matches and duplicates.

use std::num::NonZero;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use tallygram::Runtime;
use tallygram::docs::{Documents, Duplicates, Join, Pair, Settings};
use tallygram::input::{InputOptions, InputSettings};
use tallygram::internal::docs::{RIGHT_SETTINGS, check_threshold};

use super::source::{Given, Read, job_with};
use crate::arguments::positive;
use crate::arrays::{Array, array_of};
use crate::error::OrRaise;
use crate::report::Dict;

/// Comparing takes about so many times as long as reading does.
const COST: usize = 16;

/// The left rows, the right rows and their similarities.
type Pairs<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>);

/// The `top` matches, and what was read of each side. Each side comes with its encoding. An
/// unmatched row's right one is -1.
#[pyfunction]
#[pyo3(signature = (left, right, threshold, top, unmatched, **options))]
pub fn match_documents<'py>(
    py: Python<'py>,
    left: (Given, Option<String>),
    right: (Given, Option<String>),
    threshold: f64,
    #[pyo3(from_py_with = positive)] top: NonZero<usize>,
    unmatched: bool,
    options: Option<&Dict<'py>>,
) -> PyResult<(Pairs<'py>, Read<'py>, Read<'py>)> {
    check_threshold(threshold, true).or_raise()?;
    let (job, settings) = job_with(py, Settings::for_names(), options)?;
    let reading = |encoding: &Option<String>, settings| -> PyResult<_> {
        let encoding = encoding.as_deref().map(str::parse).transpose().or_raise()?;
        Ok(InputOptions { encoding: encoding.unwrap_or_default(), settings, ..Default::default() })
    };
    let find = |left: Documents, right: Documents, runtime: &Runtime| {
        let join = Join::between(left.with_fields(), right.with_fields(), &settings, runtime)?;
        let matches = join.matches(top.get(), threshold, runtime)?;
        let of_left = |left| {
            let gap = Pair { left, right: usize::MAX, similarity: f64::NAN };
            join.of_left(left, &matches, unmatched).map(move |pair| pair.copied().unwrap_or(gap))
        };
        Ok((Vec::from_iter((0..join.left().len()).flat_map(of_left)), join))
    };
    left.0.lend(&settings.analyzer, reading(&left.1, InputSettings::default())?, |left| {
        right.0.lend(&settings.analyzer, reading(&right.1, RIGHT_SETTINGS)?, |right| {
            let size = (left.size() + right.size()).saturating_mul(COST);
            let (found, join) =
                job.run_sized(size, |runtime| find(left.documents, right.documents, runtime))?;
            Ok((arrays(py, &found)?, left.read(py, join.left())?, right.read(py, join.right())?))
        })
    })
}

/// The duplicates or else all `pairs`, and what was read of the documents.
#[pyfunction]
#[pyo3(signature = (documents, threshold, pairs, **options))]
pub fn find_duplicates<'py>(
    py: Python<'py>,
    documents: Given,
    threshold: Option<f64>,
    pairs: bool,
    options: Option<&Dict<'py>>,
) -> PyResult<(Pairs<'py>, Read<'py>)> {
    let (job, settings) = job_with(py, Settings::for_duplicates(), options)?;
    let threshold = threshold.unwrap_or(Duplicates::MIN_SIMILARITY);
    documents.lend(&settings.analyzer, Default::default(), |source| {
        let (found, copies) = job.run_sized(source.size().saturating_mul(COST), |runtime| {
            let copies = Duplicates::among(source.documents, &settings, threshold, runtime)?;
            Ok((
                if pairs { all_pairs(&copies, runtime)? } else { Some(copies.find(runtime)?) },
                copies,
            ))
        })?;
        let too_many = "the pairs do not fit in memory. Leave out pairs=True, or use the command";
        let found = found.ok_or_else(|| PyMemoryError::new_err(too_many))?;
        Ok((arrays(py, &found)?, source.read(py, copies.records())?))
    })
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

fn arrays<'py>(py: Python<'py>, pairs: &[Pair]) -> PyResult<Pairs<'py>> {
    Ok((
        array_of(py, &Vec::from_iter(pairs.iter().map(|pair| pair.left as i64)))?,
        array_of(py, &Vec::from_iter(pairs.iter().map(|pair| pair.right as i64)))?,
        array_of(py, &Vec::from_iter(pairs.iter().map(|pair| pair.similarity)))?,
    ))
}
