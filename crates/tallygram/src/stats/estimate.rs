//! The estimates of one outcome's probability, as bare formulas for inner loops.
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

/// exp ψ(x), within two millionths of itself. The variational estimate is this of n + α over this of
/// N + K α. It takes about half from every count, and nearly all from one below that.
#[inline]
pub fn exp_digamma(x: f64) -> f64 {
    // ψ(x) = ψ(x + 4) − Σ 1 / (x + k), and from there on a short series will do.
    let (middle, (outer, inner)) = (x + 3.5, (x * (x + 3.0), (x + 1.0) * (x + 2.0)));
    let (inverse, steps) = (1.0 / middle, (2.0 * x + 3.0) * (1.0 / outer + 1.0 / inner));
    (middle + inverse * (1.0 / 24.0 - 37.0 / 5760.0 * inverse * inverse)) * libm::exp(-steps)
}

#[cfg(all(test, feature = "stats"))]
mod tests {
    #[test]
    fn exp_digamma_agrees_with_the_library() {
        for x in [0.002, 0.01, 0.3, 1.0, 2.5, 40.0, 1e9, 1e100] {
            let expected = crate::stats::math::digamma(x).exp();
            assert!((super::exp_digamma(x) / expected - 1.0).abs() < 2e-6, "{x}");
        }
        assert_eq!(super::exp_digamma(0.0), 0.0);
    }
}
