//! Where labels and their counts come from.

use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyInt, PyString};
use tallygram::Runtime;
use tallygram::input::Input;
use tallygram::stats::Labels;
use tallygram::text::{Tokenizer, Tokens};

use crate::arguments::{Keywords, Object, plain};
use crate::input::{Files, Text};
use crate::job::Job;

/// Labels are text, so a number stands for its spelling.
pub fn label(object: &Object) -> PyResult<PyBackedStr> {
    let is_plain = object.is_instance_of::<PyString>() || object.is_instance_of::<PyInt>();
    if !is_plain && matches!(Text::of(object, &Tokens::Chars), Ok(Text::Missing)) {
        let reason =
            format!("{object} is a missing value, not a label. Drop it, or give it a name");
        return Err(PyValueError::new_err(reason));
    }
    object.str()?.try_into()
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
    options: Option<&Bound<'py, PyDict>>,
    read: impl FnOnce(&Input, bool, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let options = Keywords::new(options)?;
    let lowercase = options.take("lowercase", plain)?.unwrap_or(false);
    let input = Files::open(paths, &options)?;
    options.finish()?;
    Job::of(paths.py(), None)?.run(|runtime| read(&input, lowercase, runtime))
}
