//! The mixed probability of each n-gram of one model's shard.

use crate::Result;
use crate::lm::ngrams::assemble::{Weights, linear};
use crate::lm::ngrams::description::Rule;
use crate::lm::ngrams::shard::{Level, NEVER, Shard};
use crate::lm::query::score::{BREAK, Batch};

use crate::lm::{END_ID, Model, START_ID, UNKNOWN_ID};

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

    /// What the unigram probabilities of its words, and of those that it lacks, are multiplied by.
    ///
    /// A model that was trained with `<unk>` lists it after most contexts, so its unigram is seldom
    /// used, and under Kneser-Ney is a tenth of its frequency. In the mixture those n-grams serve
    /// none of the words that the model lacks. They back off, and so compete with its other words
    /// for what a context leaves over: this gives them their part of that, on average.
    pub(super) fn unigram_scales(&self) -> (f64, f64) {
        let (model, (unknown, backoff)) = (self.model, self.model.unigram(UNKNOWN_ID));
        let lacks_words = self.mixed_ids.len() < self.own_ids.len();
        if !lacks_words || backoff == 0.0 || model.description().rule != Rule::BackOff {
            return (1.0, 1.0);
        }
        let (unknown, words) = (linear(unknown), 0..self.mixed_ids.len() as u32);
        let mut batch = Batch::default();
        let queries = Vec::from_iter(words.clone().flat_map(|word| [BREAK, word, UNKNOWN_ID]));
        batch.look_up(model.view(), &queries);
        let (mut for_unknown, mut for_known) = (0.0, 0.0);
        for (word, probs) in words.zip(batch.probs.chunks_exact(3)) {
            if word != START_ID && word != END_ID {
                let (prob, backoff) = model.unigram(word);
                for_unknown += linear(prob) * linear(probs[2]);
                for_known += linear(prob) * linear(backoff) * (1.0 - unknown);
            }
        }
        let share = for_unknown / (for_unknown + for_known);
        if 0.0 < unknown && unknown < share && share < 1.0 {
            ((1.0 - share) / (1.0 - unknown), share / unknown)
        } else {
            (1.0, 1.0)
        }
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
        part.model.load(index, &mut self.shard)?;
        part.model.fill_gaps(&mut self.shard);
        for (order, Level { words, parents, .. }) in (2..).zip(&mut self.shard.levels) {
            let first_words = if order == 2 { &mut parents[..] } else { &mut [] };
            for word in words.iter_mut().chain(first_words) {
                *word = part.mixed_ids[*word as usize];
            }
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
                queries.push(BREAK);
                queries.extend(ngram.iter().map(|&word| part.own_ids[word as usize]));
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
            let shorter = match order {
                2 => unigrams[ngram[1] as usize],
                _ => weights_below[parent as usize][0],
            };
            // Some tools give `<s>` a probability, which must not count as a context's mass.
            [if ngram[order - 1] == START_ID { NEVER } else { log10_prob(sum) }, shorter]
        }));
    }
}
