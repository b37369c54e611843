//! The last stage: puts a shard together from its probabilities and the weights sent to it.

use std::ops::Range;

use super::backoffs;
use super::estimate::Estimated;
use crate::Result;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Level, Load, NO_CONTEXT, Orders, Shard};
use crate::store::Tape;

impl Load for Estimated {
    fn discard(&self, shards: Range<usize>) {
        let inboxes = &self.backoffs[backoffs::inboxes_of(shards.clone())];
        self.shards[shards].iter().chain(inboxes).for_each(Tape::discard);
    }

    fn load(&self, plan: &Plan, index: usize, orders: Orders, shard: &mut Shard) -> Result<()> {
        let (top, last) = (self.sizes.len(), *orders.end());
        let mut reader = self.shards[index].reader();
        reader.get_packed(&mut shard.spare.indices[0])?;
        shard.levels.resize_with(last - 1, Level::default);
        for (order, level) in (2..).zip(&mut shard.levels) {
            reader.get_packed(&mut level.words)?;
            reader.get_packed(&mut level.parents)?;
            if orders.contains(&order) || self.has_dropped {
                reader.get_plain(&mut level.probs)?;
            } else {
                reader.skip_plain::<f32>()?;
            }
            level.backoffs.clear();
            level.backoffs.resize(level.len(), NO_CONTEXT);
        }
        let contexts = *orders.start()..=last.min(top - 1);
        backoffs::receive(&self.backoffs, plan, index, contexts, shard)?;
        if self.has_dropped {
            shard.drop_gaps();
        }
        Ok(())
    }
}
