//! What a model says about itself, and what that asks of a scorer.

use serde::{Deserialize, Serialize};

use super::length::Lengths;
use crate::Problem;
use crate::lm::{END_ID, Estimator, Length, ModelProblem, START_ID, WordScore};
use crate::text::Tokenizer;

/// What stupid back-off multiplies by at each step (Brants et al. 2007).
pub(crate) const STUPID_FACTOR: f64 = 0.4;

/// What a model says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// How many n-grams it lists at each order, from 1 up.
    pub ngrams: Vec<u64>,
    /// How many prefixes and suffixes of those it does not list, at each order. Only ARPA files
    /// from other tools have any.
    pub gaps: Vec<u64>,
    /// How text is cut into its words.
    pub tokenizer: Tokenizer,
    /// How it was estimated, with any tuned settings filled in. Other formats do not record that,
    /// and a mixture has none.
    pub estimator: Option<Estimator>,
    /// Whether its weights have been rounded to save space.
    pub quantized: bool,
    pub(crate) rule: Rule,
    pub(crate) lengths: Option<Lengths>,
}

/// What a word gets when the model does not list it after its context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    /// The context's weight times the word's probability after the shorter context, as in ARPA.
    #[default]
    BackOff,
    /// The weight of the longest context that the model has.
    Flat,
    /// As `BackOff` with weights of 1, then [`STUPID_FACTOR`] for each word of history not used.
    Stupid,
}

impl Rule {
    pub(crate) fn check_back_off_form(self, length: Length) -> Result<(), Problem> {
        let reason = match self {
            _ if length == Length::Direct => "it predicts a sentence's length instead of </s>",
            Self::BackOff => return Ok(()),
            Self::Flat => {
                "it gives every unseen word after a context the same probability, perhaps 0, \
                 where ARPA backs off to a shorter context"
            }
            Self::Stupid => "stupid back-off also charges for contexts that were never seen",
        };
        Err(ModelProblem::NoArpaForm(reason).into())
    }
}

impl Description {
    /// Of a plain back-off model without gaps.
    pub(crate) fn new(ngrams: Vec<u64>, tokenizer: Tokenizer) -> Self {
        let gaps = vec![0; ngrams.len()];
        Self {
            ngrams,
            gaps,
            tokenizer,
            estimator: None,
            quantized: false,
            rule: Rule::BackOff,
            lengths: None,
        }
    }

    /// The length of its longest n-grams.
    #[inline]
    pub fn order(&self) -> usize {
        self.ngrams.len()
    }

    /// How it accounts for the length of a sentence.
    pub fn length(&self) -> Length {
        if self.lengths.is_some() { Length::Direct } else { Length::EndMarker }
    }

    /// Refuses a model whose scores are not probabilities.
    pub(crate) fn check_probabilities(&self) -> Result<(), Problem> {
        if self.rule == Rule::Stupid { Err(ModelProblem::NotProbabilities.into()) } else { Ok(()) }
    }

    /// Refuses a model that ARPA, and formats made from it, cannot hold exactly.
    pub(crate) fn check_back_off_form(&self) -> Result<(), Problem> {
        self.rule.check_back_off_form(self.length())
    }

    /// Whether a score depends on how far into its sentence a token is.
    #[inline]
    pub(crate) fn uses_position(&self) -> bool {
        self.rule == Rule::Stupid || self.lengths.is_some()
    }

    /// The last step for a model that [uses position](Self::uses_position). Returns a token's
    /// log10 probability, and moves `position`, the number of tokens before it, past it.
    pub(crate) fn at_position(&self, position: &mut u32, word: u32, score: WordScore) -> f32 {
        let longest_context = self.order() as u32 - 1;
        let before = *position;
        *position = match word {
            START_ID => 1,
            END_ID => 0,
            _ if self.lengths.is_some() => before.saturating_add(1),
            _ => longest_context.min(before + 1),
        };
        match &self.lengths {
            Some(lengths) if word == END_ID => {
                lengths.log10_prob(before.saturating_sub(1).into()) as f32
            }
            _ if self.rule == Rule::Stupid => {
                let unused =
                    (before.min(longest_context) + 1).saturating_sub(score.ngram_length.into());
                score.log10_prob + (f64::from(unused) * libm::log10(STUPID_FACTOR)) as f32
            }
            _ => score.log10_prob,
        }
    }
}
