//! A model between where it comes from and where it goes.

use std::fs::File;
use std::path::Path;

use super::arpa::{self, ArpaWriter, Leniency};
use super::gaps::without_gaps;
use super::kenlm;
use super::model::{Model, NAMELESS, with_size, write_tgm};
use super::sink::Sink;
use crate::input::{Compression, Source, Stream};
use crate::lm::Description;
use crate::lm::ngrams::description::sizes;
use crate::lm::ngrams::shard::{Listing, Shards};
use crate::store::{self, Container, Output};
use crate::text::{Tokenizer, Vocabulary};
use crate::{Error, Result, Runtime, Setting, Summary, Unit, message};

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

/// The format that a setting names, as `tgm` or `arpa`, or else the one that the path says.
pub fn choose_format(
    path: &Path,
    (setting, name): (&'static str, Option<&str>),
    compact: bool,
) -> Result<ModelFormat> {
    let [tgm, arpa] = ["tgm", "arpa"].map(|name| Setting::to(setting, name));
    let compression = Compression::of_path(path);
    let format = match name {
        None => ModelFormat::of_path(path),
        Some("arpa") => Some(ModelFormat::Arpa(compression)),
        Some("tgm") => (compression == Compression::None).then_some(ModelFormat::Tgm),
        Some(_) => return Err(crate::names::unknown(setting, &["tgm", "arpa"])),
    };
    let reason = match format {
        Some(format) if !compact => return Ok(format),
        Some(ModelFormat::Tgm) => return Ok(ModelFormat::CompactTgm),
        Some(_) => message!("{} is for .tgm files, not for ARPA", Setting::on("compact")),
        None if compression != Compression::None => {
            message!("only ARPA is compressed. Use a name such as model.arpa.gz, or {}", arpa)
        }
        None => message!("end the name in .tgm, .arpa or .lm, or pass {} or {}", tgm, arpa),
    };
    Err(Error::option("output", reason))
}

/// A back-off model that can be saved in any format, and need not fit in memory.
///
/// Saving it uses it up, so that its memory is freed as the result grows. Clones are cheap.
#[derive(Clone)]
pub struct Ngrams(Form);

#[derive(Clone)]
enum Form {
    Listed(Shards),
    /// A file that is queried in place. Its n-grams are listed only if they are written.
    Ready(Model),
}

impl Ngrams {
    /// Reads a model in any format, which is told by its content. `-` is standard input.
    /// A `.tgm` file is [verified](Model::verify).
    pub fn read(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        let ngrams = Self::read_unverified(path, runtime)?;
        ngrams.as_model().map_or(Ok(()), |model| model.verify_if_tgm(runtime)).map(|()| ngrams)
    }

    /// The same without reading all of a `.tgm` file, so that damage may give wrong scores.
    pub fn read_unverified(path: impl AsRef<Path>, runtime: &Runtime) -> Result<Self> {
        Self::read_with(path.as_ref(), Leniency::default(), runtime)
    }

    pub(super) fn read_with(path: &Path, leniency: Leniency, runtime: &Runtime) -> Result<Self> {
        let source = Source::of_path(path);
        match Contents::of(&source, runtime)? {
            Contents::Model(model) => Ok(Self::from(*model)),
            Contents::Text(text) => {
                arpa::read(text, source.name(), leniency, runtime).map(Self::of)
            }
        }
    }

    pub(crate) fn of(shards: Shards) -> Self {
        Self(Form::Listed(shards))
    }

    /// Its order, sizes and settings.
    pub fn description(&self) -> &Description {
        match &self.0 {
            Form::Listed(shards) => &shards.description,
            Form::Ready(model) => model.description(),
        }
    }

    /// How many n-grams it has at each order.
    pub fn summary(&self) -> Summary {
        sizes(&self.description().ngrams, &[])
    }

    /// Its words; see [`Model::vocabulary`].
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        match &self.0 {
            Form::Listed(shards) => shards.words.view(),
            Form::Ready(model) => model.vocabulary(),
        }
    }

    /// The model, if it came from a `.tgm` file or a KenLM binary, and so is ready as it is.
    pub fn as_model(&self) -> Option<&Model> {
        if let Form::Ready(model) = &self.0 { Some(model) } else { None }
    }

    /// Records another tokeniser. ARPA files from other tools do not say which they need.
    pub fn set_tokenizer(&mut self, tokenizer: Tokenizer) {
        match &mut self.0 {
            Form::Listed(shards) => shards.description.tokenizer = tokenizer,
            Form::Ready(model) => *model = model.clone().with_tokenizer(tokenizer),
        }
    }

    /// How its ARPA file had its words.
    pub(crate) fn listing(&self) -> Option<&Listing> {
        if let Form::Listed(shards) = &self.0 { shards.listing.as_deref() } else { None }
    }

    fn listed(self, runtime: &Runtime) -> Result<Shards> {
        match self.0 {
            Form::Listed(shards) => Ok(shards),
            Form::Ready(model) => model.listed(runtime),
        }
    }

    /// Its n-grams as ARPA, and the formats that are made from it, must have them.
    pub(super) fn in_arpa_form(self, name: &Path, runtime: &Runtime) -> Result<Shards> {
        let shards = self.listed(runtime)?;
        let description = &shards.description;
        description.rule.check_arpa_form(description.length()).map_err(|it| it.in_file(name))?;
        without_gaps(shards, runtime)
    }

    /// The size of its file in a format.
    pub fn size_in_bytes(&self, format: ModelFormat, runtime: &Runtime) -> Result<u64> {
        let mut size = 0;
        let mut count = |bytes: &[u8]| {
            size += bytes.len() as u64;
            Ok(())
        };
        self.clone().write(format, NAMELESS.as_ref(), Sink::Other(&mut count), runtime)?;
        Ok(size)
    }

    /// Writes the model and finishes the output.
    pub fn save(self, mut output: Output, format: ModelFormat, runtime: &Runtime) -> Result<()> {
        if !matches!(format, ModelFormat::Arpa(_)) {
            output.keep_cached();
        }
        let name = output.name().to_owned();
        self.write(format, &name, Sink::Output(&mut output), runtime)?;
        output.finish()
    }

    fn write(
        self,
        format: ModelFormat,
        name: &Path,
        mut sink: Sink,
        runtime: &Runtime,
    ) -> Result<()> {
        if let ModelFormat::Arpa(compression) = format {
            let shards = self.in_arpa_form(name, runtime)?;
            let writer = ArpaWriter { source: &shards, compression };
            let render =
                |worker: &mut _, passage, text: &mut _| writer.render(worker, passage, text);
            return writer.write(render, sink, &shards.limit(runtime));
        }
        let (compact, ready) = (format == ModelFormat::CompactTgm, self.as_model().cloned());
        let shards = self.listed(runtime)?;
        match ready.as_ref().and_then(|model| model.file_for(&shards.description)) {
            Some(file) if !compact && !shards.description.quantized => sink.write(file),
            _ => write_tgm(shards, compact, sink, runtime),
        }
    }

    /// Makes the model ready for queries: in memory if it fits in the runtime's share, and
    /// otherwise in a scratch file.
    pub fn into_model(self, runtime: &Runtime) -> Result<Model> {
        match self.0 {
            Form::Listed(shards) => Model::build(shards, runtime),
            Form::Ready(model) => Ok(model),
        }
    }
}

impl From<Model> for Ngrams {
    fn from(model: Model) -> Self {
        Self(Form::Ready(model))
    }
}

impl Model {
    /// Opens a model. A `.tgm` file or a KenLM binary is mapped, and queried in place; ARPA,
    /// plain or compressed, is read and indexed. The content tells which it is. A `.tgm` file is
    /// [verified](Self::verify).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let runtime = Runtime::default();
        Ngrams::read(path, &runtime)?.into_model(&runtime)
    }

    /// Saves the model in the format that the name says; see [`ModelFormat::of_path`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let unknown = || Error::option("output", "the name must end in .tgm, .arpa or .lm");
        let format = ModelFormat::of_path(path.as_ref()).ok_or_else(unknown)?;
        let output = Output::create(path.as_ref(), [])?;
        Ngrams::from(self.clone()).save(output, format, &Runtime::default())
    }
}

/// [`Ngrams::into_model`], with the n-gram lengths that KenLM gives a file that has gaps.
pub fn into_kenlm_model(ngrams: Ngrams, runtime: &Runtime) -> Result<Model> {
    if ngrams.description().gaps.iter().all(|&gaps| gaps == 0) {
        return ngrams.into_model(runtime);
    }
    Model::build(ngrams.in_arpa_form(NAMELESS.as_ref(), runtime)?, runtime)
}

/// The format, the settings and the size of a model's file. Only ARPA is read whole, unless the
/// model is to be verified.
pub fn describe(path: &Path, verify: bool, runtime: &Runtime) -> Result<Summary> {
    let (ngrams, mut summary) = (Ngrams::read_unverified(path, runtime)?, Summary::default());
    let bytes = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    match ngrams.as_model() {
        Some(model) => summary.append(model.summary()),
        None => summary.text("format", "arpa").append(with_size(ngrams.description(), bytes)),
    };
    if verify {
        ngrams.as_model().map_or(Ok(()), |model| model.verify(runtime))?;
        summary.switch("verified", true);
    }
    Ok(summary)
}

/// How many n-grams a model has at each order. Of an ARPA file, only the header is read.
pub fn ngram_counts(model: &Path, runtime: &Runtime) -> Result<Vec<u64>> {
    let source = Source::of_path(model);
    match Contents::of(&source, runtime)? {
        Contents::Model(model) => Ok(model.description().ngrams.clone()),
        Contents::Text(text) => arpa::announced(text, source.name()),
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
