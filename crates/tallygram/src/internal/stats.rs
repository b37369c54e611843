//! From [`crate::stats`].

pub use crate::stats::invalid::{blame, name_outcomes};
pub use crate::stats::read::holds_counts;
