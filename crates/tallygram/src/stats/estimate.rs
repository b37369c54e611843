//! The five estimates of one outcome's probability, as bare formulas for inner loops.
//!
//! `count` is the outcome's, `total` that of all the `outcomes`, and `alpha` each one's
//! pseudo-count. Nothing is checked, and 0 / 0 is NaN. [`Estimator`](super::Estimator) checks.

/// n / N
#[inline]
pub fn mle(count: f64, total: f64) -> f64 {
    count / total
}

/// (n + 1) / (N + K)
#[inline]
pub fn add_one(count: f64, total: f64, outcomes: f64) -> f64 {
    posterior_mean(count, total, outcomes, 1.0)
}

/// (n + α) / (N + K α)
#[inline]
pub fn posterior_mean(count: f64, total: f64, outcomes: f64, alpha: f64) -> f64 {
    with_prior(count, total, alpha, outcomes * alpha)
}

/// (n + α − 1) / (N + K α − K), the posterior's mode if no outcome has n + α below 1.
#[inline]
pub fn map(count: f64, total: f64, outcomes: f64, alpha: f64) -> f64 {
    posterior_mean(count, total, outcomes, alpha - 1.0)
}

/// An even share of what the outcome's class got in held-out data. The class is the `class_size`
/// outcomes with the same training count, whose held-out counts sum to `class_held_out`.
#[inline]
pub fn held_out(class_held_out: f64, class_size: f64, held_out_total: f64) -> f64 {
    mle(class_held_out, held_out_total) / class_size
}

/// (n + α) / (N + A): the posterior mean under any prior, whose pseudo-counts sum to A.
#[inline]
pub fn with_prior(count: f64, total: f64, alpha: f64, alpha_total: f64) -> f64 {
    mle(count + alpha, total + alpha_total)
}
