//! N-gram language models.

mod classify;

mod comparison;
mod distributed;
mod filter;
mod model;
mod records;
mod remote;
mod scores;
mod state;
mod storage;
mod train;

pub use classify::Classifier;
pub use comparison::{Comparison, compare};
pub use distributed::SpreadTraining;
pub use filter::Filter;
pub use model::LanguageModel;
pub use remote::{Decisions, run_shard, score_columns};
pub use state::{Context, State};
pub use train::count_ngrams;
