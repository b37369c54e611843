//! Documents. `tallygram._documents` and `tallygram.sklearn` put frames and estimators around these.

mod counts;
mod index;
mod join;
mod source;
mod vectors;

pub use counts::{TermCounts, character_rules};
pub use index::DocumentIndex;
pub use join::{find_duplicates, match_documents};
pub use vectors::{document_cosines, document_keywords, vector_cosine};
