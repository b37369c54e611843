use clap::{Args, ValueEnum};
use tallygram::stats::{Labels, Multinomial, Polya, Seed};
use tallygram::store::Output;
use tallygram::{Error, Result};
use unicode_width::UnicodeWidthStr;

use super::data::CountArgs;
use super::prior::PriorArgs;
use crate::listing::{Cell, printable};
use crate::row::push_json;
use crate::session::Session;

/// About how many values are drawn and printed at a time.
const BATCH_VALUES: usize = 1 << 18;

/// Draw outcomes, counts or probabilities at random
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats sample heads=0.4 tails=0.6 --count 5\n  \
    tallygram stats sample heads=4 tails=6 --from dirichlet --alpha 2 --seed 1")]
pub struct Sample {
    /// What to draw from [default: categorical, or with --trials multinomial]
    #[arg(long, value_name = "NAME")]
    from: Option<Distribution>,
    /// How many draws to make
    #[arg(long, default_value_t = 10, value_name = "N")]
    count: u64,
    /// What the counts of one multinomial or polya draw sum to
    #[arg(long, value_name = "N")]
    trials: Option<u64>,
    /// The same seed gives the same draws
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// Give a dirichlet draw as natural logarithms, which no tiny α rounds to 0
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    prior: PriorArgs,
    #[command(flatten)]
    counts: CountArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Distribution {
    /// One outcome, by the given probabilities or in proportion to the counts
    Categorical,
    /// The counts of many such outcomes
    Multinomial,
    /// Probabilities, from the posterior
    Dirichlet,
    /// Future counts, from the posterior
    Polya,
}

impl Sample {
    pub fn run(self, session: &Session) -> Result<()> {
        use Distribution as D;
        let from = self.from.unwrap_or(if self.trials.is_some() {
            D::Multinomial
        } else {
            D::Categorical
        });
        if self.log && from != D::Dirichlet {
            return Err(Error::option("log", "it goes with --from dirichlet"));
        }
        if self.prior.is_given() && matches!(from, D::Categorical | D::Multinomial) {
            return Err(Error::option("alpha", "a prior goes with --from dirichlet or polya"));
        }
        let (counts, runtime) = (self.counts.read(&[], session)?, session.runtime());
        let (labels, json) = (counts.labels(), session.wants_json());
        let posterior = || self.prior.over(labels)?.posterior(counts.values());
        session.clear_progress();
        match (from, self.trials) {
            (D::Categorical, None) => {
                let categorical = counts.distribution()?;
                let draw = |seed, out: &mut _| categorical.sample(seed, out, &runtime);
                self.stream(1, Vec::new(), draw, |line, draw: &[usize]| {
                    push_outcome(line, &labels[draw[0]], json)
                })
            }
            (D::Dirichlet, None) => {
                let dirichlet = posterior()?;
                let draw = |seed, out: &mut _| match self.log {
                    true => dirichlet.sample_logs(seed, out, &runtime),
                    false => dirichlet.sample(seed, out, &runtime),
                };
                self.stream_rows(labels, json, 13, draw, |x| Cell::Number(x).shown())
            }
            (D::Multinomial, Some(trials)) => {
                let multinomial = Multinomial::from(counts.distribution()?);
                let draw = |seed, out: &mut _| multinomial.sample(trials, seed, out, &runtime);
                self.stream_rows(labels, json, trials.to_string().len(), draw, |n| n.to_string())
            }
            (D::Polya, Some(trials)) => {
                let polya = Polya::from(posterior()?);
                let draw = |seed, out: &mut _| polya.sample(trials, seed, out, &runtime);
                self.stream_rows(labels, json, trials.to_string().len(), draw, |n| n.to_string())
            }
            _ => Err(Error::option(
                "trials",
                "multinomial and polya need it, and the others take none",
            )),
        }
    }

    /// Prints draws that have a value for each outcome, in columns of at least `width`.
    fn stream_rows<T: Copy + Default + serde::Serialize>(
        &self,
        labels: &Labels,
        json: bool,
        width: usize,
        draw: impl Fn(Seed, &mut [T]) -> Result<()>,
        show: impl Fn(T) -> String,
    ) -> Result<()> {
        if json {
            return self.stream(labels.len(), Vec::new(), draw, |line, row| {
                for (index, (label, value)) in labels.iter().zip(row).enumerate() {
                    line.push(if index == 0 { b'{' } else { b',' });
                    push_json(line, label);
                    line.push(b':');
                    push_json(line, value);
                }
                line.push(b'}');
            });
        }
        let headings = Vec::from_iter(labels.iter().map(|label| printable(label).into_owned()));
        let widths = Vec::from_iter(headings.iter().map(|heading| heading.width().max(width)));
        let push_cells = |line: &mut Vec<u8>, cells: &mut dyn Iterator<Item = String>| {
            for (index, (cell, width)) in cells.zip(&widths).enumerate() {
                let gap = if index == 0 { 0 } else { 2 };
                line.resize(line.len() + gap + width.saturating_sub(cell.width()), b' ');
                line.extend(cell.bytes());
            }
        };
        let mut heading = Vec::new();
        push_cells(&mut heading, &mut headings.iter().cloned());
        heading.push(b'\n');
        self.stream(labels.len(), heading, draw, |line, row| {
            push_cells(line, &mut row.iter().map(|&x| show(x)))
        })
    }

    /// Prints `lines`, and then a line for each draw of `values` values.
    fn stream<T: Clone + Default>(
        &self,
        values: usize,
        mut lines: Vec<u8>,
        draw: impl Fn(Seed, &mut [T]) -> Result<()>,
        push: impl Fn(&mut Vec<u8>, &[T]),
    ) -> Result<()> {
        let (batch_draws, mut batch) = (BATCH_VALUES.div_ceil(values), Vec::new());
        for first in (0..self.count).step_by(batch_draws) {
            batch.resize(
                (self.count - first).min(batch_draws as u64) as usize * values,
                T::default(),
            );
            draw(Seed::from(self.seed).skip(first), &mut batch)?;
            for draw in batch.chunks(values) {
                push(&mut lines, draw);
                lines.push(b'\n');
            }
            Output::stdout().write(&lines)?;
            lines.clear();
        }
        Ok(())
    }
}

fn push_outcome(line: &mut Vec<u8>, label: &str, json: bool) {
    if json {
        line.extend(b"{\"outcome\":");
        push_json(line, label);
        line.push(b'}');
    } else {
        line.extend(printable(label).bytes());
    }
}
