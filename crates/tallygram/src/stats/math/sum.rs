//! A sum that keeps its rounding errors, and so has twice the precision of its terms.

use std::ops::AddAssign;

/// Of finite terms only.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    rounded: f64,
    error: f64,
}

impl Sum {
    #[inline]
    pub(crate) fn value(self) -> f64 {
        self.rounded + self.error
    }

    /// What is left without `part`, however little that is.
    pub(crate) fn without(self, part: Self) -> f64 {
        ((self.rounded - part.rounded) + (self.error - part.error)).max(0.0)
    }
}

impl AddAssign<f64> for Sum {
    /// Knuth's two-sum.
    #[inline]
    fn add_assign(&mut self, term: f64) {
        let rounded = self.rounded + term;
        let taken = rounded - self.rounded;
        self.error += (self.rounded - (rounded - taken)) + (term - taken);
        self.rounded = rounded;
    }
}

impl std::iter::Sum<f64> for Sum {
    fn sum<I: Iterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.for_each(|term| sum += term);
        sum
    }
}
