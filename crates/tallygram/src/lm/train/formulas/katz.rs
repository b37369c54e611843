//! Katz's back-off (1987), with Good-Turing discounts on small counts.

use super::{Context, Formula, Spare};
use crate::lm::train::counts::ByCount;

/// Larger counts are trusted as they are.
const MOST_DISCOUNTED: usize = 7;

pub(super) struct Katz {
    /// What each count is multiplied by. The last is for all larger counts.
    factors: [f64; MOST_DISCOUNTED + 2],
    spare: Spare,
}

impl Katz {
    pub(super) fn new(by_count: ByCount, order: usize, skips_unknown: bool) -> Self {
        let n = by_count.map(|ngrams| ngrams as f64);
        // The formula needs some n-gram with a count just above the discounted ones.
        let most = (1..=MOST_DISCOUNTED).rfind(|&count| n[count + 1] > 0.0).unwrap_or(0);
        let correction = (most + 1) as f64 * n[most + 1] / n[1];
        let factors = std::array::from_fn(|count| {
            let turing = (count + 1) as f64 * n[count + 1] / (count as f64 * n[count]);
            let factor = (turing - correction) / (1.0 - correction);
            let is_usable = (1..=most).contains(&count) && factor > 1e-12 && factor < 1.0 - 1e-12;
            if is_usable { factor } else { 1.0 }
        });
        let spare = match order {
            // What is saved is the chance of any new word, which is far too much for one.
            1 if skips_unknown => Spare::Interpolated,
            1 => Spare::ToUnknown,
            _ => Spare::BackedOff,
        };
        Self { factors, spare }
    }

    /// A context whose counts save nothing is taken to have had one more, so no word ends at 0.
    fn divisor(context: &Context) -> f64 {
        context.total + f64::from(context.weight >= context.total)
    }
}

impl Formula for Katz {
    fn weight(&self, count: u64) -> f64 {
        count as i64 as f64 * self.factors[count.min(MOST_DISCOUNTED as u64 + 1) as usize]
    }

    fn own(&self, weight: f64, context: &Context) -> f64 {
        weight / Self::divisor(context)
    }

    fn unseen(&self, context: &Context) -> f64 {
        self.own(Self::divisor(context) - context.weight, context)
    }

    fn spare(&self) -> Spare {
        self.spare
    }
}
