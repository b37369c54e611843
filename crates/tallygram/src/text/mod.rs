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

/// Appends the first `length` bytes. Copying a fixed size and cutting back
/// is faster than copying a varying one.
#[inline(always)]
pub(crate) fn push_start<const N: usize>(text: &mut Vec<u8>, padded: &[u8; N], length: usize) {
    let end = text.len() + length;
    text.extend_from_slice(padded);
    text.truncate(end);
}
