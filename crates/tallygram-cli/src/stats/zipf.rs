use std::num::NonZero;

use clap::Args;
use tallygram::Result;
use tallygram::stats::{figures, reports};

use super::data::CountArgs;
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Rank outcomes by frequency, and fit Zipf's law
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram stats zipf corpus.txt --tokens words --lowercase --plot zipf.svg"
)]
pub struct Zipf {
    /// How many ranks to list
    #[arg(long, default_value = "20", value_name = "N")]
    top: NonZero<usize>,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Zipf {
    pub fn run(self, session: &Session) -> Result<()> {
        let (rows, plot) = (self.output.open(session)?, self.plot.open(session)?);
        let counts = self.counts.read(&[], session)?;
        plot.draw(|| figures::zipf(&counts))?;
        let report = reports::ranks(counts, self.top.get())?;
        session.list_under(&report.summary, report.key, &report.listing, rows)
    }
}
