use clap::Args;
use tallygram::Result;
use tallygram::stats::{figures, reports};

use super::data::{CountArgs, TopArgs};
use super::prior::{PriorArgs, numbers};
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Show what is believed after the counts: the posterior, its credible intervals and the evidence
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram stats posterior heads=4 tails=6 --alpha 2 --plot coin.svg"
)]
pub struct Posterior {
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    prior: PriorArgs,
    /// The probability that each credible interval holds
    #[arg(long, default_value_t = 0.95, value_name = "P")]
    level: f64,
    /// Give the posterior's density at these probabilities too, such as 0.4,0.6
    #[arg(long, value_name = "THETA")]
    at: Option<String>,
    /// Plot this outcome against all the others [default: the first of two, or the triangle of three]
    #[arg(long, value_name = "LABEL", requires = "plot")]
    plot_outcome: Option<String>,
    #[command(flatten)]
    top: TopArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Posterior {
    pub fn run(self, session: &Session) -> Result<()> {
        let (rows, plot) = (self.output.open(session)?, self.plot.open(session)?);
        let counts = self.counts.read(&[], session)?;
        let prior = self.prior.over(&counts)?;
        let at =
            self.at.map(|at| counts.labels().one_each("at", &numbers("at", &at)?)).transpose()?;
        plot.draw(|| figures::posterior(&prior, &counts, self.plot_outcome.as_deref()))?;
        let (top, runtime) = (self.top.get(), session.runtime());
        let report = reports::posterior(counts, prior, self.level, at.as_deref(), top, &runtime)?;
        session.list_under(&report.summary, report.key, &report.listing, rows)
    }
}
