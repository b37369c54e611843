//! The two ways of accounting for the length of a sentence.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::names::named;
use crate::stats::estimate;

/// How a model accounts for the length of a sentence. Either way that is one predicted token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Length {
    /// It predicts `</s>` like a word.
    #[default]
    EndMarker,
    /// It predicts the length itself. Scorers give that as the score of `</s>`.
    Direct,
}

named!(Length, "length", [EndMarker: "end-marker", Direct: "direct"]);

/// A distribution over lengths: some mass on those that were seen, and the rest geometric. A
/// mixture of models has a geometric part from each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lengths {
    seen: BTreeMap<u64, f64>,
    /// The mass and the mean of each.
    geometric: Vec<(f64, f64)>,
}

impl Lengths {
    /// From the number of sentences of each length. The geometric prior weighs one sentence.
    pub(crate) fn estimate(counts: &BTreeMap<u64, u64>) -> Self {
        let sentences = counts.values().sum::<u64>() as f64;
        let words = counts.iter().map(|(length, count)| length * count).sum::<u64>() as f64;
        let share = |count: u64, prior| estimate::with_prior(count as f64, sentences, prior, 1.0);
        Self {
            seen: counts.iter().map(|(&length, &count)| (length, share(count, 0.0))).collect(),
            geometric: vec![(share(0, 1.0), words / sentences)],
        }
    }

    /// Adds another distribution, scaled by `weight`.
    pub(crate) fn add(&mut self, other: &Self, weight: f64) {
        for (&length, mass) in &other.seen {
            *self.seen.entry(length).or_default() += weight * mass;
        }
        self.geometric.extend(other.geometric.iter().map(|&(mass, mean)| (weight * mass, mean)));
    }

    pub(crate) fn log10_prob(&self, length: u64) -> f64 {
        // In logarithms, since the geometric tail of a long sentence underflows.
        let geometric = self.geometric.iter().map(|&(mass, mean)| {
            libm::log10(mass / (mean + 1.0)) + length as f64 * libm::log10(mean / (mean + 1.0))
        });
        let parts = geometric.chain(self.seen.get(&length).map(|&mass| libm::log10(mass)));
        parts.fold(f64::NEG_INFINITY, crate::lm::log10_add)
    }

    pub(crate) fn mean(&self) -> f64 {
        let seen = self.seen.iter().map(|(&length, mass)| length as f64 * mass);
        seen.chain(self.geometric.iter().map(|(mass, mean)| mass * mean)).sum()
    }

    /// How far a length that is at least `least` goes beyond it, from two uniform draws below 1.
    pub(crate) fn sample_beyond(&self, least: u64, choice: f64, within: f64) -> u64 {
        let seen = self.seen.range(least..).map(|(&length, &mass)| (mass, length - least));
        // A geometric distribution is the same beyond any point.
        let geometric = self.geometric.iter().map(|&(mass, mean)| {
            let ln_going_on = libm::log(mean / (mean + 1.0));
            let beyond = (libm::log1p(-within) / ln_going_on) as u64;
            (mass * libm::exp(least as f64 * ln_going_on), beyond)
        });
        let parts = seen.chain(geometric);
        let mut point = choice * parts.clone().map(|(mass, _)| mass).sum::<f64>();
        let mut chosen = parts.clone().skip_while(|(mass, _)| {
            point -= mass;
            point >= 0.0
        });
        chosen.next().or(parts.last()).map_or(0, |(_, beyond)| beyond)
    }
}
