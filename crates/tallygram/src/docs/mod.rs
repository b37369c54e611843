//! Documents as vectors of their terms: weighting, search, fuzzy matching and deduplication.
//!
//! Each of five types takes [`Documents`], which are texts or files, and [`Settings`], which say
//! how those become vectors. Results name documents by their rows, and [`Records`] has their ids.
//!
//! | Type | For |
//! |---|---|
//! | [`Vectors`] | The matrix, and each document's keywords |
//! | [`Similarities`] | The cosine of every two of a few documents |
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

pub(crate) mod columns;
mod copies;
pub(crate) mod count;
mod duplicates;
mod export;
pub(crate) mod join;
mod kept;
mod parallel;
mod problem;
mod records;
pub(crate) mod search;
mod settings;
mod similarities;
pub(crate) mod source;
mod space;
pub(crate) mod terms;
mod vectors;

use columns::Columns;
pub use duplicates::Duplicates;
pub use export::MatrixFormat;
pub use join::{Join, Pair};
pub use kept::KeptOutput;
pub use problem::DocumentProblem;
pub use records::{Id, Records};
pub use search::{Index, Queries, Query};
pub use settings::{Choices, Limit, Settings, Weighting, read_stop_words};
pub use similarities::Similarities;
pub use source::{Documents, Per};
pub use space::Hit;
pub use terms::{Analyzer, Ngrams, Terms};
pub use vectors::{Vectors, cosine};

/// The places of the bits that are set.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize % 64);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
