//! The hidden parts of [`crate::align`].

pub use crate::align::fast_align::{Flags, ForcedTable, Printer};
pub use crate::align::pairs::{pairs_of_lines, pairs_of_sides};
pub use crate::align::read::{assumed_sides, read_one};
