//! Logarithms of whole arrays.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

/// Unlike the system's logarithm, this one vectorises and gives the same bits on every machine.
/// It is good to 1e-10, which is far beyond `f32`.
pub(super) fn log10_all(numbers: &[f64], logs: &mut Vec<f32>) {
    dispatch!(Level::new(), simd => fill(simd, numbers, logs));
}

#[simd]
fn fill<S: Simd>(_: S, numbers: &[f64], logs: &mut Vec<f32>) {
    use std::f64::consts::{FRAC_1_SQRT_2, LOG10_2, LOG10_E};
    logs.resize(numbers.len(), 0.0);
    for (log, number) in logs.iter_mut().zip(numbers) {
        // number = mantissa × 2^exponent, with the mantissa between √½ and √2.
        let exponent = (number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
        let mantissa = f64::from_bits(number.to_bits().wrapping_sub((exponent as u64) << 52));
        // ln(mantissa) = 2 artanh(s)
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let series = [9.0, 7.0, 5.0, 3.0, 1.0]
            .into_iter()
            .fold(1.0 / 11.0, |sum, n| sum * (s * s) + 1.0 / n);
        let finite = (f64::from(exponent) * LOG10_2 + 2.0 * LOG10_E * s * series) as f32;
        *log = if *number > 0.0 { finite } else { f32::NEG_INFINITY };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_are_as_exact_as_f32() {
        let numbers: Vec<f64> =
            (0..20_000).map(|step| 0.99f64.powf(f64::from(step).powi(2) / 1e4)).collect();
        let mut logs = Vec::new();
        log10_all(&numbers, &mut logs);
        assert_eq!(logs[0].to_bits(), 0);
        for (number, log) in numbers.iter().zip(logs) {
            assert!(
                (f64::from(log) - number.log10()).abs() <= -number.log10() * 6.1e-8,
                "{number}"
            );
        }
    }
}
