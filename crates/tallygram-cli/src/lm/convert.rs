use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::Summary;

use super::model_args::{OpenArgs, SaveArgs};
use super::train_args::report_ngrams;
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
        let destination = self.save.create([&*self.model])?;
        let runtime = self.open.runtime(session, Some(&destination.output))?;
        let (ngrams, mut report) = (self.open.read(&self.model, &runtime)?, Summary::default());
        report_ngrams(&mut report, &ngrams.description().ngrams, &[]);
        destination.save(ngrams, &runtime, &mut report)?;
        session.print(&report)
    }
}
