//! A model whose gaps are listed, with the probabilities that the back-off rule gives them.

use std::sync::Arc;

use super::model::Model;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{Load, Lookup, Orders, Shard, Shards};
use crate::{Result, Runtime};

/// Some shards, and their model.
struct WithoutGaps(Arc<dyn Load>, Model);

/// The same n-grams and the prefixes and suffixes that their file left out. Scores stay the same,
/// but those now count in an `ngram_length`, as they do in KenLM.
pub(super) fn without_gaps(mut shards: Shards, runtime: &Runtime) -> Result<Shards> {
    if shards.description.gaps.iter().any(|&gaps| gaps > 0) {
        let model = Model::build(shards.clone(), runtime)?;
        shards.source = Arc::new(WithoutGaps(shards.source, model));
        for (listed, gaps) in shards.description.ngrams.iter_mut().zip(&mut shards.description.gaps)
        {
            *listed += std::mem::take(gaps);
        }
    }
    Ok(shards)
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

impl Load for WithoutGaps {
    fn load(&self, plan: &Plan, index: usize, orders: Orders, shard: &mut Shard) -> Result<()> {
        self.0.load(plan, index, orders, shard).map(|()| self.1.fill_gaps(shard))
    }
}
