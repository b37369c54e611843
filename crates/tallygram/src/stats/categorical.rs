//! One draw from a list of probabilities, and the measures of information.

use super::invalid::{check_counts, check_length, check_outcome, check_probabilities};
use super::math::Sum;
use super::rows::fill;
use super::sampling::Alias;
use super::{Invalid, Seed, estimate};
use crate::runtime::Memo;
use crate::{Result, Runtime};

/// A probability θ for each outcome. Outcomes are numbered from 0.
#[derive(Clone, Debug)]
pub struct Categorical {
    /// θ before it is divided by its sum. Large counts would magnify that division's rounding.
    pub(super) weights: Vec<f64>,
    pub(super) total_weight: Sum,
    probabilities: Vec<f64>,
    logs: Memo<Vec<f64>>,
    alias: Memo<Alias>,
}

impl Categorical {
    /// With the given probabilities, which must sum to 1.
    pub fn new(probabilities: impl Into<Vec<f64>>) -> Result<Self> {
        let weights = probabilities.into();
        if weights.is_empty() {
            return Err(Invalid::NoOutcomes.into());
        }
        let total = check_probabilities(weights.iter().copied())?;
        Ok(Self::of_weights(weights, total))
    }

    /// With probabilities in proportion to counts or weights: the maximum-likelihood estimate.
    pub fn from_counts(counts: impl Into<Vec<f64>>) -> Result<Self> {
        let mut weights = counts.into();
        let total = check_counts(&weights)?;
        if total == 0.0 {
            return Err(
                if weights.is_empty() { Invalid::NoOutcomes } else { Invalid::AllZero }.into()
            );
        }
        // A power of two brings tiny weights into range without rounding them.
        let shift = (-libm::ilogb(total)).max(0);
        weights.iter_mut().for_each(|weight| *weight = libm::scalbn(*weight, shift));
        let total = weights.iter().copied().sum();
        Ok(Self::of_weights(weights, total))
    }

    fn of_weights(weights: Vec<f64>, total_weight: Sum) -> Self {
        let total = total_weight.value();
        let probabilities: Vec<_> = weights.iter().map(|&n| estimate::mle(n, total)).collect();
        Self { weights, total_weight, probabilities, logs: Memo::new(), alias: Memo::new() }
    }

    /// How many outcomes there are.
    pub fn outcomes(&self) -> usize {
        self.weights.len()
    }

    /// θ, which is also the mean of a draw written as a vector with a single 1.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The variance of each place of that vector.
    pub fn variance(&self) -> Vec<f64> {
        variances(&self.weights, self.total_weight, 1.0)
    }

    /// The likeliest outcome, and the first of several.
    pub fn mode(&self) -> usize {
        first_largest(&self.weights)
    }

    /// ln θ of an outcome.
    pub fn log_prob(&self, outcome: usize) -> Result<f64> {
        Ok(self.logs()[check_outcome(outcome, self.outcomes())?])
    }

    /// Writes the [`log_prob`](Self::log_prob) of each outcome to `out`.
    pub fn log_prob_batch(
        &self,
        outcomes: &[usize],
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        check_length("places for results", outcomes.len(), out.len())?;
        fill(out, outcomes.len(), runtime, |row| {
            Ok(self.logs()[check_outcome(outcomes[row], self.outcomes())?])
        })
    }

    /// Fills `out` with draws.
    pub fn sample(
        &self,
        seed: impl Into<Seed>,
        out: &mut [usize],
        runtime: &Runtime,
    ) -> Result<()> {
        let alias = self.alias();
        seed.into().fill(out, 1, 1, runtime, |(), generator, out| out[0] = alias.draw(generator))
    }

    #[inline]
    pub(super) fn logs(&self) -> &[f64] {
        let log = |(p, weight): (&f64, &f64)| {
            if p.is_normal() { p.ln() } else { weight.ln() - self.total_weight.value().ln() }
        };
        self.logs.get_or_init(|| self.probabilities.iter().zip(&self.weights).map(log).collect())
    }

    pub(super) fn alias(&self) -> &Alias {
        self.alias.get_or_init(|| Alias::new(&self.probabilities))
    }

    /// H(P) = −Σ P log₂ P.
    pub fn entropy_bits(&self) -> f64 {
        self.mean_bits(|k| -self.logs()[k])
    }

    /// H(P, Q) = −Σ P log₂ Q, where P is this. It is infinite if Q rules out an outcome of P.
    pub fn cross_entropy_bits(&self, q: &Self) -> Result<f64> {
        check_length("outcomes", self.outcomes(), q.outcomes())?;
        Ok(self.mean_bits(|k| -q.logs()[k]))
    }

    /// The Kullback-Leibler divergence H(P, Q) − H(P), where P is this.
    pub fn divergence_bits(&self, q: &Self) -> Result<f64> {
        check_length("outcomes", self.outcomes(), q.outcomes())?;
        Ok(self.mean_bits(|k| self.logs()[k] - q.logs()[k]))
    }

    /// The mean of a quantity in nats whose mean cannot be negative.
    fn mean_bits(&self, nats: impl Fn(usize) -> f64) -> f64 {
        let possible = self.probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0);
        let mean: f64 = possible.map(|(k, p)| p * nats(k)).sum();
        if mean > 0.0 { mean * std::f64::consts::LOG2_E } else { 0.0 }
    }
}

/// `scale` × θ (1 − θ) for each θ in proportion to the weights.
pub(super) fn variances(weights: &[f64], total: Sum, scale: f64) -> Vec<f64> {
    let variance = |&weight: &f64| {
        let others = total.without([weight].into_iter().sum());
        scale * (weight / total.value()) * (others / total.value())
    };
    weights.iter().map(variance).collect()
}

pub(super) fn first_largest(values: &[f64]) -> usize {
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
