//! The gamma function's relatives, and what is left of them without their leading terms.

use std::f64::consts::TAU;

use super::saddle::ATANH_SERIES;
use crate::runtime::Memo;

/// From here on, five terms of an asymptotic series give full precision.
pub(super) const ASYMPTOTIC: f64 = 20.0;

/// The factorials below this are looked up.
pub(crate) const TABULATED: usize = 2048;
static LN_FACTORIALS: Memo<[f64; TABULATED]> = Memo::new();

#[inline]
pub(crate) fn ln_gamma(x: f64) -> f64 {
    if x < ASYMPTOTIC {
        return libm::lgamma(x);
    }
    (x - 0.5) * (x.ln() - 1.0) + (0.5 * (TAU.ln() - 1.0) + stirling_series(x))
}

/// ln x! − ln(√(2πx) (x / e)ˣ), for a large x.
#[inline]
pub(super) fn stirling_series(x: f64) -> f64 {
    if x > 1e4 {
        return (12.0 * x).recip();
    }
    let inverse = x.recip();
    let terms = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0];
    inverse * polynomial(inverse * inverse, terms)
}

pub(crate) fn digamma(x: f64) -> f64 {
    special::Gamma::digamma(x)
}

/// `x` as an index, if it is a whole number below `limit`.
#[inline(always)]
pub(crate) fn small_whole(x: f64, limit: usize) -> Option<usize> {
    // Adding 2^52 leaves the nearest whole number in the low bits. A cast is several times slower.
    const SHIFT: f64 = (1u64 << 52) as f64;
    let shifted = x + SHIFT;
    let index = shifted.to_bits().wrapping_sub(SHIFT.to_bits());
    (index < limit as u64 && (shifted - SHIFT).to_bits() == x.to_bits()).then_some(index as usize)
}

/// ln Γ(x + 1).
#[inline]
pub(crate) fn ln_factorial(x: f64) -> f64 {
    let table = || LN_FACTORIALS.get_or_init(|| std::array::from_fn(|n| ln_gamma(n as f64 + 1.0)));
    small_whole(x, TABULATED).map_or_else(|| ln_gamma(x + 1.0), |n| table()[n])
}

/// ln Γ(n + α) − ln n!, in which nothing cancels however large n is.
#[inline]
pub(crate) fn ln_gamma_over_factorial(n: f64, alpha: f64) -> f64 {
    if n < TABULATED as f64 {
        return ln_gamma(n + alpha) - ln_factorial(n);
    }
    let (from, to, step) = (n + 1.0, n + alpha, alpha - 1.0);
    let half = step / (from + to);
    let ln_ratio = if half.abs() < 0.1 {
        2.0 * half * (1.0 + half * half * polynomial(half * half, ATANH_SERIES))
    } else {
        (to / from).ln()
    };
    // Of Stirling's series, only the first term differs by as much as 1e-12.
    (from - 0.5) * ln_ratio + step * (to.ln() - 1.0 - (12.0 * from * to).recip())
}

/// ln x! − (x ln x − x), which grows only as ln x.
pub(crate) fn stirling_rest(x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    if x < ASYMPTOTIC {
        return ln_factorial(x) - x * x.ln() + x;
    }
    0.5 * (TAU * x).ln() + stirling_series(x)
}

/// ln x − ψ(x), which falls as 1 / 2x.
pub(crate) fn digamma_gap(x: f64) -> f64 {
    if x < ASYMPTOTIC {
        return x.ln() - digamma(x);
    }
    let inverse = x.recip();
    let terms = [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0];
    inverse * (0.5 + inverse * polynomial(inverse * inverse, terms))
}

/// ψ(x + step) − ψ(x), even where x is far the larger.
pub(crate) fn digamma_rise(x: f64, step: f64) -> f64 {
    match small_whole(step, 32) {
        Some(steps) => (0..steps).map(|i| (x + i as f64).recip()).sum(),
        None => (step / x).ln_1p() + (digamma_gap(x) - digamma_gap(x + step)),
    }
}

/// With the constant term first.
#[inline]
pub(super) fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients.into_iter().rev().reduce(|sum, coefficient| sum * x + coefficient).unwrap_or(0.0)
}
