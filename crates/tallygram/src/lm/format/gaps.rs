//! A model whose gaps are listed, with the probabilities that the back-off rule gives them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::Result;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Listing, Shard, Shards};
use crate::lm::{Description, Model};
use crate::store::Scratch;
use crate::text::Vocabulary;

pub(crate) struct WithoutGaps {
    shards: Arc<dyn Shards>,
    scorer: Model,
    description: Description,
}

impl WithoutGaps {
    /// `scorer` is the model of `shards`.
    pub(crate) fn new(shards: Arc<dyn Shards>, scorer: Model) -> Self {
        let mut description = scorer.description().clone();
        for (listed, gaps) in description.ngrams.iter_mut().zip(&mut description.gaps) {
            *listed += std::mem::take(gaps);
        }
        Self { shards, scorer, description }
    }
}

impl Shards for WithoutGaps {
    fn description(&self) -> &Description {
        &self.description
    }

    fn vocabulary(&self) -> Vocabulary<'_> {
        self.shards.vocabulary()
    }

    fn unigram(&self, word: u32) -> (f32, f32) {
        self.shards.unigram(word)
    }

    fn plan(&self) -> &Plan {
        self.shards.plan()
    }

    fn most_threads(&self) -> usize {
        self.shards.most_threads()
    }

    fn load(&self, index: usize, orders: RangeInclusive<usize>, shard: &mut Shard) -> Result<()> {
        self.shards.load(index, orders, shard)?;
        shard.fill_gaps(&self.scorer);
        Ok(())
    }

    fn listing(&self) -> Option<&Listing> {
        self.shards.listing()
    }

    fn scratch(&self) -> Option<&Scratch> {
        self.shards.scratch()
    }
}
