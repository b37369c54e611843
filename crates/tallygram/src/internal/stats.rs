//! From [`crate::stats`].

pub use crate::stats::invalid::name_outcomes;
pub use crate::stats::read::{Origin, counts_in, holds_counts, table_in};
