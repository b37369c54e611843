//! The counts of many draws from one categorical distribution.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::categorical::variances;
use super::invalid::check_count;
use super::math::{Saddle, Sum, is_precise, ln_factorial};
use super::rows::{Entries, OfRow, Row};
use super::sampling::{share_out, tail_sums};
use super::{Categorical, Count, Invalid, Rows, Seed};
use crate::{Result, Runtime};

/// Up to this many trials for each outcome, drawing them one by one is the faster way.
const FEW_TRIALS: u64 = 20;

/// With such a count the textbook formula is likely to lose its digits, and is not tried.
const LARGE_COUNT: f64 = 1e6;

/// P(n) = N! / Π n! × Π θⁿ. As a function of θ, this is the likelihood.
///
/// The number of trials N is not part of it: a count vector has its own.
#[derive(Clone, Debug)]
pub struct Multinomial(Categorical);

impl From<Categorical> for Multinomial {
    fn from(draw: Categorical) -> Self {
        Self(draw)
    }
}

impl Multinomial {
    /// With the given probabilities, which must sum to 1.
    pub fn new(probabilities: impl Into<Vec<f64>>) -> Result<Self> {
        Categorical::new(probabilities).map(Self)
    }

    /// The distribution of each single trial.
    pub fn categorical(&self) -> &Categorical {
        &self.0
    }

    /// ln P of a count for every outcome.
    pub fn log_prob<C: Count>(&self, counts: &[C]) -> Result<f64> {
        Ok(Row::Dense(counts).apply(self)?)
    }

    /// ln P of counts for the given outcomes, in rising order, and 0 for the others.
    pub fn log_prob_sparse<C: Count>(&self, outcomes: &[u32], counts: &[C]) -> Result<f64> {
        Ok(Row::Sparse(outcomes, counts).apply(self)?)
    }

    /// Writes ln P of each row to `out`.
    pub fn log_prob_batch<C: Count>(
        &self,
        rows: Rows<C>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        rows.apply(self, out, runtime)
    }

    /// Each outcome's mean count.
    pub fn mean(&self, trials: u64) -> Vec<f64> {
        self.0.probabilities().iter().map(|p| p * trials as f64).collect()
    }

    /// The variance of each outcome's count.
    pub fn variance(&self, trials: u64) -> Vec<f64> {
        variances(&self.0.weights, self.0.total_weight, trials as f64)
    }

    /// The likeliest counts. A tie favours the earlier outcome.
    pub fn mode(&self, trials: u64) -> Vec<u64> {
        apportion(&self.0.weights, trials)
    }

    /// Fills `out` with draws of so many trials each: a row of counts for each draw.
    pub fn sample(
        &self,
        trials: u64,
        seed: impl Into<Seed>,
        out: &mut [u64],
        runtime: &Runtime,
    ) -> Result<()> {
        let (seed, outcomes) = (seed.into(), self.0.outcomes());
        if trials <= FEW_TRIALS * outcomes as u64 {
            let alias = self.0.alias();
            return seed.fill(out, outcomes, trials as usize, runtime, |(), generator, counts| {
                counts.fill(0);
                (0..trials).for_each(|_| counts[alias.draw(generator)] += 1);
            });
        }
        let mut tails = Vec::new();
        tail_sums(&self.0.weights, &mut tails);
        seed.fill(
            out,
            outcomes,
            FEW_TRIALS as usize * outcomes,
            runtime,
            |(), generator, counts| {
                share_out(trials, &self.0.weights, &tails, generator, counts);
            },
        )
    }

    fn log_prob_of_large(&self, entries: impl Entries) -> Result<f64, Invalid> {
        let checked = entries.clone().map(|(outcome, count)| check_count(outcome, count));
        let trials = checked.sum::<Result<Sum, _>>()?.value();
        let Categorical { weights, total_weight, .. } = &self.0;
        let (mut saddle, mut seen) = (Saddle::new(trials, total_weight.value()), Sum::default());
        for (outcome, count) in entries.filter(|&(_, count)| count > 0.0) {
            if weights[outcome] == 0.0 {
                return Ok(f64::NEG_INFINITY);
            }
            saddle.add(count, weights[outcome]);
            seen += weights[outcome];
        }
        Ok(saddle.finish(total_weight.without(seen)))
    }
}

impl OfRow for Multinomial {
    type Output = f64;

    fn outcomes(&self) -> usize {
        self.0.outcomes()
    }

    fn of(&self, entries: impl Entries) -> Result<f64, Invalid> {
        let (logs, mut trials, mut terms) = (self.0.logs(), Sum::default(), Sum::default());
        for (outcome, count) in entries.clone() {
            if count > LARGE_COUNT {
                return self.log_prob_of_large(entries);
            }
            trials += check_count(outcome, count)?;
            // An impossible outcome may have a count of 0.
            let log = std::hint::select_unpredictable(count > 0.0, logs[outcome], 0.0);
            terms += count * log - ln_factorial(count);
        }
        let (trials, terms) = (trials.value(), terms.value());
        let orderings = ln_factorial(trials);
        if is_precise(orderings + terms, orderings + terms.abs() + trials) {
            return Ok(orderings + terms);
        }
        self.log_prob_of_large(entries)
    }
}

/// The counts that maximise Π weightⁿ / n!. Each trial goes where weight / (n + 1) is highest, as
/// seats do by D'Hondt's method, under which no outcome gets less than its whole share.
pub(super) fn apportion(weights: &[f64], trials: u64) -> Vec<u64> {
    let total = weights.iter().copied().sum::<Sum>().value();
    let just_under = trials as f64 * (1.0 - 4.0 * f64::EPSILON);
    let mut counts: Vec<_> = weights.iter().map(|w| (w / total * just_under) as u64).collect();
    // The bits of numbers from 0 up sort as the numbers do.
    let claim =
        |k: usize, count: u64| ((weights[k].abs() / (count as f64 + 1.0)).to_bits(), Reverse(k));
    let mut claims: BinaryHeap<_> = counts.iter().enumerate().map(|(k, &n)| claim(k, n)).collect();
    for _ in counts.iter().sum()..trials {
        let Some(mut best) = claims.peek_mut() else { break };
        let Reverse(outcome) = best.1;
        counts[outcome] += 1;
        *best = claim(outcome, counts[outcome]);
    }
    counts
}
