//! Multinomial log-probabilities as a sum of small terms (Loader 2000).
//!
//! ln N! − Σ ln n! + Σ n ln θ subtracts terms of size N ln N to leave one of size ln N. Taking
//! x ln x − x out of every factorial by hand leaves only how far each count is from its mean. The
//! Dirichlet and the Pólya are products of such multinomials, so they use this too.

use std::f64::consts::TAU;

use super::gamma::{ASYMPTOTIC, polynomial, stirling_series};
use super::{Sum, stirling_rest};

/// Whether a textbook formula, whose terms add up to `magnitude` without their signs, has kept
/// enough digits in `value`. At the limit, it would take 30 roundings to err by 1e-9.
#[inline]
pub(crate) fn is_precise(value: f64, magnitude: f64) -> bool {
    value.is_finite() && magnitude <= 3e5 * value.abs().max(1.0)
}

/// The log-probability of counts under probabilities in proportion to weights.
pub(crate) struct Saddle {
    /// The mean count for each unit of weight. Its rounding changes the sum only in second order.
    scale: f64,
    total_count: f64,
    total_weight: f64,
    sum: Sum,
    /// Of 2πn for large counts n, so that one logarithm serves many.
    product: f64,
}

impl Saddle {
    pub(crate) fn new(total_count: f64, total_weight: f64) -> Self {
        let mut sum = Sum::default();
        sum += stirling_rest(total_count);
        Self { scale: total_count / total_weight, total_count, total_weight, sum, product: 1.0 }
    }

    /// An outcome with a count and a weight above 0.
    #[inline]
    pub(crate) fn add(&mut self, count: f64, weight: f64) {
        self.add_with_log(count, weight, || weight.ln());
    }

    /// The same, for a weight that may have underflowed.
    #[inline]
    pub(crate) fn add_with_log(&mut self, count: f64, weight: f64, ln_weight: impl Fn() -> f64) {
        let mean = self.scale * weight;
        // Fused, because the count and its mean may share all but their last digits.
        let excess = (-self.scale).mul_add(weight, count);
        let closeness = excess / (count + mean);
        // count × ln(count / mean) − excess
        let deviance = if closeness.abs() < 0.1 {
            let (square, [first, second, third, ..]) = (closeness * closeness, ATANH_SERIES);
            // Large counts lie close to their means, where three terms are as good as all.
            let series = match square < 1e-4 {
                true => polynomial(square, [first, second, third]),
                false => polynomial(square, ATANH_SERIES),
            };
            closeness * (excess + 2.0 * count * square * series)
        } else if weight.is_normal() && (count / mean).is_normal() {
            count * (count / mean).ln() - excess
        } else {
            let ln_scale = self.total_count.ln() - self.total_weight.ln();
            count * (count.ln() - ln_scale - ln_weight()) - excess
        };
        if count < ASYMPTOTIC {
            self.sum += -(deviance + stirling_rest(count));
            return;
        }
        self.sum += -(deviance + stirling_series(count));
        self.product *= TAU * count;
        if self.product > 1e150 {
            self.sum += -0.5 * std::mem::replace(&mut self.product, 1.0).ln();
        }
    }

    /// The result, given the weight of all the outcomes that were not added and have no count.
    pub(crate) fn finish(self, unseen_weight: f64) -> f64 {
        self.sum.value() - 0.5 * self.product.ln() - self.scale * unseen_weight
    }
}

/// (atanh s − s) / s³ in powers of s², to full precision for |s| < 0.18.
pub(super) const ATANH_SERIES: [f64; 10] = {
    let (mut series, mut power) = ([0.0; 10], 0);
    while power < series.len() {
        series[power] = 1.0 / (2 * power + 3) as f64;
        power += 1;
    }
    series
};
