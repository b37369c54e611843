//! Word alignment.

mod aligner;
mod links;
mod pairs;

pub use aligner::Aligner;
pub use links::{alignment_error, symmetrize};
