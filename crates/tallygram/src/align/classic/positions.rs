//! Which position a token picks before its word is known: any, or one near the diagonal.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::occurrences::Occurrence;
use crate::{Result, Runtime};

type Sizes = BTreeMap<[usize; 2], u64>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::align) enum Positions {
    /// All alike, and NULL too if there is one.
    Uniform { has_null: bool },
    /// NULL has a fixed share. Token j of J picks position i of I, both from 1 up, in proportion to
    /// exp(−tension × |i / I − j / J|).
    Diagonal { null: Option<f64>, tension: f64 },
}

impl Positions {
    pub(in crate::align) const UNIFORM: Self = Self::Uniform { has_null: true };
    pub(in crate::align) const DIAGONAL: Self = Self::Diagonal { null: Some(0.08), tension: 4.0 };

    pub(in crate::align) fn is_sound(self) -> bool {
        match self {
            Self::Uniform { .. } => true,
            Self::Diagonal { null, tension } => {
                (0.0..1.0).contains(&null.unwrap_or(0.0)) && (0.0..=100.0).contains(&tension)
            }
        }
    }

    pub(in crate::align) fn tension(self) -> Option<f64> {
        if let Self::Diagonal { tension, .. } = self { Some(tension) } else { None }
    }

    pub(super) fn has_null(self) -> bool {
        matches!(self, Self::Uniform { has_null: true } | Self::Diagonal { null: Some(_), .. })
    }

    /// Moves the tension toward that whose distance from the diagonal is the one observed, in
    /// fast_align's eight steps and within its bounds.
    pub(super) fn fit_tension(
        &mut self,
        observed: f64,
        sizes: &Sizes,
        runtime: &Runtime,
    ) -> Result<()> {
        let Self::Diagonal { tension, .. } = self else { return Ok(()) };
        let tokens = sizes.iter().map(|(size, &pairs)| size[1] as f64 * pairs as f64).sum::<f64>();
        *tension = tension.max(0.1);
        for _ in 0..8 {
            let mut expected = 0.0;
            for (&size, &pairs) in sizes {
                runtime.check_interrupted()?;
                expected += pairs as f64 * expected_distance(size, *tension);
            }
            *tension = (*tension + 20.0 * (expected - observed) / tokens).clamp(0.1, 14.0);
        }
        Ok(())
    }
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

/// [`Positions`], worked out for the lengths that a corpus has.
pub(super) struct Prior {
    positions: Positions,
    by_length: Vec<Ramp>,
}

/// For each position i of I: i / I, exp(tension × i / I), and the inverse of that.
#[derive(Clone, Default)]
struct Ramp {
    places: Vec<f64>,
    rising: Vec<f64>,
    falling: Vec<f64>,
}

impl Prior {
    pub(super) fn new(positions: Positions, sizes: &Sizes) -> Self {
        let mut by_length = Vec::new();
        for (&length, tension) in
            sizes.keys().flatten().zip(positions.tension().into_iter().cycle())
        {
            by_length.resize(by_length.len().max(length + 1), Ramp::default());
            let Ramp { places, rising, falling } = &mut by_length[length];
            if places.is_empty() {
                places.extend((1..=length).map(|position| position as f64 / length as f64));
                rising.extend(places.iter().map(|place| libm::exp(tension * place)));
                falling.extend(rising.iter().map(|rise| 1.0 / rise));
            }
        }
        Self { positions, by_length }
    }

    /// Replaces `weights` by the probability of NULL and of each of so many positions.
    #[inline(always)]
    pub(super) fn fill(&self, token: Occurrence, positions: usize, weights: &mut Vec<f64>) {
        weights.clear();
        match self.positions {
            Positions::Uniform { has_null } => {
                weights.resize(positions + 1, 1.0 / (positions + usize::from(has_null)) as f64);
                weights[0] *= f64::from(has_null);
            }
            Positions::Diagonal { null, .. } => {
                let (own, at) =
                    (&self.by_length[usize::from(token.length)], usize::from(token.position));
                let (rise, fall, ramp) =
                    (own.rising[at], own.falling[at], &self.by_length[positions]);
                let null = null.unwrap_or(0.0);
                weights.push(null);
                weights.extend(ramp.rising.iter().zip(&ramp.falling).map(|(up, down)| {
                    let (before, after) = (up * fall, down * rise);
                    if before < after { before } else { after }
                }));
                let scale = (1.0 - null) / weights[1..].iter().sum::<f64>();
                weights[1..].iter_mut().for_each(|weight| *weight *= scale);
            }
        }
    }

    /// The sum of each position's weight times its distance from the token. Here fast_align counts
    /// the token's position from 0.
    #[inline(always)]
    pub(super) fn distance(&self, token: Occurrence, weights: &[f64]) -> f64 {
        let place = f64::from(token.position) / f64::from(token.length);
        let places = &self.by_length[weights.len()].places;
        weights.iter().zip(places).map(|(weight, other)| weight * (other - place).abs()).sum()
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
