//! What can be wrong with a tokeniser or a vocabulary.

use crate::error::{placed, problems};

problems! {
    /// What is wrong with a tokeniser or a vocabulary.
    TokenProblem {
        InvalidSentencePiece(cause: &'static str) => "not usable as a SentencePiece model: {cause}";
        VocabularyTooLarge(limit: usize) => "more than the limit of {limit} distinct words";
    }
}

placed!(TokenProblem);
