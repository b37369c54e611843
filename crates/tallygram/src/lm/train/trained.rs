//! The last stage: puts a shard together from its probabilities and the weights sent to it.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::backoffs;
use super::corpus::Words;
use super::estimate::Estimated;
use crate::lm::Description;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Level, NO_CONTEXT, Shard, Shards};
use crate::store::Tape;
use crate::text::Vocabulary;
use crate::{Result, Runtime};

pub(crate) struct Trained {
    pub(super) description: Description,
    pub(super) vocabulary: Arc<dyn Words>,
    pub(super) plan: Plan,
    pub(super) estimated: Estimated,
    pub(super) most_threads: usize,
}

impl Shards for Trained {
    fn description(&self) -> &Description {
        &self.description
    }

    fn vocabulary(&self) -> Vocabulary<'_> {
        self.vocabulary.view()
    }

    fn unigram(&self, word: u32) -> (f32, f32) {
        (
            self.estimated.unigram_probs[word as usize],
            self.estimated.unigram_backoffs[word as usize],
        )
    }

    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn limit(&self, runtime: &Runtime) -> Runtime {
        runtime.fitting(self.most_threads as u64, 1)
    }

    fn discard(&self, shards: Range<usize>) {
        let inboxes = &self.estimated.backoffs[backoffs::inboxes_of(shards.clone())];
        self.estimated.shards[shards].iter().chain(inboxes).for_each(Tape::discard);
    }

    fn load(&self, index: usize, orders: RangeInclusive<usize>, shard: &mut Shard) -> Result<()> {
        let (top, last) = (self.description.order(), *orders.end());
        let mut reader = self.estimated.shards[index].reader();
        reader.get_packed(&mut shard.spare.indices[0])?;
        shard.levels.resize_with(last - 1, Level::default);
        for (order, level) in (2..).zip(&mut shard.levels) {
            reader.get_packed(&mut level.words)?;
            reader.get_packed(&mut level.parents)?;
            if orders.contains(&order) || self.estimated.has_dropped {
                reader.get_plain(&mut level.probs)?;
            } else {
                reader.skip_plain::<f32>()?;
            }
            level.backoffs.clear();
            level.backoffs.resize(level.len(), NO_CONTEXT);
        }
        let contexts = *orders.start()..=last.min(top - 1);
        backoffs::receive(&self.estimated.backoffs, &self.plan, index, contexts, shard)?;
        if self.estimated.has_dropped {
            shard.drop_gaps();
        }
        Ok(())
    }
}
