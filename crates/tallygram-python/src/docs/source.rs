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
use tallygram::input::{Encoding, Input, InputOptions, InputSettings};
use tallygram::internal::docs::Columns;
use tallygram::text::Tokens;

use crate::arguments::{Keywords, Object, named, natural, one_or_more, plain, positive};
use crate::error::OrRaise;
use crate::input::{Files, Texts};
use crate::job::Job;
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
pub fn texts_of(texts: &Object, analyzer: &Analyzer) -> PyResult<Texts> {
    let cut = if let Terms::Tokens(tokens) = &analyzer.terms { tokens } else { &Tokens::Words };
    Texts::of(texts, cut)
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

pub struct Source {
    origin: Origin,
    ids: Option<Vec<PyBackedStr>>,
    field: Option<String>,
    id_field: Option<String>,
    per: Option<Per>,
}

enum Origin {
    Files(Input),
    Texts(Texts),
}

/// Some rows' ids, their own fields by column, and their `file` and `row` if the ids repeat.
pub type Read<'py> = Option<(Vec<Object<'py>>, Dict<'py>, Dict<'py>)>;

/// A source that any thread can read.
pub struct Borrowed<'a> {
    source: &'a Source,
    pub texts: Vec<&'a str>,
    ids: Option<Vec<&'a str>>,
}

impl Source {
    pub fn of(given: Given, analyzer: &Analyzer) -> PyResult<Self> {
        Self::reading(given, analyzer, InputOptions::default())
    }

    /// One side of a match, with its encoding if it is a path, and what its keywords are called.
    pub fn of_side(
        given: Given,
        analyzer: &Analyzer,
        encoding: Option<&str>,
        settings: InputSettings,
    ) -> PyResult<Self> {
        let encoding = encoding.map(str::parse).transpose().or_raise()?.unwrap_or_default();
        Self::reading(given, analyzer, InputOptions { encoding, settings, ..Default::default() })
    }

    fn reading(
        Given(texts, ids, field, id_field, per): Given,
        analyzer: &Analyzer,
        options: InputOptions,
    ) -> PyResult<Self> {
        let input = if texts.get_type().hasattr("__fspath__")? {
            let options = InputOptions { field: field.clone().unwrap_or(options.field), ..options };
            Some(Input::files([texts.extract::<PathBuf>()?], options).or_raise()?)
        } else {
            Files::input_of(&texts)?
        };
        let origin = match input {
            Some(input) => Origin::Files(input),
            None => Origin::Texts(texts_of(&texts, analyzer)?),
        };
        Ok(Self {
            origin,
            ids,
            field,
            id_field,
            per: per.map(|per| per.parse()).transpose().or_raise()?,
        })
    }

    pub fn borrow(&self, py: Python) -> PyResult<Borrowed<'_>> {
        let texts = match &self.origin {
            Origin::Texts(texts) => texts.with_gaps(py)?.0,
            Origin::Files(_) => Vec::new(),
        };
        let ids = self.ids.as_ref().map(|ids| ids.iter().map(|id| &**id).collect());
        Ok(Borrowed { source: self, texts, ids })
    }
}

impl Borrowed<'_> {
    pub fn documents(&self) -> Documents<'_> {
        let Source { origin, field, id_field, per, .. } = self.source;
        let documents = match (origin, &self.ids) {
            (Origin::Files(input), _) => Documents::files(input).per(*per),
            (_, Some(ids)) => Documents::named(&self.texts, ids).field(field.as_deref()),
            (_, None) => Documents::texts(&self.texts).field(field.as_deref()),
        };
        documents.id_field(id_field.as_deref())
    }

    pub fn is_files(&self) -> bool {
        matches!(self.source.origin, Origin::Files(_))
    }

    /// What Python does not yet know of its rows, which is nothing unless they came from files.
    pub fn read<'py>(&self, py: Python<'py>, records: &Records) -> PyResult<Read<'py>> {
        if !self.is_files() {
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
        if self.is_files() { usize::MAX / 4 } else { size_of_texts(&self.texts) }
    }
}

pub fn size_of_texts(texts: &[&str]) -> usize {
    texts.iter().map(|text| text.len() + 1).sum()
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
