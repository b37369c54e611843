use std::ffi::OsString;

use clap::Args;
use tallygram::stats::{CountClass, Estimator, figures, reports};
use tallygram::{Error, Result};

use super::data::{CountArgs, TopArgs};
use super::prior::PriorArgs;
use crate::args::parse;
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Estimate each outcome's probability, in up to five ways side by side
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats estimate heads=4 tails=6 --alpha 2\n  \
    tallygram stats estimate train.txt --held-out dev.txt --top 10 --plot held-out.svg")]
pub struct Estimate {
    /// Any of mle, add-one, posterior-mean, map and held-out [default: all that exist]
    #[arg(long, value_delimiter = ',', value_name = "NAMES", value_parser = parse::<Estimator>)]
    smoothing: Vec<Estimator>,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    prior: PriorArgs,
    /// More counts or text from the same source, for the held-out estimate
    #[arg(long, visible_alias = "dev", num_args = 1.., value_name = "COUNTS")]
    held_out: Vec<OsString>,
    #[command(flatten)]
    top: TopArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Estimate {
    pub fn run(self, session: &Session) -> Result<()> {
        if !self.smoothing.is_empty() {
            let needs_column = !self.held_out.is_empty() && !self.plot.is_given();
            Estimator::check_used(&self.smoothing, self.prior.is_given(), needs_column)?;
        }
        let (rows, plot) = (self.output.open(session)?, self.plot.open(session)?);
        let (counts, held_out) = self.counts.read_with(&self.held_out, session)?;
        let (prior, held_out) = (self.prior.over(&counts)?, held_out.as_deref());
        plot.draw(|| {
            let lacking =
                || Error::option("plot", "it shows the held-out estimate, so give --held-out");
            figures::held_out(&CountClass::group(counts.values(), held_out.ok_or_else(lacking)?)?)
        })?;
        let (top, runtime) = (self.top.get(), session.runtime());
        let listing = reports::estimates(counts, &self.smoothing, &prior, held_out, top, &runtime)?;
        session.list(&listing, rows)
    }
}
