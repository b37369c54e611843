//! Relative frequencies, with or without a symmetric prior.

use super::{Context, Formula, Spare};
use crate::stats::estimate;

/// `mle` and `stupid-backoff` have no pseudo-count, `add-one` has 1, and `map` has α − 1.
pub(super) struct Prior {
    pub(super) pseudo_count: f64,
    pub(super) outcomes: f64,
    pub(super) spare: Spare,
}

impl Formula for Prior {
    fn own(&self, count: f64, context: &Context) -> f64 {
        estimate::posterior_mean(count, context.total, self.outcomes, self.pseudo_count)
    }

    fn unseen(&self, context: &Context) -> f64 {
        // This is below 0 where pruning has left fewer outcomes than were seen.
        (self.outcomes - context.types) * self.own(0.0, context)
    }

    fn spare(&self) -> Spare {
        self.spare
    }
}

pub(super) struct RawCounts;

impl Formula for RawCounts {
    fn own(&self, count: f64, _: &Context) -> f64 {
        count
    }

    fn unseen(&self, context: &Context) -> f64 {
        context.total
    }

    fn spare(&self) -> Spare {
        Spare::Counts
    }
}
