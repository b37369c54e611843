//! Each row of a count table as a distribution over the columns, and Bayes' rule to turn it round.

use std::ops::Deref;

use super::estimator::above_one;
use super::invalid::{check_alpha, check_length};
use super::math::Sum;
use super::{Categorical, CountClass, CountTable, Estimator, Invalid, estimate, name_outcomes};
use crate::{Error, Result};

/// P(column | row), of a table that it borrows or shares. It takes no more room than the table,
/// however many pairs were never seen.
#[derive(Clone, Debug)]
pub struct Conditional<T> {
    table: T,
    estimator: Estimator,
    alpha: f64,
    /// For the held-out estimate, the classes of each row that has held-out counts.
    classes: Vec<Option<Vec<CountClass>>>,
}

impl<T: Deref<Target = CountTable> + Clone> Conditional<T> {
    /// Estimates every row, with the pseudo-count `alpha` for each column where the estimator has a
    /// prior. `held_out` must have the same labels, as [`CountTable::align`] returns it.
    pub fn new(
        table: T,
        estimator: Estimator,
        alpha: f64,
        held_out: Option<&CountTable>,
    ) -> Result<Self> {
        let (rows, columns) = (table.rows().labels(), table.columns().labels());
        check_alpha(0, alpha).map_err(|_| {
            Error::option(
                "alpha",
                format!("{alpha:?} is not a positive number from 1e-100 to 1e100"),
            )
        })?;
        let mut classes = Vec::new();
        if estimator == Estimator::Map && alpha < 1.0 {
            let mut pairs = (0..rows.len()).flat_map(|r| (0..columns.len()).map(move |c| (r, c)));
            pairs
                .try_for_each(|(row, column)| {
                    above_one(column, table.count(row, column), alpha).map(drop)
                })
                .map_err(|invalid| name_outcomes(columns)(invalid.into()))?;
        } else if estimator == Estimator::HeldOut {
            let held_out = held_out.ok_or(Invalid::NoHeldOut)?;
            if (held_out.rows().labels(), held_out.columns().labels()) != (rows, columns) {
                return Err(Error::option("held-out table", "its labels differ. Align it first"));
            }
            classes.extend((0..rows.len()).map(|row| {
                let seen = table.seen(row).map(|(_, count)| (count, 1, 0.0));
                let unseen = (0.0, columns.len() - seen.len(), 0.0);
                let held = held_out.seen(row).map(|(column, n)| (table.count(row, column), 0, n));
                CountClass::gather(seen.chain([unseen]).chain(held))
            }));
        }
        Ok(Self { table, estimator, alpha, classes })
    }

    /// P(column | row), unless the pair is outside the table or the row's estimate is 0 / 0.
    pub fn probability(&self, row: usize, column: usize) -> Option<f64> {
        self.table.columns().labels().get(column)?;
        self.of_count(row, self.table.count(row, column))
    }

    /// The same for a column of which the row has that count.
    pub(crate) fn of_count(&self, row: usize, count: f64) -> Option<f64> {
        let total = *self.table.rows().values().get(row)?;
        let outcomes = self.table.columns().labels().len() as f64;
        let probability = match self.estimator {
            Estimator::Mle => estimate::mle(count, total),
            Estimator::AddOne => estimate::add_one(count, total, outcomes),
            Estimator::PosteriorMean => {
                estimate::posterior_mean(count, total, outcomes, self.alpha)
            }
            Estimator::Map => estimate::map(count, total, outcomes, self.alpha),
            Estimator::HeldOut => CountClass::probability_of(self.classes[row].as_ref()?, count),
        };
        probability.is_finite().then_some(probability.max(0.0))
    }

    /// P(row | column) by Bayes' rule, under a prior over the rows, or else the table's own.
    pub fn bayes(&self, prior: Option<&Categorical>) -> Result<Bayes<T>> {
        let rows = self.table.rows().labels();
        let prior = match prior {
            Some(prior) => prior.probabilities().to_vec(),
            None => self.table.row_marginal()?,
        };
        check_length("prior probabilities", rows.len(), prior.len())?;
        // Each column gets what the rows give an unseen pair, but for the rows that have seen it.
        let mut from_all = Sum::default();
        let mut from_seen = vec![(0.0, Sum::default()); self.table.columns().labels().len()];
        for (row, &weight) in prior.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            let joint = |count| {
                let probability = self.of_count(row, count).map(|probability| weight * probability);
                probability.ok_or_else(|| Invalid::EmptyRow(rows[row].to_owned()))
            };
            let unseen = joint(0.0)?;
            from_all += unseen;
            for (column, count) in self.table.seen(row) {
                from_seen[column].0 += joint(count)?;
                from_seen[column].1 += unseen;
            }
        }
        let evidence = from_seen.iter().map(|&(seen, replaced)| seen + from_all.without(replaced));
        Ok(Bayes { likelihood: self.clone(), prior, evidence: evidence.collect() })
    }
}

/// P(row | column).
#[derive(Clone, Debug)]
pub struct Bayes<T> {
    likelihood: Conditional<T>,
    prior: Vec<f64>,
    evidence: Vec<f64>,
}

impl<T: Deref<Target = CountTable> + Clone> Bayes<T> {
    /// P(row | column), unless the pair is outside the table or the column is impossible.
    pub fn probability(&self, row: usize, column: usize) -> Option<f64> {
        let evidence = self.evidence.get(column).filter(|&&evidence| evidence > 0.0)?;
        let likelihood = self.likelihood.probability(row, column).unwrap_or(0.0);
        Some(self.prior.get(row)? * likelihood / evidence)
    }

    /// P(column) for each column: Σ P(column | row) P(row).
    pub fn evidence(&self) -> &[f64] {
        &self.evidence
    }
}
