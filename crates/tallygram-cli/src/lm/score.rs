use std::path::PathBuf;

use clap::Args;
use tallygram::Result;

use super::model_args::OpenArgs;
use super::record_args::RecordArgs;
use crate::session::Session;

/// Score each line or record
///
/// Prints one line for each, with log10 probability, tokens, unknown tokens and perplexity between
/// tabs. With --json, or in a file or a folder of their own format, records keep their own fields too.
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm score model.tgm crawl.jsonl.gz -o scored.jsonl")]
pub struct Score {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Add each token, its log10 probability, and the length of the n-gram that matched
    #[arg(long)]
    per_token: bool,
    #[command(flatten)]
    records: RecordArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Score {
    pub fn run(self, session: &Session) -> Result<()> {
        let destination = self.records.answers(&[&self.model], session)?;
        let runtime = self.open.runtime_for(session, &destination)?;
        let model = self.open.open(&self.model, &runtime)?;
        model.score_records(destination, self.per_token, &runtime).map(drop)
    }
}
