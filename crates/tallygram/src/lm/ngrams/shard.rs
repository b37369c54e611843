//! The form in which n-grams pass from whatever makes them to whatever writes them.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::plan::Plan;
use super::sentences::MARKERS;
use crate::lm::Description;
use crate::store::{Scratch, Tape, TapeReader};
use crate::text::{Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime};

/// The probability of an n-gram that is not in the model, and is there only to lead to longer
/// ones. ARPA files leave such gaps.
pub(crate) const GAP: f32 = f32::NAN;

/// What ARPA files give as the log probability of `<s>`, which is never predicted.
pub(crate) const NEVER: f32 = -99.0;

/// The back-off weight of an n-gram that is the context of no other, and so can be forgotten by
/// a decoder's state. Any other weight of zero is positive.
pub(crate) const NO_CONTEXT: f32 = -0.0;

#[inline(always)]
pub(crate) fn is_context(backoff: f32) -> bool {
    backoff.to_bits() != NO_CONTEXT.to_bits()
}

/// The n-grams of one order in a shard. Weights are in log10.
#[derive(Default)]
pub(crate) struct Level {
    /// An n-gram's oldest word. For a bigram: its last word.
    pub(crate) words: Vec<u32>,
    /// The index of the rest of the n-gram in the level below. For a bigram: its first word.
    pub(crate) parents: Vec<u32>,
    pub(crate) probs: Vec<f32>,
    pub(crate) backoffs: Vec<f32>,
}

impl Level {
    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.parents.clear();
        self.probs.clear();
        self.backoffs.clear();
    }

    pub(crate) fn put(&self, tape: &mut Tape) -> Result<()> {
        tape.put_packed(&self.words)?;
        tape.put_packed(&self.parents)?;
        tape.put_plain(&self.probs)?;
        tape.put_plain(&self.backoffs)
    }

    pub(crate) fn get(&mut self, reader: &mut TapeReader) -> Result<()> {
        reader.get_packed(&mut self.words)?;
        reader.get_packed(&mut self.parents)?;
        reader.get_plain(&mut self.probs)?;
        reader.get_plain(&mut self.backoffs)
    }
}

/// A tree of n-grams that grow to the left from the bigrams of one block; see [`Plan`].
#[derive(Default)]
pub(crate) struct Shard {
    /// From the bigrams up.
    pub(crate) levels: Vec<Level>,
    /// Buffers for the source's own use.
    pub(crate) spare: Spare,
}

#[derive(Default)]
pub(crate) struct Spare {
    pub(crate) indices: [Vec<u32>; 4],
    pub(crate) hashes: [Vec<u64>; 2],
    pub(crate) weights: Vec<f32>,
}

impl Shard {
    /// Calls `visit` with each word of an n-gram, oldest first.
    #[inline(always)]
    pub(crate) fn for_each_word(&self, order: usize, mut index: usize, mut visit: impl FnMut(u32)) {
        for level in self.levels[1..order - 1].iter().rev() {
            visit(level.words[index]);
            index = level.parents[index] as usize;
        }
        visit(self.levels[0].parents[index]);
        visit(self.levels[0].words[index]);
    }

    /// Replaces `ids` by the words of some n-grams of an order, one after another.
    pub(crate) fn list_words(
        &self,
        order: usize,
        indices: impl ExactSizeIterator<Item = usize>,
        ids: &mut Vec<u32>,
    ) {
        ids.resize(indices.len() * order, 0);
        for (index, ngram) in indices.zip(ids.chunks_exact_mut(order)) {
            let mut places = ngram.iter_mut();
            self.for_each_word(order, index, |word| {
                *places.next().expect("it has `order` words") = word
            });
        }
    }

    /// Removes the n-grams that have a [`GAP`], which no others may end with.
    pub(crate) fn drop_gaps(&mut self) {
        let [new_indices, new_parents, ..] = &mut self.spare.indices;
        for (order, Level { words, parents, probs, backoffs }) in (2..).zip(&mut self.levels) {
            std::mem::swap(new_indices, new_parents);
            new_indices.resize(words.len(), 0);
            let mut kept = 0;
            for index in 0..words.len() {
                new_indices[index] = kept as u32;
                parents[kept] =
                    if order == 2 { parents[index] } else { new_parents[parents[index] as usize] };
                (words[kept], probs[kept], backoffs[kept]) =
                    (words[index], probs[index], backoffs[index]);
                kept += usize::from(!probs[index].is_nan());
            }
            [words, parents].into_iter().for_each(|column| column.truncate(kept));
            [probs, backoffs].into_iter().for_each(|column| column.truncate(kept));
        }
    }
}

/// How a file had its 1-grams, which is how KenLM numbers words.
pub(crate) struct Listing {
    /// The id of each in turn.
    pub(crate) ids: Vec<u32>,
    /// For each marker, whether it was not among them.
    pub(crate) lacks: [bool; MARKERS.len()],
}

/// Some of the orders of a model.
pub(crate) type Orders = RangeInclusive<usize>;

/// A whole model, as its unigrams and its shards. Clones share all that is large.
#[derive(Clone)]
pub(crate) struct Shards {
    pub(crate) description: Description,
    pub(crate) words: Arc<dyn Words>,
    /// Each word's probability and back-off weight.
    pub(crate) unigrams: Arc<[[f32; 2]]>,
    pub(crate) plan: Plan,
    pub(crate) source: Arc<dyn Load>,
    /// How many threads can work on shards without passing the memory limit.
    pub(crate) most_threads: usize,
    /// How its file had its words, if that is not the order of their ids.
    pub(crate) listing: Option<Arc<Listing>>,
    /// The storage that it lies in, which a writer can share.
    pub(crate) scratch: Option<Scratch>,
}

impl Shards {
    pub(crate) fn new(
        description: Description,
        words: Arc<dyn Words>,
        unigrams: Arc<[[f32; 2]]>,
        plan: Plan,
        source: impl Load + 'static,
    ) -> Self {
        let (source, most_threads) = (Arc::new(source), usize::MAX);
        Self {
            description,
            words,
            unigrams,
            plan,
            source,
            most_threads,
            listing: None,
            scratch: None,
        }
    }

    pub(crate) fn load(&self, index: usize, orders: Orders, shard: &mut Shard) -> Result<()> {
        self.source.load(&self.plan, index, orders, shard)
    }

    pub(crate) fn limit(&self, runtime: &Runtime) -> Runtime {
        runtime.fitting(self.most_threads as u64, 1)
    }
}

/// Where a model's shards come from.
pub(crate) trait Load: Send + Sync {
    /// Replaces `shard` by one of them, with weights for `orders` and with words up to the last of
    /// those.
    fn load(&self, plan: &Plan, index: usize, orders: Orders, shard: &mut Shard) -> Result<()>;

    /// Says that the shards of a block will never be loaded again.
    fn discard(&self, _shards: Range<usize>) {}
}

/// A vocabulary, in memory or in a file.
pub(crate) trait Words: Send + Sync {
    fn view(&self) -> Vocabulary<'_>;
}

impl Words for VocabularyBuilder {
    fn view(&self) -> Vocabulary<'_> {
        self.view()
    }
}

/// A model that answers for one n-gram at a time. Weights are in log10.
pub(crate) trait Lookup: Sync {
    /// The probability of the last of some words after the others alone.
    fn prob_of(&self, words: &[u32]) -> f32;

    /// The back-off weight of a context.
    fn backoff_of(&self, words: &[u32]) -> f32;
}

/// Tells threads which of them is the last to finish with a group of shards.
pub(crate) struct Countdown(Vec<AtomicUsize>);

impl Countdown {
    pub(crate) fn of(groups: impl Iterator<Item = Range<usize>>) -> Self {
        Self(groups.map(|shards| shards.len().into()).collect())
    }

    /// Counts one shard of a group as done.
    pub(crate) fn was_last(&self, group: usize) -> bool {
        self.0[group].fetch_sub(1, Ordering::AcqRel) == 1
    }
}
