//! What a model answers: scores, word by word or in batches, and the words that it expects.

pub(crate) mod kept;
pub(crate) mod open_ends;
pub(crate) mod predict;
pub(crate) mod score;
