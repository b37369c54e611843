//! The ways of cutting text into tokens.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::lowercase::push_lowercase;
use super::record::Stored;
use super::symbols::{push_chars, push_letters};
use super::words::push_words;
use super::{Normalize, SentencePiece, Separators, Steps};
use crate::input::Decoded;
use crate::{Error, Result};

/// Stands for every word outside a vocabulary.
pub const UNKNOWN: &str = "<unk>";
/// Opens a sentence.
pub const SENTENCE_START: &str = "<s>";
/// Closes a sentence.
pub const SENTENCE_END: &str = "</s>";
/// How the token for a space between characters or letters is spelled.
pub const SPACE: &str = "\u{2581}";

/// What a token is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tokens {
    /// Whatever lies between ASCII white space.
    #[default]
    Whitespace,
    /// A word by Unicode's rules (UAX 29). Punctuation is dropped.
    Words,
    /// A character. A run of ASCII white space between characters is one [`SPACE`].
    Chars,
    /// One of `a` to `z`, whatever its case and accents. Any other run between letters is one
    /// [`SPACE`].
    Letters,
    /// A piece of a SentencePiece model, as Google's library cuts it.
    SentencePiece(SentencePiece),
}

impl Tokens {
    const NAMES: [(&str, Self); 4] = [
        ("whitespace", Self::Whitespace),
        ("words", Self::Words),
        ("chars", Self::Chars),
        ("letters", Self::Letters),
    ];

    /// Whether each is a single character.
    pub(crate) fn are_symbols(&self) -> bool {
        matches!(self, Self::Chars | Self::Letters)
    }
}

impl FromStr for Tokens {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(path) = name.strip_prefix("sentencepiece:") {
            return SentencePiece::open(path).map(Self::SentencePiece);
        }
        let found = Self::NAMES.into_iter().find(|(known, _)| *known == name);
        let unknown = || {
            Error::option(
                "tokens",
                "choose whitespace, words, chars, letters or sentencepiece:FILE",
            )
        };
        found.map(|(_, tokens)| tokens).ok_or_else(unknown)
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::SentencePiece(pieces) = self {
            return f.pad(&format!("{pieces:?}"));
        }
        Self::NAMES
            .iter()
            .filter(|(_, tokens)| tokens == self)
            .try_for_each(|(name, _)| f.pad(name))
    }
}

/// Cuts text into tokens. `<s>`, `</s>` and `<unk>` stay whole where white space surrounds them,
/// except in SentencePiece.
///
/// ```
/// use tallygram::text::{Tokenizer, Tokens};
///
/// let tokenizer = Tokenizer { tokens: Tokens::Words, lowercase: true, normalize: None };
/// assert_eq!(tokenizer.tokenize("Don't panic!"), ["don't", "panic"]);
/// ```
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Tokenizer {
    /// What a token is.
    pub tokens: Tokens,
    /// Whether the text is first put in lower case.
    pub lowercase: bool,
    /// How the text is rewritten before all else. That makes one sentence of a text's lines.
    pub normalize: Option<Normalize>,
}

impl PartialEq for Tokenizer {
    fn eq(&self, other: &Self) -> bool {
        (&self.tokens, self.lowercase, self.steps())
            == (&other.tokens, other.lowercase, other.steps())
    }
}

impl Tokenizer {
    /// The tokens of a text.
    pub fn tokenize(&self, text: &str) -> Vec<String> {
        let mut spaced = String::new();
        self.space_texts([text], &mut spaced);
        chunks(&spaced).map(str::to_owned).collect()
    }

    /// Whether a text is one sentence, however many lines it has.
    #[inline]
    pub fn joins_lines(&self) -> bool {
        self.normalize.is_some()
    }

    /// Those by which it normalises.
    pub(crate) fn steps(&self) -> Option<Steps> {
        self.normalize.map(|rules| rules.steps(&self.tokens))
    }

    /// Whether a word can be one of its tokens. Any can be an unknown piece.
    pub(crate) fn can_give(&self, word: &str) -> bool {
        matches!(self.tokens, Tokens::SentencePiece(_))
            || word == SPACE
            || self.tokenize(word) == [word]
    }

    /// The text with white space between its tokens, and with the same lines. It is written into
    /// `buffer` unless it is like that already.
    pub(crate) fn spaced<'a>(&self, text: &'a str, buffer: &'a mut String) -> &'a str {
        if *self == Self::default() {
            return text;
        }
        self.space_texts(text.split_terminator('\n'), buffer);
        if !text.ends_with('\n') {
            buffer.pop();
        }
        buffer
    }

    /// [`spaced`](Self::spaced) for a block, each of whose records may have to become one line.
    pub(crate) fn spaced_records<'a>(&self, block: &'a Decoded, buffer: &'a mut String) -> &'a str {
        if !self.joins_lines() || block.records().len() == 0 {
            return self.spaced(block.text(), buffer);
        }
        self.space_texts(block.records().filter_map(|record| record.text), buffer);
        buffer
    }

    /// Replaces `out` by the sentences of the texts, a line each, with white space between tokens.
    pub(crate) fn space_texts<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
        out: &mut String,
    ) {
        out.clear();
        if *self == Self::default() {
            return texts.into_iter().for_each(|text| out.extend([text, "\n"]));
        }
        let (mut normalized, mut lowered, mut encoder) = (String::new(), String::new(), None);
        let steps = self.steps();
        for mut text in texts {
            if let Some(steps) = steps {
                steps.apply(text, &mut normalized);
                text = &normalized;
            }
            for mut line in text.split('\n') {
                if self.lowercase && self.tokens != Tokens::Whitespace {
                    lowered.clear();
                    push_lowercase(line, &mut lowered);
                    line = &lowered;
                }
                match &self.tokens {
                    Tokens::Whitespace if self.lowercase => push_lowercase(line, out),
                    Tokens::Whitespace => out.push_str(line),
                    Tokens::Words => push_words(line, out),
                    Tokens::Chars => push_chars(line, out),
                    Tokens::Letters => push_letters(line, out),
                    Tokens::SentencePiece(pieces) => {
                        let line = line.strip_suffix('\r').unwrap_or(line);
                        encoder.get_or_insert_with(|| pieces.encoder()).push_line(line, out);
                    }
                }
                out.push('\n');
            }
        }
    }
}

/// What lies between the ASCII white space of a text.
pub(crate) fn chunks(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| !Separators::Text.contains(byte))?;
        let length = bytes[start..].iter().position(|&byte| Separators::Text.contains(byte));
        end = length.map_or(bytes.len(), |length| start + length);
        Some(&text[start..end])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(tokens: &str, lowercase: bool, text: &str) -> String {
        Tokenizer { tokens: tokens.parse().unwrap(), lowercase, normalize: None }
            .tokenize(text)
            .join("|")
    }

    #[test]
    fn whitespace_is_ascii_only() {
        assert_eq!(cut("whitespace", false, " a\u{a0}b\x0bc\x0cd\0e\r\n"), "a\u{a0}b|c|d\0e");
        assert_eq!(cut("whitespace", true, "ΟΔΟΣ A\nB"), "οδος|a|b");
    }

    #[test]
    fn words_drop_punctuation_and_keep_markers() {
        assert_eq!(
            cut("words", false, "<s> It's 3.5, no? <unk> 猫犬"),
            "<s>|It's|3.5|no|<unk>|猫|犬"
        );
    }

    #[test]
    fn spaces_lie_only_between_symbols() {
        assert_eq!(cut("chars", false, "<s>  aé \t b </s> \nc"), "<s>|a|é|▁|b|</s>|c");
        assert_eq!(cut("letters", false, "«Café, 12 ÑU!»"), "c|a|f|e|▁|n|u");
    }
}
