//! N-gram language models: training, storing and scoring.
//!
//! [`Ngrams`] is a model on its way somewhere: just trained, or read from a file. It can be larger
//! than memory, and can be saved in any format. [`Model`] is one that answers queries.
//!
//! | To | Use |
//! |---|---|
//! | Train to a file of any size | [`Ngrams::train`], then [`Ngrams::save`] |
//! | Train in memory; open a `.tgm`, ARPA or KenLM file | [`Model::train`]; [`Model::open`] |
//! | Score a text; many; whole files | [`Model::score`]; [`Model::score_batch`]; [`Model::evaluate`], [`Model::score_records`] |
//! | Score word by word, in a decoder | [`Model::start`], [`Model::step`], [`Model::prefetch`] |
//! | List or draw the next words | [`Predictor`] |
//! | Choose records; label them | [`Filter`]; [`Classifier`] |
//! | Make one model of several; a smaller one | [`Mixture`]; [`Model::prune`] |
//! | Choose an estimator | [`Comparison`] |
//! | Write a KenLM binary | [`kenlm`] |
//! | Train on a cluster | [`SpreadTraining`] |
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::input::Input;
//! use tallygram::lm::{Model, State, TrainOptions};
//!
//! let text = Input::text("the cat sat\nthe dog sat\na cat ran");
//! let options = TrainOptions { order: 3, ..TrainOptions::default() };
//! let model = Model::train(&text, &options, &Runtime::default())?;
//! let sentence = model.score("the cat ran");
//! assert!(sentence.log10_prob > model.score("ran cat the").log10_prob);
//!
//! // The same sum, word by word, as a decoder would.
//! let mut state: State = model.start()?;
//! let mut sum = 0.0;
//! for word in ["the", "cat", "ran", "</s>"] {
//!     let (score, next) = model.step(&state, model.word_id(word));
//!     sum += f64::from(score.log10_prob);
//!     state = next;
//! }
//! assert_eq!(sum, sentence.log10_prob);
//! # Ok::<(), tallygram::Error>(())
//! ```

pub(crate) mod format;
pub mod kenlm;
mod ngrams;
mod problem;
pub(crate) mod query;
pub(crate) mod tools;
pub(crate) mod train;

pub use format::model::Model;
pub use format::ngrams::{ModelFormat, Ngrams};
pub use ngrams::description::Description;
pub use ngrams::estimator::{Estimator, Smoothing};
pub use ngrams::length::Length;
pub use problem::ModelProblem;
pub use query::open_ends::Ends;
pub use query::predict::{Predictor, SampleOptions};
pub use query::score::{Evaluation, Score, State, WordScore};
pub use tools::classify::Classifier;
pub use tools::filter::{BUCKETS, Filter, FilterSummary, Flaw, Measure, Rule, Share};
pub use tools::mix::{MixWeights, Mixture};
pub use tools::prune::{PruneSummary, PruneTo};
pub use train::compare::{Candidate, Comparison};
pub use train::{
    Discounts, Division, SpreadTraining, Stage, TrainOptions, TrainSummary, write_counts,
};

/// The highest order of a model.
pub const MAX_ORDER: usize = 32;

/// The id of `<unk>` in every model.
pub const UNKNOWN_ID: u32 = 0;
/// The id of `<s>` in every model.
pub const START_ID: u32 = 1;
/// The id of `</s>` in every model.
pub const END_ID: u32 = 2;

/// The log10 of the sum of two numbers, from the log10 of each.
fn log10_add(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY { high } else { high + libm::log10(1.0 + libm::exp10(low - high)) }
}
