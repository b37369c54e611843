//! The two ways of accounting for the length of a sentence.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::stats::estimate;
use crate::{Error, Result};

/// How a model accounts for the length of a sentence. Either way that is one predicted token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Length {
    /// It predicts `</s>` like a word.
    #[default]
    EndMarker,
    /// It predicts the length itself. Scorers give that as the score of `</s>`.
    Direct,
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found =
            [Self::EndMarker, Self::Direct].into_iter().find(|known| known.to_string() == name);
        found.ok_or_else(|| Error::option("length", "choose end-marker or direct"))
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Direct { "direct" } else { "end-marker" })
    }
}

/// A distribution over lengths: some mass on those that were seen, and the rest geometric. A
/// mixture of models has a geometric part from each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Lengths {
    seen: BTreeMap<u64, f64>,
    /// The mass and the mean of each.
    geometric: Vec<(f64, f64)>,
}

impl Lengths {
    /// From the number of sentences of each length. The geometric prior weighs one sentence.
    pub(super) fn estimate(counts: &BTreeMap<u64, u64>) -> Self {
        let sentences = counts.values().sum::<u64>() as f64;
        let words = counts.iter().map(|(length, count)| length * count).sum::<u64>() as f64;
        let share = |count: u64, prior| estimate::with_prior(count as f64, sentences, prior, 1.0);
        Self {
            seen: counts.iter().map(|(&length, &count)| (length, share(count, 0.0))).collect(),
            geometric: vec![(share(0, 1.0), words / sentences)],
        }
    }

    /// Adds another distribution, scaled by `weight`.
    pub(super) fn add(&mut self, other: &Self, weight: f64) {
        other
            .seen
            .iter()
            .for_each(|(&length, mass)| *self.seen.entry(length).or_default() += weight * mass);
        self.geometric.extend(other.geometric.iter().map(|&(mass, mean)| (weight * mass, mean)));
    }

    pub(super) fn log10_prob(&self, length: u64) -> f64 {
        // In logarithms, since the geometric tail of a long sentence underflows.
        let geometric = self.geometric.iter().map(|&(mass, mean)| {
            libm::log10(mass / (mean + 1.0)) + length as f64 * libm::log10(mean / (mean + 1.0))
        });
        let parts = geometric.chain(self.seen.get(&length).map(|&mass| libm::log10(mass)));
        parts.fold(f64::NEG_INFINITY, super::log10_add)
    }

    /// A length, from two uniform draws below 1.
    pub(super) fn sample(&self, mut choice: f64, within: f64) -> u64 {
        let mut is_chosen = |mass: f64| {
            choice -= mass;
            choice < 0.0
        };
        if let Some((&length, _)) = self.seen.iter().find(|&(_, &mass)| is_chosen(mass)) {
            return length;
        }
        let part =
            self.geometric.iter().find(|&&(mass, _)| is_chosen(mass)).or(self.geometric.last());
        part.map_or(0, |&(_, mean)| (libm::log1p(-within) / libm::log(mean / (mean + 1.0))) as u64)
    }
}
