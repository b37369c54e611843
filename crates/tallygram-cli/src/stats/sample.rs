use clap::{Args, ValueEnum};
use serde_json::Value;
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
                self.stream_rows(labels, json, 13, draw, |x, text| Cell::Number(x).push_shown(text))
            }
            (D::Multinomial, Some(trials)) => {
                let multinomial = Multinomial::from(counts.distribution()?);
                let draw = |seed, out: &mut _| multinomial.sample(trials, seed, out, &runtime);
                self.stream_rows(labels, json, trials.to_string().len(), draw, push_whole)
            }
            (D::Polya, Some(trials)) => {
                let polya = Polya::from(posterior()?);
                let draw = |seed, out: &mut _| polya.sample(trials, seed, out, &runtime);
                self.stream_rows(labels, json, trials.to_string().len(), draw, push_whole)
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
        show: impl Fn(T, &mut String),
    ) -> Result<()> {
        if json {
            let keys =
                Vec::from_iter(labels.iter().map(|label| format!("{}:", Value::from(label))));
            return self.stream(labels.len(), Vec::new(), draw, |line, row| {
                for (index, (key, value)) in keys.iter().zip(row).enumerate() {
                    line.push(if index == 0 { b'{' } else { b',' });
                    line.extend_from_slice(key.as_bytes());
                    push_json(line, value);
                }
                line.push(b'}');
            });
        }
        let (mut heading, mut widths) = (Vec::new(), Vec::new());
        for label in labels.iter().map(printable) {
            let width = label.width().max(width) + if widths.is_empty() { 0 } else { 2 };
            push_right(&mut heading, &label, width - label.width());
            widths.push(width);
        }
        heading.push(b'\n');
        let mut cell = String::new();
        self.stream(labels.len(), heading, draw, |line, row| {
            for (&value, width) in row.iter().zip(&widths) {
                cell.clear();
                show(value, &mut cell);
                push_right(line, &cell, width.saturating_sub(cell.len()));
            }
        })
    }

    /// Prints `lines`, and then a line for each draw of `values` values.
    fn stream<T: Clone + Default>(
        &self,
        values: usize,
        mut lines: Vec<u8>,
        draw: impl Fn(Seed, &mut [T]) -> Result<()>,
        mut push: impl FnMut(&mut Vec<u8>, &[T]),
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

fn push_whole(count: u64, text: &mut String) {
    text.push_str(itoa::Buffer::new().format(count));
}

fn push_right(line: &mut Vec<u8>, cell: &str, padding: usize) {
    line.resize(line.len() + padding, b' ');
    line.extend_from_slice(cell.as_bytes());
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
