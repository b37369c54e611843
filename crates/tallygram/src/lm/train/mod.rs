//! Text to n-gram probabilities, in stages that each work on one shard at a time.
//!
//! | Stage | Takes | Gives |
//! |---|---|---|
//! | [`corpus`] | Text | The vocabulary, and the text as ids |
//! | [`windows`] | Ids | For each shard, every token with its context |
//! | [`count`] | Windows | A tree of counts; the totals that the discounts need |
//! | [`estimate`] | Counts | Probabilities; back-off weights, posted to other shards |
//! | [`trained`] | Both | A finished shard, whenever a writer asks for it |
//!
//! Stages meet only through tapes, so the same code runs in memory and out of it.

mod backoffs;
mod corpus;
mod count;
mod counts;
mod estimate;
mod kneser_ney;
mod options;
mod pairs;
mod sort;
mod trained;
mod windows;

pub use kneser_ney::Discounts;
pub use options::TrainOptions;
use trained::Trained;

use super::budget::{Budget, Needs};
use super::plan::Plan;
use super::row::{Packing, with_row};
use super::{Description, END_ID};
use crate::input::{Input, Skipped};
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// What training saw and did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrainSummary {
    /// The lines that had words.
    pub sentences: u64,
    /// Their words, and one `</s>` each.
    pub tokens: u64,
    /// The tokens that were counted as `<unk>`.
    pub unknown_tokens: u64,
    /// The `<s>`s and `</s>`s inside lines, which were dropped.
    pub stray_markers: u64,
    /// What was left out of the input.
    pub skipped: Skipped,
    /// The n-grams that pruning removed at each order, from 1 up.
    pub pruned: Vec<u64>,
    /// The discounts at each order, from 1 up.
    pub discounts: Vec<Discounts>,
    /// The most scratch space that was in use on disk at once.
    pub scratch_bytes: u64,
}

/// What the stages keep for each word besides its spelling: counts, weights and its route.
const BYTES_PER_WORD: u64 = 48;

pub(super) fn train(
    text: &Input,
    options: &TrainOptions,
    runtime: &Runtime,
) -> Result<(Trained, TrainSummary)> {
    options.check()?;
    let (order, budget) = (options.order, Budget::new(runtime));
    let scratch = &budget.scratch;
    let corpus::Corpus { mut vocabulary, counts: word_counts, ids, mut summary } =
        corpus::read(text, options, &budget, runtime)?;

    let mut context_counts = word_counts.clone();
    context_counts[END_ID as usize] = 0;
    let plan = Plan::new(&context_counts, order);
    drop(context_counts);
    let routes: Vec<_> = plan.routes().collect();
    let packing = Packing::new(vocabulary.len(), order);
    let words = vocabulary.len() as u64;
    let mut needs = Needs {
        fixed: vocabulary.bytes() + words * BYTES_PER_WORD,
        per_thread: words * 8 + (8 << 20),
        ngrams: 0,
        open_tapes: plan.shard_count(),
    };

    let mut counted = with_row!(packing.bits(), R => {
        // Pages that are taken now stay taken, so leave room for the largest shard to be counted.
        needs.ngrams = windows::expected_largest(summary.tokens, order);
        let limited = budget.divide(runtime, needs);
        let windows = windows::scatter::<R>(ids, &plan, &routes, packing, scratch, &limited)?;
        count::count::<R>(windows, &plan, packing, &word_counts, options, scratch, &limited)?
    });

    needs.ngrams = counted.totals.largest_shard;
    needs.open_tapes += plan.blocks.len();
    let limited = budget.divide(runtime, needs);
    let tallies = std::mem::take(&mut counted.totals.orders);
    summary.discounts = tallies.iter().map(|tally| Discounts::estimate(tally.by_count)).collect();
    summary.pruned = tallies.iter().map(|tally| tally.pruned).collect();
    let ngrams: Vec<_> = tallies.iter().map(|tally| tally.kept).collect();
    let kept_words = ngrams[0] as usize;
    let estimated = estimate::estimate(
        counted,
        kept_words,
        &summary.discounts,
        &plan,
        &routes,
        scratch,
        &limited,
    )?;

    if kept_words < vocabulary.len() {
        // Ids go by frequency, so the pruned words are the last ones.
        let kept =
            VocabularyBuilder::of_chosen(vocabulary.view(), (0..kept_words as u32).collect());
        vocabulary = kept.map_err(|problem| text.error(problem))?;
    }
    summary.scratch_bytes = scratch.peak_disk_bytes();
    let trained = Trained {
        description: Description {
            estimator: Some(options.estimator.clone()),
            ..Description::new(ngrams, options.tokenizer.clone())
        },
        vocabulary,
        plan: plan.truncated(kept_words as u32),
        estimated,
        has_pruned: summary.pruned.iter().any(|&pruned| pruned > 0),
        most_threads: limited.thread_count(),
    };
    Ok((trained, summary))
}
