//! Where labels and their counts come from.

use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyInt, PyString};
use tallygram::Runtime;
use tallygram::input::Input;
use tallygram::internal::stats::Origin;
use tallygram::stats::Labels;
use tallygram::text::Tokenizer;

use crate::arguments::{Keywords, Object, plain, wrong_type};
use crate::input::{Files, is_missing, tables};
use crate::job::Job;

/// Labels are text, so a number stands for its spelling.
pub fn label(object: &Object) -> PyResult<PyBackedStr> {
    spelling(object)?.ok_or_else(|| {
        let remedy = "Drop it, or give it a name";
        PyValueError::new_err(format!("{object} is a missing value, not a label. {remedy}"))
    })
}

/// Unless it is missing.
fn spelling(object: &Object) -> PyResult<Option<PyBackedStr>> {
    if !object.is_instance_of::<PyString>() && !object.is_instance_of::<PyInt>() {
        if is_missing(object)? {
            return Ok(None);
        }
        if object.hasattr("as_py")? {
            return spelling(&object.call_method0("as_py")?);
        }
        // A list, a record or a column has a spelling too, but nobody means that.
        if object.hash().is_err() {
            return Err(wrong_type("a label, such as a str or a number", object));
        }
    }
    object.str()?.try_into().map(Some)
}

/// Reads a data frame as a file of counts is read, if the object is one.
pub fn read_frame<T: Send>(
    frame: &Object,
    read: impl FnOnce(Origin, bool, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<Option<T>> {
    let columns = tables(frame.py())?.call_method1("counted_columns", (frame,))?;
    let Some(columns): Option<Vec<(String, Vec<Object>)>> = columns.extract()? else {
        return Ok(None);
    };
    let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let rows = 0..columns.iter().map(Vec::len).min().unwrap_or(0);
    let cells = rows.flat_map(|row| columns.iter().map(move |column| spelling(&column[row])));
    let cells = cells.collect::<PyResult<Vec<_>>>()?;
    let cells = Vec::from_iter(cells.iter().map(|cell| cell.as_deref().unwrap_or_default()));
    let read = |runtime: &_| read(Origin::Frame(&names, &cells), false, runtime);
    Job::of(frame.py(), None)?.run_sized(cells.len(), read).map(Some)
}

pub fn position(labels: &Labels, object: &Object) -> PyResult<usize> {
    let found = label(object).ok().and_then(|label| labels.position(&label).ok());
    found.ok_or_else(|| PyKeyError::new_err((object.clone().unbind(),)))
}

/// Counts from the tokens of texts, with the options `tokens` and `lowercase`.
pub fn count_text<'py, T: Send>(
    texts: &Object<'py>,
    options: Option<&Bound<'py, PyDict>>,
    default: Tokenizer,
    count: impl FnOnce(&Input, &Tokenizer, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let options = Keywords::new(options)?;
    let (mut job, tokenizer) = (Job::taking(texts.py(), &options)?, options.tokenizer()?(&default));
    options.finish()?;
    let input = job.input(texts)?;
    job.cut_by(&tokenizer);
    job.run(|runtime| count(&input, &tokenizer, runtime))
}

/// Reads tables, with the option `lowercase` and those of `Files`.
pub fn read_table<'py, T: Send>(
    paths: &Object<'py>,
    columns: Option<Vec<String>>,
    options: Option<&Bound<'py, PyDict>>,
    read: impl FnOnce(&Input, &[String], bool, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let options = Keywords::new(options)?;
    let lowercase = options.take("lowercase", plain)?.unwrap_or(false);
    let input = Files::open(paths, &options)?;
    options.finish()?;
    Job::of(paths.py(), None)?
        .run(|runtime| read(&input, &columns.unwrap_or_default(), lowercase, runtime))
}
