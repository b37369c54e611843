//! The last stage: puts a shard together from its probabilities and the weights sent to it.

use std::ops::RangeInclusive;

use super::backoffs;
use super::estimate::Estimated;
use crate::Result;
use crate::lm::Description;
use crate::lm::plan::Plan;
use crate::lm::shard::{Level, NO_CONTEXT, Shard, Shards};
use crate::text::{Vocabulary, VocabularyBuilder};

pub(in crate::lm) struct Trained {
    pub(super) description: Description,
    pub(super) vocabulary: VocabularyBuilder,
    pub(super) plan: Plan,
    pub(super) estimated: Estimated,
    pub(super) has_pruned: bool,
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

    fn most_threads(&self) -> usize {
        self.most_threads
    }

    fn load(&self, index: usize, orders: RangeInclusive<usize>, shard: &mut Shard) -> Result<()> {
        let (top, last) = (self.description.order(), *orders.end());
        let mut reader = self.estimated.shards[index].reader();
        reader.get_packed(&mut shard.spare.indices[0])?;
        shard.levels.resize_with(last - 1, Level::default);
        for (order, level) in (2..).zip(&mut shard.levels) {
            reader.get_packed(&mut level.words)?;
            reader.get_packed(&mut level.parents)?;
            if orders.contains(&order) || self.has_pruned {
                reader.get_plain(&mut level.probs)?;
            } else {
                reader.skip_plain::<f32>()?;
            }
            level.backoffs.clear();
            level.backoffs.resize(level.len(), NO_CONTEXT);
        }
        let contexts = *orders.start()..=last.min(top - 1);
        backoffs::receive(&self.estimated.backoffs, &self.plan, index, contexts, shard)?;
        if self.has_pruned {
            drop_pruned(shard);
        }
        Ok(())
    }
}

fn drop_pruned(shard: &mut Shard) {
    let [new_indices, new_parents, ..] = &mut shard.spare.indices;
    for (order, Level { words, parents, probs, backoffs }) in (2..).zip(&mut shard.levels) {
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
