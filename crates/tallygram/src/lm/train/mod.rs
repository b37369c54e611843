//! Text to n-gram probabilities, in stages that each work on one shard at a time.
//!
//! | Stage | Takes | Gives |
//! |---|---|---|
//! | [`corpus`] | Text | The vocabulary, and the text as ids |
//! | [`windows`] | Ids | For each shard, every token with its context |
//! | [`count`] | Windows | A tree of counts; the totals that discounts need |
//! | [`estimate`] | Counts and [`formulas`] | Probabilities; back-off weights, posted to other shards |
//! | [`trained`] | Both | A finished shard, whenever a writer asks for it |
//!
//! Stages meet only through tapes, so the same code runs in memory, out of it, and, by way of
//! [`distributed`], on a cluster.

mod backoffs;
pub(crate) mod compare;
mod corpus;
mod count;
mod count_file;
mod counts;
mod distributed;
mod estimate;
mod evidence;
mod formulas;
mod ids;
mod log10;
mod options;
mod pairs;
mod reading;
mod sort;
mod trained;
mod trainer;
mod tune;
mod weights;
mod windows;
mod word_list;

pub use count_file::write_counts;
pub use distributed::{Division, SpreadTraining, Stage};
pub(crate) use estimate::NEVER;
pub use formulas::Discounts;
pub use options::{Lmplz, TrainOptions};
use trained::Trained;
use trainer::Trainer;

use crate::input::{Input, Skipped};
use crate::{Result, Runtime};

/// What training saw and did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrainSummary {
    /// The lines that had words.
    pub sentences: u64,
    /// Their words, and one `</s>` each.
    pub tokens: u64,
    /// The tokens that are outside the vocabulary, or are `<unk>` itself.
    pub unknown_tokens: u64,
    /// The `<s>`s and `</s>`s inside lines, which were dropped.
    pub stray_markers: u64,
    /// What was left out of the input.
    pub skipped: Skipped,
    /// The n-grams that were seen and are not in the model, at each order from 1 up.
    pub pruned: Vec<u64>,
    /// Kneser-Ney's discounts at each order, from 1 up. Other estimators have none.
    pub discounts: Vec<Discounts>,
    /// The tokens that settings were tuned on, if any were.
    pub tuning_tokens: u64,
    /// How many n-grams the largest shard has before pruning. One thread holds it in memory.
    pub largest_shard: u64,
    /// The most scratch space that was in use on disk at once.
    pub scratch_bytes: u64,
}

impl TrainSummary {
    /// What to tell the user, if some order had to do with default discounts.
    #[doc(hidden)]
    pub fn fallback_note(&self) -> Option<String> {
        let fallbacks = || (1u32..).zip(&self.discounts).filter(|(_, each)| each.is_fallback);
        let [one, two, more] = fallbacks().next()?.1.amounts;
        let orders = Vec::from_iter(fallbacks().map(|(order, _)| order.to_string())).join(", ");
        Some(format!(
            "the counts at order {orders} give no usable discounts, \
             so those fall back to {one}, {two} and {more}"
        ))
    }
}

pub(crate) fn train(
    text: &Input,
    options: &TrainOptions,
    runtime: &Runtime,
) -> Result<(Trained, TrainSummary)> {
    options.check()?;
    let (trainer, ids, mut summary) = Trainer::read(text, options, runtime)?;
    let (counted, evidence) = trainer.count_with_evidence(ids, options.estimator.needs_tuning())?;
    let tuned = tune::tune(&options.estimator, options.order, evidence.as_ref());
    summary.tuning_tokens = evidence.map_or(0, |evidence| evidence.len() as u64);
    let trained = trainer.estimate(counted, &tuned, &mut summary)?;
    Ok((trained, summary))
}
