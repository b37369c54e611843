//! Cuts text into tokens.
//!
//! A [`Tokenizer`] says what a token is. A model keeps the one that it was trained with.
//!
//! ```
//! use tallygram::text::{Tokenizer, Tokens};
//!
//! let letters = Tokenizer { tokens: Tokens::Letters, ..Tokenizer::default() };
//! assert_eq!(letters.tokenize("Ça, va"), ["c", "a", "▁", "v", "a"]);
//! ```

// Every tokeniser rewrites text so that white space separates its tokens. One vectorised splitter
// and one vocabulary then serve them all.

pub(crate) mod char_cache;
pub(crate) mod lowercase;
mod normalize;
mod problem;
mod record;
mod sentencepiece;
mod split;
mod steps;
mod symbols;
mod tokenizer;
mod vocabulary;
pub(crate) mod words;

pub use problem::TokenProblem;
pub use sentencepiece::SentencePiece;
pub(crate) use split::{Separators, Span, Split};
pub use steps::{Normalize, Step, Steps};
pub(crate) use tokenizer::chunks;
pub use tokenizer::{SENTENCE_END, SENTENCE_START, SPACE, Tokenizer, Tokens, UNKNOWN};
pub(crate) use vocabulary::{
    Counter, MISSING, Order, Ranked, Spelling, VocabularyBuilder, WordCounts, WordList,
};
pub use vocabulary::{MAX_WORDS, Vocabulary};

/// How many of the first bytes are of a kind. Sixteen are tried at once.
#[inline(always)]
fn leading(bytes: &[u8], is_of_kind: impl Fn(u8) -> bool) -> usize {
    let is_whole = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & is_of_kind(byte));
    let whole = 16 * bytes.as_chunks().0.iter().take_while(is_whole).count();
    whole + bytes[whole..].iter().take_while(|&&byte| is_of_kind(byte)).count()
}

/// Appends the first `length` bytes. Copying a fixed size and cutting back
/// is faster than copying a varying one.
#[inline(always)]
pub(crate) fn push_start<const N: usize>(text: &mut Vec<u8>, padded: &[u8; N], length: usize) {
    let end = text.len() + length;
    text.extend_from_slice(padded);
    text.truncate(end);
}
