//! The back-off weight that makes a context sum to 1.

/// Below this, what is left of 1 is rounding error.
const NOTHING: f64 = 1e-12;

/// A probability from its log10, the same on every machine.
#[inline]
pub(crate) fn linear(log10: f32) -> f64 {
    libm::exp2(f64::from(log10) * std::f64::consts::LOG2_10)
}

/// The probability of the words that are listed after a context.
#[derive(Clone, Copy, Default)]
pub(crate) struct ListedMass {
    pub(crate) own: f64,
    /// After the shorter context.
    pub(crate) shorter: f64,
}

impl ListedMass {
    /// Whether what is left is too little to tell from the rounding of the probabilities to `f32`.
    pub(crate) fn is_all_but_rounding(self) -> bool {
        self.own > 1.0 - 1e-6
    }

    /// What is left for the other words.
    pub(crate) fn spare(self) -> f64 {
        (1.0 - self.own).max(NOTHING)
    }

    pub(crate) fn backoff(self) -> f64 {
        self.spare() / (1.0 - self.shorter).max(NOTHING)
    }
}
