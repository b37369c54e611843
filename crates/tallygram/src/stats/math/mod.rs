//! Floating-point tools that keep their precision where the textbook formulas cancel.

mod gamma;
mod log_sum;
mod root;
mod saddle;
mod sum;

pub(super) use gamma::{
    TABULATED, digamma, digamma_gap, digamma_rise, ln_factorial, ln_gamma, ln_gamma_over_factorial,
    small_whole, stirling_rest,
};
pub(super) use log_sum::weighted_log_sum;
pub(super) use root::find_root;
pub(super) use saddle::{Saddle, is_precise};
pub(super) use sum::Sum;
