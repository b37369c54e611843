//! Texts in memory: `str`s, lists of tokens, or a column of a data frame.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyIterator, PyList, PyMapping, PyString};
use tallygram::text::Tokens;

use super::arrow::Column;
use crate::arguments::{Object, wrong_type};

pub enum Text {
    Str(PyBackedStr),
    Joined(String),
    /// `None`, or one of pandas's ways to say it.
    Missing,
}

impl Text {
    #[inline]
    pub fn of(item: &Object, cut: &Tokens) -> PyResult<Self> {
        match item.cast::<PyString>() {
            Ok(text) => text.clone().try_into().map(Self::Str),
            Err(_) => Self::of_other(item, cut),
        }
    }

    /// For one of many, whose place an error gives.
    #[inline]
    pub fn in_row(row: usize, item: &Object, cut: &Tokens) -> PyResult<Self> {
        Self::of(item, cut).map_err(|error| match error.is_instance_of::<PyTypeError>(item.py()) {
            true => PyTypeError::new_err(format!("row {row}, from 0: {}", error.value(item.py()))),
            false => error,
        })
    }

    /// For calls that take one text, to which a missing one is a mistake.
    #[inline]
    pub fn required(item: &Object, cut: &Tokens) -> PyResult<Self> {
        match Self::of(item, cut)? {
            Self::Missing => Err(wrong_type("a str or a list of tokens", item)),
            text => Ok(text),
        }
    }

    fn of_other(item: &Object, cut: &Tokens) -> PyResult<Self> {
        if is_missing(item)? {
            return Ok(Self::Missing);
        }
        if !item.is_instance_of::<PyList>() && item.hasattr("as_py")? {
            return Self::of(&item.call_method0("as_py")?, cut);
        }
        let is_other = item.is_instance_of::<PyBytes>() || is_table(item)?;
        let tokens = item.try_iter().ok().filter(|_| !is_other);
        let tokens = tokens.ok_or_else(|| wrong_type("a str or a list of tokens", item))?;
        if *cut != Tokens::Whitespace {
            return Err(PyValueError::new_err(format!(
                "tokens=\"{cut}\" would cut a list of tokens again. Pass each text as a str"
            )));
        }
        let mut joined = String::new();
        for token in tokens {
            let token = token?;
            let text = token.cast::<PyString>().map_err(|_| wrong_type("a str token", &token))?;
            let text = text.to_str()?;
            if text.is_empty() || text.bytes().any(|byte| matches!(byte, b' ' | b'\t'..=b'\r')) {
                return Err(PyValueError::new_err(format!(
                    "the token {text:?} is empty or holds white space. Replace that, \
                     or pass whole texts with tokens=\"chars\""
                )));
            }
            joined.extend([text, " "]);
        }
        Ok(Self::Joined(joined))
    }

    #[inline]
    pub fn get(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            Self::Joined(text) => Some(text),
            Self::Missing => None,
        }
    }
}

pub fn is_missing(item: &Object) -> PyResult<bool> {
    let is_nan = item.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan());
    Ok(item.is_none() || is_nan || item.get_type().name()? == "NAType")
}

/// The part of the package that knows each library's frames.
pub fn tables(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("tallygram._tables")
}

/// Whether iterating over it would give the names of columns, or whole columns.
pub fn is_table(object: &Object) -> PyResult<bool> {
    let has = |name| object.get_type().hasattr(name);
    Ok(!object.is_instance_of::<PyList>()
        && (object.cast::<PyMapping>().is_ok() || has("columns")? || has("column_names")?))
}

/// Where many texts come from.
pub enum Source<'py> {
    Arrow(Column),
    Items(Bound<'py, PyIterator>),
}

impl<'py> Source<'py> {
    pub fn of(texts: &Object<'py>) -> PyResult<Self> {
        if texts.is_exact_instance_of::<PyList>() {
            return texts.try_iter().map(Self::Items);
        }
        // Iterating over these would silently give letters, or the names of columns.
        if texts.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(
                "expected many texts, not one str. Put a text in a list, or a file's name in a Path",
            ));
        }
        if is_table(texts)? {
            return Err(wrong_type("one column, such as table[\"text\"]", texts));
        }
        // A column of `datasets` gives its rows slowly, and does not export its arrays.
        let texts = &match texts.hasattr("column_name")? {
            true => tables(texts.py())?.call_method1("as_arrow", (texts,))?,
            false => texts.clone(),
        };
        match Column::of(texts)? {
            Some(column) => Ok(Self::Arrow(column)),
            None => texts.try_iter().map(Self::Items),
        }
    }
}

/// Texts that any thread can read where they lie.
pub enum Texts {
    Arrow(Column),
    Items(Vec<Text>),
}

impl Texts {
    pub fn of(texts: &Object, cut: &Tokens) -> PyResult<Self> {
        Self::each(texts, |row, item| Text::in_row(row, item, cut))
    }

    /// For names, among which a spreadsheet makes a number of `711`. It stands for its digits.
    pub fn with_numbers(texts: &Object, cut: &Tokens) -> PyResult<Self> {
        let number = texts.py().import("numbers")?.getattr("Number")?;
        Self::each(texts, |row, item| {
            Text::in_row(row, item, cut).or_else(|error| {
                let item = item.call_method0("as_py").unwrap_or_else(|_| item.clone());
                let is_number = item.is_instance(&number)? && !item.is_instance_of::<PyBool>();
                if is_number { item.str()?.try_into().map(Text::Str) } else { Err(error) }
            })
        })
    }

    fn each(texts: &Object, text: impl Fn(usize, &Object) -> PyResult<Text>) -> PyResult<Self> {
        Ok(match Source::of(texts)? {
            Source::Arrow(column) => Self::Arrow(column),
            Source::Items(items) => {
                let texts = items.enumerate().map(|(row, item)| text(row, &item?));
                Self::Items(texts.collect::<PyResult<_>>()?)
            }
        })
    }

    /// Each text, with an empty one for each that is missing, and the places of those.
    pub fn with_gaps(&self, py: Python) -> PyResult<(Vec<&str>, Vec<usize>)> {
        let (mut texts, mut missing) = (Vec::new(), Vec::new());
        let mut push = |text| {
            if Option::is_none(&text) {
                missing.push(texts.len());
            }
            texts.push(text.unwrap_or(""));
        };
        match self {
            Self::Items(items) => items.iter().map(Text::get).for_each(push),
            Self::Arrow(column) => {
                py.detach(|| column.texts_from(0).try_for_each(|text| text.map(&mut push)))?;
            }
        }
        Ok((texts, missing))
    }
}
