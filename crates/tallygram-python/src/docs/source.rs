//! The arguments that every call on documents takes.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyFloat, PyList};
use tallygram::Runtime;
use tallygram::docs::{
    Analyzer, Choices, Documents, Id, Limit, Ngrams, Per, Records, Settings, Terms, read_stop_words,
};
use tallygram::input::{Encoding, Input, InputOptions};
use tallygram::internal::docs::Columns;
use tallygram::text::Tokens;

use crate::arguments::{Keywords, Object, named, natural, one_or_more, plain, positive};
use crate::error::OrRaise;
use crate::input::{Files, Texts};
use crate::job::{Job, size_of_texts};
use crate::progress::Display;
use crate::report::Dict;

/// For a call whose only options are `threads` and `progress`.
pub fn job<'py>(py: Python<'py>, options: Keywords<'py>) -> PyResult<Job<'py>> {
    let display = options.take("progress", Display::of)?.unwrap_or_default();
    let threads = options.take("threads", positive)?;
    options.finish().map(|()| Job::new(py, threads, display))
}

/// With the settings that the other options make of those that would be used without them.
pub fn job_with<'py>(
    py: Python<'py>,
    base: Settings,
    options: Option<&Dict<'py>>,
) -> PyResult<(Job<'py>, Settings)> {
    let options = Keywords::new(options)?;
    let stop_words = |words: &Object| match words.extract::<PathBuf>() {
        Ok(path) => read_stop_words(&path, Encoding::default(), &Runtime::default()).or_raise(),
        Err(_) => one_or_more(words, plain::<String>),
    };
    let choices = Choices {
        tokens: options.take("tokens", named)?,
        ngrams: options.take("ngrams", ngrams)?,
        lowercase: options.flag("lowercase")?,
        keeps_accents: options.flag("keep_accents")?,
        stop_words: options.take("stop_words", stop_words)?,
        weighting: options.take("weighting", named)?,
        min_df: options.take("min_df", limit)?,
        max_df: options.take("max_df", limit)?,
    };
    Ok((job(py, options)?, base.with(choices).or_raise()?))
}

fn ngrams(value: &Object) -> PyResult<Ngrams> {
    match one_or_more(value, natural)?[..] {
        [length] => Ok(Ngrams(length, length)),
        [shortest, longest] => Ok(Ngrams(shortest, longest)),
        _ => Err(PyValueError::new_err("expected a length, or the shortest and the longest")),
    }
}

fn limit(value: &Object) -> PyResult<Limit> {
    match value.cast::<PyFloat>() {
        Ok(share) => Ok(Limit::Share(share.value())),
        Err(_) => natural(value).map(Limit::Documents),
    }
}

/// Lists of tokens are taken only where nothing would cut them again.
pub fn cut_of(analyzer: &Analyzer) -> &Tokens {
    if let Terms::Tokens(tokens) = &analyzer.terms { tokens } else { &Tokens::Words }
}

/// Texts or files, with their ids as JSON, the names of their fields, and what a document is.
#[derive(FromPyObject)]
pub struct Given<'py>(
    Object<'py>,
    Option<Vec<PyBackedStr>>,
    Option<String>,
    Option<String>,
    Option<String>,
);

/// Some rows' ids, their own fields by column, and their `file` and `row` if the ids repeat.
pub type Read<'py> = Option<(Vec<Object<'py>>, Dict<'py>, Dict<'py>)>;

/// Documents that any thread can read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub documents: Documents<'a>,
    /// None for files.
    pub texts: Option<&'a [&'a str]>,
}

impl Given<'_> {
    /// Lends the documents to `work`. A path is read under the given options.
    pub fn lend<T>(
        &self,
        analyzer: &Analyzer,
        options: InputOptions,
        work: impl FnOnce(Source) -> PyResult<T>,
    ) -> PyResult<T> {
        let Self(texts, ids, field, id_field, per) = self;
        let input = if texts.get_type().hasattr("__fspath__")? {
            let options = InputOptions { field: field.clone().unwrap_or(options.field), ..options };
            Some(Input::files([texts.extract::<PathBuf>()?], options).or_raise()?)
        } else {
            Files::input_of(texts)?
        };
        if let Some(input) = input {
            let per = per.as_deref().map(str::parse::<Per>).transpose().or_raise()?;
            let documents = Documents::files(&input).per(per).id_field(id_field.as_deref());
            return work(Source { documents, texts: None });
        }
        let held = Texts::with_numbers(texts, cut_of(analyzer))?;
        let (texts, _) = held.with_gaps(texts.py())?;
        let ids = ids.as_ref().map(|ids| Vec::from_iter(ids.iter().map(|id| &**id)));
        let documents =
            ids.as_ref().map_or(Documents::texts(&texts), |ids| Documents::named(&texts, ids));
        let documents = documents.field(field.as_deref()).id_field(id_field.as_deref());
        work(Source { documents, texts: Some(&texts) })
    }
}

impl Source<'_> {
    /// What Python does not yet know of its rows, which is nothing unless they came from files.
    pub fn read<'py>(&self, py: Python<'py>, records: &Records) -> PyResult<Read<'py>> {
        if self.texts.is_some() {
            return Ok(None);
        }
        let (rows, table, places) = (0..records.len(), PyDict::new(py), PyDict::new(py));
        let columns = py.detach(|| Columns::of(records, &Runtime::default())).or_raise()?;
        let lists = Vec::from_iter(columns.names().map(|_| PyList::empty(py)));
        columns.names().zip(&lists).try_for_each(|(name, list)| table.set_item(name, list))?;
        for row in rows.clone() {
            for (list, json) in lists.iter().zip(columns.cells(Some(row))) {
                list.append(json.map(|json| value_of(py, Id::Json(json))).transpose()?)?;
            }
        }
        if records.place(0).is_some() {
            let (files, lines): (Vec<_>, Vec<_>) =
                rows.clone().filter_map(|row| records.place(row)).unzip();
            places.set_item("file", files).and_then(|()| places.set_item("row", lines))?;
        }
        let ids = rows.map(|row| value_of(py, records.id(row))).collect::<PyResult<_>>()?;
        Ok(Some((ids, table, places)))
    }

    /// Its bytes, or very many for files.
    pub fn size(&self) -> usize {
        self.texts.map_or(usize::MAX / 4, size_of_texts)
    }
}

/// An id, or any other JSON, as Python's own value.
pub fn value_of<'py>(py: Python<'py>, id: Id) -> PyResult<Object<'py>> {
    match id {
        Id::Row(row) => row.into_bound_py_any(py),
        Id::Json(json) if json.starts_with('"') => id.text().into_bound_py_any(py),
        Id::Json(json) => match json.parse::<i64>() {
            Ok(number) => number.into_bound_py_any(py),
            Err(_) => py.import("json")?.call_method1("loads", (json,)),
        },
    }
}
