//! How texts become vectors.

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Analyzer, Documents, Ngrams, Per, Terms};
use crate::input::{Encoding, Format, Input, InputOptions};
use crate::names::named;
use crate::{Error, Result, Runtime};

/// How texts become vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How a text is cut into terms.
    pub analyzer: Analyzer,
    /// What a term weighs in a document.
    pub weighting: Weighting,
    /// Terms in fewer documents are left out.
    pub min_df: Limit,
    /// Terms in more documents are left out.
    pub max_df: Limit,
}

impl Default for Settings {
    /// [Folded](Terms::Folded) words in lower case, under `smooth-tfidf`.
    fn default() -> Self {
        Self {
            analyzer: Analyzer::of(Terms::Folded),
            weighting: Weighting::default(),
            min_df: Limit::Documents(0),
            max_df: Limit::Share(1.0),
        }
    }
}

impl Settings {
    /// Character 3-grams of [names](Terms::Names), which forgive spelling.
    pub fn for_names() -> Self {
        Self::of(Terms::Names)
    }

    /// Words as they are written, since people will read them.
    pub fn for_keywords() -> Self {
        Self::of(Terms::Words)
    }

    /// The [wording](Terms::Wording), by which [`Duplicates`](super::Duplicates) tells a copy from
    /// a text on the same topic.
    pub fn for_duplicates() -> Self {
        Self::of(Terms::Wording)
    }

    fn of(terms: Terms) -> Self {
        Self { analyzer: Analyzer::of(terms), ..Self::default() }
    }

    /// These settings, but for what was chosen. Wording has no vectors, so a choice that only
    /// vectors have asks for the cosine of [words](Terms::Words) in its place.
    pub fn with(self, choices: Choices) -> Result<Self> {
        let Choices { tokens, ngrams, weighting, min_df, max_df, .. } = choices;
        let is_of_vectors = ngrams.is_some() || weighting.is_some() || min_df.or(max_df).is_some();
        let mut analyzer = match tokens {
            Some(terms) if terms != self.analyzer.terms => Analyzer::of(terms),
            None if is_of_vectors && self.analyzer.terms == Terms::Wording => {
                Analyzer::of(Terms::Words)
            }
            _ => self.analyzer,
        };
        analyzer.ngrams = ngrams.unwrap_or(analyzer.ngrams);
        analyzer.lowercase = choices.lowercase.unwrap_or(analyzer.lowercase);
        analyzer.keeps_accents =
            choices.keeps_accents.unwrap_or(analyzer.keeps_accents) && analyzer.terms.are_folded();
        choices.stop_words.map(|texts| analyzer.stop_at(texts)).transpose()?;
        Ok(Self {
            analyzer,
            weighting: weighting.unwrap_or(self.weighting),
            min_df: min_df.unwrap_or(self.min_df),
            max_df: max_df.unwrap_or(self.max_df),
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        for (option, limit) in [("min-df", self.min_df), ("max-df", self.max_df)] {
            if matches!(limit, Limit::Share(share) if !(0.0..=1.0).contains(&share)) {
                return Err(Error::option(option, "a share lies between 0 and 1"));
            }
        }
        self.analyzer.check()
    }

    /// Whether a term that so many of the documents hold is within the limits.
    pub(super) fn keeps(&self, frequency: u32, documents: u64) -> bool {
        // Dividing, as a share was written, keeps 7 of 100 at 0.07, which multiplying would not.
        let excess = |limit| match limit {
            Limit::Documents(count) => f64::from(frequency) - count as f64,
            Limit::Share(share) => f64::from(frequency) / documents.max(1) as f64 - share,
        };
        // A query's unknown word is treated as the rarest of the known ones.
        (excess(self.min_df) >= 0.0 || (frequency == 0 && self.keeps(1, documents)))
            && excess(self.max_df) <= 0.0
    }

    /// The factor of a term that so many of the documents hold, which is 0 if it is left out.
    pub(super) fn idf(&self, frequency: u32, documents: u64) -> f64 {
        let (holding, all) = (f64::from(frequency), documents as f64);
        match self.weighting {
            _ if !self.keeps(frequency, documents) => 0.0,
            Weighting::Count | Weighting::Binary => 1.0,
            Weighting::Tfidf if frequency == 0 => 0.0,
            Weighting::Tfidf => libm::log(all / holding),
            Weighting::SmoothTfidf => 1.0 + libm::log((1.0 + all) / (1.0 + holding)),
            Weighting::Bm25 => libm::log1p((all - holding + 0.5) / (holding + 0.5)),
        }
    }
}

/// What a user has chosen of the [`Settings`]. Each job has its own defaults for the rest.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Choices {
    pub tokens: Option<Terms>,
    pub ngrams: Option<Ngrams>,
    pub lowercase: Option<bool>,
    pub keeps_accents: Option<bool>,
    /// Texts, all of whose words are left out.
    pub stop_words: Option<Vec<String>>,
    pub weighting: Option<Weighting>,
    pub min_df: Option<Limit>,
    pub max_df: Option<Limit>,
}

/// The lines of a file of stop words, but for comments, which start with `#`.
pub fn read_stop_words(path: &Path, encoding: Encoding, runtime: &Runtime) -> Result<Vec<String>> {
    let is_word = path.to_str().is_some_and(|name| name.chars().all(char::is_alphabetic));
    if is_word && !path.exists() {
        let reason = format!(
            "there is no file {path:?}, and no list is built in. Give a file of words, or in \
             Python a list such as scikit-learn's ENGLISH_STOP_WORDS"
        );
        return Err(Error::option("stop-words", reason));
    }
    let options = InputOptions { format: Some(Format::Text), encoding, ..Default::default() };
    let (mut lines, _) =
        Documents::files(&Input::files([path], options)?).per(Per::Line).load(runtime)?;
    lines.retain(|line| !line.starts_with('#'));
    Ok(lines)
}

/// What a term weighs, given its count `c` in a document and that `n` of `D` documents hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weighting {
    /// `c`
    Count,
    /// 1
    Binary,
    /// `c / (the document's highest count) × ln(D / n)`
    Tfidf,
    /// `c × (1 + ln((1 + D) / (1 + n)))`, as in scikit-learn.
    #[default]
    SmoothTfidf,
    /// `ln(1 + (D − n + 0.5) / (n + 0.5)) × c / (c + 1.5 (0.25 + 0.75 length / mean length))`
    Bm25,
}

named!(Weighting, "weighting", [
    Count: "count",
    Binary: "binary",
    Tfidf: "tfidf",
    SmoothTfidf: "smooth-tfidf",
    Bm25: "bm25",
]);

/// A number of documents. It is parsed from `5`, `0.9` or `90%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// So many.
    Documents(u64),
    /// This share of them all.
    Share(f64),
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Ok(count) = text.parse() {
            return Ok(Self::Documents(count));
        }
        let share = text.replace('%', "e-2").parse().ok().filter(|x| (0.0..=1.0).contains(x));
        let remedy = "give a number of documents such as 5, or a share such as 0.9 or 90%";
        share.map(Self::Share).ok_or_else(|| Error::option("limit", remedy))
    }
}
