//! A model's way to and from files and pickles.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tallygram::Runtime;

use tallygram::lm::{Model, Ngrams};
use tallygram::text::Tokenizer;

use super::LanguageModel;
use crate::arguments::Object;
use crate::error::OrRaise;
use crate::job::Job;

/// The file that a model is mapped from, and what tells it from another of that name: its size and
/// the nanosecond of its last change.
#[derive(Clone, PartialEq, FromPyObject, IntoPyObjectRef)]
pub struct MappedFile(pub PathBuf, u64, u128);

impl MappedFile {
    fn at(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let changed = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self(path.canonicalize().ok()?, file.len(), changed.as_nanos()))
    }
}

/// The bytes of a read-only array, such as one in Ray's shared memory, which this keeps alive.
struct SharedBytes {
    bytes: &'static [u8],
    _owner: Py<PyArray1<u8>>,
}

impl SharedBytes {
    fn of(array: &Bound<PyArray1<u8>>) -> PyResult<Self> {
        if array.getattr("flags")?.getattr("writeable")?.is_truthy()? {
            return Err(PyValueError::new_err("a model's bytes must be read-only"));
        }
        let borrowed = array.try_readonly()?;
        // SAFETY: nothing writes to the array, and NumPy keeps its bytes in place while `_owner`
        // refers to it. `as_ref` lends them for no longer than that.
        #[allow(unsafe_code)]
        let bytes = unsafe { &*std::ptr::from_ref(borrowed.as_slice()?) };
        Ok(Self { bytes, _owner: array.clone().unbind() })
    }
}

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

pub fn load(
    path: &Path,
    verify: bool,
    tokenizer: impl FnOnce(&Tokenizer) -> Tokenizer,
    runtime: &Runtime,
) -> tallygram::Result<(Model, Option<MappedFile>)> {
    let read = if verify { Ngrams::read } else { Ngrams::read_unverified };
    let mut ngrams = read(path, runtime)?;
    ngrams.set_tokenizer(tokenizer(&ngrams.description().tokenizer));
    let file = ngrams.as_model().and_then(|_| MappedFile::at(path));
    Ok((ngrams.into_model(runtime)?, file))
}

/// What stands for a model in a pickle: its file if it is mapped, and otherwise its bytes.
pub fn pickled<'py>(py: Python<'py>, model: &LanguageModel) -> PyResult<Object<'py>> {
    if let Some(file) = &model.file {
        return Ok(file.into_pyobject(py)?.into_any());
    }
    let bytes = Job::of(py, None)?.run(|runtime| model.model.to_bytes(runtime))?;
    Ok(PyBytes::new(py, &bytes).into_any())
}

/// The bytes may also come as a read-only array, which is not copied.
pub fn unpickled(source: &Object, tokenizer: Tokenizer) -> PyResult<(Model, Option<MappedFile>)> {
    if let Ok(bytes) = source.cast::<PyBytes>() {
        let model = Model::from_bytes(bytes.as_bytes().to_vec()).or_raise()?;
        return Ok((model.with_tokenizer(tokenizer), None));
    }
    if let Ok(array) = source.cast() {
        let model = Model::from_shared(SharedBytes::of(array)?).or_raise()?;
        return Ok((model.with_tokenizer(tokenizer), None));
    }
    let expected: MappedFile = source.extract()?;
    // A pool of processes gets the model anew with each task. This is only locked with the GIL held.
    static VERIFIED: Mutex<Vec<MappedFile>> = Mutex::new(Vec::new());
    let is_new = !VERIFIED.lock().unwrap().contains(&expected);
    let (model, file) = Job::of(source.py(), None)?
        .run(|runtime| load(&expected.0, is_new, |_| tokenizer, runtime))?;
    if file.as_ref() != Some(&expected) {
        let path = expected.0.display();
        return Err(PyValueError::new_err(format!("{path} has changed since it was loaded")));
    }
    VERIFIED.lock().unwrap().extend(is_new.then_some(expected));
    Ok((model, file))
}
