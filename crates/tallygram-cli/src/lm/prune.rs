use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tallygram::Result;

use tallygram::lm::PruneTo;

use super::model_args::{OpenArgs, SaveArgs};

use crate::args::parse_size;
use crate::session::Session;

/// Remove the n-grams that matter least, by relative entropy
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm prune model.tgm --size 50M -o small.tgm")]
#[command(group(ArgGroup::new("target").required(true).args(["threshold", "size"])))]
pub struct Prune {
    /// A .tgm or ARPA model, or a KenLM trie
    model: PathBuf,
    #[command(flatten)]
    save: SaveArgs,
    /// Remove each n-gram that alone would raise perplexity by less than this share, such as 1e-8
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    threshold: Option<f64>,
    /// Remove enough for the output to take at most this much, such as 50M
    #[arg(long, value_parser = parse_size)]
    size: Option<u64>,
    #[command(flatten)]
    open: OpenArgs,
}

impl Prune {
    pub fn run(self, session: &Session) -> Result<()> {
        let destination = self.save.create(session, [&self.model])?;
        let runtime = self.open.runtime(session, Some(&destination.output))?;
        let model = self.open.open(&self.model, &runtime)?;
        let target = match self.size {
            Some(bytes) => PruneTo::Size { bytes, format: destination.format },
            None => PruneTo::Threshold(self.threshold.unwrap_or_default()),
        };
        let (ngrams, pruned) = model.prune(target, &runtime)?;
        let mut summary = pruned.summary();
        destination.save(ngrams, &mut summary, session, &runtime)?;
        session.print(&summary)
    }
}
