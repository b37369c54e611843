//! The ways of cutting text into tokens.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::Separators;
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
}

impl Tokens {
    const NAMES: [(&str, Self); 4] = [
        ("whitespace", Self::Whitespace),
        ("words", Self::Words),
        ("chars", Self::Chars),
        ("letters", Self::Letters),
    ];
}

impl FromStr for Tokens {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMES.into_iter().find(|(known, _)| *known == name);
        let unknown = || Error::option("tokens", "choose whitespace, words, chars or letters");
        found.map(|(_, tokens)| tokens).ok_or_else(unknown)
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::NAMES
            .iter()
            .filter(|(_, tokens)| tokens == self)
            .try_for_each(|(name, _)| f.pad(name))
    }
}

/// Cuts text into tokens. `<s>`, `</s>` and `<unk>` stay whole where white space surrounds them.
///
/// ```
/// use tallygram::text::{Tokenizer, Tokens};
///
/// let tokenizer = Tokenizer { tokens: Tokens::Words, lowercase: true };
/// assert_eq!(tokenizer.tokenize("Don't panic!"), ["don't", "panic"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokenizer {
    /// What a token is.
    pub tokens: Tokens,
    /// Whether the text is first put in lower case.
    pub lowercase: bool,
}

impl fmt::Display for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--tokens {}{}", self.tokens, if self.lowercase { " --lowercase" } else { "" })
    }
}

impl Tokenizer {
    /// The tokens of a text.
    pub fn tokenize(&self, text: &str) -> Vec<String> {
        chunks(self.spaced(text, &mut String::new())).map(str::to_owned).collect()
    }

    /// The text with white space between its tokens, and with the same lines. It is written into
    /// `buffer` unless it is like that already.
    pub(crate) fn spaced<'a>(&self, text: &'a str, buffer: &'a mut String) -> &'a str {
        if *self == Self::default() {
            return text;
        }
        buffer.clear();
        for line in text.split_inclusive('\n') {
            let line = if self.lowercase { Cow::Owned(line.to_lowercase()) } else { line.into() };
            match self.tokens {
                Tokens::Whitespace => buffer.push_str(line.trim_end_matches('\n')),
                Tokens::Words => chunks(&line).for_each(|chunk| push_words(chunk, buffer)),
                Tokens::Chars => Symbols::new(buffer).push_line(&line, Symbols::push_chars),
                Tokens::Letters => Symbols::new(buffer).push_line(&line, Symbols::push_letters),
            }
            if line.ends_with('\n') {
                buffer.push('\n');
            }
        }
        buffer
    }
}

/// What lies between the ASCII white space of a text.
pub(crate) fn chunks(text: &str) -> impl Iterator<Item = &str> {
    let separates = |c| u8::try_from(c).is_ok_and(|byte| Separators::Text.contains(byte));
    text.split(separates).filter(|chunk| !chunk.is_empty())
}

fn push_words(chunk: &str, out: &mut String) {
    let whole = chunk.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if whole || matches!(chunk, UNKNOWN | SENTENCE_START | SENTENCE_END) {
        out.extend([chunk, " "]);
    } else {
        chunk.unicode_words().for_each(|word| out.extend([word, " "]));
    }
}

/// Writes one line's characters or letters, with one space token for each gap between them.
struct Symbols<'a> {
    out: &'a mut String,
    started: bool,
    gap: bool,
}

impl<'a> Symbols<'a> {
    fn new(out: &'a mut String) -> Self {
        Self { out, started: false, gap: false }
    }

    fn push_line(&mut self, line: &str, push_chunk: impl Fn(&mut Self, &str)) {
        for chunk in chunks(line) {
            self.gap = true;
            match chunk {
                SENTENCE_START | SENTENCE_END => self.out.extend([chunk, " "]),
                UNKNOWN => {
                    self.close_gap();
                    self.out.extend([chunk, " "]);
                }
                _ => push_chunk(self, chunk),
            }
        }
    }

    fn push_chars(&mut self, chunk: &str) {
        chunk.chars().for_each(|c| self.push(c));
    }

    fn push_letters(&mut self, chunk: &str) {
        let push = |c: char| match c.to_ascii_lowercase() {
            letter @ 'a'..='z' => self.push(letter),
            _ => self.gap = true,
        };
        if chunk.is_ascii() {
            chunk.chars().for_each(push);
        } else {
            chunk.nfkd().filter(|&c| !is_combining_mark(c)).for_each(push);
        }
    }

    #[inline]
    fn push(&mut self, symbol: char) {
        self.close_gap();
        self.out.push(symbol);
        self.out.push(' ');
    }

    #[inline]
    fn close_gap(&mut self) {
        if self.gap && self.started {
            self.out.extend([SPACE, " "]);
        }
        (self.started, self.gap) = (true, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(tokens: &str, lowercase: bool, text: &str) -> String {
        Tokenizer { tokens: tokens.parse().unwrap(), lowercase }.tokenize(text).join("|")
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
