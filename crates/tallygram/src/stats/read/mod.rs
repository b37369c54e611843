//! Counts from files: counted from text, or read from tables that hold them.

mod sheet;
mod text;

pub use sheet::holds_counts;
pub use text::TextTable;
