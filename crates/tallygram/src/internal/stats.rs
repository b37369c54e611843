//! From [`crate::stats`].

pub use crate::stats::invalid::name_outcomes;
pub use crate::stats::read::holds_counts;
