//! Which position a token picks before its word is known: any, or one near the diagonal.

use serde::{Deserialize, Serialize};

use super::occurrences::{Occurrence, Sizes};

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
            sizes.iter().flat_map(|(size, _)| size).zip(positions.tension().into_iter().cycle())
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
