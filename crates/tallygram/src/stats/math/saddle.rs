//! Multinomial log-probabilities as a sum of small terms (Loader 2000).
//!
//! ln N! − Σ ln n! + Σ n ln θ subtracts terms of size N ln N to leave one of size ln N. Taking
//! x ln x − x out of every factorial by hand leaves only how far each count is from its mean. The
//! Dirichlet and the Pólya are products of such multinomials, so they use this too.

use super::gamma::polynomial;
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
}

impl Saddle {
    pub(crate) fn new(total_count: f64, total_weight: f64) -> Self {
        let mut sum = Sum::default();
        sum += stirling_rest(total_count);
        Self { scale: total_count / total_weight, total_count, total_weight, sum }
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
            let square = closeness * closeness;
            closeness * (excess + 2.0 * count * square * polynomial(square, ATANH_SERIES))
        } else if weight.is_normal() && (count / mean).is_normal() {
            count * (count / mean).ln() - excess
        } else {
            let ln_scale = self.total_count.ln() - self.total_weight.ln();
            count * (count.ln() - ln_scale - ln_weight()) - excess
        };
        self.sum += -(deviance + stirling_rest(count));
    }

    /// The result, given the weight of all the outcomes that were not added and have no count.
    pub(crate) fn finish(self, unseen_weight: f64) -> f64 {
        self.sum.value() - self.scale * unseen_weight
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
