//! The options for reading a model and for writing one.

use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::internal::figures::size;
use tallygram::internal::lm::choose_format;
use tallygram::lm::{Model, ModelFormat, Ngrams};
use tallygram::store::Output;
use tallygram::{Result, Runtime, Summary, records};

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

#[derive(Args)]
pub struct SaveArgs {
    /// Where the model goes: .tgm, or .arpa or .lm, plain or compressed
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The format, for a name that does not say
    #[arg(long, value_name = "FORMAT", value_parser = ["tgm", "arpa"])]
    to: Option<String>,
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
    pub fn create(
        &self,
        session: &Session,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Destination> {
        let format = choose_format(&self.output, ("to", self.to.as_deref()), self.compact)?;
        Ok(Destination { output: session.create(&self.output, inputs)?, format })
    }
}

impl Destination {
    /// Puts the model in place, adds its size to the summary, and returns it as it was written.
    pub fn save(
        self,
        ngrams: Ngrams,
        summary: &mut Summary,
        session: &Session,
        runtime: &Runtime,
    ) -> Result<Ngrams> {
        let (name, path) =
            (self.output.name().to_owned(), self.output.file_path().map(PathBuf::from));
        let is_mapped = path.is_some() && !matches!(self.format, ModelFormat::Arpa(_));
        let kept = (!is_mapped).then(|| ngrams.clone());
        ngrams.save(self.output, self.format, runtime)?;
        session.outputs().commit()?;
        if let Some(bytes) = path.and_then(|path| Some(path.metadata().ok()?.len())) {
            summary
                .fact("bytes", bytes)
                .line("wrote", format!("{} ({})", name.display(), size(bytes)));
        }
        kept.map_or_else(|| Ngrams::read_unverified(name, runtime), Ok)
    }
}
