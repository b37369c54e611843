//! Counts of outcomes that have names.

use super::invalid::{check_count, check_counts, check_length};
use super::math::Sum;
use super::{Categorical, Labels, name_outcomes};
use crate::Result;

/// A count, or a weight, for each label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    pub(super) labels: Labels,
    pub(super) values: Vec<f64>,
}

impl Counts {
    /// From labels and their counts. A label that comes again adds to its count.
    pub fn new(pairs: impl IntoIterator<Item = (impl AsRef<str>, f64)>) -> Result<Self> {
        let mut counts = Self::default();
        pairs.into_iter().try_for_each(|(label, count)| counts.add(label.as_ref(), count))?;
        Ok(counts)
    }

    /// Other counts of the same outcomes, such as those that [`align`](Self::align) returns.
    pub fn with_values(&self, values: Vec<f64>) -> Result<Self> {
        check_length("counts", self.values.len(), values.len())?;
        check_counts(&values)?;
        Ok(Self { labels: self.labels.clone(), values })
    }

    /// Adds to a label's count. Adding 0 makes it an outcome that was not seen.
    pub fn add(&mut self, label: &str, count: f64) -> Result<()> {
        let outcome = self.include(label);
        let sum = check_count(outcome, count)
            .and_then(|n| check_count(outcome, self.values[outcome] + n));
        self.values[outcome] =
            sum.map_err(|invalid| name_outcomes(&self.labels)(invalid.into()))?;
        Ok(())
    }

    /// Adds the outcomes that only `other` has, with counts of 0, and returns the other's count of
    /// every outcome.
    pub fn align(&mut self, other: &Self) -> Vec<f64> {
        let outcomes: Vec<_> = other.labels.iter().map(|label| self.include(label)).collect();
        let mut aligned = vec![0.0; self.values.len()];
        outcomes.into_iter().zip(&other.values).for_each(|(outcome, &n)| aligned[outcome] = n);
        aligned
    }

    fn include(&mut self, label: &str) -> usize {
        let outcome = self.labels.intern(label);
        self.values.resize(self.labels.len(), 0.0);
        outcome
    }

    /// The outcomes' names.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Their counts, in the same order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The sum of the counts.
    pub fn total(&self) -> f64 {
        self.values.iter().copied().sum::<Sum>().value()
    }

    /// The outcomes from the most frequent down. Those of equal counts keep their order.
    pub fn ranking(&self) -> Vec<usize> {
        let mut outcomes = Vec::from_iter(0..self.values.len());
        outcomes.sort_by(|&a, &b| self.values[b].total_cmp(&self.values[a]));
        outcomes
    }

    /// The distribution that the values stand for. If all are below 1 they are probabilities, and
    /// must sum to 1. Otherwise they are counts, and are taken in proportion.
    pub fn distribution(&self) -> Result<Categorical> {
        if are_probabilities(&self.values) {
            Categorical::new(self.values())
        } else {
            Categorical::from_counts(self.values())
        }
    }

    /// The same over other labels, which must include these. The rest get 0.
    pub fn distribution_over(&self, labels: &Labels) -> Result<Categorical> {
        let mut all = vec![0.0; labels.len()];
        for (label, &probability) in self.labels.iter().zip(self.distribution()?.probabilities()) {
            all[labels.position(label)?] = probability;
        }
        Categorical::new(all)
    }
}

pub(super) fn are_probabilities(values: &[f64]) -> bool {
    values.iter().all(|&value| value < 1.0) && values.iter().any(|&value| value > 0.0)
}
