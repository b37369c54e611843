//! The options for reading a model and for writing one.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;
use tallygram::Summary;
use tallygram::input::Compression;
use tallygram::lm::{Model, ModelFormat, Ngrams};
use tallygram::store::Output;
use tallygram::{Error, Result, Runtime, records};

use crate::args::{MemoryArgs, TokenArgs};
use crate::session::Session;

#[derive(Args)]
pub struct OpenArgs {
    /// Do not read all of a .tgm first to check it for damage
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

impl OpenArgs {
    pub fn runtime(&self, session: &Session, output: Option<&Output>) -> Result<Runtime> {
        self.memory.runtime(session, output)
    }

    pub fn runtime_for(
        &self,
        session: &Session,
        destination: &records::Destination,
    ) -> Result<Runtime> {
        // The session must hear of standard output, whichever output that is.
        destination.files().for_each(|output| drop(session.runtime_for(output)));
        let first_file = destination.files().find(|output| output.file_path().is_some());
        self.runtime(session, first_file)
    }

    /// Reads a model, and gives it the tokeniser that the options ask for.
    pub fn read(&self, path: &Path, runtime: &Runtime) -> Result<Ngrams> {
        let read = if self.no_verify { Ngrams::read_unverified } else { Ngrams::read };
        let mut ngrams = read(path, runtime)?;
        ngrams.set_tokenizer(self.tokens.over(&ngrams.description().tokenizer));
        Ok(ngrams)
    }

    pub fn open(&self, path: &Path, runtime: &Runtime) -> Result<Model> {
        self.read(path, runtime)?.into_model(runtime)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Tgm,
    Arpa,
}

#[derive(Args)]
pub struct SaveArgs {
    /// Where the model goes: .tgm, or .arpa or .lm, plain or compressed
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The format, for a name that does not say
    #[arg(long, value_name = "FORMAT")]
    to: Option<Kind>,
    /// Round the weights, for a .tgm of about half the size
    #[arg(long)]
    compact: bool,
}

/// Where a model is going.
pub struct Destination {
    pub output: Output,
    pub format: ModelFormat,
}

impl SaveArgs {
    /// Opens the output before any work is done, so that a bad one is reported at once.
    pub fn create<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Destination> {
        let compression = Compression::of_path(&self.output);
        let format = match self.to {
            Some(Kind::Arpa) => Some(ModelFormat::Arpa(compression)),
            Some(Kind::Tgm) => (compression == Compression::None).then_some(ModelFormat::Tgm),
            None => ModelFormat::of_path(&self.output),
        };
        let format = match format {
            Some(ModelFormat::Tgm) if self.compact => Ok(ModelFormat::CompactTgm),
            Some(_) if self.compact => Err("--compact is for .tgm files, not for ARPA"),
            Some(format) => Ok(format),
            None if compression != Compression::None => {
                Err("only ARPA is compressed. Use a name such as model.arpa.gz, or --to arpa")
            }
            None => Err("end its name in .tgm, .arpa or .lm, or pass --to tgm or --to arpa"),
        };
        let format = format.map_err(|reason| Error::option("output", reason))?;
        Ok(Destination { output: Output::create(&self.output, inputs)?, format })
    }
}

impl Destination {
    /// Saves the model, and adds its size to the report.
    pub fn save(self, ngrams: Ngrams, runtime: &Runtime, report: &mut Summary) -> Result<Saved> {
        let (name, path) =
            (self.output.name().to_owned(), self.output.file_path().map(PathBuf::from));
        let saved = match &path {
            Some(path) if !matches!(self.format, ModelFormat::Arpa(_)) => Saved::File(path.clone()),
            _ => Saved::Kept(ngrams.clone().into()),
        };
        ngrams.save(self.output, self.format, runtime)?;
        if let Some(size) = path.as_ref().and_then(|path| Some(path.metadata().ok()?.len())) {
            report
                .fact("bytes", size)
                .line("wrote", format!("{} ({})", name.display(), DecimalBytes(size)));
        }
        Ok(saved)
    }
}

/// A model that has been written.
pub enum Saved {
    /// To a file that can be mapped.
    File(PathBuf),
    Kept(Box<Ngrams>),
}

impl Saved {
    /// The model as it was written, ready for queries.
    pub fn open(self, runtime: &Runtime) -> Result<Model> {
        match self {
            Self::File(path) => Model::open(path),
            Self::Kept(ngrams) => ngrams.into_model(runtime),
        }
    }
}
