//! Σ w ln x, eight terms at a time. Nothing is fused, so every processor gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::Sum;
use super::saddle::ATANH_SERIES;

/// Terms that are added plainly before they join a [`Sum`]. It bounds the rounding error.
const RUN: usize = 128;

#[derive(Clone, Copy)]
pub(crate) struct LogSum {
    /// Σ w ln x, which means nothing unless every x is positive and normal.
    pub(crate) weighted: f64,
    /// Σ |w ln x|
    pub(crate) magnitude: f64,
    /// Σ x
    pub(crate) total: f64,
    pub(crate) least: f64,
}

/// The slices have the same length.
pub(crate) fn weighted_log_sum(weights: &[f64], values: &[f64]) -> LogSum {
    dispatch!(Level::new(), simd => log_sum(simd, weights, values))
}

#[simd]
fn log_sum<S: Simd>(simd: S, weights: &[f64], values: &[f64]) -> LogSum {
    let zero = f64x8::splat(simd, 0.0);
    let (mut weighted, mut total) = (Sum::default(), Sum::default());
    let (mut magnitude, mut least) = (zero, zero + 1.0);
    for (weights, values) in weights.chunks(RUN).zip(values.chunks(RUN)) {
        let (mut run_weighted, mut run_total) = (zero, zero);
        for (weights, values) in weights.chunks(8).zip(values.chunks(8)) {
            let value = padded(simd, values, 1.0);
            let term = padded(simd, weights, 0.0) * ln(value);
            run_weighted += term;
            magnitude += term.abs();
            run_total += padded(simd, values, 0.0);
            least = least.min(value);
        }
        weighted += add_lanes(run_weighted);
        total += add_lanes(run_total);
    }
    LogSum {
        weighted: weighted.value(),
        magnitude: add_lanes(magnitude),
        total: total.value(),
        least: least.reduce_min(),
    }
}

#[inline(always)]
fn padded<S: Simd>(simd: S, values: &[f64], padding: f64) -> f64x8<S> {
    match values.first_chunk() {
        Some(whole) => f64x8::load_array_ref(simd, whole),
        None => f64x8::from_fn(simd, |lane| values.get(lane).copied().unwrap_or(padding)),
    }
}

/// In an order that does not depend on the width of the registers.
#[inline(always)]
fn add_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// With x = 2^e × m and m between √½ and √2, ln x = e ln 2 + 2 atanh((m − 1) / (m + 1)).
#[inline(always)]
fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const FRACTION_BITS: u64 = (1 << 52) - 1;
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    let lowest = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits() + (1f64.to_bits() - lowest);
    let exponent = f64x8::from_bits((bits >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
    let mantissa = f64x8::from_bits((bits & FRACTION_BITS) + lowest);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let square = s * s;
    let mut series = square * ATANH_SERIES[8];
    for &coefficient in ATANH_SERIES[..8].iter().rev() {
        series = (series + coefficient) * square;
    }
    exponent * LN_2 + (s + s * series) * 2.0
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_the_standard_logarithm() {
        let mut rng = StdRng::seed_from_u64(1);
        for round in 0..20_000 {
            let x = 10f64.powf(-rng.random::<f64>() * [1e-9, 1.0, 300.0][round % 3]);
            let ours = weighted_log_sum(&[1.0], &[x]).weighted;
            assert!((ours - x.ln()).abs() <= 4.0 * f64::EPSILON * x.ln().abs(), "{x}: {ours}");
        }
    }

    #[test]
    fn the_oldest_processor_gives_the_same_bits() {
        let values: Vec<f64> = StdRng::seed_from_u64(2).random_iter().take(1237).collect();
        let oldest = dispatch!(Level::baseline(), simd => log_sum(simd, &values, &values));
        assert_eq!(oldest.weighted, weighted_log_sum(&values, &values).weighted);
    }
}
