//! A model's way to and from files and pickles.

use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tallygram::Runtime;
use tallygram::input::Compression;
use tallygram::lm::{Model, ModelFormat, Ngrams};
use tallygram::text::Tokenizer;

/// The file that a model is mapped from, and what tells it from another of that name.
#[derive(FromPyObject, IntoPyObjectRef)]
pub struct MappedFile(pub PathBuf, pub u64, pub Vec<u64>);

impl MappedFile {
    pub fn holds(&self, model: &Model) -> bool {
        self.1 == model.size_in_bytes() && self.2 == model.description().ngrams
    }
}

pub fn load(
    path: &Path,
    tokenizer: impl FnOnce(&Tokenizer) -> Tokenizer,
    runtime: &Runtime,
) -> tallygram::Result<(Model, Option<MappedFile>)> {
    let mut ngrams = Ngrams::read(path, runtime)?;
    ngrams.set_tokenizer(tokenizer(&ngrams.description().tokenizer));
    let model = ngrams.to_model(runtime)?;
    let file =
        path.canonicalize().ok().filter(|path| ngrams.as_model().is_some() && path.is_file());
    let file = file
        .map(|path| MappedFile(path, model.size_in_bytes(), model.description().ngrams.clone()));
    Ok((model, file))
}

/// The format that is named, or else the one that the path says.
pub fn format(name: Option<&str>, path: &Path, compact: bool) -> PyResult<ModelFormat> {
    let format = match (name, Compression::of_path(path)) {
        (None, _) => ModelFormat::of_path(path)
            .ok_or("end the name in .tgm, .arpa or .lm, or pass format=\"tgm\" or \"arpa\""),
        (Some("arpa"), compression) => Ok(ModelFormat::Arpa(compression)),
        (Some("tgm"), Compression::None) => Ok(ModelFormat::Tgm),
        (Some("tgm"), _) => Err("only ARPA is compressed"),
        (Some(_), _) => Err("the format must be \"tgm\" or \"arpa\""),
    };
    match format.map_err(PyValueError::new_err)? {
        ModelFormat::Tgm if compact => Ok(ModelFormat::CompactTgm),
        _ if compact => Err(PyValueError::new_err("compact is for .tgm files, not for ARPA")),
        format => Ok(format),
    }
}
