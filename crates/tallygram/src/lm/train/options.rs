//! The settings that decide which model is trained.

use crate::input::Input;
use crate::lm::{Estimator, MAX_ORDER};
use crate::text::Tokenizer;
use crate::{Error, Result};

/// Which model to train.
#[derive(Clone, Debug)]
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
    /// A text whose tokens are the model's words, seen in training or not. Any other word is
    /// counted as `<unk>`.
    pub vocabulary: Option<Input>,
    /// How many of the most frequent words to keep, besides `<unk>`, `<s>` and `</s>`. The others
    /// are counted as `<unk>`.
    pub vocabulary_size: Option<usize>,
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
        }
    }
}

impl TrainOptions {
    pub(super) fn check(&self) -> Result<()> {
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
        Ok(())
    }

    /// The count at or below which n-grams of an order are pruned.
    pub(super) fn prune_threshold(&self, order: usize) -> u64 {
        self.prune.get(order - 1).or(self.prune.last()).copied().unwrap_or(0)
    }
}
