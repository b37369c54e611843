//! What training saw and did.

use serde::{Deserialize, Serialize};

use super::Discounts;
use crate::input::Skipped;
use crate::lm::Estimator;
use crate::lm::ngrams::description::sizes;
use crate::{Runtime, Summary};

/// What training saw and did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrainSummary {
    /// The lines that had words.
    pub sentences: u64,
    /// Their words, and one `</s>` each.
    pub tokens: u64,
    /// The tokens that are outside the vocabulary, or are `<unk>` itself.
    pub unknown_tokens: u64,
    /// The `<s>`s and `</s>`s inside lines, which were dropped.
    pub stray_markers: u64,
    /// What was left out of the input.
    pub skipped: Skipped,
    /// How the counts became probabilities, with any tuned settings filled in, if they did.
    pub estimator: Option<Estimator>,
    /// The n-grams that were written, at each order from 1 up.
    pub ngrams: Vec<u64>,
    /// The n-grams that were seen and are not in the model, at each order from 1 up.
    pub pruned: Vec<u64>,
    /// Kneser-Ney's discounts at each order, from 1 up. Other estimators have none.
    pub discounts: Vec<Discounts>,
    /// The tokens that settings were tuned on, if any were.
    pub tuning_tokens: u64,
    /// How many n-grams the largest shard has before pruning. One thread holds it in memory.
    pub largest_shard: u64,
    /// The most scratch space that was in use on disk at once.
    pub scratch_bytes: u64,
}

impl TrainSummary {
    /// All that, under its keys.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary
            .count("sentences", self.sentences)
            .count("tokens", self.tokens)
            .rare_count("unknown_tokens", self.unknown_tokens)
            .rare_count("dropped_markers", self.stray_markers)
            .fact("skipped_invalid", self.skipped.invalid)
            .fact("records_without_text", self.skipped.without_text);
        if self.estimator.is_some() {
            summary.append(Estimator::summary(self.estimator.as_ref()));
        }
        summary
            .rare_count("tuning_tokens", self.tuning_tokens)
            .append(sizes(&self.ngrams, &self.pruned))
            .fact("discounts", Vec::from_iter(self.discounts.iter().map(|it| it.amounts.to_vec())))
            .fact("largest_shard", self.largest_shard);
        match self.scratch_bytes {
            0 => summary.fact("scratch_bytes", 0u64),
            bytes => summary.size("scratch_bytes", "scratch space", bytes),
        };
        summary
    }

    /// Says so if the model had to do without sentences, or some order with default discounts.
    pub(super) fn note_surprises(&self, runtime: &Runtime) {
        if self.sentences == 0 {
            runtime.note("the counts have no </s>, so it is as probable as an unseen word");
        }
        let fallbacks = || (1u32..).zip(&self.discounts).filter(|(_, each)| each.is_fallback);
        let Some([one, two, more]) = fallbacks().next().map(|it| it.1.amounts) else { return };
        let orders = Vec::from_iter(fallbacks().map(|(order, _)| order.to_string())).join(", ");
        runtime.note(format!(
            "the counts at order {orders} give no usable discounts, \
             so those fall back to {one}, {two} and {more}"
        ));
    }
}
