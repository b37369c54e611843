//! Counts from files: counted from text, or read from tables that hold them.

mod columns;
mod ngrams;
mod scan;
mod text;

pub use columns::holds_counts;
pub use text::TextTable;
