//! Interpolated modified Kneser-Ney (Chen and Goodman 1998; Heafield et al. 2013).

use super::{Context, Formula, Spare};
use crate::lm::train::Lmplz;
use crate::lm::train::counts::CountsOfCounts;

/// What is taken from each count of one order, to be shared out by the shorter context.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Discounts {
    /// For counts of 1, of 2, and of 3 or more.
    pub amounts: [f64; 3],
    /// Whether the counts gave no usable estimate, so that fixed amounts stand in.
    pub is_fallback: bool,
}

impl Discounts {
    pub(in crate::lm::train) const FALLBACK: [f64; 3] = [0.5, 1.0, 1.5];

    /// From the number of n-grams with a count of 1, 2, 3 and 4.
    fn estimate(by_count: [u64; 4], fallback: [f64; 3]) -> Self {
        let t = by_count.map(|ngrams| ngrams as f64);
        let y = t[0] / (t[0] + 2.0 * t[1]);
        let amounts = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * t[k] / t[k - 1]);
        // An amount that is 0 on paper may come out a rounding error above it.
        let usable =
            amounts.iter().zip(1..).all(|(&amount, k)| amount > 1e-12 && amount <= f64::from(k));
        Self { amounts: if usable { amounts } else { fallback }, is_fallback: !usable }
    }
}

pub(super) struct KneserNey {
    pub(super) discounts: Discounts,
    is_top: bool,
    spare: Spare,
}

impl KneserNey {
    pub(super) fn new(
        counts: &CountsOfCounts,
        order: usize,
        is_top: bool,
        lmplz: Option<&Lmplz>,
    ) -> Self {
        let [_, one, two, three, four, ..] = if is_top { counts.raw } else { counts.adjusted };
        let fallback = lmplz.map_or(Discounts::FALLBACK, |lmplz| lmplz.fallback_discounts);
        let to_unknown = order == 1 && lmplz.is_some_and(|lmplz| !lmplz.interpolates_unigrams);
        let spare = if to_unknown { Spare::ToUnknown } else { Spare::Interpolated };
        Self { discounts: Discounts::estimate([one, two, three, four], fallback), is_top, spare }
    }
}

impl Formula for KneserNey {
    fn uses_adjusted_counts(&self) -> bool {
        !self.is_top
    }

    fn weight(&self, count: u64) -> f64 {
        count as i64 as f64 - self.discounts.amounts[count.clamp(1, 3) as usize - 1]
    }

    fn own(&self, weight: f64, context: &Context) -> f64 {
        weight / context.total
    }

    fn unseen(&self, context: &Context) -> f64 {
        self.own(context.total - context.weight, context)
    }

    fn spare(&self) -> Spare {
        self.spare
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discounts_follow_the_formula_or_fall_back() {
        assert_eq!(
            Discounts::estimate([8, 4, 2, 1], Discounts::FALLBACK).amounts,
            [0.5, 1.25, 2.0]
        );
        for by_count in [[0, 0, 0, 0], [5, 0, 0, 0], [5, 2, 0, 0], [0, 3, 2, 1], [2, 1, 9, 1]] {
            assert!(Discounts::estimate(by_count, Discounts::FALLBACK).is_fallback, "{by_count:?}");
        }
    }
}
