//! The Dirichlet of two outcomes, which has quantiles and so credible intervals.

use super::math::{Saddle, find_root};
use super::{Dirichlet, Invalid};
use crate::Result;

/// Log-odds beyond which a probability rounds to 0 or 1.
const MAX_LOG_ODDS: f64 = 750.0;
/// The continued fraction takes the most terms at the mean: about the cube root of the counts.
const MAX_TERMS: u32 = 2_000_000;

/// The distribution of the first of two probabilities.
#[derive(Clone, Debug)]
pub struct Beta(Dirichlet);

impl Beta {
    /// With pseudo-counts `a` for the first outcome and `b` for the second.
    pub fn new(a: f64, b: f64) -> Result<Self> {
        Dirichlet::new([a, b]).map(Self)
    }

    /// The distribution of both probabilities, for means, modes, entropy and draws.
    pub fn dirichlet(&self) -> &Dirichlet {
        &self.0
    }

    /// The pseudo-counts `a` and `b`.
    pub fn shape(&self) -> (f64, f64) {
        (self.0.alpha()[0], self.0.alpha()[1])
    }

    /// The log of the density at `x`.
    pub fn log_prob(&self, x: f64) -> Result<f64> {
        self.0.log_prob(&[x, 1.0 - x])
    }

    /// The value that has the given probability below it.
    pub fn quantile(&self, probability: f64) -> Result<f64> {
        let (a, b) = self.shape();
        Ok(logistic(if check_level(probability)? <= 0.5 {
            lower_log_odds(a, b, probability)
        } else {
            -lower_log_odds(b, a, 1.0 - probability)
        }))
    }

    /// The central credible interval, which leaves as much probability below it as above.
    pub fn interval(&self, level: f64) -> Result<(f64, f64)> {
        let ((a, b), tail) = (self.shape(), (1.0 - check_level(level)?) / 2.0);
        Ok((logistic(lower_log_odds(a, b, tail)), logistic(-lower_log_odds(b, a, tail))))
    }
}

fn check_level(level: f64) -> Result<f64, Invalid> {
    if level > 0.0 && level < 1.0 { Ok(level) } else { Err(Invalid::Level(level)) }
}

/// A quantile as log-odds, which resolve both ends of the interval alike.
fn lower_log_odds(a: f64, b: f64, tail: f64) -> f64 {
    let (peak, spread) = ((a / b).ln(), (a.recip() + b.recip()).sqrt().min(MAX_LOG_ODDS));
    if spread < f64::EPSILON {
        return peak;
    }
    let excess = |log_odds| ln_cdf(a, b, log_odds) - tail.ln();
    let guess = peak - 1.5 * spread;
    find_root(excess, guess, spread, -MAX_LOG_ODDS..=MAX_LOG_ODDS).unwrap_or_else(|limit| limit)
}

fn logistic(log_odds: f64) -> f64 {
    ln_logistic(log_odds).exp()
}

fn ln_logistic(log_odds: f64) -> f64 {
    log_odds.min(0.0) - (-log_odds.abs()).exp().ln_1p()
}

fn ln_cdf(a: f64, b: f64, log_odds: f64) -> f64 {
    if log_odds <= ((a + 1.0) / (b + 1.0)).ln() {
        ln_near_tail(a, b, log_odds)
    } else {
        (-ln_near_tail(b, a, -log_odds).min(0.0).exp_m1()).ln()
    }
}

/// ln Iₓ(a, b) for an x up to about the mean, by the continued fraction of DiDonato and Morris
/// (1992). It takes x and 1 − x apart, so it holds where one count is 1e15 times the other.
fn ln_near_tail(a: f64, b: f64, log_odds: f64) -> f64 {
    let (ln_x, ln_y) = (ln_logistic(log_odds), ln_logistic(-log_odds));
    let (x, y) = (ln_x.exp(), ln_y.exp());
    let mut saddle = Saddle::new(a + b, x + y);
    saddle.add_with_log(a, x, || ln_x);
    saddle.add_with_log(b, y, || ln_y);
    let ln_front = saddle.finish(0.0) + (a * b / (a + b)).ln();

    // Lentz's method.
    let offset = (a * y - b * x + 1.0).max(f64::MIN_POSITIVE);
    let mut fraction = (a * offset / (a + 1.0)).max(f64::MIN_POSITIVE);
    let (mut upper, mut lower) = (fraction, 0.0);
    for m in (1..MAX_TERMS).map(f64::from) {
        let middle = a + (2.0 * m - 1.0);
        let shared = m * (b - m) * x / middle;
        let numerator = shared * (a + (m - 1.0)) / middle * (a + b + (m - 1.0)) * x;
        let denominator = m + shared + (a + m) * (offset + m * (1.0 + y)) / (middle + 2.0);
        lower = (denominator + numerator * lower).recip();
        upper = denominator + numerator / upper;
        fraction *= upper * lower;
        if (upper * lower - 1.0).abs() <= 2.0 * f64::EPSILON {
            break;
        }
    }
    ln_front - fraction.ln()
}
