//! A model once it has been assembled.

use std::ops::{Range, RangeInclusive};

use crate::lm::Description;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Level, Listing, Shard, Shards};
use crate::store::{Scratch, Tape};
use crate::text::{Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime};

pub(crate) struct Assembled {
    pub(crate) description: Description,
    pub(super) vocabulary: VocabularyBuilder,
    pub(super) unigrams: Vec<[f32; 2]>,
    pub(super) plan: Plan,
    /// As in [`Closed`](super::close::Closed).
    pub(super) levels: Vec<Vec<Tape>>,
    pub(crate) listing: Option<Listing>,
    pub(super) scratch: Scratch,
    pub(super) most_threads: usize,
}

impl Shards for Assembled {
    fn description(&self) -> &Description {
        &self.description
    }

    fn vocabulary(&self) -> Vocabulary<'_> {
        self.vocabulary.view()
    }

    fn unigram(&self, word: u32) -> (f32, f32) {
        self.unigrams[word as usize].into()
    }

    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn limit(&self, runtime: &Runtime) -> Runtime {
        runtime.fitting(self.most_threads as u64, 1)
    }

    fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    fn scratch(&self) -> Option<&Scratch> {
        Some(&self.scratch)
    }

    fn discard(&self, shards: Range<usize>) {
        self.levels.iter().flat_map(|tapes| &tapes[shards.clone()]).for_each(Tape::discard);
    }

    fn load(&self, index: usize, orders: RangeInclusive<usize>, shard: &mut Shard) -> Result<()> {
        shard.levels.resize_with(orders.end() - 1, Level::default);
        for ((order, level), tapes) in (2..).zip(&mut shard.levels).zip(&self.levels) {
            let holder = if order == 2 { self.plan.bigram_holder(index) } else { index };
            let mut reader = tapes[holder].reader();
            level.clear();
            reader.get_packed(&mut level.words)?;
            reader.get_packed(&mut level.parents)?;
            if orders.contains(&order) {
                let weights = &mut shard.spare.weights;
                weights.resize(2 * reader.get::<u64>()? as usize, 0.0);
                reader.read(bytemuck::cast_slice_mut(weights))?;
                level.probs.extend(weights.as_chunks().0.iter().map(|&[prob, _]| prob));
                level.backoffs.extend(weights.as_chunks().0.iter().map(|&[_, backoff]| backoff));
            }
        }
        Ok(())
    }
}
