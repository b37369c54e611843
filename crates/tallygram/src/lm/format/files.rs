//! A model between where it comes from and where it goes.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::arpa::Leniency;
use super::gaps::WithoutGaps;
use super::{arpa, kenlm, tgm};
use crate::input::{Compression, Input, Source, Stream};
use crate::lm::ngrams::shard::Shards;
use crate::lm::{Description, Model, TrainOptions, TrainSummary, train};
use crate::store::{self, Container, Output};
use crate::text::{Tokenizer, Vocabulary};
use crate::{Error, Result, Runtime, Unit};

/// A way of storing a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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
///
/// Saving it uses it up, so that its memory is freed as the result grows. Clones are cheap.
#[derive(Clone)]
pub struct Ngrams {
    shards: Arc<dyn Shards>,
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
    /// A `.tgm` file is [verified](Model::verify).
    pub fn read(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        Self::read_with(path.as_ref(), Leniency::default(), runtime)
    }

    /// The same without reading all of a `.tgm` file, so that damage may give wrong scores.
    pub fn read_unverified(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        Self::open(path.as_ref(), Leniency::default(), runtime)
    }

    pub(crate) fn read_with(path: &Path, leniency: Leniency, runtime: &Runtime) -> Result<Self> {
        let ngrams = Self::open(path, leniency, runtime)?;
        let tgm = ngrams.as_model().filter(|model| model.binary().is_none());
        tgm.map_or(Ok(()), |model| model.verify(runtime)).map(|()| ngrams)
    }

    fn open(path: &Path, leniency: Leniency, runtime: &Runtime) -> Result<Self> {
        let source = Source::of_path(path);
        match Contents::of(&source, runtime)? {
            Contents::Model(model) => Ok(Self::of(*model)),
            Contents::Text(text) => {
                arpa::read(text, source.name(), leniency, runtime).map(Self::of)
            }
        }
    }

    /// How many n-grams a file has at each order, without reading them.
    pub(crate) fn peek_counts(path: &Path, runtime: &Runtime) -> Result<Vec<u64>> {
        let source = Source::of_path(path);
        match Contents::of(&source, runtime)? {
            Contents::Model(model) => Ok(model.description().ngrams.clone()),
            Contents::Text(text) => arpa::announced(text, source.name()),
        }
    }

    pub(crate) fn of(shards: impl Shards + 'static) -> Self {
        Self { description: shards.description().clone(), shards: Arc::new(shards) }
    }

    /// Its order, sizes and settings.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Its words; see [`Model::vocabulary`].
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        self.shards.vocabulary()
    }

    /// The model, if it came from a `.tgm` file or a KenLM binary, and so is ready as it is.
    #[doc(hidden)]
    pub fn as_model(&self) -> Option<&Model> {
        self.shards.as_model()
    }

    /// Records another tokeniser. ARPA files from other tools do not say which they need.
    pub fn set_tokenizer(&mut self, tokenizer: Tokenizer) {
        self.description.tokenizer = tokenizer;
    }

    /// The same model, listing the prefixes and suffixes that its file left out. Scores stay the
    /// same, but these n-grams now count in an `ngram_length`, as they do in KenLM.
    #[doc(hidden)]
    pub fn without_gaps(self, runtime: &Runtime) -> Result<Self> {
        if self.description.gaps.iter().all(|&gaps| gaps == 0) {
            return Ok(self);
        }
        Ok(Self::of(WithoutGaps::new(self.shards.clone(), self.into_model(runtime)?)))
    }

    /// The same model with shards that can be trusted: a trie is unpacked, and a `.tgm` file is
    /// verified, or else its damage would be copied and would get a fresh checksum.
    pub(crate) fn listed(self, runtime: &Runtime) -> Result<Self> {
        let Some(model) = self.as_model() else { return Ok(self) };
        let Some(binary) = model.binary() else {
            return model.verify(runtime).map(|()| self);
        };
        let mut unpacked = Self::of(binary.unpack(runtime)?);
        unpacked.set_tokenizer(self.description.tokenizer.clone());
        Ok(unpacked)
    }

    pub(crate) fn shards(&self) -> &dyn Shards {
        &*self.shards
    }

    /// The size of its file in a format.
    pub fn size_in_bytes(&self, format: ModelFormat, runtime: &Runtime) -> Result<u64> {
        let mut size = 0;
        self.clone().write(format, Path::new("the model"), runtime, |bytes| {
            size += bytes.len() as u64;
            Ok(())
        })?;
        Ok(size)
    }

    /// Writes the model and finishes the output.
    pub fn save(self, mut output: Output, format: ModelFormat, runtime: &Runtime) -> Result<()> {
        if !matches!(format, ModelFormat::Arpa(_)) {
            output.keep_cached();
        }
        let name = output.name().to_owned();
        self.write(format, &name, runtime, |bytes| output.write(bytes))?;
        output.finish()
    }

    fn write(
        self,
        format: ModelFormat,
        name: &Path,
        runtime: &Runtime,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let listed = self.listed(runtime)?;
        let ModelFormat::Arpa(compression) = format else {
            return listed.write_tgm(format == ModelFormat::CompactTgm, runtime, write);
        };
        listed.description.check_back_off_form().map_err(|problem| problem.in_file(name))?;
        let whole = listed.without_gaps(runtime)?;
        arpa::write(whole.shards(), &whole.description, compression, write, &whole.limit(runtime))
    }

    /// Makes the model ready for queries: in memory if it fits in the runtime's share, and
    /// otherwise in a scratch file.
    pub fn into_model(self, runtime: &Runtime) -> Result<Model> {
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
        self,
        compact: bool,
        runtime: &Runtime,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let ready = self.as_model().and_then(|model| model.file_for(&self.description));
        if let Some(file) = ready.filter(|_| !compact && !self.description.quantized) {
            return write(file);
        }
        let runtime = self.limit(runtime);
        tgm::write(self.shards, &self.description, compact, write, &runtime)
    }

    pub(crate) fn limit(&self, runtime: &Runtime) -> Runtime {
        runtime.fitting(self.shards.most_threads() as u64, 1)
    }
}

/// What a file turns out to hold.
enum Contents {
    /// One that is queried in place.
    Model(Box<Model>),
    Text(Stream),
}

impl Contents {
    fn of(source: &Source, runtime: &Runtime) -> Result<Self> {
        const SIGNATURE_BYTES: u64 = 8;
        let path = source.name();
        if source.size().is_some() {
            let start = source.open(&Runtime::default())?.peek(SIGNATURE_BYTES)?;
            let file = || File::open(path).map_err(Error::io("read", path));
            if Container::recognizes(&start) {
                return Ok(Self::Model(Model::map(&file()?, path)?.into()));
            } else if kenlm::recognizes(&start) {
                return Ok(Self::Model(Model::of_kenlm(store::map(&file()?, path)?, path)?.into()));
            }
        }
        runtime.start("Reading the model", source.size(), Unit::Bytes);
        let mut stream = source.open(runtime)?.decompressed_by_content()?;
        let model = match stream.peek(SIGNATURE_BYTES)? {
            start if Container::recognizes(&start) => Model::of_bytes(stream.into_bytes()?, path),
            start if kenlm::recognizes(&start) => {
                Model::of_kenlm(stream.into_bytes()?.into(), path)
            }
            _ => return Ok(Self::Text(stream)),
        };
        Ok(Self::Model(model?.into()))
    }
}

impl From<Model> for Ngrams {
    fn from(model: Model) -> Self {
        Self::of(model)
    }
}
