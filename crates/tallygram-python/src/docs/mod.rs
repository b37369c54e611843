//! Documents. `tallygram._documents` and `tallygram.sklearn` put frames and estimators around these.

mod index;
mod join;
mod source;
mod tally;
mod vectors;

pub use index::DocumentIndex;
pub use join::join_documents;
pub use tally::{TermCounts, character_rules};
pub use vectors::{document_cosines, document_keywords, vector_cosine};
