//! The options for reading a model and for writing one.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tallygram::input::Compression;
use tallygram::lm::{Model, ModelFormat, Ngrams};
use tallygram::store::Output;
use tallygram::{Result, Runtime};

use crate::args::{TokenArgs, usage};

/// Reads a model, and gives it the tokeniser that the options ask for.
pub fn read(path: &Path, tokens: &TokenArgs, runtime: &Runtime) -> Result<Ngrams> {
    let mut ngrams = Ngrams::read(path, runtime)?;
    ngrams.set_tokenizer(tokens.over(&ngrams.description().tokenizer));
    Ok(ngrams)
}

pub fn open(path: &Path, tokens: &TokenArgs, runtime: &Runtime) -> Result<Model> {
    read(path, tokens, runtime)?.to_model(runtime)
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
    pub output: PathBuf,
    /// The format, for a name that does not say
    #[arg(long, value_name = "FORMAT")]
    to: Option<Kind>,
    /// Round the weights, for a .tgm of about half the size
    #[arg(long)]
    compact: bool,
}

impl SaveArgs {
    /// Opens the output before any work is done, so that a bad one is reported at once.
    pub fn create<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(Output, ModelFormat)> {
        let compression = Compression::of_path(&self.output);
        let format = match self.to {
            Some(Kind::Arpa) => Some(ModelFormat::Arpa(compression)),
            Some(Kind::Tgm) => (compression == Compression::None).then_some(ModelFormat::Tgm),
            None => ModelFormat::of_path(&self.output),
        };
        let format = match format {
            Some(ModelFormat::Tgm) if self.compact => ModelFormat::CompactTgm,
            Some(_) if self.compact => {
                return Err(usage("output", "--compact is for .tgm files, not for ARPA"));
            }
            Some(format) => format,
            None if compression != Compression::None => {
                return Err(usage(
                    "output",
                    "only ARPA is compressed. Use a name such as model.arpa.gz, or --to arpa",
                ));
            }
            None => {
                return Err(usage(
                    "output",
                    "end its name in .tgm, .arpa or .lm, or pass --to tgm or --to arpa",
                ));
            }
        };
        Ok((Output::create(&self.output, inputs)?, format))
    }
}
