use std::path::PathBuf;

use clap::Args;
use tallygram::Result;

use super::model_args::{OpenArgs, SaveArgs};

use crate::session::Session;

/// Write a model in another format
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm convert model.arpa.gz -o model.tgm")]
pub struct Convert {
    /// A .tgm or ARPA model, or a KenLM trie, or - for standard input
    model: PathBuf,
    #[command(flatten)]
    save: SaveArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Convert {
    pub fn run(self, session: &Session) -> Result<()> {
        let destination = self.save.create(session, [&self.model])?;
        let runtime = self.open.runtime(session, Some(&destination.output))?;
        let ngrams = self.open.read(&self.model, &runtime)?;
        let mut summary = ngrams.summary();
        destination.save(ngrams, &mut summary, session, &runtime)?;
        session.print(&summary)
    }
}
