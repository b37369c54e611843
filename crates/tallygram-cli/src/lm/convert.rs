use std::path::PathBuf;

use clap::Args;
use tallygram::Result;

use super::model_args::{self, SaveArgs};
use crate::args::{MemoryArgs, TokenArgs};
use crate::session::Session;

/// Write a model in another format
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm convert model.arpa.gz -o model.tgm")]
pub struct Convert {
    /// A .tgm or ARPA model, or - for standard input
    model: PathBuf,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

impl Convert {
    pub fn run(self, session: &Session) -> Result<()> {
        let (output, format) = self.save.create([&*self.model])?;
        let runtime = self.memory.apply(session.runtime(), output.file_path())?;
        model_args::read(&self.model, &self.tokens, &runtime)?.save(output, format, &runtime)
    }
}
