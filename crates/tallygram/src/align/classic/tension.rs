//! Learns how strongly links keep to the diagonal, as fast_align does.

use super::occurrences::Sizes;
use crate::{Result, Runtime};

const LEAST: f64 = 0.1;
const MOST: f64 = 14.0;
const STEPS: usize = 8;
const STEP_SIZE: f64 = 20.0;
/// How many sizes of pairs are worth a thread.
const SIZES_PER_THREAD: usize = 1024;

/// Moves a tension toward that which expects the distance that was observed.
pub(super) fn fitted(tension: f64, observed: f64, sizes: &Sizes, runtime: &Runtime) -> Result<f64> {
    let tokens: f64 = sizes.iter().map(|&(size, pairs)| size[1] as f64 * pairs as f64).sum();
    (0..STEPS).try_fold(tension.max(LEAST), |tension, _| {
        let distances = runtime.map(sizes.chunks(SIZES_PER_THREAD), |sizes| {
            let distance = |&(size, pairs): &(_, u64)| {
                runtime
                    .check_interrupted()
                    .map(|()| pairs as f64 * expected_distance(size, tension))
            };
            sizes.iter().map(distance).collect::<Result<Vec<_>>>()
        })?;
        let expected: f64 = distances.iter().flatten().sum();
        Ok((tension + STEP_SIZE * (expected - observed) / tokens).clamp(LEAST, MOST))
    })
}

/// The distance from the diagonal that the prior expects, summed over a pair's tokens.
///
/// fast_align normalises this with the two lengths swapped, and with endless positions for a token
/// past the shorter one. Its tension, and so its links, follow from that, and we keep to it.
fn expected_distance([given, generated]: [usize; 2], tension: f64) -> f64 {
    let [own, swapped] = [given, generated].map(|positions| Slope::new(positions, tension));
    // exp(−tension × j / length) for each token in turn, under each of the two lengths.
    let (mut own_fall, mut swapped_fall, mut sum) = (1.0, 1.0, 0.0);
    for token in 1..=generated {
        (own_fall, swapped_fall) = (own_fall * swapped.ratio, swapped_fall * own.ratio);
        let [_, distance] = own.sums(token, generated, own_fall);
        sum += distance / swapped.sums(token, given, swapped_fall)[0];
    }
    sum
}

/// Positions 1 / n, 2 / n, … 1, whose weights fall by the same ratio at each step from a token.
struct Slope {
    positions: usize,
    tension: f64,
    ratio: f64,
    /// exp(−tension)
    whole_fall: f64,
}

impl Slope {
    fn new(positions: usize, tension: f64) -> Self {
        Self {
            positions,
            tension,
            ratio: libm::exp(-tension / positions as f64),
            whole_fall: libm::exp(-tension),
        }
    }

    /// The sum of the weights for a token at j / length, and of each weight times its distance.
    /// `fall` is exp(−tension × j / length).
    fn sums(&self, token: usize, length: usize, fall: f64) -> [f64; 2] {
        let (step, ratio) = (1.0 / self.positions as f64, self.ratio);
        let (before, rest) = (token * self.positions / length, token * self.positions % length);
        let (place, gap) = (token as f64 / length as f64, step * rest as f64 / length as f64);
        // Over positions without end, the nearest of which has this distance and weight.
        let endless = |distance: f64, weight: f64| {
            let sum = weight / (1.0 - ratio);
            [sum, sum * (distance + step * ratio / (1.0 - ratio))]
        };
        let near = libm::exp(-self.tension * gap);
        let past_end = if before > self.positions { 0.0 } else { self.whole_fall * ratio / fall };
        let [below, below_start] = [endless(gap, near), endless(place, fall)];
        let [above, above_end] =
            [endless(step - gap, ratio / near), endless(1.0 + step - place, past_end)];
        [0, 1].map(|k| below[k] - below_start[k] + above[k] - above_end[k])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closed_sums_agree_with_adding_up() {
        for (positions, length, tension) in [(1, 1, 4.0), (7, 3, 0.1), (5, 12, 14.0), (30, 30, 4.0)]
        {
            for token in 1..=length {
                let place = token as f64 / length as f64;
                let distances =
                    (1..=positions).map(|i| (i as f64 / positions as f64 - place).abs());
                let naive = distances.fold([0.0, 0.0], |[weights, weighted], distance: f64| {
                    let weight = (-tension * distance).exp();
                    [weights + weight, weighted + weight * distance]
                });
                let sums =
                    Slope::new(positions, tension).sums(token, length, (-tension * place).exp());
                assert!((0..2).all(|k| (sums[k] - naive[k]).abs() < 1e-9), "{sums:?} {naive:?}");
            }
        }
    }
}
