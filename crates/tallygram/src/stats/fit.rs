//! The α of the highest likelihood, for count vectors or for probability vectors.
//!
//! In both, the gradient is 0 where a function of each α alone equals one function of their sum A
//! (Minka 2000). So a trial A fixes every α, and the search is for an A that they add up to.
//! Iterating to the fixed point instead would crawl where A is large. A Pólya's likelihood can
//! have several peaks, so there the search covers every scale of A.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::invalid::{check_count, check_probabilities, name_outcomes, name_rows};
use super::math::{Sum, digamma, digamma_rise, find_root};
use super::rows::{Entries, OfRow, fill_rows, whole_rows};
use super::{Count, CountTable, Dirichlet, Invalid, MAX_VALUE, MIN_ALPHA, Polya, Rows};
use crate::{Result, Runtime};

/// With A this many times the longest row, a Pólya's variance is a multinomial's to seven digits.
const MAX_CONCENTRATION_PER_TRIAL: f64 = 1e7;
/// Beyond this A, rounding hides how much the rows vary.
const MAX_CONCENTRATION: f64 = 1e12;
/// The lowest ln A from which peaks are told apart.
const FIRST_STOP: i32 = -3;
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
                *counts.entry((outcome % groups, count.to_bits())).or_insert(0u64) += 1;
            }
            let total: f64 = seen.iter().map(|(_, count)| count).sum();
            *totals.entry(total.abs().to_bits()).or_insert(0.0) += 1.0;
        }
        if !has_mixed_row {
            return Err(Invalid::AlphaVanishes.into());
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(key, _)| key);
        // Outcomes with the same counts, as most rare words have, have the same α.
        let (mut histograms, mut known, mut group_of) =
            (Vec::new(), HashMap::default(), Vec::new());
        for own in counts.chunk_by(|a, b| a.0.0 == b.0.0) {
            if own[0].0.0 != group_of.len() {
                break;
            }
            let key = Vec::from_iter(own.iter().map(|&((_, count), times)| (count, times)));
            group_of.push(*known.entry(key).or_insert_with_key(|key| {
                let share = |&(count, times): &(u64, u64)| {
                    (f64::from_bits(count), times as f64 / (outcomes / groups) as f64)
                };
                histograms.push(Histogram(key.iter().map(share).collect()));
                histograms.len() - 1
            }));
        }
        if group_of.len() < groups {
            return Err(Invalid::NeverSeen(group_of.len().into()).into());
        }
        let totals =
            Histogram(totals.into_iter().map(|(n, times)| (f64::from_bits(n), times)).collect());
        let longest = totals.0.last().map_or(1.0, |&(total, _)| total.max(1.0));
        let equations = Equations {
            groups: Groups::new(group_of.into_iter().cycle().take(outcomes).collect()),
            of_alpha: |group: usize, alpha| -histograms[group].slope(alpha).ln(),
            of_total: |total| -totals.slope(total).ln(),
        };
        // Rows of each length pull A their own way, until it is far above the longest.
        let stops = (FIRST_STOP..).map(f64::from).take_while(|stop| stop.exp() < 30.0 * longest);
        let max_total = (longest * MAX_CONCENTRATION_PER_TRIAL).min(MAX_CONCENTRATION);
        let peaks = equations.peaks(stops, max_total, runtime)?;
        let log_likelihood = |peak: &Dirichlet| {
            let mut logs = vec![0.0; rows.len()];
            Self::from(peak.clone()).log_prob_batch(rows, &mut logs, runtime)?;
            Ok(logs.into_iter().sum::<Sum>().value())
        };
        highest(peaks, log_likelihood).map(Self::from)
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
        let groups = Groups::new((0..groups).cycle().take(outcomes).collect());
        let equations = Equations { groups, of_alpha, of_total: digamma };
        // This likelihood is concave, and so has one peak.
        highest(equations.peaks([0.5], MAX_CONCENTRATION, runtime)?, |_| Ok(0.0))
    }
}

impl CountTable {
    /// The prior under which the rows are likeliest, and the log of that likelihood. The rows are
    /// counts, unless the table [`holds_probabilities`](Self::holds_probabilities).
    pub fn fit(&self, symmetry: Symmetry, runtime: &Runtime) -> Result<(Dirichlet, f64)> {
        let has_unseen = self.is_of_alphabet && self.columns().values().contains(&0.0);
        if has_unseen && symmetry == Symmetry::Asymmetric {
            return self.fit_seen(runtime);
        }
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

    /// The best α of a column without counts is 0, so it gets the least that there can be.
    fn fit_seen(&self, runtime: &Runtime) -> Result<(Dirichlet, f64)> {
        let (rows, labels) = (self.rows().labels(), self.columns().labels());
        let seen =
            Self::new(self.cells().map(|(row, column, n)| (&rows[row], &labels[column], n)))?;
        let (prior, log_likelihood) = seen.fit(Symmetry::Asymmetric, runtime)?;
        let alpha = |label| {
            seen.columns().labels().position(label).map_or(super::MIN_ALPHA, |at| prior.alpha()[at])
        };
        Ok((Dirichlet::new(Vec::from_iter(labels.iter().map(alpha)))?, log_likelihood))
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
struct Histogram(Vec<(f64, f64)>);

impl Histogram {
    /// The derivative of Σ ln Γ(α + n) − ln Γ(α).
    fn slope(&self, alpha: f64) -> f64 {
        self.0.iter().map(|&(count, times)| times * digamma_rise(alpha, count)).sum::<Sum>().value()
    }
}

/// The outcomes that share an α.
struct Groups {
    of_outcome: Vec<usize>,
    sizes: Vec<f64>,
}

impl Groups {
    fn new(of_outcome: Vec<usize>) -> Self {
        let mut sizes = vec![0.0; of_outcome.iter().max().map_or(0, |last| last + 1)];
        of_outcome.iter().for_each(|&group| sizes[group] += 1.0);
        Self { of_outcome, sizes }
    }
}

/// `of_alpha(group, α) = of_total(A)` for every group of outcomes. Both sides rise.
struct Equations<F, G> {
    groups: Groups,
    of_alpha: F,
    of_total: G,
}

impl<F: Fn(usize, f64) -> f64 + Sync, G: Fn(f64) -> f64 + Sync> Equations<F, G> {
    /// The peaks of the likelihood: at most one between any two `stops`, which are rising ln A.
    fn peaks(
        &self,
        stops: impl IntoIterator<Item = f64>,
        max_total: f64,
        runtime: &Runtime,
    ) -> Result<Vec<Peak>> {
        let (least, most) = (*limits().start(), max_total.ln());
        // Each group's ln(α / A), which changes little from one trial to the next.
        let mut shares = vec![-(self.groups.of_outcome.len() as f64).ln(); self.groups.sizes.len()];
        let at = |ln_total: f64, shares: &[f64]| {
            let alpha = |&group: &usize| (shares[group] + ln_total).exp();
            Dirichlet::new(Vec::from_iter(self.groups.of_outcome.iter().map(alpha)))
        };
        let (mut peaks, mut low, mut was_rising) = (Vec::new(), least, true);
        for high in stops.into_iter().take_while(|&stop| stop < most).chain([most]) {
            let is_rising = self.shortfall(high, &mut shares, runtime)? < 0.0;
            if was_rising && !is_rising {
                let mut outcome = Ok(());
                let shortfall = |ln_total| {
                    // A root ends an interrupted search at once.
                    self.shortfall(ln_total, &mut shares, runtime).unwrap_or_else(|error| {
                        outcome = Err(error);
                        0.0
                    })
                };
                let found =
                    find_root(shortfall, if low == least { high } else { low }, 1.0, low..=high);
                outcome?;
                let (Ok(ln_total) | Err(ln_total)) = found;
                let limit = (ln_total == least).then_some(Invalid::AlphaVanishes);
                peaks.push(Peak { prior: at(ln_total, &shares)?, limit });
            }
            (low, was_rising) = (high, is_rising);
        }
        if was_rising {
            peaks.push(Peak { prior: at(most, &shares)?, limit: Some(Invalid::AlphaUnbounded) });
        }
        Ok(peaks)
    }

    /// Sets the `shares` for a trial A, and gives ln(A / Σ α): below 0 where a higher A is likelier.
    fn shortfall(&self, ln_total: f64, shares: &mut [f64], runtime: &Runtime) -> Result<f64> {
        let target = (self.of_total)(ln_total.exp());
        fill_rows(shares, 1, SOLVING_COST, runtime, |(), group, share| {
            let excess = |ln_alpha: f64| (self.of_alpha)(group, ln_alpha.exp()) - target;
            let ln_alpha = find_root(excess, share[0] + ln_total, 0.25, limits());
            share[0] = ln_alpha.unwrap_or_else(|limit| limit) - ln_total;
            Ok(())
        })?;
        let parts = shares.iter().zip(&self.groups.sizes).map(|(share, size)| share.exp() * size);
        Ok(-parts.sum::<Sum>().value().ln())
    }
}

/// The range of ln α.
fn limits() -> RangeInclusive<f64> {
    MIN_ALPHA.ln() + 1.0..=MAX_VALUE.ln() - 1.0
}

struct Peak {
    prior: Dirichlet,
    /// Why it is no answer, if it lies at an end of the search.
    limit: Option<Invalid>,
}

fn highest(peaks: Vec<Peak>, height: impl Fn(&Dirichlet) -> Result<f64>) -> Result<Dirichlet> {
    let (is_alone, mut best) = (peaks.len() == 1, None);
    for peak in peaks {
        let height = if is_alone { 0.0 } else { height(&peak.prior)? };
        if best.as_ref().is_none_or(|(highest, _)| height > *highest) {
            best = Some((height, peak));
        }
    }
    let (_, Peak { prior, limit }) = best.ok_or(Invalid::AlphaUnbounded)?;
    limit.map_or(Ok(prior), |limit| Err(limit.into()))
}
