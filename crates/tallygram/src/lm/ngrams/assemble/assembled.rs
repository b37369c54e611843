//! A model once it has been assembled.

use std::ops::Range;

use super::close::Closed;
use crate::Result;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Level, Load, Orders, Shard};
use crate::store::Tape;

impl Load for Closed {
    fn discard(&self, shards: Range<usize>) {
        self.levels.iter().flat_map(|tapes| &tapes[shards.clone()]).for_each(Tape::discard);
    }

    fn load(&self, plan: &Plan, index: usize, orders: Orders, shard: &mut Shard) -> Result<()> {
        shard.levels.resize_with(orders.end() - 1, Level::default);
        for ((order, level), tapes) in (2..).zip(&mut shard.levels).zip(&self.levels) {
            let holder = if order == 2 { plan.bigram_holder(index) } else { index };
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
