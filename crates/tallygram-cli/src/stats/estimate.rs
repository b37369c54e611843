use std::ffi::OsString;

use clap::Args;
use tallygram::stats::{CountClass, Estimator, figures, name_outcomes};
use tallygram::{Error, Result};

use super::data::{CountArgs, TopArgs, paths};
use super::prior::{PriorArgs, check_used};
use crate::args::parse;
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

/// Estimate each outcome's probability, in up to five ways side by side
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats estimate heads=4 tails=6 --alpha 2\n  \
    tallygram stats estimate train.txt --held-out dev.txt --top 10 --plot held-out.svg")]
pub struct Estimate {
    /// Any of mle, add-one, posterior-mean, map and held-out [default: all that exist]
    #[arg(long, value_delimiter = ',', value_name = "NAMES", value_parser = parse::<Estimator>)]
    smoothing: Vec<Estimator>,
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
        let is_chosen = !self.smoothing.is_empty();
        if is_chosen {
            let needs_column = !self.held_out.is_empty() && !self.plot.is_given();
            check_used(&self.smoothing, self.prior.is_given(), needs_column)?;
        }
        let plot = self.plot.create(paths(&self.counts.data, &self.held_out))?;
        let (counts, held_out) = self.counts.read_with(&self.held_out, session)?;
        let (labels, held_out) = (counts.labels(), held_out.as_deref());
        let prior = self.prior.over(labels)?;

        let unseen =
            || counts.values().iter().zip(held_out.unwrap_or_default()).filter(|(n, _)| **n == 0.0);
        if unseen().next().is_some() && unseen().all(|(_, &held_out)| held_out > 0.0) {
            session.note("the only outcomes of count 0 are those in the held-out data, which overrates them. \
        If there are more, add them with --outcomes");
        }

        let applies = |&estimator: &_| estimator != Estimator::HeldOut || held_out.is_some();
        let all = Estimator::ALL.into_iter().filter(applies).collect();
        let (mut headings, mut estimates) = (vec!["outcome", "count"], Vec::new());
        for estimator in if is_chosen { self.smoothing } else { all } {
            let estimate = estimator.estimate(counts.values(), &prior, held_out);
            let estimate = estimate.map_err(name_outcomes(labels));
            headings.push(estimator.name());
            estimates.push(if is_chosen { Some(estimate?) } else { or_note(estimate, session) });
        }
        plot.draw(|| {
            let held_out = held_out.ok_or_else(|| {
                Error::option("plot", "it shows the held-out estimate, so give --held-out")
            })?;
            figures::held_out(&CountClass::group(counts.values(), held_out)?)
        })?;
        let row = |outcome: usize| {
            let mut row = vec![Cell::Text(&labels[outcome]), Cell::Count(counts.values()[outcome])];
            row.extend(estimates.iter().map(|estimate| cell_of(estimate, outcome)));
            row
        };
        Listing::new(headings, self.top.of(&counts).into_iter().map(row)).print(session)
    }
}

/// One result among several that does not exist is no reason to withhold the others.
pub fn or_note<T>(result: Result<T>, session: &Session) -> Option<T> {
    result.inspect_err(|error| session.note(error.message())).ok()
}

pub fn cell_of(values: &Option<Vec<f64>>, outcome: usize) -> Cell<'static> {
    values.as_ref().map_or(Cell::Missing, |values| Cell::Number(values[outcome]))
}
