//! The tasks that lead from counts to weights.

use std::ops::Range;
use std::sync::Arc;

use super::folder::Folder;
use super::{Settled, Stage, TrainSummary, counting};
use crate::lm::ngrams::shard::Shards;
use crate::lm::train::counts::CountsOfCounts;
use crate::lm::train::estimate::{self, Estimated, Size};
use crate::lm::train::formulas::Formulas;
use crate::lm::train::tune::{Tuned, tune};
use crate::lm::train::{backoffs, count};
use crate::store::{Bundle, BundleWriter, Name};
use crate::{Result, Runtime};

const COUNTS_OF_COUNTS: Name = *b"tall";
const LARGEST_SHARD: Name = *b"larg";
const UNIGRAM_PROBS: Name = *b"ulog";
const LINEAR_UNIGRAMS: Name = *b"ulin";
const UNIGRAM_BACKOFFS: Name = *b"ubac";
const SIZES: Name = *b"size";
const SHARDS: Name = *b"shrd";
const INBOXES: Name = *b"inbx";

/// The estimator, fitted to the totals of all shards.
struct Fitted {
    tuned: Tuned,
    formulas: Formulas,
}

impl Fitted {
    fn new(settled: &Settled, counts_of_counts: &[CountsOfCounts]) -> Self {
        let options = settled.trainer.options;
        let tuned = tune(&options.estimator, options.order, None);
        Self { formulas: settled.trainer.formulas(&tuned, counts_of_counts), tuned }
    }
}

/// The runtime for work on shards, given the file of the totals.
fn limit(settled: &Settled, totals: &Bundle) -> Result<Runtime> {
    Ok(settled.trainer.limit_to_shards(&settled.layout.plan, totals.get(LARGEST_SHARD)?[0]))
}

pub(super) fn sum_totals(folder: &Folder, out: &mut BundleWriter, runtime: &Runtime) -> Result<()> {
    let settled = Settled::load(folder, runtime)?;
    let mut totals = counting::totals(folder, &settled)?;
    let unigrams = count::unigrams(settled.word_counts()?, &mut totals, &folder.options);
    let Fitted { formulas, .. } = Fitted::new(&settled, &totals.orders);
    let (probs, linear) = estimate::unigrams(&unigrams, &settled.trainer.recipe(&formulas));
    out.put(COUNTS_OF_COUNTS, &totals.orders)?;
    out.put(LARGEST_SHARD, &[totals.largest_shard])?;
    out.put(UNIGRAM_PROBS, &probs)?;
    out.put(LINEAR_UNIGRAMS, &linear)
}

pub(super) fn estimate(
    folder: &Folder,
    partition: usize,
    out: &mut BundleWriter,
    runtime: &Runtime,
) -> Result<()> {
    let (settled, totals) = (Settled::load(folder, runtime)?, folder.read(Stage::Totals, 0)?);
    let (trainer, plan, shards) =
        (&settled.trainer, &settled.layout.plan, settled.shards(partition));
    let Fitted { formulas, .. } = Fitted::new(&settled, totals.get(COUNTS_OF_COUNTS)?);
    let (bigrams, higher) = counting::counts(folder, partition, &settled)?;
    let higher = higher.into_iter().map(Arc::new).enumerate();
    let estimated = estimate::shards(
        (plan, &bigrams),
        higher.filter(|(shard, _)| shards.contains(shard)).collect(),
        totals.get(LINEAR_UNIGRAMS)?,
        &trainer.recipe(&formulas),
        &trainer.budget.scratch,
        &limit(&settled, &totals)?,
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

pub(super) fn trained(
    folder: &Folder,
    settled: &Settled,
    wanted: Wanted,
) -> Result<(Shards, TrainSummary)> {
    let (trainer, plan) = (&settled.trainer, &settled.layout.plan);
    let (totals, scratch) = (folder.read(Stage::Totals, 0)?, &trainer.budget.scratch);
    let Fitted { tuned, formulas } = Fitted::new(settled, totals.get(COUNTS_OF_COUNTS)?);
    let recipe = trainer.recipe(&formulas);
    let mut estimated = Estimated {
        shards: scratch.tapes(plan.shard_count()),
        backoffs: scratch.tapes(backoffs::inboxes_of(0..plan.shard_count()).end),
        ..Estimated::new(&recipe, trainer.lexicon.words.view().len())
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
    let trained = trainer.assemble(plan.clone(), estimated, &recipe, &limit(settled, &totals)?)?;
    let mut summary = TrainSummary {
        largest_shard: totals.get(LARGEST_SHARD)?[0],
        ..settled.outline.summary.clone()
    };
    Ok((trainer.describe(trained, &tuned, &formulas, &mut summary), summary))
}
