use std::collections::btree_map::{BTreeMap, Entry};

use clap::Args;
use tallygram::Summary;
use tallygram::stats::{Categorical, Multinomial, Polya, figures, name_outcomes};
use tallygram::{Error, Result};

use super::data::{CountArgs, TopArgs, paths};
use super::estimate::{cell_of, or_note};
use super::prior::{PriorArgs, blame, one_each};
use crate::listing::WithCells;
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

/// Show what is believed after the counts: the posterior, its credible intervals and the evidence
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram stats posterior heads=4 tails=6 --alpha 2 --plot coin.svg"
)]
pub struct Posterior {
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
        let plot = self.plot.create(paths(&self.counts.data, &[]))?;
        let counts = self.counts.read(&[], session)?;
        let (labels, values) = (counts.labels(), counts.values());
        let prior = self.prior.over(labels)?;
        let posterior = prior.posterior(values)?;

        let mut summary = Summary::default();
        summary.cell("total", Cell::Count(counts.total()));
        add_with_log(&mut summary, "evidence", Polya::from(prior.clone()).log_prob(values)?);
        if let Ok(best) = Categorical::from_counts(values) {
            add_with_log(&mut summary, "max_likelihood", Multinomial::from(best).log_prob(values)?);
        }
        if let Some(at) = &self.at {
            let log = posterior.log_prob(&one_each("at", at, labels)?);
            add_with_log(
                &mut summary,
                "density",
                log.map_err(name_outcomes(labels)).map_err(blame("at"))?,
            );
        }
        summary.cell("level", Cell::Count(self.level));

        let outcomes = self.top.of(&counts);
        // Text has thousands of outcomes of each low count, which share an interval.
        let (alpha, mut intervals) = (posterior.alpha(), BTreeMap::new());
        for &outcome in &outcomes {
            if let Entry::Vacant(entry) = intervals.entry(alpha[outcome].to_bits()) {
                entry.insert(
                    posterior.marginal(outcome)?.interval(self.level).map_err(blame("level"))?,
                );
            }
        }
        let mode = or_note(posterior.mode().map_err(name_outcomes(labels)), session);
        let (mean, variance) = (posterior.mean(), posterior.variance());
        let rows = outcomes.iter().map(|&outcome| {
            let (low, high) = intervals[&alpha[outcome].to_bits()];
            [
                Cell::Text(&labels[outcome]),
                Cell::Count(values[outcome]),
                Cell::Count(prior.alpha()[outcome]),
                Cell::Count(alpha[outcome]),
                Cell::Number(mean[outcome]),
                cell_of(&mode, outcome),
                Cell::Number(variance[outcome].sqrt()),
                Cell::Number(low),
                Cell::Number(high),
            ]
        });
        plot.draw(|| match (&self.plot_outcome, labels.len()) {
            (Some(label), _) => {
                figures::beta(&prior, &counts, labels.position(label).map_err(blame("plot"))?)
            }
            (None, 2) => figures::beta(&prior, &counts, 0),
            (None, 3) => figures::triangle(&posterior, labels),
            (None, many) => Err(Error::option(
                "plot",
                format!("{many} outcomes do not fit in one. Choose one with --plot-outcome"),
            )),
        })?;
        let headings =
            ["outcome", "count", "prior", "posterior", "mean", "mode", "sd", "lower", "upper"];
        Listing::new(headings, rows).print_under(&mut summary, "outcomes", session)
    }
}

/// The logarithm is still there when the value is too small for a number.
fn add_with_log(summary: &mut Summary, key: &str, log: f64) {
    summary.cell(key, Cell::Number(log.exp())).cell(&format!("log_{key}"), Cell::Number(log));
}
