//! The tasks that lead from counts to weights.

use std::ops::Range;
use std::sync::Arc;

use super::{Settled, Stage, TrainSummary, counting};
use crate::lm::ngrams::shard::Shards;
use crate::lm::train::counts::CountsOfCounts;
use crate::lm::train::estimate::{self, Estimated, Recipe, Size};

use crate::Result;
use crate::lm::train::tune::tune;
use crate::lm::train::{backoffs, count};
use crate::store::{BundleWriter, Name};

const COUNTS_OF_COUNTS: Name = *b"tall";
const LARGEST_SHARD: Name = *b"larg";
const UNIGRAM_PROBS: Name = *b"ulog";
const LINEAR_UNIGRAMS: Name = *b"ulin";
const UNIGRAM_BACKOFFS: Name = *b"ubac";
const SIZES: Name = *b"size";
const SHARDS: Name = *b"shrd";
const INBOXES: Name = *b"inbx";

/// The estimator, fitted to the totals of all shards.
fn recipe<'a>(Settled { trainer, .. }: &'a Settled, counts: &[CountsOfCounts]) -> Recipe<'a> {
    trainer.recipe(tune(&trainer.options.estimator, trainer.options.order, None), counts)
}

pub(super) fn sum_totals(settled: &Settled, out: &mut BundleWriter) -> Result<()> {
    let mut totals = counting::totals(settled)?;
    let unigrams = count::unigrams(settled.word_counts()?, &mut totals, settled.trainer.options);
    let (probs, linear) = estimate::unigrams(&unigrams, &recipe(settled, &totals.orders));
    out.put(COUNTS_OF_COUNTS, &totals.orders)?;
    out.put(LARGEST_SHARD, &[totals.largest_shard])?;
    out.put(UNIGRAM_PROBS, &probs)?;
    out.put(LINEAR_UNIGRAMS, &linear)
}

pub(super) fn estimate(settled: &Settled, partition: usize, out: &mut BundleWriter) -> Result<()> {
    let (trainer, plan) = (&settled.trainer, &settled.layout.plan);
    let (totals, shards) = (settled.folder.read(Stage::Totals, 0)?, settled.shards(partition));
    let (bigrams, higher) = counting::counts(settled, partition)?;
    let higher = higher.into_iter().map(Arc::new).enumerate();
    let estimated = estimate::shards(
        (plan, &bigrams),
        higher.filter(|(shard, _)| shards.contains(shard)).collect(),
        totals.get(LINEAR_UNIGRAMS)?,
        &recipe(settled, totals.get(COUNTS_OF_COUNTS)?),
        &trainer.budget.scratch,
        &trainer.limit_to_shards(plan, totals.get(LARGEST_SHARD)?[0]),
    )?;
    out.put(SIZES, &estimated.sizes[1..])?;
    let words = plan.words_of(plan.blocks_held_by(shards));
    out.put(UNIGRAM_BACKOFFS, &estimated.unigram_backoffs[words])?;
    out.put_tapes(SHARDS, estimated.shards)?;
    out.put_tapes(INBOXES, estimated.backoffs)
}

/// The part of the model that is loaded.
pub(super) enum Wanted {
    Shards(Range<usize>),
    Unigrams,
}

pub(super) fn trained(settled: &Settled, wanted: Wanted) -> Result<(Shards, TrainSummary)> {
    let (Settled { folder, trainer, .. }, plan) = (settled, &settled.layout.plan);
    let (totals, scratch) = (folder.read(Stage::Totals, 0)?, &trainer.budget.scratch);
    let recipe = recipe(settled, totals.get(COUNTS_OF_COUNTS)?);
    let mut estimated = Estimated {
        shards: scratch.tapes(plan.shard_count()),
        backoffs: scratch.tapes(backoffs::inboxes_of(0..plan.shard_count()).end),
        ..Estimated::new(&recipe, trainer.words.view().len())
    };
    let mut next_word = 0;
    folder.read_each(Stage::Estimate, 0..settled.outline.partitions, trainer.runtime, |file| {
        for (sum, &size) in estimated.sizes[1..].iter_mut().zip(file.get::<Size>(SIZES)?) {
            *sum += size;
        }
        match &wanted {
            Wanted::Shards(shards) => {
                file.lend(SHARDS, shards.clone(), &mut estimated.shards)?;
                let mut receive = |inboxes| file.lend(INBOXES, inboxes, &mut estimated.backoffs);
                backoffs::inboxes_read_by(plan, shards.clone()).try_for_each(&mut receive)
            }
            Wanted::Unigrams => {
                let weights = file.get(UNIGRAM_BACKOFFS)?;
                estimated.unigram_backoffs[next_word..][..weights.len()].copy_from_slice(weights);
                next_word += weights.len();
                Ok(())
            }
        }
    })?;
    if matches!(wanted, Wanted::Unigrams) {
        estimated.unigram_probs = totals.get(UNIGRAM_PROBS)?.to_vec();
    }
    trainer.assemble(plan.clone(), estimated, &recipe, totals.get(LARGEST_SHARD)?[0])
}
