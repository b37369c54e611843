//! N-gram language models.

mod classify;
mod comparison;
mod model;
mod report;
mod state;
mod storage;
mod train;

pub use classify::Classifier;
pub use comparison::{Comparison, compare};
pub use model::LanguageModel;
pub use state::{AnyState, State};
pub use train::count_ngrams;
