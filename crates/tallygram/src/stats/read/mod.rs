//! Counts from files: counted from text, or read from tables that hold them.

mod columns;
mod ngrams;
mod scan;
mod text;

pub use columns::{Origin, counts_in, holds_counts, table_in};
pub use text::TextTable;
