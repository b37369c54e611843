//! A multinomial draw as one binomial draw for each outcome, which takes any number of trials.

use rand_distr::{Binomial, Distribution, Gamma};

use super::Generator;

/// `rand_distr` raises 1 − p to the number of trials, which magnifies its rounding that many times.
const MAX_DIRECT_TRIALS: u64 = 1 << 30;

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

/// How many of `trials` uniform numbers fall below `p`.
fn binomial(mut trials: u64, mut p: f64, generator: &mut Generator) -> u64 {
    let mut below = 0;
    // The middle one of the numbers is Beta-distributed, and settles half of them (Devroye 1986).
    while trials > MAX_DIRECT_TRIALS && p > 0.0 {
        let rank = trials / 2;
        let [left, right] = [rank, trials - rank + 1].map(|shape| {
            Gamma::new(shape as f64, 1.0).expect("the shape is positive").sample(generator)
        });
        let middle = left / (left + right);
        if middle < p {
            (below, trials, p) = (below + rank, trials - rank, (p - middle) / (1.0 - middle));
        } else {
            (trials, p) = (rank - 1, p / middle);
        }
    }
    below + Binomial::new(trials, p).expect("p is a part over a whole").sample(generator)
}
