//! Records to tokens to ids.
//!
//! Every [`Tokenizer`] rewrites text so that white space separates its tokens. One vectorised
//! splitter and one vocabulary then serve them all.

mod split;
mod tokenizer;
mod vocabulary;

pub(crate) use split::{Separators, Span, Split};
pub(crate) use tokenizer::chunks;
pub use tokenizer::{SENTENCE_END, SENTENCE_START, SPACE, Tokenizer, Tokens, UNKNOWN};
pub use vocabulary::{MAX_WORDS, Vocabulary};
pub(crate) use vocabulary::{MISSING, VocabularyBuilder};
