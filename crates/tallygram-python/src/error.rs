//! The library's errors as built-in exceptions.

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use tallygram::Error;

use crate::report::spelled;

pub fn exception(error: Error) -> PyErr {
    let message = spelled(&error.message());
    match error {
        Error::Io { source, .. } if source.kind() == std::io::ErrorKind::OutOfMemory => {
            crate::memory::error()
        }
        // Given a number, `OSError` picks its own subclass. Windows has other numbers.
        Error::Io { source, path, action } => match source.raw_os_error() {
            Some(number) if cfg!(unix) => {
                let cause = source.to_string().replace(&format!(" (os error {number})"), "");
                let text = format!("cannot {action} it: {cause}");
                PyOSError::new_err((number, text, path.into_os_string()))
            }
            _ => std::io::Error::new(source.kind(), message).into(),
        },
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(message),
    }
}

/// Turns a result of the library's into one of Python's.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for tallygram::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}
