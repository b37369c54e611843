//! A distribution over probability vectors: the prior, and the posterior, of a multinomial.

use super::categorical::variances;
use super::invalid::{
    check_alpha, check_count, check_length, check_outcome, check_probabilities, is_one,
};
use super::math::{
    Saddle, Sum, digamma, digamma_gap, is_precise, ln_gamma, stirling_rest, weighted_log_sum,
};
use super::rows::{fill, whole_rows};
use super::sampling::{Gammas, Generator};
use super::{Beta, Count, Estimator, Invalid, Seed};
use crate::runtime::Memo;
use crate::{Result, Runtime};

/// p(θ) = Γ(A) / Π Γ(α) × Π θ^(α − 1), where A is the sum of the pseudo-counts α.
#[derive(Clone, Debug)]
pub struct Dirichlet {
    alpha: Vec<f64>,
    pub(super) total: Sum,
    density: Memo<Density>,
    gammas: Memo<Gammas>,
}

/// What the density needs beyond α. A distribution that is only sampled never works it out.
#[derive(Clone, Debug)]
pub(super) struct Density {
    exponents: Vec<f64>,
    pub(super) ln_gammas: Vec<f64>,
    ln_normaliser: f64,
    /// The size of the terms that the normaliser is made of.
    pub(super) magnitude: f64,
}

impl Dirichlet {
    /// With a pseudo-count above 0 for each outcome.
    pub fn new(alpha: impl Into<Vec<f64>>) -> Result<Self> {
        let alpha = alpha.into();
        if alpha.is_empty() {
            return Err(Invalid::NoOutcomes.into());
        }
        let checked = alpha.iter().enumerate().map(|(outcome, &value)| check_alpha(outcome, value));
        let total = checked.sum::<Result<_, _>>()?;
        Ok(Self { alpha, total, density: Memo::new(), gammas: Memo::new() })
    }

    /// With the same pseudo-count for every outcome.
    pub fn symmetric(alpha: f64, outcomes: usize) -> Result<Self> {
        Self::new(vec![alpha; outcomes])
    }

    /// The pseudo-counts.
    pub fn alpha(&self) -> &[f64] {
        &self.alpha
    }

    /// Their sum, A.
    pub fn concentration(&self) -> f64 {
        self.total.value()
    }

    /// How many outcomes there are.
    pub fn outcomes(&self) -> usize {
        self.alpha.len()
    }

    /// What this prior becomes after the counts: Dirichlet(α + n).
    pub fn posterior<C: Count>(&self, counts: &[C]) -> Result<Self> {
        check_length("counts", self.outcomes(), counts.len())?;
        let updated = |(k, count): (usize, &C)| Ok(self.alpha[k] + check_count(k, count.to_f64())?);
        Self::new(counts.iter().enumerate().map(updated).collect::<Result<Vec<_>>>()?)
    }

    /// The distribution of one outcome's probability, which has its credible intervals.
    pub fn marginal(&self, outcome: usize) -> Result<Beta> {
        let alpha = self.alpha[check_outcome(outcome, self.outcomes())?];
        if self.outcomes() == 1 {
            return Err(Invalid::LoneOutcome.into());
        }
        Beta::new(alpha, self.total.without([alpha].into_iter().sum()))
    }

    /// The mean of θ.
    pub fn mean(&self) -> Vec<f64> {
        self.alpha.iter().map(|alpha| alpha / self.concentration()).collect()
    }

    /// The θ of the highest density. There is none if some α is below 1, or if all are 1.
    pub fn mode(&self) -> Result<Vec<f64>> {
        Estimator::Map.estimate(&vec![0.0; self.outcomes()], self, None)
    }

    /// The variance of each outcome's probability.
    pub fn variance(&self) -> Vec<f64> {
        variances(&self.alpha, self.total, (self.concentration() + 1.0).recip())
    }

    /// The differential entropy, which is below 0 for a narrow density.
    pub fn entropy_bits(&self) -> f64 {
        // ln Γ(x) − x ψ(x) + x, in terms that do not cancel.
        let spread = |x: f64| stirling_rest(x) - x.ln() + x * digamma_gap(x);
        let (total, psi_total) = (self.concentration(), digamma(self.concentration()));
        let terms = self.alpha.iter().map(|&alpha| spread(alpha) + (digamma(alpha) - psi_total));
        (terms.sum::<Sum>().value() - spread(total)) * std::f64::consts::LOG2_E
    }

    /// ln p(θ). Where some θ is 0 the density is 0 if its α is above 1, and otherwise infinite if
    /// its α is below 1.
    pub fn log_prob(&self, theta: &[f64]) -> Result<f64> {
        Ok(self.log_density(theta)?)
    }

    /// ln p(θ), given ln θ, as [`sample_logs`](Self::sample_logs) draws it.
    pub fn log_prob_of_logs(&self, logs: &[f64]) -> Result<f64> {
        check_length("probabilities", self.outcomes(), logs.len())?;
        Ok(self.log_density_with_care(logs.iter().map(|log| log.exp()), |k| logs[k])?)
    }

    /// Writes ln p(θ) of each row of `thetas` to `out`.
    pub fn log_prob_batch(&self, thetas: &[f64], out: &mut [f64], runtime: &Runtime) -> Result<()> {
        let outcomes = self.outcomes();
        check_length("places for results", whole_rows(thetas.len(), outcomes)?, out.len())?;
        fill(out, thetas.len(), runtime, |row| {
            self.log_density(&thetas[row * outcomes..][..outcomes])
        })
    }

    /// Fills `out` with draws: a row of probabilities for each. Under a tiny α most are too small
    /// for an `f64`, and are 0.
    pub fn sample(&self, seed: impl Into<Seed>, out: &mut [f64], runtime: &Runtime) -> Result<()> {
        self.sample_by(Gammas::draw, seed.into(), out, runtime)
    }

    /// The natural logarithms of the same draws, which are finite for any α.
    pub fn sample_logs(
        &self,
        seed: impl Into<Seed>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        self.sample_by(Gammas::draw_logs, seed.into(), out, runtime)
    }

    fn sample_by(
        &self,
        draw: impl Fn(&Gammas, &mut Generator, &mut [f64]) + Sync,
        seed: Seed,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        let (gammas, outcomes) = (self.gammas(), self.outcomes());
        seed.fill(out, outcomes, outcomes, runtime, |(), generator, row| {
            draw(gammas, generator, row)
        })
    }

    pub(super) fn gammas(&self) -> &Gammas {
        self.gammas.get_or_init(|| Gammas::new(&self.alpha))
    }

    pub(super) fn density(&self) -> &Density {
        self.density.get_or_init(|| {
            let ln_gammas: Vec<_> = self.alpha.iter().map(|&alpha| ln_gamma(alpha)).collect();
            let whole = ln_gamma(self.concentration());
            Density {
                exponents: self.alpha.iter().map(|alpha| alpha - 1.0).collect(),
                ln_normaliser: whole - ln_gammas.iter().copied().sum::<Sum>().value(),
                magnitude: ln_gammas.iter().fold(whole.abs(), |sum, term| sum + term.abs())
                    + self.concentration()
                    + self.outcomes() as f64,
                ln_gammas,
            }
        })
    }

    fn log_density(&self, theta: &[f64]) -> Result<f64, Invalid> {
        check_length("probabilities", self.outcomes(), theta.len())?;
        let density = self.density();
        let sum = weighted_log_sum(&density.exponents, theta);
        if sum.least >= f64::MIN_POSITIVE && is_one(sum.total) {
            // Dividing θ by its sum. So near 1, two terms give the logarithm.
            let excess = sum.total - 1.0;
            let degree = self.concentration() - self.outcomes() as f64;
            let value =
                density.ln_normaliser + sum.weighted - degree * excess * (1.0 - 0.5 * excess);
            if is_precise(value, density.magnitude + sum.magnitude) {
                return Ok(value);
            }
        }
        self.log_density_with_care(theta.iter().copied(), |k| theta[k].ln())
    }

    /// The density is Multinomial(α | θ) × Π (α / θ) / A.
    fn log_density_with_care(
        &self,
        theta: impl Iterator<Item = f64> + Clone,
        log_of: impl Fn(usize) -> f64,
    ) -> Result<f64, Invalid> {
        let total = check_probabilities(theta.clone())?.value();
        let (mut saddle, mut factors) = (Saddle::new(self.concentration(), total), Sum::default());
        let (ln_total, mut is_unbounded) = (total.ln(), false);
        for (outcome, (theta, &alpha)) in theta.zip(&self.alpha).enumerate() {
            let mut log = log_of(outcome);
            if alpha * log == f64::NEG_INFINITY && alpha > 1.0 {
                return Ok(f64::NEG_INFINITY);
            }
            is_unbounded |= log == f64::NEG_INFINITY && alpha < 1.0;
            // At α = 1 this θ drops out, so any logarithm serves, and a huge one would cancel.
            if log == f64::NEG_INFINITY || (alpha == 1.0 && !theta.is_normal()) {
                log = 0.0;
            }
            saddle.add_with_log(alpha, theta, || log);
            factors += alpha.ln() - (log - ln_total);
        }
        let value = saddle.finish(0.0) + factors.value() - self.concentration().ln();
        Ok(if is_unbounded { f64::INFINITY } else { value })
    }
}
