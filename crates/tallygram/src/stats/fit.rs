//! The α of the highest likelihood, for count vectors or for probability vectors.
//!
//! In both, the gradient is 0 where a function of each α alone equals one function of their sum A
//! (Minka 2000). So a trial A fixes every α, and the search is for the one A that they add up to.
//! Iterating to the fixed point instead would crawl where A is large.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::invalid::{check_count, check_probabilities, name_outcomes, name_rows};
use super::math::{Sum, digamma, digamma_rise, find_root};
use super::rows::{Entries, OfRow, fill_rows, whole_rows};
use super::{Count, CountTable, Dirichlet, Invalid, MAX_VALUE, MIN_ALPHA, Polya, Rows};
use crate::{Result, Runtime};

/// With A this many times the longest row, a Pólya's variance is a multinomial's to seven digits.
const MAX_CONCENTRATION_PER_TRIAL: f64 = 1e7;
/// Beyond this A, rounding hides how much probability vectors vary.
const MAX_CONCENTRATION: f64 = 1e12;
/// About how many steps it takes to solve for one α.
const SOLVING_COST: usize = 256;

/// Whether the outcomes share one α.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symmetry {
    /// Each has its own.
    #[default]
    Asymmetric,
    /// All have the same.
    Symmetric,
}

impl Symmetry {
    /// How many different α there are.
    fn groups(self, outcomes: usize) -> usize {
        if self == Self::Symmetric { 1 } else { outcomes }
    }
}

impl Polya {
    /// The Pólya under which the rows of counts are likeliest.
    ///
    /// It is an error if that α is 0 or infinite: if an outcome with its own α never occurs, if no
    /// row mixes outcomes, or if the rows vary no more than a multinomial's.
    pub fn fit<C: Count>(rows: Rows<C>, symmetry: Symmetry, runtime: &Runtime) -> Result<Self> {
        let (outcomes, groups) = (rows.outcomes(), symmetry.groups(rows.outcomes()));
        let (mut counts, mut totals) = (HashMap::default(), BTreeMap::new());
        let mut has_mixed_row = false;
        for row in 0..rows.len() {
            let seen =
                rows.row(row).apply(&Seen(outcomes)).map_err(|problem| problem.in_row(row))?;
            has_mixed_row |= seen.len() > 1;
            for &(outcome, count) in &seen {
                *counts.entry((outcome % groups, count.to_bits())).or_insert(0.0) += 1.0;
            }
            let total: f64 = seen.iter().map(|(_, count)| count).sum();
            *totals.entry(total.abs().to_bits()).or_insert(0.0) += 1.0;
        }
        if !has_mixed_row {
            return Err(Invalid::AlphaVanishes.into());
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(key, _)| key);
        let mut histograms = vec![Histogram::default(); groups];
        for ((group, count), times) in counts {
            histograms[group].0.push((f64::from_bits(count), times / (outcomes / groups) as f64));
        }
        if let Some(unseen) = histograms.iter().position(|histogram| histogram.0.is_empty()) {
            return Err(Invalid::NeverSeen(unseen.into()).into());
        }
        let totals =
            Histogram(totals.into_iter().map(|(n, times)| (f64::from_bits(n), times)).collect());
        let longest = totals.0.last().map_or(1.0, |&(total, _)| total.max(1.0));
        let equations = Equations {
            outcomes,
            groups,
            of_alpha: |group: usize, alpha| -histograms[group].slope(alpha).ln(),
            of_total: |total| -totals.slope(total).ln(),
        };
        equations.solve(longest * MAX_CONCENTRATION_PER_TRIAL, runtime).map(Self::from)
    }
}

impl Dirichlet {
    /// The Dirichlet under which the rows of probabilities are likeliest. None may be 0, and the
    /// rows must differ.
    pub fn fit(
        thetas: &[f64],
        outcomes: usize,
        symmetry: Symmetry,
        runtime: &Runtime,
    ) -> Result<Self> {
        if whole_rows(thetas.len(), outcomes)? == 0 || outcomes == 1 {
            return Err(Invalid::AlphaUnbounded.into());
        }
        let groups = symmetry.groups(outcomes);
        let mut log_sums = vec![Sum::default(); groups];
        for (row, theta) in thetas.chunks_exact(outcomes).enumerate() {
            let sum = check_probabilities(theta.iter().copied())
                .map_err(|problem| problem.in_row(row))?;
            for (outcome, &probability) in theta.iter().enumerate() {
                if probability == 0.0 {
                    return Err(Invalid::ZeroProbability(outcome.into()).in_row(row).into());
                }
                log_sums[outcome % groups] += (probability / sum.value()).ln();
            }
        }
        let terms = (thetas.len() / groups) as f64;
        let of_alpha = |group: usize, alpha| digamma(alpha) - log_sums[group].value() / terms;
        Equations { outcomes, groups, of_alpha, of_total: digamma }
            .solve(MAX_CONCENTRATION, runtime)
    }
}

impl CountTable {
    /// The prior under which the rows are likeliest, and the log of that likelihood. The rows are
    /// counts, unless the table [`holds_probabilities`](Self::holds_probabilities).
    pub fn fit(&self, symmetry: Symmetry, runtime: &Runtime) -> Result<(Dirichlet, f64)> {
        let (rows, labels) = (self.rows().labels(), self.columns().labels());
        let mut logs = vec![0.0; rows.len()];
        let mut fit = || {
            if self.holds_probabilities() {
                let thetas = self.to_dense();
                let prior = Dirichlet::fit(&thetas, labels.len(), symmetry, runtime)?;
                return prior.log_prob_batch(&thetas, &mut logs, runtime).map(|()| prior);
            }
            let polya = Polya::fit(self.as_rows()?, symmetry, runtime)?;
            polya.log_prob_batch(self.as_rows()?, &mut logs, runtime)?;
            Ok(polya.dirichlet().clone())
        };
        let prior = fit().map_err(name_outcomes(labels)).map_err(name_rows(rows))?;
        Ok((prior, logs.iter().sum()))
    }
}

/// The entries of a row of so many outcomes that are above 0.
struct Seen(usize);

impl OfRow for Seen {
    type Output = Vec<(usize, f64)>;

    fn outcomes(&self) -> usize {
        self.0
    }

    fn of(&self, entries: impl Entries) -> Result<Self::Output, Invalid> {
        let seen = entries.filter(|&(_, count)| count != 0.0);
        seen.map(|(outcome, count)| Ok((outcome, check_count(outcome, count)?))).collect()
    }
}

/// Counts, each with how often it occurs, which is all that the likelihood depends on.
#[derive(Clone, Default)]
struct Histogram(Vec<(f64, f64)>);

impl Histogram {
    /// The derivative of Σ ln Γ(α + n) − ln Γ(α).
    fn slope(&self, alpha: f64) -> f64 {
        self.0.iter().map(|&(count, times)| times * digamma_rise(alpha, count)).sum::<Sum>().value()
    }
}

/// `of_alpha(group, α) = of_total(A)` for every group of outcomes. Both sides rise.
struct Equations<F, G> {
    outcomes: usize,
    groups: usize,
    of_alpha: F,
    of_total: G,
}

impl<F: Fn(usize, f64) -> f64 + Sync, G: Fn(f64) -> f64 + Sync> Equations<F, G> {
    fn solve(&self, max_total: f64, runtime: &Runtime) -> Result<Dirichlet> {
        let group_size = (self.outcomes / self.groups) as f64;
        let limits = MIN_ALPHA.ln() + 1.0..=MAX_VALUE.ln() - 1.0;
        // Each group's ln(α / A), which changes little from one trial to the next.
        let mut shares = vec![-(self.outcomes as f64).ln(); self.groups];
        let mut outcome = Ok(());
        let mut shortfall = |ln_total: f64| {
            let target = (self.of_total)(ln_total.exp());
            outcome = fill_rows(&mut shares, 1, SOLVING_COST, runtime, |(), group, share| {
                let excess = |ln_alpha: f64| (self.of_alpha)(group, ln_alpha.exp()) - target;
                let ln_alpha = find_root(excess, share[0] + ln_total, 0.25, limits.clone());
                share[0] = ln_alpha.unwrap_or_else(|limit| limit) - ln_total;
                Ok(())
            });
            let sum = shares.iter().map(|share| share.exp()).sum::<Sum>().value();
            // A root ends an interrupted search at once.
            if outcome.is_ok() { -(sum * group_size).ln() } else { 0.0 }
        };
        let range = *limits.start()..=max_total.ln().min(*limits.end());
        let found = find_root(&mut shortfall, 0.5, 1.0, range);
        outcome?;
        let ln_total = found.map_err(|limit| {
            if limit > 0.0 { Invalid::AlphaUnbounded } else { Invalid::AlphaVanishes }
        })?;
        let alpha = shares.iter().cycle().take(self.outcomes).map(|share| (share + ln_total).exp());
        Dirichlet::new(Vec::from_iter(alpha))
    }
}
