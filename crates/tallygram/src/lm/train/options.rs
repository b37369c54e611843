//! The settings that decide which model is trained.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::count_list::as_lines;
use crate::input::Input;
use crate::lm::{Estimator, Length, MAX_ORDER};
use crate::text::Tokenizer;
use crate::{Error, Problem, Result, Runtime, Setting, message};

const DEV: Setting = Setting::any("dev");

/// Which model to train. Its serialised form has none of its inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainOptions {
    /// The length of the longest n-grams, from 1 to [`MAX_ORDER`]. 5 by default.
    pub order: usize,
    /// How counts become probabilities.
    pub estimator: Estimator,
    /// How text is cut into words. The model records it.
    pub tokenizer: Tokenizer,
    /// For each order from 1 up, the count at or below which an n-gram is left out. The counts
    /// must not fall, and the last serves for any higher orders.
    pub prune: Vec<u64>,
    /// The model's words, seen in training or not: the tokens of a text, or the first column of a
    /// table such as a pronouncing dictionary. A list that does not fit the text is an error.
    #[serde(skip)]
    pub vocabulary: Option<Input>,
    /// How many of the most frequent words to keep, besides `<unk>`, `<s>` and `</s>`.
    pub vocabulary_size: Option<usize>,
    /// Whether words outside a limited vocabulary are counted as `<unk>`, which then has the
    /// probability of them all. By default their n-grams are left out, and `<unk>` is less probable
    /// than any word.
    pub count_unknown: bool,
    /// How the model accounts for the length of a sentence.
    pub length: Length,
    /// The text to tune on, for an estimator that [needs one](Estimator::needs_tuning). Without it,
    /// a share of the training text serves. The model is then trained on all of that.
    #[serde(skip)]
    pub dev: Option<Input>,
    /// Whether the input is not text but the counts of one, as [`write_counts`](super::write_counts)
    /// gives them. Those of several files are added. For order 1, a list of word frequencies will do.
    pub from_counts: bool,
    /// Makes Kneser-Ney follow KenLM's `lmplz` where that differs.
    #[serde(skip)]
    pub lmplz: Option<Lmplz>,
}

/// How `lmplz` reads and estimates. Text is any bytes, split at space, tab, CR and NUL, and a blank
/// line is an empty sentence.
#[derive(Clone, Debug)]
pub struct Lmplz {
    /// The discounts for an order whose counts give none.
    pub fallback_discounts: [f64; 3],
    /// Whether the unigrams' spare mass is spread over all words, or else goes to `<unk>`.
    pub interpolates_unigrams: bool,
    /// The least number of words that it is spread over.
    pub vocabulary_pad: usize,
    /// A list of words. N-grams that have any other are pruned.
    pub allowed_words: Option<Input>,
    /// Whether `<unk>` in the text is dropped, as `<s>` and `</s>` are.
    pub drops_unknown: bool,
}

impl Default for Lmplz {
    fn default() -> Self {
        Self {
            fallback_discounts: super::Discounts::FALLBACK,
            interpolates_unigrams: true,
            vocabulary_pad: 0,
            allowed_words: None,
            drops_unknown: false,
        }
    }
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self {
            order: 5,
            estimator: Estimator::default(),
            tokenizer: Tokenizer::default(),
            prune: Vec::new(),
            vocabulary: None,
            vocabulary_size: None,
            count_unknown: false,
            length: Length::default(),
            dev: None,
            from_counts: false,
            lmplz: None,
        }
    }
}

impl TrainOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { order, prune, .. } = self;
        if !(1..=MAX_ORDER).contains(order) {
            return Err(Error::option("order", format!("{order} is not from 1 to {MAX_ORDER}")));
        }
        if prune.len() > *order {
            let reason = format!("{} counts are given for a model of order {order}", prune.len());
            return Err(Error::option("prune", reason));
        }
        if !prune.is_sorted() {
            let reason =
                "the counts must not fall as the order rises, since an n-gram needs its parts";
            return Err(Error::option("prune", reason));
        }
        if self.vocabulary_size == Some(0) {
            return Err(Error::option("vocabulary size", "it must be at least 1"));
        }
        if self.from_counts && self.length == Length::Direct {
            return Err(Error::option("length", "counts do not say how long the sentences were"));
        }
        if self.from_counts && self.estimator.needs_tuning() && self.dev.is_none() {
            let reason = message!("counts have no text to tune on. Give one with {}", DEV);
            return Err(Error::option("smoothing", reason));
        }
        let is_usable = |(amount, most): (&f64, u8)| *amount > 0.0 && *amount <= most.into();
        if !self.lmplz.iter().flat_map(|it| it.fallback_discounts.iter().zip(1..)).all(is_usable) {
            return Err(Error::option("discounts", "they must be above 0, and at most 1, 2 and 3"));
        }
        self.estimator.check(*order)
    }

    /// Refuses, before any work is done, options whose model will have no exact ARPA form.
    pub fn check_arpa_form(&self) -> Result<(), Problem> {
        self.estimator.rule(self.order).check_arpa_form(self.length)
    }

    /// The files that it names, which no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let allowed = self.lmplz.iter().flat_map(|lmplz| &lmplz.allowed_words);
        self.vocabulary.iter().chain(&self.dev).chain(allowed).flat_map(Input::paths)
    }

    /// The input as training reads it.
    pub(super) fn readable(&self, input: &Input, runtime: &Runtime) -> Result<Input> {
        if self.from_counts { as_lines(input, self.order, runtime) } else { Ok(input.clone()) }
    }

    pub(super) fn note_unused_dev(&self, needs_tuning: bool, runtime: &Runtime) {
        if self.dev.is_some() && !needs_tuning {
            runtime.note(message!("{} is not used: there is nothing to tune", DEV));
        }
    }

    /// Whether n-grams with `<unk>` are left out.
    pub(super) fn skips_unknown(&self) -> bool {
        (self.vocabulary.is_some() || self.vocabulary_size.is_some()) && !self.count_unknown
    }

    /// The count at or below which n-grams of an order are pruned.
    pub(super) fn prune_threshold(&self, order: usize) -> u64 {
        self.prune.get(order - 1).or(self.prune.last()).copied().unwrap_or(0)
    }
}
