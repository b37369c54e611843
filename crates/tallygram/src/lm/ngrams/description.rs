//! What a model says about itself, and what that asks of a scorer.

use serde::{Deserialize, Serialize};

use super::length::Lengths;
use crate::lm::{END_ID, Estimator, Length, ModelProblem, START_ID};
use crate::report::figures::{grouped, percent};
use crate::text::Tokenizer;
use crate::{Problem, Summary};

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
    /// Refuses a model that ARPA, and formats made from it, cannot hold exactly.
    pub(crate) fn check_arpa_form(self, length: Length) -> Result<(), Problem> {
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
        let (gaps, rule) = (vec![0; ngrams.len()], Rule::BackOff);
        Self { ngrams, gaps, tokenizer, estimator: None, quantized: false, rule, lengths: None }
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

    /// Its order, sizes and settings under their keys.
    pub fn summary(&self) -> Summary {
        let (mut summary, tokenizer) = (Summary::default(), &self.tokenizer);
        let normalize = tokenizer.normalize.map(|steps| steps.to_string());
        summary
            .count("order", self.order() as u64)
            .append(sizes(&self.ngrams, &[]))
            .append(Estimator::summary(self.estimator.as_ref()))
            .rare_count("missing_prefixes_and_suffixes", self.gaps.iter().sum())
            .text("length", self.length())
            .text("tokens", &tokenizer.tokens)
            .switch("lowercase", tokenizer.lowercase)
            .add("normalize", normalize.clone(), normalize.as_deref().unwrap_or("no"))
            .switch("quantized", self.quantized);
        summary
    }

    /// Whether a score depends on how far into its sentence a token is.
    #[inline]
    pub(crate) fn uses_position(&self) -> bool {
        self.rule == Rule::Stupid || self.lengths.is_some()
    }

    /// The last step for a model that [uses position](Self::uses_position). Corrects the log10
    /// probability of a token whose n-gram has `matched` words, and moves `position`, the number
    /// of tokens before it, past it.
    pub(crate) fn at_position(&self, position: &mut u32, word: u32, prob: f32, matched: u8) -> f32 {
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
                let unused = (before.min(longest_context) + 1).saturating_sub(matched.into());
                prob + (f64::from(unused) * libm::log10(STUPID_FACTOR)) as f32
            }
            _ => prob,
        }
    }
}

/// How many n-grams there are at each order, and, unless `pruned` is empty, how many were removed.
pub(crate) fn sizes(ngrams: &[u64], pruned: &[u64]) -> Summary {
    let mut summary = Summary::default();
    summary.fact("order", ngrams.len()).fact("ngrams", ngrams);
    if !pruned.is_empty() {
        summary.fact("pruned", pruned);
    }
    for (index, &kept) in ngrams.iter().enumerate() {
        let mut shown = grouped(kept);
        if let Some(&gone @ 1..) = pruned.get(index) {
            let share = percent(gone, kept + gone);
            shown += &format!(" (pruning removed {}, or {share})", grouped(gone));
        }
        summary.line(format!("{}-grams", index + 1), shown);
    }
    summary
}
