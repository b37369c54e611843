//! The counts of many draws from one θ, where θ is itself drawn from a Dirichlet.

use super::categorical::{first_largest, variances};
use super::invalid::check_count;
use super::math::{
    Saddle, Sum, TABULATED, is_precise, ln_gamma, ln_gamma_over_factorial, small_whole,
};
use super::multinomial::apportion;
use super::rows::{Entries, OfRow, Row};
use super::sampling::{share_out, tail_sums};
use super::{Count, Dirichlet, Invalid, Rows, Seed};
use crate::{Result, Runtime};

/// The most terms that a batch works out in advance, so that they stay in cache.
const MAX_KNOWN_TERMS: usize = 1 << 19;
/// A term is worth working out in advance if the batch has this many values for each.
const VALUES_PER_KNOWN_TERM: usize = 64;

/// The Dirichlet-multinomial: P(m) = M! / Π m! × Γ(A) / Γ(M + A) × Π Γ(m + α) / Γ(α).
///
/// Made from a prior, it gives the evidence for counts. Made from a posterior, it predicts the
/// counts of the next M draws.
#[derive(Clone, Debug)]
pub struct Polya(Dirichlet);

impl From<Dirichlet> for Polya {
    fn from(theta: Dirichlet) -> Self {
        Self(theta)
    }
}

impl Polya {
    /// With a pseudo-count above 0 for each outcome.
    pub fn new(alpha: impl Into<Vec<f64>>) -> Result<Self> {
        Dirichlet::new(alpha).map(Self)
    }

    /// The distribution of θ.
    pub fn dirichlet(&self) -> &Dirichlet {
        &self.0
    }

    /// The pseudo-counts.
    pub fn alpha(&self) -> &[f64] {
        self.0.alpha()
    }

    /// ln P of a count for every outcome.
    pub fn log_prob<C: Count>(&self, counts: &[C]) -> Result<f64> {
        Ok(Row::Dense(counts).apply(&Terms::new(&self.0, 0))?)
    }

    /// ln P of counts for the given outcomes, in rising order, and 0 for the others.
    pub fn log_prob_sparse<C: Count>(&self, outcomes: &[u32], counts: &[C]) -> Result<f64> {
        Ok(Row::Sparse(outcomes, counts).apply(&Terms::new(&self.0, 0))?)
    }

    /// Writes ln P of each row to `out`.
    pub fn log_prob_batch<C: Count>(
        &self,
        rows: Rows<C>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        let known = (rows.values() / VALUES_PER_KNOWN_TERM).min(MAX_KNOWN_TERMS);
        rows.apply(&Terms::new(&self.0, known / self.0.outcomes()), out, runtime)
    }

    /// Each outcome's mean count.
    pub fn mean(&self, trials: u64) -> Vec<f64> {
        self.0.mean().into_iter().map(|p| p * trials as f64).collect()
    }

    /// The variance of each outcome's count.
    pub fn variance(&self, trials: u64) -> Vec<f64> {
        let (trials, total) = (trials as f64, self.0.concentration());
        variances(self.alpha(), self.0.total, trials * (trials + total) / (1.0 + total))
    }

    /// The likeliest counts. A tie favours the earlier outcome.
    pub fn mode(&self, trials: u64) -> Vec<u64> {
        // One more count multiplies P by 1 + (α − 1) / (m + 1). If no α is above 1, that factor
        // never falls as m grows, so one outcome takes all.
        let mut weights: Vec<_> = self.alpha().iter().map(|alpha| (alpha - 1.0).max(0.0)).collect();
        let largest = first_largest(self.alpha());
        if weights[largest] == 0.0 {
            weights[largest] = 1.0;
        }
        apportion(&weights, trials)
    }

    /// Fills `out` with draws of so many trials each: a row of counts for each draw.
    pub fn sample(
        &self,
        trials: u64,
        seed: impl Into<Seed>,
        out: &mut [u64],
        runtime: &Runtime,
    ) -> Result<()> {
        let (gammas, outcomes) = (self.0.gammas(), self.0.outcomes());
        seed.into().fill(out, outcomes, outcomes, runtime, |scratch, generator, counts| {
            let (theta, tails): &mut (Vec<f64>, Vec<f64>) = scratch;
            theta.resize(outcomes, 0.0);
            gammas.draw(generator, theta);
            tail_sums(theta, tails);
            share_out(trials, theta, tails, generator, counts);
        })
    }
}

/// Each outcome's share of ln P, for any count.
struct Terms<'a> {
    prior: &'a Dirichlet,
    ln_gammas: &'a [f64],
    /// For each count below `known_counts`, the term of every outcome.
    known: Vec<f64>,
    known_counts: usize,
}

impl<'a> Terms<'a> {
    fn new(prior: &'a Dirichlet, known_counts: usize) -> Self {
        let ln_gammas = &prior.density().ln_gammas;
        let terms = Self { prior, ln_gammas, known: Vec::new(), known_counts };
        let places =
            (0..known_counts).flat_map(|n| (0..prior.outcomes()).map(move |k| (k, n as f64)));
        Self {
            known: places.map(|(outcome, count)| terms.work_out(outcome, count)).collect(),
            ..terms
        }
    }

    #[inline]
    fn work_out(&self, outcome: usize, count: f64) -> f64 {
        if count == 0.0 {
            return 0.0;
        }
        ln_gamma_over_factorial(count, self.prior.alpha()[outcome]) - self.ln_gammas[outcome]
    }

    /// By Bayes' rule, P(m) = P(m | θ) p(θ) / p(θ | m) at any θ, and each of the three is a
    /// multinomial but for simple factors. At the posterior mean, nothing large cancels.
    fn log_prob_of_large(&self, entries: impl Entries, trials: f64) -> f64 {
        let concentration = self.prior.concentration();
        let both = concentration + trials;
        let [mut likelihood, mut prior, mut posterior] =
            [trials, concentration, both].map(|total| Saddle::new(total, both));
        let (mut seen, mut factors) = (Sum::default(), Sum::default());
        for (outcome, count) in entries.filter(|&(_, count)| count > 0.0) {
            let alpha = self.prior.alpha()[outcome];
            likelihood.add(count, alpha + count);
            prior.add(alpha, alpha + count);
            posterior.add(alpha + count, alpha + count);
            factors += (alpha / (alpha + count)).ln();
            seen += alpha;
        }
        // The outcomes without counts act as one.
        let unseen = self.prior.total.without(seen);
        if unseen > 0.0 {
            prior.add(unseen, unseen);
            posterior.add(unseen, unseen);
        }
        factors += (both / concentration).ln();
        likelihood.finish(unseen) + prior.finish(0.0) - posterior.finish(0.0) + factors.value()
    }
}

impl OfRow for Terms<'_> {
    type Output = f64;

    fn outcomes(&self) -> usize {
        self.ln_gammas.len()
    }

    fn of(&self, entries: impl Entries) -> Result<f64, Invalid> {
        let (mut trials, mut terms) = (Sum::default(), Sum::default());
        for (outcome, count) in entries.clone() {
            terms += match small_whole(count, self.known_counts) {
                Some(count) => self.known[count * self.outcomes() + outcome],
                None => self.work_out(outcome, check_count(outcome, count)?),
            };
            trials += count;
        }
        let (trials, concentration) = (trials.value(), self.prior.concentration());
        let whole = ln_gamma(concentration) - ln_gamma_over_factorial(trials, concentration);
        let (value, outcomes) = (whole + terms.value(), self.outcomes() as f64);
        // Only the counts whose factorials are looked up bring terms of their own size.
        let sizes = concentration + outcomes + trials.min(outcomes * TABULATED as f64);
        let magnitude = 2.0 * sizes * (1.0 + concentration + trials).ln();
        if is_precise(value, magnitude + self.prior.density().magnitude) {
            return Ok(value);
        }
        Ok(self.log_prob_of_large(entries, trials))
    }
}
