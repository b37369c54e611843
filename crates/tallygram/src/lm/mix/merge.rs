//! The mixed probability of each n-gram of one model's shard.

use crate::Result;
use crate::lm::assemble::{Weights, linear};
use crate::lm::score::{BREAK, Batch};
use crate::lm::shard::{Level, Shard, Shards};
use crate::lm::train::NEVER;
use crate::lm::{Model, START_ID, UNKNOWN_ID};

/// ARPA has no room for a probability of 0.
pub(super) fn log10_prob(prob: f64) -> f32 {
    (libm::log10(prob) as f32).clamp(NEVER, 0.0)
}

/// A model within the mixture.
pub(super) struct Part<'a> {
    pub(super) model: &'a Model,
    pub(super) weight: f64,
    pub(super) unknown_share: f64,
    /// By its own ids.
    pub(super) mixed_ids: Vec<u32>,
    /// By the mixture's ids.
    pub(super) own_ids: Vec<u32>,
    /// Whether a context that it does not list changes nothing, nor do any longer ones.
    is_gapless: bool,
}

impl<'a> Part<'a> {
    pub(super) fn new(
        model: &'a Model,
        weight: f64,
        unknown_share: f64,
        mixed_ids: Vec<u32>,
        words: usize,
    ) -> Self {
        let mut own_ids = vec![UNKNOWN_ID; words];
        (0..).zip(&mixed_ids).for_each(|(own, &mixed)| own_ids[mixed as usize] = own);
        let description = model.description();
        let is_gapless = description.gaps.iter().all(|&gaps| gaps == 0);
        Self { model, weight, unknown_share, mixed_ids, own_ids, is_gapless }
    }

    /// What it adds to the probability of one of its words.
    #[inline]
    pub(super) fn weighted(&self, word: u32, log10_prob: f32) -> f64 {
        self.weight * linear(log10_prob) * if word == UNKNOWN_ID { self.unknown_share } else { 1.0 }
    }
}

/// What one model says of an n-gram.
#[derive(Clone, Copy, Default)]
struct Opinion {
    weighted: f64,
    /// Whether an older word could change it.
    is_open: bool,
}

#[derive(Default)]
pub(super) struct Worker {
    pub(super) shard: Shard,
    /// The words of the level's n-grams, by the mixture's ids.
    pub(super) ids: Vec<u32>,
    pub(super) weights: Vec<Weights>,
    weights_below: Vec<Weights>,
    /// For each model, for each n-gram.
    opinions: Vec<[Vec<Opinion>; 2]>,
    sums: Vec<f64>,
    queries: Vec<u32>,
    batch: Batch,
}

impl Worker {
    pub(super) fn load(&mut self, part: &Part, index: usize) -> Result<()> {
        part.model.load(index, 2..=part.model.order(), &mut self.shard)?;
        self.shard.fill_gaps(part.model);
        for (order, Level { words, parents, .. }) in (2..).zip(&mut self.shard.levels) {
            let first_words = if order == 2 { &mut parents[..] } else { &mut [] };
            words
                .iter_mut()
                .chain(first_words)
                .for_each(|word| *word = part.mixed_ids[*word as usize]);
        }
        Ok(())
    }

    /// Fills `ids` and `weights`. Levels must come in turn.
    pub(super) fn mix_level(&mut self, order: usize, parts: &[Part], own: usize, unigrams: &[f32]) {
        let Self { shard, ids, weights, weights_below, opinions, sums, queries, batch } = self;
        let level = &shard.levels[order - 2];
        shard.list_words(order, 0..level.len(), ids);
        let ngrams = || ids.chunks_exact(order).zip(&level.parents);
        sums.clear();
        sums.resize(level.len(), 0.0);
        opinions.resize_with(parts.len(), Default::default);
        for (index, (part, [now, below])) in parts.iter().zip(opinions).enumerate() {
            let last_word = |ngram: &[u32]| part.own_ids[ngram[order - 1] as usize];
            if index == own {
                let weighted = ngrams()
                    .zip(&level.probs)
                    .map(|((ngram, _), &prob)| part.weighted(last_word(ngram), prob));
                sums.iter_mut().zip(weighted).for_each(|(sum, weighted)| *sum += weighted);
                continue;
            }
            std::mem::swap(now, below);
            let inherited = |parent: u32| {
                below.get(parent as usize).filter(|opinion| order > 2 && !opinion.is_open)
            };
            queries.clear();
            for (ngram, _) in ngrams().filter(|(_, parent)| inherited(**parent).is_none()) {
                queries.extend(
                    [BREAK]
                        .into_iter()
                        .chain(ngram.iter().map(|&word| part.own_ids[word as usize])),
                );
            }
            batch.look_up(part.model.view(), queries);
            let mut answers =
                batch.probs.chunks_exact(order + 1).zip(batch.lengths.chunks_exact(order + 1));
            now.clear();
            now.extend(ngrams().map(|(ngram, &parent)| {
                inherited(parent).copied().unwrap_or_else(|| {
                    let (probs, lengths) = answers.next().expect("it was asked");
                    let is_open = usize::from(lengths[order - 1]) == order - 1 || !part.is_gapless;
                    Opinion { weighted: part.weighted(last_word(ngram), probs[order]), is_open }
                })
            }));
            sums.iter_mut().zip(&*now).for_each(|(sum, opinion)| *sum += opinion.weighted);
        }
        std::mem::swap(weights, weights_below);
        weights.clear();
        weights.extend(ngrams().zip(&*sums).map(|((ngram, &parent), &sum)| {
            let shorter = if order == 2 {
                unigrams[ngram[1] as usize]
            } else {
                weights_below[parent as usize][0]
            };
            // Some tools give `<s>` a probability, which must not count as a context's mass.
            [if ngram[order - 1] == START_ID { NEVER } else { log10_prob(sum) }, shorter]
        }));
    }
}
