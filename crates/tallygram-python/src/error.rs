//! The library's errors as built-in exceptions.

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use tallygram::Error;

/// The remedies in messages are the command's options. These are the keywords that do the same.
const KEYWORDS: &[(&str, &str)] = &[
    (" --encoding", " encoding="),
    (" --skip-invalid", " skip_invalid=True"),
    (" --field", " field="),
    (" --format", " format="),
    (" --prefix", " prefix="),
    (" --no-quoting", " quoting=False"),
    (" --columns", " columns="),
    (" --count-unknown", " count_unknown=True"),
    (" --dev", " dev="),
    (" --id-field", " id_field="),
    (" --min-df", " min_df="),
    (" --max-df", " max_df="),
    (" --per line", " per=\"line\""),
    (" --order", " order="),
    (" --target", " target="),
    (" --gold-first", " gold_first=True"),
];

pub fn exception(error: Error) -> PyErr {
    let message = KEYWORDS
        .iter()
        .fold(error.to_string(), |message, (option, keyword)| message.replace(option, keyword));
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
