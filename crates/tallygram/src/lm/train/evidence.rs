//! What the training counts say about each token of a held-out text. Tuning needs nothing else.

use std::collections::BTreeMap;

use super::TrainOptions;
use crate::Result;
use crate::lm::ngrams::shard::{Shard, Shards, is_context};
use crate::lm::{END_ID, Length, MAX_ORDER, Model, START_ID, State, UNKNOWN_ID};

/// A token after one of its contexts.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// c(h w)
    pub(super) count: f32,
    /// c(h)
    pub(super) total: f32,
}

/// The training n-grams of one order.
#[derive(Default)]
pub(super) struct Census {
    /// How many have each count above 0.
    pub(super) by_count: BTreeMap<u64, u64>,
    pub(super) contexts: u64,
}

pub(super) struct Evidence {
    /// V.
    pub(super) outcomes: f64,
    /// From order 1 up.
    pub(super) census: Vec<Census>,
    /// For each token, its contexts from the empty one up, as far as its sentence goes back.
    seen: Vec<Seen>,
    ends: Vec<usize>,
    training_tokens: f64,
}

impl Evidence {
    /// `counts` is a model whose probabilities are counts, and whose weights are totals.
    pub(super) fn new(counts: &Shards, outcomes: usize) -> Result<Self> {
        let (order, plan) = (counts.description.order(), &counts.plan);
        let mut census: Vec<_> = (0..=order).map(|_| Census::default()).collect();
        census[0].contexts = 1;
        let mut add = |order: usize, weights: &mut dyn Iterator<Item = (f32, f32)>| {
            let mut small = [0; 16];
            for (count, total) in weights.filter(|weights| weights.0 > 0.0 || is_context(weights.1))
            {
                match small.get_mut(count as usize) {
                    Some(ngrams) => *ngrams += 1,
                    None => *census[order - 1].by_count.entry(count as u64).or_default() += 1,
                }
                census[order].contexts += u64::from(is_context(total));
            }
            (1..).zip(&small[1..]).for_each(|(count, ngrams)| {
                *census[order - 1].by_count.entry(count).or_default() += ngrams
            });
        };
        let unigrams = || counts.unigrams.iter().map(|&[count, total]| (count, total));
        add(1, &mut unigrams());
        let mut shard = Shard::default();
        for index in 0..plan.shard_count() {
            counts.load(index, 2..=order, &mut shard)?;
            let shared = usize::from(!plan.holds_bigrams(index));
            for (order, level) in (2..).zip(&shard.levels).skip(shared) {
                add(order, &mut level.probs.iter().copied().zip(level.backoffs.iter().copied()));
            }
        }
        let training_tokens = unigrams().map(|(count, _)| f64::from(count.max(0.0))).sum();
        let (seen, ends) = Default::default();
        Ok(Self { outcomes: outcomes as f64, census, seen, ends, training_tokens })
    }

    /// Looks sentences of ids up in that model.
    pub(super) fn observe(
        &mut self,
        counts: &Model,
        ids: &[u32],
        options: &TrainOptions,
    ) -> Result<()> {
        let start: State<{ MAX_ORDER - 1 }> = counts.start()?;
        let (mut state, mut history) = (start, 0);
        for &word in ids {
            if word == START_ID {
                (state, history) = (start, 1);
            } else if word == UNKNOWN_ID && options.skips_unknown() {
                counts.advance(&mut state, word);
                history += 1;
            } else if word != END_ID || options.length == Length::EndMarker {
                for context in 0..=history.min(counts.order() - 1) {
                    let total = match context {
                        0 => Some(self.training_tokens as f32),
                        _ => state.backoffs().get(context - 1).copied(),
                    };
                    self.seen.push(total.map_or_else(Seen::default, |total| {
                        let score = counts.advance(&mut state.truncated(context), word);
                        let is_listed = usize::from(score.ngram_length) == context + 1;
                        Seen { count: if is_listed { score.log10_prob } else { 0.0 }, total }
                    }));
                }
                self.ends.push(self.seen.len());
                counts.advance(&mut state, word);
                history += 1;
            }
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Each token's contexts in a model of the given order.
    pub(super) fn tokens(&self, order: usize) -> impl Iterator<Item = &[Seen]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            let start = std::mem::replace(&mut start, end);
            &self.seen[start..end.min(start + order)]
        })
    }
}
