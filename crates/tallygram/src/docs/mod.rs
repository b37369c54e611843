//! Documents as vectors of their terms: weighting, search, fuzzy matching and deduplication.
//!
//! Each of four types takes [`Documents`], which are texts or files, and [`Settings`], which say
//! how those become vectors. Results name documents by their rows, and [`Records`] has their ids.
//!
//! | Type | For |
//! |---|---|
//! | [`Vectors`] | The matrix, each document's keywords, and the cosines among a few |
//! | [`Index`] | The best documents for a query, by cosine or BM25 |
//! | [`Duplicates`] | The copies in a collection |
//! | [`Join`] | Matches between two collections, or the pairs within one that reach a cosine |
//!
//! Every result is exact. Scores are rounded to 12 decimals, so that the order of a sum decides no
//! tie and no threshold; ties go to the earlier document.
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::docs::{Documents, Duplicates, Index, Settings};
//!
//! let texts = ["the cat sat on the mat", "the dog sat", "The dog sat!"];
//! let (settings, runtime) = (Settings::default(), Runtime::default());
//! let index = Index::build(Documents::texts(&texts), &settings, &runtime)?;
//! assert_eq!(index.search("a cat", 10)[0].document, 0);
//!
//! let settings = Settings::for_duplicates();
//! let found = Duplicates::among(Documents::texts(&texts), &settings, 0.8, &runtime)?.find(&runtime)?;
//! assert_eq!((found[0].left, found[0].right, found[0].similarity), (1, 2, 1.0));
//! # Ok::<(), tallygram::Error>(())
//! ```

mod columns;
mod count;
mod duplicates;
mod export;
mod join;
mod problem;
mod records;
mod remainder;
mod search;
mod settings;
mod source;
mod space;
mod terms;
mod vectors;
mod workbook;

pub use columns::Columns;
#[doc(hidden)]
pub use count::{Norm, Scaling, Selection, Tally};
pub use duplicates::Duplicates;
pub use export::MatrixFormat;
pub use join::{Join, Pair};
pub use problem::DocumentProblem;
pub use records::{Id, Records};
pub use remainder::Remainder;
pub use search::{Index, Query};
pub use settings::{Choices, Limit, Settings, Weighting};
pub use source::{Documents, Per};
pub use space::Hit;
#[doc(hidden)]
pub use terms::is_word_character;
pub use terms::{Analyzer, Ngrams, Terms};
pub use vectors::{Vectors, cosine};
#[doc(hidden)]
pub use workbook::Workbook;

/// Consecutive pieces of the given sizes.
fn cut<T>(mut all: &mut [T], sizes: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    sizes.map(|size| all.split_off_mut(..size).expect("the sizes add up")).collect()
}

/// The places of the bits that are set.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize % 64);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
