//! A model whose gaps are listed, with the probabilities that the back-off rule gives them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Listing, Lookup, Shard, Shards};
use crate::lm::{Description, Model};
use crate::store::Scratch;
use crate::text::Vocabulary;
use crate::{Result, Runtime};

struct WithoutGaps {
    shards: Arc<dyn Shards>,
    scorer: Model,
    description: Description,
}

/// The same n-grams and the prefixes and suffixes that their file left out. Scores stay the same,
/// but those now count in an `ngram_length`, as they do in KenLM.
pub(super) fn without_gaps(
    shards: Arc<dyn Shards>,
    description: &mut Description,
    runtime: &Runtime,
) -> Result<Arc<dyn Shards>> {
    if description.gaps.iter().all(|&gaps| gaps == 0) {
        return Ok(shards);
    }
    let scorer = Model::build(shards.clone(), description, runtime)?;
    for (listed, gaps) in description.ngrams.iter_mut().zip(&mut description.gaps) {
        *listed += std::mem::take(gaps);
    }
    Ok(Arc::new(WithoutGaps { shards, scorer, description: description.clone() }))
}

impl Model {
    /// Gives the gaps of a shard their probabilities. It must have this model's words.
    pub(crate) fn fill_gaps(&self, shard: &mut Shard) {
        let (mut ids, gaps) = (Vec::new(), &self.description().gaps);
        for order in (2..=shard.levels.len() + 1).filter(|order| gaps[order - 1] > 0) {
            for index in 0..shard.levels[order - 2].probs.len() {
                if shard.levels[order - 2].probs[index].is_nan() {
                    shard.list_words(order, index..index + 1, &mut ids);
                    shard.levels[order - 2].probs[index] = self.view().prob_of(&ids);
                }
            }
        }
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

    fn limit(&self, runtime: &Runtime) -> Runtime {
        self.shards.limit(runtime)
    }

    fn load(&self, index: usize, orders: RangeInclusive<usize>, shard: &mut Shard) -> Result<()> {
        self.shards.load(index, orders, shard)?;
        self.scorer.fill_gaps(shard);
        Ok(())
    }

    fn listing(&self) -> Option<&Listing> {
        self.shards.listing()
    }

    fn scratch(&self) -> Option<&Scratch> {
        self.shards.scratch()
    }
}
