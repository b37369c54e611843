use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::FrequencyClass;

use super::pair_args::{GoldArgs, PairArgs, read_links, read_pairs, text_options};
use crate::args::{TokenArgs, check_stdin_once};
use crate::session::Session;

/// Measure links against gold links: precision, recall and alignment error rate
#[derive(Args)]
#[command(group = text_options().requires("by_frequency"))]
#[command(
    after_help = "Example:\n  tallygram align eval links.txt gold.links --by-frequency pairs.txt"
)]
pub struct Eval {
    /// A line of links for each pair, or - for standard input
    links: PathBuf,
    /// Sure links i-j and possible ones i?j or ipj, or lines of `sentence i j S|P` from 1 up
    gold: PathBuf,
    /// Split the figures by how often the source word occurs in these, the aligned pairs
    #[arg(long, value_name = "PAIRS")]
    by_frequency: Option<PathBuf>,
    /// Write those rows here instead of to standard output: text, .csv, .tsv, .jsonl, .parquet or .xlsx
    #[arg(short, long, value_name = "FILE", requires = "by_frequency")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: GoldArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Eval {
    pub fn run(self, session: &Session) -> Result<()> {
        let (others, runtime) = ([&*self.links, &*self.gold], session.runtime());
        check_stdin_once(others)?;
        let open = |path: &PathBuf| {
            let files = self.input.open(path, &others, session)?;
            let output = self.output.as_deref().unwrap_or("-".as_ref());
            session.rows(output, others).map(|rows| (files, rows))
        };
        let by_frequency = self.by_frequency.as_ref().map(open).transpose()?;
        let gold = self.reading.read(&self.gold, &runtime)?;
        let links = read_links(&self.links, &runtime)?;
        let comparison = gold.compare(&links, self.reading.placement.get())?;
        let Some((files, rows)) = by_frequency else { return session.print(&comparison.summary()) };
        let classes = comparison.by_frequency(&read_pairs(&files, &self.tokens, &runtime)?)?;
        let listing = FrequencyClass::listing(&classes);
        session.list_under(&comparison.summary(), "by_frequency", &listing, rows)
    }
}
