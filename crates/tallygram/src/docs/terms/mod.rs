//! Text to terms: words, n-grams of words, or n-grams of characters.

mod characters;
mod cutter;
mod folding;
mod names;
mod punctuation;
mod spacing;

use std::fmt;
use std::str::FromStr;

pub use characters::is_word_character;
pub(super) use cutter::{Cutter, Rules};
pub(super) use folding::is_figure;
pub(super) use names::{Role, is_placeholder};
use serde::{Deserialize, Serialize};

use crate::text::Tokens;
use crate::{Error, Result};

/// The longest n-gram.
const MAX_NGRAM: usize = 32;

/// What n-grams are made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Terms {
    /// Words, however they were typed: without accents, ligatures or invisible characters. A word
    /// with an apostrophe is there whole and in parts, and dotted initials are one word.
    Folded,
    /// The characters of such words and of signs, with a space on either side of each word. A legal
    /// form such as `Ltd` is a single term, so that it weighs less than the name.
    Names,
    /// Words and signs, which [`Duplicates`](super::Duplicates) compares in their order.
    Wording,
    /// Words as they are written, by Unicode's rules (UAX 29).
    Words,
    /// Runs of at least so many letters, numbers or `_`. scikit-learn's default is 2.
    Runs(usize),
    /// Characters, with one space between words.
    Chars,
    /// The characters of each word, with a space on either side: scikit-learn's `char_wb`.
    CharsInWords,
    /// Characters, with a space for each run of two or more blanks: scikit-learn's `char`.
    RawChars,
    /// The tokens of any other tokeniser.
    Tokens(Tokens),
}

impl Terms {
    /// Whether characters are first made plain, and accents dropped unless they are to be kept.
    pub fn are_folded(&self) -> bool {
        matches!(self, Self::Folded | Self::Names | Self::Wording)
    }
}

impl FromStr for Terms {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "folded" => Ok(Self::Folded),
            "names" => Ok(Self::Names),
            "words" => Ok(Self::Words),
            "sklearn" => Ok(Self::Runs(2)),
            "chars" => Ok(Self::Chars),
            "char-wb" | "char_wb" => Ok(Self::CharsInWords),
            _ if name.contains(':') => name.parse().map(Self::Tokens),
            _ => name.parse().map(Self::Tokens).map_err(|_| {
                let kinds = "folded, names, words, sklearn, char-wb, chars, letters, whitespace";
                Error::option("tokens", format!("choose {kinds} or sentencepiece:FILE"))
            }),
        }
    }
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folded => f.pad("folded"),
            Self::Names => f.pad("names"),
            Self::Wording => f.pad("wording"),
            Self::Words => f.pad("words"),
            Self::Runs(2) => f.pad("sklearn"),
            Self::Runs(shortest) => write!(f, "runs of {shortest} or more word characters"),
            Self::Chars => f.pad("chars"),
            Self::CharsInWords => f.pad("char-wb"),
            Self::RawChars => f.pad("raw characters"),
            Self::Tokens(tokens) => tokens.fmt(f),
        }
    }
}

/// The shortest and the longest n-grams, up to 32. It is parsed from `3` or `1-2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ngrams(pub usize, pub usize);

impl FromStr for Ngrams {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (shortest, longest) = text.split_once(['-', ',']).unwrap_or((text, text));
        let parsed = shortest.parse().and_then(|shortest| Ok(Self(shortest, longest.parse()?)));
        parsed.map_err(|_| Error::option("ngrams", "give a length such as 3, or a range: 1-2"))
    }
}

/// Cuts text into terms.
///
/// ```
/// use tallygram::docs::{Analyzer, Ngrams, Terms};
///
/// let bigrams = Analyzer { ngrams: Ngrams(2, 2), ..Analyzer::of(Terms::Words) };
/// assert_eq!(bigrams.terms_of("Don't panic, Arthur")?, ["don't panic", "panic arthur"]);
/// assert_eq!(Analyzer::of(Terms::CharsInWords).terms_of("Ltd")?, [" lt", "ltd", "td "]);
/// # Ok::<(), tallygram::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analyzer {
    /// What n-grams are made of.
    pub terms: Terms,
    /// Whether the text is first put in lower case.
    pub lowercase: bool,
    /// Whether letters and their accents are first composed (NFC), so that it does not matter how
    /// they were typed. It has no effect on [`Terms::RawChars`] and [`Terms::Tokens`], nor on the
    /// terms that are folded.
    pub composes: bool,
    /// Whether [`Terms::Folded`], [`Terms::Names`] and [`Terms::Wording`] keep accents.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_accents: bool,
    /// The lengths of the n-grams.
    pub ngrams: Ngrams,
    /// Words that are dropped before n-grams are made.
    pub stop_words: Vec<String>,
}

impl Analyzer {
    /// In lower case: single words, or 3-grams of characters.
    pub fn of(terms: Terms) -> Self {
        let length = match terms {
            Terms::Chars | Terms::CharsInWords | Terms::RawChars | Terms::Names => 3,
            Terms::Tokens(Tokens::Chars | Tokens::Letters) => 3,
            _ => 1,
        };
        let composes = !matches!(terms, Terms::Runs(_));
        Self {
            keeps_accents: terms == Terms::Wording,
            terms,
            lowercase: true,
            composes,
            ngrams: Ngrams(length, length),
            stop_words: Vec::new(),
        }
    }

    /// Takes as stop words all the words of these texts, which are cut as documents will be.
    pub fn stop_at(&mut self, texts: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let (rules, mut cutter, mut words) = (Rules::of(self)?, Cutter::default(), Vec::new());
        for text in texts {
            words.extend(cutter.words(&rules, text.as_ref()));
        }
        words.sort_unstable();
        words.dedup();
        self.stop_words = words;
        Ok(())
    }

    /// Every term of a text, as often as it occurs.
    pub fn terms_of(&self, text: &str) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        Cutter::default().cut(&Rules::of(self)?, text, |bytes, spans| {
            terms.extend(spans.iter().map(|span| String::from_utf8_lossy(span.of(bytes)).into()));
        });
        Ok(terms)
    }

    pub(super) fn check(&self) -> Result<()> {
        let Ngrams(shortest, longest) = self.ngrams;
        if shortest == 0 || shortest > longest || longest > MAX_NGRAM {
            let reason = format!("lengths go from 1 to {MAX_NGRAM}, the shorter first");
            return Err(Error::option("ngrams", reason));
        }
        let has_words =
            !matches!(self.terms, Terms::RawChars | Terms::Tokens(Tokens::Chars | Tokens::Letters));
        if !has_words && !self.stop_words.is_empty() {
            return Err(Error::option("stop-words", format!("{} are not words", self.terms)));
        }
        Ok(())
    }
}
