use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tallygram::input::{Input, InputOptions};

use crate::arguments::{Keywords, Object, named, one_or_more, plain};
use crate::error::OrRaise;

/// Files or folders and how to read them, for any call that reads text once through.
///
/// A `pathlib.Path` alone does as well, where the defaults will do. The extension says the format
/// and the compression, unless `format` does, as in `"jsonl.gz"`. `field` names the column of a
/// record that holds its text. The other options are `encoding`, `skip_invalid`, `quoting`,
/// `sheet` and `header`. With `header=False`, a table's columns go by number, as in `field=2`.
///
/// >>> _ = Path("posts.jsonl").write_text('{"body": "the cat sat"}')
/// >>> lm.evaluate(tg.Files("posts.jsonl", field="body"))["tokens"]
/// 4
#[pyclass(frozen, module = "tallygram")]
pub struct Files(Input);

#[pymethods]
impl Files {
    #[new]
    #[pyo3(signature = (paths, **options))]
    fn new(paths: &Object, options: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let options = Keywords::new(options)?;
        let input = Self::open(paths, &options)?;
        options.finish().map(|()| Self(input))
    }

    /// Each file, with those of folders listed.
    #[getter]
    fn paths(&self) -> Vec<&Path> {
        self.0.paths().collect()
    }

    fn __repr__(&self) -> String {
        format!("Files({:?})", Vec::from_iter(self.0.paths()))
    }
}

/// A column's name, or its number.
fn column(object: &Object) -> PyResult<String> {
    object.extract::<u64>().map(|number| number.to_string()).or_else(|_| plain(object))
}

impl Files {
    pub fn open(paths: &Object, options: &Keywords) -> PyResult<Input> {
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
        Input::files(one_or_more(paths, plain::<PathBuf>)?, options).or_raise()
    }

    /// The input that an object names, if it is `Files` or a path object.
    pub fn input_of(object: &Object) -> PyResult<Option<Input>> {
        if let Ok(files) = object.cast::<Self>() {
            Ok(Some(files.get().0.clone()))
        } else if object.get_type().hasattr("__fspath__")? {
            Input::files([object.extract::<PathBuf>()?], InputOptions::default())
                .or_raise()
                .map(Some)
        } else {
            Ok(None)
        }
    }
}
