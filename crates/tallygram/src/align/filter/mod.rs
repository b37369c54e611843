//! Which pairs of a corpus are no good translations, and why.
//!
//! The HMMs say whether two sides translate each other. They cannot see a side that is in the wrong
//! language, since it may still mean the same, so the words and the raw text are looked at too.

mod files;
mod flaws;
mod garbled;
mod judge;
mod known;
mod languages;
mod markup;
mod numbers;
mod wording;

pub use files::{Filtered, PairFilter};
pub use flaws::{Flaw, Judgement, Standards};
pub use judge::Judge;
