//! Interpolated modified Kneser-Ney (Chen and Goodman 1998; Heafield et al. 2013).

/// What is taken from each count of one order, to be shared out by the shorter context.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Discounts {
    /// For counts of 1, of 2, and of 3 or more.
    pub amounts: [f64; 3],
    /// Whether the counts gave no usable estimate, so that fixed amounts stand in.
    pub is_fallback: bool,
}

impl Discounts {
    const FALLBACK: Self = Self { amounts: [0.5, 1.0, 1.5], is_fallback: true };

    /// From the number of n-grams with a count of 1, 2, 3 and 4.
    pub(super) fn estimate(by_count: [u64; 4]) -> Self {
        let t = by_count.map(|ngrams| ngrams as f64);
        let y = t[0] / (t[0] + 2.0 * t[1]);
        let amounts = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * t[k] / t[k - 1]);
        // An amount that is 0 on paper may come out a rounding error above it.
        let usable =
            amounts.iter().zip(1..).all(|(&amount, k)| amount > 1e-12 && amount <= f64::from(k));
        if usable { Self { amounts, is_fallback: false } } else { Self::FALLBACK }
    }

    /// The part of a count that its n-gram keeps.
    pub(super) fn retained(&self) -> impl Fn(u64) -> f64 {
        let [one, two, more] = self.amounts;
        let amounts = [0.0, one, two, more];
        move |count| count as i64 as f64 - amounts[count.min(3) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discounts_follow_the_formula_or_fall_back() {
        assert_eq!(Discounts::estimate([8, 4, 2, 1]).amounts, [0.5, 1.25, 2.0]);
        for by_count in [[0, 0, 0, 0], [5, 0, 0, 0], [5, 2, 0, 0], [0, 3, 2, 1], [2, 1, 9, 1]] {
            assert_eq!(Discounts::estimate(by_count), Discounts::FALLBACK, "{by_count:?}");
        }
    }
}
