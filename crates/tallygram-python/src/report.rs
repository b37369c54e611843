//! The library's summaries as dictionaries, and its notes as warnings.

use std::cell::RefCell;
use std::ffi::CString;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tallygram::store::printable;
use tallygram::{Message, Setting, SettingValue, Summary, Value};

use crate::arguments::Object;
use crate::input::Files;

pub type Dict<'py> = Bound<'py, PyDict>;

/// The words of a message, with its settings as keywords. Few calls take those of `Files`
/// themselves, so it says where they go.
pub fn spelled(message: &Message) -> String {
    let for_files = RefCell::new(None);
    let mut words = message.spelled(|Setting { name, value }| {
        // Of the options for reading, `match` has only these two for its right side.
        let plain = name.strip_prefix("right_").filter(|it| Files::OPTIONS.contains(it));
        let name = plain.filter(|it| !matches!(*it, "field" | "encoding")).unwrap_or(name);
        let keyword = match value {
            SettingValue::Any => format!("{name}="),
            SettingValue::Switch(true) => format!("{name}=True"),
            SettingValue::Switch(false) => format!("{name}=False"),
            SettingValue::Word(word) => format!("{name}={word:?}"),
        };
        // A model that is saved has a `format` too.
        if Files::OPTIONS.contains(&name) && !matches!(value, SettingValue::Word("tgm" | "arpa")) {
            let rest = if value == SettingValue::Any { "..." } else { "" };
            for_files.replace(Some(format!("{keyword}{rest}")));
        }
        keyword
    });
    words.extend(for_files.take().map(|it| format!(". Give the file as tg.Files(path, {it})")));
    printable(&words).into_owned()
}

pub fn warn(py: Python, note: &Message) -> PyResult<()> {
    let text = CString::new(spelled(note))?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)
}

pub fn dictionary<'py>(py: Python<'py>, summary: &Summary) -> PyResult<Dict<'py>> {
    let dictionary = PyDict::new(py);
    for (key, value) in summary.facts() {
        dictionary.set_item(key, object(py, value)?)?;
    }
    Ok(dictionary)
}

fn object<'py>(py: Python<'py>, value: &Value) -> PyResult<Object<'py>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Switch(is_on) => is_on.into_bound_py_any(py),
        Value::Count(count) => count.into_bound_py_any(py),
        Value::Number(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::List(values) => {
            let objects = values.iter().map(|value| object(py, value));
            objects.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Summary(summary) => dictionary(py, summary).map(Bound::into_any),
    }
}
