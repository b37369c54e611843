use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tallygram::input::{Input, InputOptions};

use crate::arguments::{Keywords, Object, named, one_or_more, plain};
use crate::error::OrRaise;

/// Files or folders and how to read them, for any call that reads text once through.
///
/// A `pathlib.Path` alone does as well, where the defaults will do. The extension says the format
/// and the compression, unless `format` does, as in `"jsonl.gz"`. `field` names the column of a
/// record that holds its text. The other options are `encoding`, `skip_invalid`, `quoting`,
/// `sheet` and `header`. With `header=False`, a table's columns go by number, as in `field=2`.
/// A call's own `field` takes the place of this one.
///
/// >>> _ = Path("posts.jsonl").write_text('{"body": "the cat sat"}')
/// >>> lm.evaluate(tg.Files("posts.jsonl", field="body"))["tokens"]
/// 4
#[pyclass(frozen, module = "tallygram")]
pub struct Files {
    input: Input,
    given: Vec<PathBuf>,
    /// The options that it was given.
    #[pyo3(get, name = "_options")]
    options: Py<PyDict>,
}

#[pymethods]
impl Files {
    #[classattr]
    #[pyo3(name = "_OPTIONS")]
    pub const OPTIONS: [&'static str; 7] =
        ["format", "field", "encoding", "skip_invalid", "quoting", "header", "sheet"];

    #[new]
    #[pyo3(signature = (paths, **options))]
    fn new(paths: &Object, options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let options = Keywords::new(options)?;
        let files = Self::taking(paths, &options)?;
        options.finish().map(|()| files)
    }

    /// Each file, with those of folders listed.
    #[getter]
    fn paths(&self) -> Vec<&Path> {
        self.input.paths().collect()
    }

    fn __repr__(&self) -> String {
        format!("Files({:?})", Vec::from_iter(self.input.paths()))
    }
}

/// A column's name, or its number.
fn column(object: &Object) -> PyResult<String> {
    object.extract::<u64>().map(|number| number.to_string()).or_else(|_| plain(object))
}

impl Files {
    /// Paths or other `Files`, with the options of a call laid over their own.
    pub fn open(paths: &Object, options: &Keywords) -> PyResult<Input> {
        Self::taking(paths, options).map(|files| files.input)
    }

    fn taking(paths: &Object, options: &Keywords) -> PyResult<Self> {
        let (given, own) = match paths.cast::<Self>().map(Bound::get) {
            Ok(files) => (files.given.clone(), files.options.bind(paths.py()).copy()?),
            Err(_) => (one_or_more(paths, plain)?, PyDict::new(paths.py())),
        };
        for name in Self::OPTIONS {
            options.take(name, |value| own.set_item(name, value))?;
        }
        let options = Keywords::new(Some(&own))?;
        let default = InputOptions::default();
        let format = options.take("format", plain::<String>)?;
        let mut parts = format.iter().flat_map(|format| format.splitn(2, '.'));
        let options = InputOptions {
            format: parts.next().map(str::parse).transpose().or_raise()?,
            compression: parts.next().map(str::parse).transpose().or_raise()?,
            field: options.take("field", column)?.unwrap_or(default.field),
            encoding: options.take("encoding", named)?.unwrap_or(default.encoding),
            skip_invalid: options.flag("skip_invalid")?.unwrap_or(default.skip_invalid),
            quoting: options.flag("quoting")?.unwrap_or(default.quoting),
            header: options.flag("header")?.unwrap_or(default.header),
            sheet: options.take("sheet", plain)?,
            settings: default.settings,
        };
        Ok(Self { input: Input::files(&given, options).or_raise()?, given, options: own.unbind() })
    }

    /// The input that an object names, if it is `Files` or a path object.
    pub fn input_of(object: &Object) -> PyResult<Option<Input>> {
        if object.is_instance_of::<PyString>() { Ok(None) } else { Self::named_by(object) }
    }

    /// The same where a `str` can only be a path too.
    pub fn named_by(object: &Object) -> PyResult<Option<Input>> {
        if let Ok(files) = object.cast::<Self>() {
            return Ok(Some(files.get().input.clone()));
        }
        let open = |path: PathBuf| Input::files([path], InputOptions::default()).or_raise();
        object.extract().ok().map(open).transpose()
    }
}
