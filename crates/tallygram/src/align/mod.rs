//! Which words of a sentence translate which words of another.
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::align::{AlignOptions, Aligner, Decoding, Pairs};
//!
//! let texts = [("the house", "la maison"), ("the flower", "la fleur"), ("a house", "une maison")];
//! let (pairs, runtime) = (Pairs::of_texts(texts, &Default::default())?, Runtime::default());
//! let aligner = Aligner::train(&pairs, &AlignOptions::default(), &runtime)?;
//! let alignments = aligner.align(&pairs, &Decoding::default(), &runtime)?;
//! assert!(alignments.links.get(1).iter().map(|link| link.cell()).eq([(0, 0), (1, 1)]));
//! # Ok::<(), tallygram::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read parallel text | [`Pairs::of_texts`], [`PairFiles`] |
//! | Train, save, open and align | [`Aligner`] |
//! | Clean a corpus | [`Judge`], [`PairFilter`] |
//! | Make a dictionary | [`Lexicon`] |
//! | Combine, measure or draw [`Links`] | [`Symmetrization`], [`Gold`], [`Sweep`], [`LinkGrid`] |
//!
//! Positions count from 0. The forward direction generates target words from source words.

mod aligner;
mod classic;
mod eval;
pub(crate) mod fast_align;
mod file;
mod filter;
mod grid;
mod hmm;
mod lexicon;
mod line;
mod link_file;
mod links;
mod options;
pub(crate) mod pairs;
mod parallel;
mod problem;
pub(crate) mod read;
mod rows;
mod sweep;
mod symmetrize;
mod tokenize;

pub use aligner::{Aligner, Alignments};
pub use eval::{Accuracy, Comparison, FrequencyClass, Gold};
pub use filter::{Filtered, Flaw, Judge, Judgement, PairFilter, Standards};
pub use grid::LinkGrid;
pub use lexicon::{Lexicon, LexiconOptions, LinkedPairs, Smoothing, Translation};
pub use links::{Link, Links, Placement};
pub use options::{Algorithm, AlignOptions, Decoding, Direction, MStep};
pub use pairs::{MAX_SENTENCE_TOKENS, Pairs};
pub use problem::AlignProblem;
pub use read::{Columns, PairFiles};
pub use sweep::{Sweep, SweepOptions, SweepRow};
pub use symmetrize::Symmetrization;

/// The two sides of a pair, as indices. A direction has the index of the side that it is given.
const SOURCE: usize = 0;
const TARGET: usize = 1;
const SIDES: [usize; 2] = [SOURCE, TARGET];

/// A word of the other side, and how often it was linked to the word whose row this is in.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct WordCount {
    word: u32,
    count: f32,
}
