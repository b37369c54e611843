//! From [`crate::lm`].

pub use crate::lm::format::ngrams::{choose_format, describe, into_kenlm_model};
pub use crate::lm::query::open_ends::{WordScores, score_verbatim};
pub use crate::lm::query::score::{numbers_of, state_of};
pub use crate::lm::tools::filter::{Cut, Figures, note_overlap};
pub use crate::lm::tools::mix::mix;
pub use crate::lm::train::compare::{comparison_of, record_of};
