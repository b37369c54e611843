use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{TrainOptions, write_counts};

use super::train_args::{self, CorpusArgs};

use crate::session::Session;

/// Write every n-gram with its count, as SRILM does
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm count news.txt -o news.counts.gz\n  \
    tallygram lm train --counts news.counts.gz books.counts.gz -o model.tgm")]
pub struct Count {
    /// Files or folders with one sentence a line, or - for standard input
    #[arg(required = true)]
    text: Vec<PathBuf>,
    /// Where the counts go: text, or .csv, .jsonl, .parquet or .xlsx; compressed if the name says so
    #[arg(short, long, value_name = "COUNTS")]
    output: PathBuf,
    /// The length of the longest n-grams, from 1 to 32
    #[arg(long, default_value_t = TrainOptions::default().order, value_name = "N")]
    order: usize,
    #[command(flatten)]
    corpus: CorpusArgs,
}

impl Count {
    pub fn run(self, session: &Session) -> Result<()> {
        let (text, options) = self.corpus.open(&self.text)?;
        let options = TrainOptions { order: self.order, ..options };
        let output = session.create(&self.output, train_args::paths([&text], &options)?)?;
        let runtime = self.corpus.memory.runtime(session, Some(&output))?;
        session.print(&write_counts(&text, &options, output, &runtime)?.summary())
    }
}
