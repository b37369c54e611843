//! Distributions over outcomes, estimates of them from counts, and tables of counts.
//!
//! ```
//! use tallygram::stats::{Dirichlet, Polya};
//!
//! // Four heads and six tails, under a Beta(2, 2) prior.
//! let posterior = Dirichlet::new([2.0, 2.0])?.posterior(&[4, 6])?;
//! assert_eq!(posterior.mean(), [3.0 / 7.0, 4.0 / 7.0]);
//! let (low, high) = posterior.marginal(0)?.interval(0.95)?;
//! assert!((low - 0.1922).abs() < 1e-4 && (high - 0.6842).abs() < 1e-4);
//!
//! // The chance of two heads and one tail in the next three throws.
//! let next = Polya::from(posterior).log_prob(&[2, 1])?.exp();
//! assert!((next - 0.3).abs() < 1e-12);
//! # Ok::<(), tallygram::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Count tokens, or read counts from a table | [`Counts`], and [`CountTable`] for pairs |
//! | Turn counts into probabilities | [`Estimator`], and [`Conditional`] for a table |
//! | Score or draw outcomes and counts | [`Categorical`], [`Multinomial`], [`Polya`] |
//! | State a prior, update it or fit it | [`Dirichlet`], [`Beta`], [`Polya::fit`] |
//! | Say or draw what the command does | [`reports`], [`TableView`], [`Draws`], [`figures`] |
//!
//! Many rows are scored at once, on all cores:
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::stats::{Multinomial, Rows};
//!
//! let (rows, mut logs) = (Rows::dense(&[2, 1, 0, 3], 2)?, [0.0; 2]);
//! Multinomial::new([0.5, 0.5])?.log_prob_batch(rows, &mut logs, &Runtime::default())?;
//! assert!((logs[0].exp() - 0.375).abs() < 1e-12 && (logs[1].exp() - 0.125).abs() < 1e-12);
//! # Ok::<(), tallygram::Error>(())
//! ```
//!
//! Log-probabilities are natural logarithms, within 1e-9 × max(1, |value|) of the exact value for
//! counts up to 1e15 and α from 1e-9 to 1e15. Entropies are in bits. A batch is a plain slice, row
//! after row, and its results are written to another. No result depends on the number of threads.

mod beta;
mod categorical;
mod conditional;
mod counts;
mod dirichlet;
mod draws;
pub mod estimate;
mod estimator;
pub mod figures;
mod fit;
pub(crate) mod invalid;
mod labels;
mod math;
mod multinomial;
mod polya;
mod problem;
pub(crate) mod read;
pub mod reports;
mod rows;
mod sampling;
mod seed;
mod table;
mod table_view;
mod zipf;

pub use beta::Beta;
pub use categorical::Categorical;
pub use conditional::{Bayes, Conditional};
pub use counts::Counts;
pub use dirichlet::Dirichlet;
pub use draws::{Distribution, Draws};
pub use estimator::{CountClass, Estimator};
pub use fit::Symmetry;
pub(crate) use invalid::name_outcomes;
pub use invalid::{Invalid, MAX_VALUE, MIN_ALPHA, Outcome, SUM_TOLERANCE};
pub use labels::Labels;
pub use multinomial::Multinomial;
pub use polya::Polya;
pub use problem::CountProblem;
pub use read::TextTable;
pub use rows::{Count, Rows};
pub(crate) use seed::Generator;
pub use seed::Seed;
pub use table::CountTable;
pub use table_view::{TableView, View, ViewOptions};
pub use zipf::Zipf;
