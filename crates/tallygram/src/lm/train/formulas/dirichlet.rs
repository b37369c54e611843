//! The posterior mean under a Dirichlet prior that is centred on the shorter context.

use super::{Context, Formula, Spare};
use crate::stats::estimate::with_prior;

/// With the strength of its prior.
pub(super) struct Dirichlet(pub(super) f64);

impl Formula for Dirichlet {
    fn own(&self, count: f64, context: &Context) -> f64 {
        with_prior(count, context.total, 0.0, self.0)
    }

    fn unseen(&self, context: &Context) -> f64 {
        with_prior(0.0, context.total, self.0, self.0)
    }

    fn spare(&self) -> Spare {
        Spare::Interpolated
    }
}

/// The strength is the number of distinct words seen after the context (Witten and Bell 1991).
pub(super) struct WittenBell;

impl Formula for WittenBell {
    fn own(&self, count: f64, context: &Context) -> f64 {
        Dirichlet(context.types).own(count, context)
    }

    fn unseen(&self, context: &Context) -> f64 {
        Dirichlet(context.types).unseen(context)
    }

    fn spare(&self) -> Spare {
        Spare::Interpolated
    }
}
