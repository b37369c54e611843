//! The results of scoring.

use std::f64::consts::LOG2_10;
use std::ops::AddAssign;

use crate::Summary;
use crate::input::Skipped;
use crate::report::figures::counted;

/// The score of one token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WordScore {
    /// The log10 of its probability after the tokens before it.
    pub log10_prob: f32,
    /// The length of the longest n-gram ending in it that the model lists.
    pub ngram_length: u8,
    /// Whether it is outside the vocabulary, and so was scored as `<unk>`.
    pub is_oov: bool,
}

/// The score of some sentences.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The log10 of their probability.
    pub log10_prob: f64,
    /// The tokens that were predicted: the words, and one `</s>` a sentence.
    pub tokens: u64,
    /// The tokens that are outside the vocabulary.
    pub oov: u64,
    /// The tokens of probability 0, which make the perplexity infinite.
    pub impossible: u64,
    /// The part of `log10_prob` that comes from the other tokens.
    pub known_log10_prob: f64,
}

impl Score {
    /// Bits for each token.
    pub fn cross_entropy_bits(&self) -> f64 {
        -self.log10_prob * LOG2_10 / self.tokens as f64
    }

    /// Two to the power of the cross-entropy.
    pub fn perplexity(&self) -> f64 {
        10f64.powf(-self.log10_prob / self.tokens as f64)
    }

    /// The perplexity of the tokens that are in the vocabulary.
    pub fn perplexity_without_oov(&self) -> f64 {
        10f64.powf(-self.known_log10_prob / (self.tokens - self.oov) as f64)
    }
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        self.log10_prob += other.log10_prob;
        self.tokens += other.tokens;
        self.oov += other.oov;
        self.impossible += other.impossible;
        self.known_log10_prob += other.known_log10_prob;
    }
}

/// The score of a whole input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The lines that had words.
    pub sentences: u64,
    /// Their score together.
    pub score: Score,
    /// The `<s>`s and `</s>`s inside lines, which were dropped.
    pub stray_markers: u64,
    /// What was left out of the input.
    pub skipped: Skipped,
}

impl Evaluation {
    /// All that, and the perplexity, under their keys.
    pub fn summary(&self) -> Summary {
        let (mut summary, score) = (Summary::default(), self.score);
        summary
            .count("sentences", self.sentences)
            .count("tokens", score.tokens)
            .share("oov", score.oov, score.tokens)
            .number("log10_prob", score.log10_prob)
            .number("cross_entropy_bits", score.cross_entropy_bits())
            .number("perplexity", score.perplexity())
            .number("perplexity_without_oov", score.perplexity_without_oov())
            .fact("impossible", score.impossible)
            .fact("dropped_markers", self.stray_markers)
            .fact("skipped_invalid", self.skipped.invalid)
            .fact("records_without_text", self.skipped.without_text);
        if score.impossible > 0 {
            summary.line("impossible", counted(score.impossible, "token") + " of probability 0");
        }
        summary
    }
}
