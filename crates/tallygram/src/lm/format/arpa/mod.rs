//! ARPA, the text format for back-off models: a strict writer and a lenient reader.

mod parse;
mod read;
mod sections;
mod unigrams;
mod write;

pub(crate) use read::{Leniency, announced, read};
pub(crate) use unigrams::{CAPITAL_UNKNOWN, Listed, NO_UNKNOWN, Unigrams};
pub(crate) use write::{ArpaWriter, Passage};

use crate::text::Tokenizer;

/// Opens the comment that records a tokeniser other than the default.
const TOKENIZER_COMMENT: &str = "# tallygram";

fn tokenizer_comment(tokenizer: &Tokenizer) -> String {
    if *tokenizer == Tokenizer::default() {
        return String::new();
    }
    format!("{TOKENIZER_COMMENT} {}\n", tokenizer.to_record())
}

/// The tokeniser that a line records, if it is such a comment.
fn tokenizer_of_comment(line: &str) -> Option<crate::Result<Tokenizer>> {
    let record = line.strip_prefix(TOKENIZER_COMMENT)?.strip_prefix(' ')?;
    record.starts_with("--tokens ").then(|| Tokenizer::from_record(record))
}
