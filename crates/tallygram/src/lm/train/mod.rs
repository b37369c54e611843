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
mod count_list;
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
mod summary;
mod trained;
mod trainer;
mod tune;
mod weights;
mod windows;
mod word_list;

pub use count_file::write_counts;
pub use distributed::{Division, SpreadTraining, Stage};

pub use formulas::Discounts;
pub use options::{Lmplz, TrainOptions};
pub use summary::TrainSummary;
use trainer::Trainer;

use crate::input::Input;
use crate::lm::{Model, Ngrams};
use crate::{Result, Runtime};

impl Ngrams {
    /// Estimates a model from text.
    pub fn train(
        text: &Input,
        options: &TrainOptions,
        runtime: &Runtime,
    ) -> Result<(Self, TrainSummary)> {
        let needs_tuning = options.estimator.needs_tuning();
        options.check()?;
        options.note_unused_dev(needs_tuning, runtime);
        let (trainer, ids) = Trainer::read(text, options, runtime)?;
        let (counted, evidence) = trainer.count_with_evidence(ids, needs_tuning)?;
        let tuned = tune::tune(&options.estimator, options.order, evidence.as_ref());
        let tuning_tokens = evidence.map_or(0, |evidence| evidence.len() as u64);
        let recipe = trainer.recipe(tuned, &counted.counts_of_counts);
        let (shards, summary) = trainer.estimate(counted, &recipe)?;
        summary.note_surprises(runtime);
        Ok((Self::of(shards), TrainSummary { tuning_tokens, ..summary }))
    }
}

impl Model {
    /// Estimates a model from text. To write it straight to a file, use [`Ngrams::train`].
    pub fn train(text: &Input, options: &TrainOptions, runtime: &Runtime) -> Result<Self> {
        Ngrams::train(text, options, runtime)?.0.into_model(runtime)
    }
}
