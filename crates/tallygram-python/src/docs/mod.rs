//! Documents. `tallygram._documents` and `tallygram.sklearn` put frames and estimators around these.

mod index;
mod join;
mod source;
mod tally;

pub use index::DocumentIndex;
pub use join::{document_cosines, join_documents, vector_cosine};
pub use tally::{TermCounts, character_rules};
