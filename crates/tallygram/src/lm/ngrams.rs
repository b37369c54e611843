//! A model between where it comes from and where it goes.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::shard::Shards;
use super::{Description, Model, TrainOptions, TrainSummary, arpa, model, train};
use crate::input::{Compression, Input, Source};
use crate::store::{Container, Output};
use crate::text::{Tokenizer, Vocabulary};
use crate::{Error, Problem, Result, Runtime, Unit};

/// A way of storing a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelFormat {
    /// tallygram's own, which is ready for queries as soon as it is opened.
    Tgm,
    /// The same, about half the size, with weights rounded.
    CompactTgm,
    /// The text format that every toolkit reads.
    Arpa(Compression),
}

impl ModelFormat {
    /// The format that a name says: `.tgm`, or `.arpa` or `.lm`, plain or compressed.
    pub fn of_path(path: &Path) -> Option<Self> {
        match (&*Compression::inner_extension(path), Compression::of_path(path)) {
            ("tgm", Compression::None) => Some(Self::Tgm),
            ("arpa" | "lm", compression) => Some(Self::Arpa(compression)),
            _ => None,
        }
    }
}

/// A back-off model that can be saved in any format, and need not fit in memory.
pub struct Ngrams {
    shards: Box<dyn Shards>,
    description: Description,
}

impl Ngrams {
    /// Estimates a model from text.
    pub fn train(
        text: &Input,
        options: &TrainOptions,
        runtime: &Runtime,
    ) -> Result<(Self, TrainSummary)> {
        train::train(text, options, runtime).map(|(shards, summary)| (Self::of(shards), summary))
    }

    /// Reads a model in any format, which is told by its content. `-` is standard input.
    pub fn read(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        let path = path.as_ref();
        let source = if path == "-" { Source::Stdin } else { Source::File(path.to_owned()) };
        if source.size().is_some()
            && Container::recognizes(&source.open(&Runtime::default())?.peek(8)?)
        {
            let file = File::open(path).map_err(Error::io("read", path))?;
            return Model::map(&file, path).map(Self::of);
        }
        runtime.start("Reading the model", source.size(), Unit::Bytes);
        let mut stream = source.open(runtime)?.decompressed_by_content()?;
        match stream.peek(16)? {
            start if Container::recognizes(&start) => {
                Model::of_bytes(stream.into_bytes()?, source.name()).map(Self::of)
            }
            start if start.starts_with(b"mmap lm ") => {
                Err(Problem::KenlmBinary.in_file(source.name()))
            }
            _ => arpa::read(stream, source.name(), runtime).map(Self::of),
        }
    }

    pub(super) fn of(shards: impl Shards + 'static) -> Self {
        Self { description: shards.description().clone(), shards: Box::new(shards) }
    }

    /// Its order, sizes and settings.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Its words.
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        self.shards.vocabulary()
    }

    /// The model, if it came from a `.tgm` file and so is ready as it is.
    pub fn as_model(&self) -> Option<&Model> {
        self.shards.as_model()
    }

    /// Records another tokeniser. ARPA files from other tools do not say which they need.
    pub fn set_tokenizer(&mut self, tokenizer: Tokenizer) {
        self.description.tokenizer = tokenizer;
    }

    /// The size of its file in a format.
    pub fn size_in_bytes(&self, format: ModelFormat, runtime: &Runtime) -> Result<u64> {
        let mut size = 0;
        self.write(format, Path::new("the model"), runtime, |bytes| {
            size += bytes.len() as u64;
            Ok(())
        })?;
        Ok(size)
    }

    /// Writes the model and finishes the output.
    pub fn save(&self, mut output: Output, format: ModelFormat, runtime: &Runtime) -> Result<()> {
        if let Some(model) = self.shards.as_model() {
            // Otherwise damage would be copied, and would get a fresh checksum.
            model.verify(runtime)?;
        }
        if !matches!(format, ModelFormat::Arpa(_)) {
            output.keep_cached();
        }
        let name = output.name().to_owned();
        self.write(format, &name, runtime, |bytes| output.write(bytes))?;
        output.finish()
    }

    fn write(
        &self,
        format: ModelFormat,
        name: &Path,
        runtime: &Runtime,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let ModelFormat::Arpa(compression) = format else {
            return self.write_tgm(format == ModelFormat::CompactTgm, runtime, write);
        };
        self.description.check_back_off_form().map_err(|problem| problem.in_file(name))?;
        let has_gaps = self.description.gaps.iter().any(|&gaps| gaps > 0);
        let gap_scorer = has_gaps.then(|| self.to_model(runtime)).transpose()?;
        let source =
            arpa::Source { shards: &*self.shards, description: &self.description, gap_scorer };
        arpa::write(&source, compression, write, &self.limit(runtime))
    }

    /// Makes the model ready for queries: in memory if it fits in the runtime's share, and
    /// otherwise in a scratch file.
    pub fn to_model(&self, runtime: &Runtime) -> Result<Model> {
        const BYTES_PER_NGRAM: u64 = 16;
        let name = Path::new("the model");
        let size = BYTES_PER_NGRAM * self.description.ngrams.iter().sum::<u64>();
        if let Some(model) = self.shards.as_model() {
            Ok(model.clone().with_tokenizer(self.description.tokenizer.clone()))
        } else if size <= runtime.memory_limit() / 8 {
            let mut bytes = Vec::new();
            self.write_tgm(false, runtime, |more| {
                bytes.extend_from_slice(more);
                Ok(())
            })?;
            Model::of_bytes(bytes, name)
        } else {
            let folder = runtime.scratch_dir();
            let failed = Error::io("use scratch space in", &folder);
            let mut file = tempfile::tempfile_in(&folder).map_err(&failed)?;
            self.write_tgm(false, runtime, |bytes| file.write_all(bytes).map_err(&failed))?;
            Model::map(&file, name)
        }
    }

    fn write_tgm(
        &self,
        compact: bool,
        runtime: &Runtime,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        model::write(&*self.shards, &self.description, compact, write, &self.limit(runtime))
    }

    fn limit(&self, runtime: &Runtime) -> Runtime {
        runtime.fitting(self.shards.most_threads() as u64, 1)
    }
}

impl From<Model> for Ngrams {
    fn from(model: Model) -> Self {
        Self::of(model)
    }
}
