//! Arguments that many calls take.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::str::FromStr;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tallygram::text::Tokenizer;

use crate::error::OrRaise;

pub type Object<'py> = Bound<'py, PyAny>;

/// The `**options` of a call. Each part of the work takes its own, and none may be left.
pub struct Keywords<'py>(Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    pub fn new(given: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        given.map(PyDictMethods::copy).transpose().map(Self)
    }

    /// Removes an option and converts it. `None` is the same as leaving it out.
    pub fn take<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&Object<'py>) -> PyResult<T>,
    ) -> PyResult<Option<T>> {
        let Some(given) = &self.0 else { return Ok(None) };
        let Some(value) = given.get_item(name)? else { return Ok(None) };
        given.del_item(name)?;
        optional(&value, convert).inspect_err(|error| {
            let _ = error.add_note(value.py(), format!("while processing '{name}'"));
        })
    }

    pub fn flag(&self, name: &str) -> PyResult<Option<bool>> {
        self.take(name, truth)
    }

    /// A tokeniser with the options `tokens`, `lowercase` and `normalize` laid over it.
    pub fn tokenizer(&self) -> PyResult<impl FnOnce(&Tokenizer) -> Tokenizer + Send + use<>> {
        let (tokens, lowercase) = (self.take("tokens", named)?, self.flag("lowercase")?);
        let normalize = self.take("normalize", named)?;
        Ok(move |base: &Tokenizer| Tokenizer {
            tokens: tokens.unwrap_or_else(|| base.tokens.clone()),
            lowercase: lowercase.unwrap_or(base.lowercase),
            normalize: normalize.or(base.normalize),
        })
    }

    pub fn finish(self) -> PyResult<()> {
        match self.0.and_then(|rest| rest.iter().next()) {
            Some((name, _)) => {
                Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")))
            }
            None => Ok(()),
        }
    }
}

pub fn optional<'py, T>(
    value: &Object<'py>,
    convert: impl FnOnce(&Object<'py>) -> PyResult<T>,
) -> PyResult<Option<T>> {
    if value.is_none() { Ok(None) } else { convert(value).map(Some) }
}

/// One value, or any iterable of them.
pub fn one_or_more<'py, T>(
    value: &Object<'py>,
    convert: impl Fn(&Object<'py>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    match value.try_iter() {
        Ok(items) if !value.is_instance_of::<PyString>() => {
            items.map(|item| convert(&item?)).collect()
        }
        _ => Ok(vec![convert(value)?]),
    }
}

/// A value as PyO3 converts it.
pub fn plain<'py, T: FromPyObjectOwned<'py>>(value: &Object<'py>) -> PyResult<T> {
    value.extract().map_err(Into::into)
}

pub fn truth(value: &Object) -> PyResult<bool> {
    value.is_truthy()
}

/// One of the library's settings, by its name.
pub fn named<T: FromStr<Err = tallygram::Error>>(value: &Object) -> PyResult<T> {
    value.extract::<&str>()?.parse().or_raise()
}

/// A whole number from 0 up. PyO3 would call a negative one an overflow.
#[inline]
pub fn natural<T: TryFrom<i128>>(value: &Object) -> PyResult<T> {
    let number = value.extract::<i64>().map(i128::from).or_else(|_| value.extract())?;
    T::try_from(number).map_err(|_| {
        PyValueError::new_err(format!("expected a number from 0 up to 2**64, not {number}"))
    })
}

#[inline]
pub fn optional_natural<T: TryFrom<i128>>(value: &Object) -> PyResult<Option<T>> {
    optional(value, natural)
}

pub fn positive(value: &Object) -> PyResult<NonZero<usize>> {
    let number: i64 = value.extract()?;
    (number.try_into().ok().and_then(NonZero::new))
        .ok_or_else(|| PyValueError::new_err(format!("expected a number from 1 up, not {number}")))
}

pub fn optional_positive(value: &Object) -> PyResult<Option<NonZero<usize>>> {
    optional(value, positive)
}

/// Bytes, as a number or as in `"500M"`.
pub fn byte_size(value: &Object) -> PyResult<u64> {
    match value.cast::<PyString>() {
        Ok(text) => tallygram::parse_size(text.to_str()?).or_raise(),
        Err(_) => natural(value),
    }
}

/// The given seed, or else one that differs from call to call, and between forked processes.
#[inline]
pub fn seed_or_fresh(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| RandomState::new().hash_one(std::time::Instant::now()))
}

pub fn wrong_type(expected: &str, found: &Object) -> PyErr {
    match found.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {expected}, not {name}")),
        Err(error) => error,
    }
}
