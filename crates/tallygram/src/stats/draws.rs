//! Any number of random draws, written as rows in constant memory.

use super::{Counts, Dirichlet, Multinomial, Polya, Seed};
use crate::names::named;
use crate::records::{Batch, Cell, Column, Kind, RowWriter, Style};
use crate::{Error, Result, Runtime, Setting, message};

/// About how many values are drawn and written at a time.
const BATCH_VALUES: usize = 1 << 20;
/// About how many become cells at a time.
const STEP_VALUES: usize = 1 << 10;
/// That of a probability or its logarithm, as people see it.
const NUMBER_WIDTH: usize = 13;

/// What [`Draws`] come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// One outcome, by the given probabilities or in proportion to the counts.
    Categorical,
    /// The counts of many such outcomes.
    Multinomial,
    /// Probabilities, from the posterior.
    Dirichlet,
    /// Future counts, from the posterior.
    Polya,
}

named!(Distribution, "from", [
    Categorical: "categorical", Multinomial: "multinomial", Dirichlet: "dirichlet", Polya: "polya",
]);

/// What to draw.
#[derive(Clone, Copy, Debug, Default)]
pub struct Draws {
    /// By default the categorical, or with `trials` the multinomial.
    pub from: Option<Distribution>,
    /// How many draws to make.
    pub count: u64,
    /// What the counts of one multinomial or Pólya draw sum to.
    pub trials: Option<u64>,
    /// The same seed gives the same draws.
    pub seed: u64,
    /// Whether a Dirichlet draw is given as natural logarithms, which no tiny α rounds to 0.
    pub log: bool,
}

impl Draws {
    /// Writes a row for each draw. A posterior's `prior` has α = 1 by default.
    pub fn write(
        &self,
        counts: &Counts,
        prior: Option<Dirichlet>,
        mut rows: RowWriter,
        runtime: &Runtime,
    ) -> Result<()> {
        use Distribution as D;
        let from = self.from.or(self.trials.map(|_| D::Multinomial)).unwrap_or(D::Categorical);
        let dirichlet = Setting::to("from", "dirichlet");
        if self.log && from != D::Dirichlet {
            return Err(Error::option("log", message!("it goes with {}", dirichlet)));
        }
        if prior.is_some() && matches!(from, D::Categorical | D::Multinomial) {
            return Err(Error::option(
                "alpha",
                message!("a prior goes with {} or polya", dirichlet),
            ));
        }
        let (labels, width) = (counts.labels(), counts.labels().len());
        let posterior = || {
            prior.map_or_else(|| Dirichlet::symmetric(1.0, width), Ok)?.posterior(counts.values())
        };
        let columns =
            |kind| Vec::from_iter(labels.iter().map(|label| Column::labelled(label, kind)));
        match (from, self.trials) {
            (D::Categorical, None) => {
                let categorical = counts.distribution()?;
                rows.start(&[Column::text("outcome")], Style::Bare)?;
                let draw = |seed, out: &mut _| categorical.sample(seed, out, runtime);
                self.stream(1, draw, |at: usize| Cell::Text(&labels[at]), rows, runtime)
            }
            (D::Dirichlet, None) => {
                let dirichlet = posterior()?;
                rows.start(&columns(Kind::Number), Style::Fixed(NUMBER_WIDTH))?;
                let draw = |seed, out: &mut _| match self.log {
                    true => dirichlet.sample_logs(seed, out, runtime),
                    false => dirichlet.sample(seed, out, runtime),
                };
                self.stream(width, draw, Cell::Number, rows, runtime)
            }
            (D::Multinomial, Some(trials)) => {
                let multinomial = Multinomial::from(counts.distribution()?);
                rows.start(&columns(Kind::Count), Style::Fixed(trials.to_string().len()))?;
                let draw = |seed, out: &mut _| multinomial.sample(trials, seed, out, runtime);
                self.stream(width, draw, Cell::Count, rows, runtime)
            }
            (D::Polya, Some(trials)) => {
                let polya = Polya::from(posterior()?);
                rows.start(&columns(Kind::Count), Style::Fixed(trials.to_string().len()))?;
                let draw = |seed, out: &mut _| polya.sample(trials, seed, out, runtime);
                self.stream(width, draw, Cell::Count, rows, runtime)
            }
            _ => {
                let reason = "multinomial and polya need it, and the others take none";
                Err(Error::option("trials", reason))
            }
        }
    }

    fn stream<'a, T: Copy + Default + Sync>(
        &self,
        width: usize,
        draw: impl Fn(Seed, &mut [T]) -> Result<()>,
        cell: impl Fn(T) -> Cell<'a> + Sync,
        mut rows: RowWriter,
        runtime: &Runtime,
    ) -> Result<()> {
        let (at_once, mut values) = (BATCH_VALUES.div_ceil(width), Vec::new());
        for first in (0..self.count).step_by(at_once) {
            let draws = (self.count - first).min(at_once as u64) as usize;
            values.resize(draws * width, T::default());
            draw(Seed::from(self.seed).skip(first), &mut values)?;
            let step = STEP_VALUES.div_ceil(width);
            let steps = Vec::from_iter(values.chunks(step * width));
            rows.extend(steps.len(), step, runtime, |at, batch: &mut Batch| {
                // Labels are fetched in a loop of their own, so that their cache misses overlap.
                let cells = Vec::from_iter(steps[at].iter().map(|&value| cell(value)));
                cells.chunks(width).for_each(|row| batch.push(row.iter().copied()));
            })?;
        }
        rows.finish()
    }
}
