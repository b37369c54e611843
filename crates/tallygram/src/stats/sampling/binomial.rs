//! A multinomial draw as one binomial draw for each outcome, which takes any number of trials.
//!
//! `rand_distr`'s binomial raises a rounded 1 − p to the number of trials, which biases it for huge
//! counts, and it is slow to set up for a single draw.

use rand::RngExt;

use super::Generator;
use crate::stats::math::Saddle;

/// The least mean for which the constants of the rejection method hold.
const MIN_REJECTION_MEAN: f64 = 10.0;

/// Replaces `tails` by the sum of the weights after each one.
pub(crate) fn tail_sums(weights: &[f64], tails: &mut Vec<f64>) {
    tails.resize(weights.len(), 0.0);
    let mut sum = 0.0;
    for (tail, weight) in tails.iter_mut().zip(weights).rev() {
        *tail = sum;
        sum += weight;
    }
}

/// Shares `trials` among the outcomes at random, in proportion to their weights.
pub(crate) fn share_out(
    mut trials: u64,
    weights: &[f64],
    tails: &[f64],
    generator: &mut Generator,
    counts: &mut [u64],
) {
    for ((count, &weight), &tail) in counts.iter_mut().zip(weights).zip(tails) {
        // The smaller side is drawn, because a probability near 1 has lost its digits.
        *count = match trials {
            0 => 0,
            _ if weight <= tail => binomial(trials, weight / (weight + tail), generator),
            _ => trials - binomial(trials, tail / (weight + tail), generator),
        };
        trials -= *count;
    }
}

/// For a `p` of at most a half.
#[inline]
fn binomial(trials: u64, p: f64, generator: &mut Generator) -> u64 {
    if trials as f64 * p < MIN_REJECTION_MEAN {
        by_inversion(trials, p, generator)
    } else {
        by_rejection(trials, p, generator)
    }
}

/// Takes the probabilities of 0, 1, 2 and so on from a uniform number until it is spent.
fn by_inversion(trials: u64, p: f64, generator: &mut Generator) -> u64 {
    let (mut mass, odds) = ((trials as f64 * (-p).ln_1p()).exp(), p / (1.0 - p));
    let (mut left, mut count) = (generator.random::<f64>(), 0);
    // Rounding may leave a sliver that no count covers.
    while left >= mass && count < trials && mass > f64::EPSILON * f64::EPSILON {
        left -= mass;
        mass *= odds * (trials - count) as f64 / (count + 1) as f64;
        count += 1;
    }
    count
}

/// Transformed rejection with a squeeze: algorithm BTRS of Hörmann (1993), in its notation.
fn by_rejection(trials: u64, p: f64, generator: &mut Generator) -> u64 {
    let mean = trials as f64 * p;
    let variance = mean * (1.0 - p);
    let deviation = variance.sqrt();
    let b = 1.15 + 2.53 * deviation;
    let a = -0.0873 + 0.0248 * b + 0.01 * p;
    // Offsets from the mode stay exact where a count has more digits than an `f64`.
    let mode = (mean + p) as u64;
    let c = (mean - mode as f64) + 0.5;
    loop {
        let (u, v) = (generator.random::<f64>() - 0.5, generator.random::<f64>());
        let us = 0.5 - u.abs();
        let offset = ((2.0 * a / us + b) * u + c).floor() as i64;
        let Some(count) = mode.checked_add_signed(offset).filter(|&count| count <= trials) else {
            continue;
        };
        if us >= 0.07 && v * b <= 0.92 * b - 4.2 {
            return count;
        }
        let height = (v * (2.83 + 5.1 / b) * deviation / (a / (us * us) + b)).ln();
        let ln_ratio = match normal_ln_ratio(offset.unsigned_abs() as f64, variance) {
            Some((estimate, error)) if (height - estimate).abs() > error => estimate,
            _ => ln_mass(count, trials, p) - ln_mass(mode, trials, p),
        };
        if height <= ln_ratio {
            return count;
        }
    }
}

/// ln P(count) / P(mode) by the normal curve, and the most by which that errs, where a bound is
/// known (Kachitvichyanukul and Schmeiser 1988).
fn normal_ln_ratio(distance: f64, variance: f64) -> Option<(f64, f64)> {
    let inverse = variance.recip();
    let cubic = (distance / 3.0 + 0.625) * distance + 1.0 / 6.0;
    let error = distance * inverse * (cubic * inverse + 0.5);
    (distance < variance / 2.0 - 1.0).then_some((-0.5 * distance * distance * inverse, error))
}

fn ln_mass(count: u64, trials: u64, p: f64) -> f64 {
    let (mut saddle, mut unseen) = (Saddle::new(trials as f64, 1.0), 0.0);
    for (count, weight) in [(count, p), (trials - count, 1.0 - p)] {
        if count == 0 { unseen = weight } else { saddle.add(count as f64, weight) }
    }
    saddle.finish(unseen)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn the_normal_curve_is_within_its_bound() {
        for (trials, p) in [(20, 0.5), (45, 0.37), (1000, 0.0109), (999, 0.5), (100_000, 0.0123)] {
            let (mean, mode) = (trials as f64 * p, ((trials + 1) as f64 * p) as u64);
            for count in 0..=trials {
                let exact = ln_mass(count, trials, p) - ln_mass(mode, trials, p);
                let bounded = normal_ln_ratio(count.abs_diff(mode) as f64, mean * (1.0 - p));
                assert!(bounded.is_none_or(|(estimate, error)| (estimate - exact).abs() <= error));
            }
        }
    }

    /// Rejection is exact only if the hat lies above the distribution and the squeeze below it,
    /// which is tightest at the least mean.
    #[test]
    fn many_draws_have_the_binomial_frequencies() {
        const DRAWS: usize = 400_000;
        let mut generator = Generator::seed_from_u64(1);
        for (trials, p) in [(19, 0.5), (20, 0.5), (1000, 0.0099), (1000, 0.0101), (400, 0.3)] {
            let mut seen = vec![0.0; trials as usize + 1];
            (0..DRAWS).for_each(|_| seen[binomial(trials, p, &mut generator) as usize] += 1.0);
            let mut expected = DRAWS as f64 * (1.0 - p).powi(trials as i32);
            for (count, seen) in (0..).zip(seen) {
                let is_near = (seen - expected).abs() < 4.5 * expected.sqrt() + 2.0;
                assert!(is_near, "{count} of {trials} at {p}: {seen} for {expected}");
                expected *= p / (1.0 - p) * (trials - count) as f64 / (count + 1) as f64;
            }
        }
    }
}
