//! The fourth stage: counts to probabilities and back-off weights, from the bigrams up.

use std::ops::AddAssign;
use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};

use super::TrainOptions;
use super::backoffs::{self, Inboxes, Sender};
use super::counts::{CountLevel, Counted, LevelReader};
use super::formulas::Formulas;
use super::weights::{Shorter, Weights};
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::{NEVER, NO_CONTEXT};
use crate::lm::{END_ID, Estimator, Length, START_ID};
use crate::store::{Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// Which model to make of the counts.
pub(super) struct Recipe<'a> {
    pub(super) formulas: Formulas,
    /// There is none for a model of the counts themselves.
    pub(super) estimator: Option<Estimator>,
    /// For each order, the count at or below which n-grams are pruned.
    pub(super) thresholds: Vec<u64>,
    /// N-grams with a later word are pruned.
    pub(super) kept_words: usize,
    pub(super) options: &'a TrainOptions,
}

#[derive(Default)]
pub(super) struct Estimated {
    pub(super) unigram_probs: Vec<f32>,
    pub(super) unigram_backoffs: Vec<f32>,
    /// For each shard: its [`backoffs::arrival_order`], then the words, parents and probabilities
    /// of each level. A dropped n-gram is still there, with a gap as its probability.
    pub(super) shards: Vec<Tape>,
    pub(super) backoffs: Vec<Tape>,
    /// From order 1 up.
    pub(super) sizes: Vec<Size>,
    pub(super) has_dropped: bool,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Size {
    pub(super) kept: u64,
    /// Seen, and not kept.
    pub(super) pruned: u64,
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.kept += other.kept;
        self.pruned += other.pruned;
    }
}

#[derive(Default)]
struct Worker {
    reader: LevelReader,
    weights: Weights,
    kept_below: Vec<bool>,
    sender: Sender,
    arrival_order: Vec<u32>,
}

pub(super) fn estimate(
    counted: Counted,
    recipe: &Recipe,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<Estimated> {
    let (unigram_probs, linear) = unigrams(&counted.unigrams, recipe);
    let estimated = if recipe.formulas.levels.len() == 1 {
        Estimated::new(recipe, linear.len())
    } else {
        let higher = counted.higher.into_iter().enumerate().collect();
        shards((&counted.plan, &counted.bigrams), higher, &linear, recipe, scratch, runtime)?
    };
    Ok(Estimated { unigram_probs, ..estimated })
}

/// Estimates the shards whose tapes of higher orders are given. The result lacks the unigrams'
/// probabilities, and the weights that other shards send.
pub(super) fn shards(
    (plan, bigrams): (&Plan, &[Tape]),
    higher: Vec<(usize, Arc<Tape>)>,
    linear_unigrams: &[f64],
    recipe: &Recipe,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<Estimated> {
    let estimated = Estimated::new(recipe, linear_unigrams.len());
    let (top, may_drop) = (recipe.formulas.levels.len(), estimated.has_dropped);
    let (routes, estimated) = (Vec::from_iter(plan.routes()), Mutex::new(estimated));
    let (shards, inboxes) = (scratch.shared_tapes(plan.shard_count()), Inboxes::new(plan, scratch));
    runtime.start("Estimating", Some(higher.len() as u64), Unit::Items("shards"));
    let work = |worker: &mut Worker, (shard, higher): (usize, Arc<Tape>)| {
        let Worker { reader, weights, kept_below, sender, arrival_order } = worker;
        let mut tape = shards[shard].lock().unwrap();
        reader.for_each_level((plan, bigrams), shard, &higher, top, |order, level| {
            std::mem::swap(&mut weights.is_kept, kept_below);
            weights.is_kept.clear();
            if may_drop {
                recipe.choose_kept(order, level, kept_below, &mut weights.is_kept);
            } else {
                weights.is_kept.resize(level.len(), true);
            }
            let shorter =
                if order == 2 { Shorter::Unigrams(linear_unigrams) } else { Shorter::LevelBelow };
            recipe.formulas.levels[order - 1].apply(weights, level, shorter, &recipe.formulas);

            if order == 2 {
                backoffs::arrival_order(level, &routes, arrival_order);
                tape.put_packed(arrival_order)?;
            } else {
                sender.address(order, level, &routes);
                sender.post(shard, order - 1, &weights.openers, &weights.backoffs, &inboxes)?;
            }
            if order > 2 || plan.holds_bigrams(shard) {
                estimated.lock().unwrap().add(order, level, weights);
            }
            tape.put_packed(&level.words)?;
            tape.put_packed(&level.parents)?;
            tape.put_plain(&weights.probs)
        })?;
        runtime.advance(1);
        tape.close()
    };
    runtime.free(runtime.unordered(higher, work)?)?;
    Ok(Estimated {
        shards: Tape::close_all(shards)?,
        backoffs: inboxes.close()?,
        ..estimated.into_inner().unwrap()
    })
}

impl Estimated {
    /// Before any shard is added.
    pub(super) fn new(recipe: &Recipe, words: usize) -> Self {
        let top = recipe.formulas.levels.len();
        let mut sizes = vec![Size::default(); top];
        sizes[0] =
            Size { kept: recipe.kept_words as u64, pruned: (words - recipe.kept_words) as u64 };
        let has_dropped = recipe.kept_words < words
            || recipe.thresholds[top - 1] > 0
            || recipe.options.length == Length::Direct
            || recipe.options.skips_unknown()
            || recipe.formulas.min_context_count > 1;
        Self { unigram_backoffs: vec![NO_CONTEXT; words], sizes, has_dropped, ..Self::default() }
    }

    fn add(&mut self, order: usize, level: &CountLevel, weights: &Weights) {
        let (mut kept, mut seen) = (level.len(), level.len());
        if self.has_dropped {
            kept = weights.is_kept.iter().filter(|&&is_kept| is_kept).count();
            seen = level.raw.iter().filter(|&&count| count > 0).count();
        }
        self.sizes[order - 1] += Size { kept: kept as u64, pruned: (seen - kept) as u64 };
        if order == 2 {
            for (&opener, &backoff) in weights.openers.iter().zip(&weights.backoffs) {
                self.unigram_backoffs[level.parents[opener as usize] as usize] = backoff;
            }
        }
    }
}

impl Recipe<'_> {
    fn choose_kept(
        &self,
        order: usize,
        level: &CountLevel,
        kept_below: &[bool],
        is_kept: &mut Vec<bool>,
    ) {
        let is_allowed = |word: u32| (word as usize) < self.kept_words;
        is_kept.extend(level.raw.iter().zip(&level.words).zip(&level.parents).map(
            |((&count, &word), &parent)| {
                let has_parent =
                    if order == 2 { is_allowed(parent) } else { kept_below[parent as usize] };
                (count > self.thresholds[order - 1]) & is_allowed(word) & has_parent
            },
        ));
    }
}

/// Each word's probability in log10, and as it is.
pub(super) fn unigrams(unigrams: &CountLevel, recipe: &Recipe) -> (Vec<f32>, Vec<f64>) {
    let mut weights = Weights::default();
    let is_kept = |(word, &count): (usize, &u64)| count > 0 && word < recipe.kept_words;
    weights.is_kept.extend(unigrams.raw.iter().enumerate().map(is_kept));
    recipe.formulas.levels[0].apply(&mut weights, unigrams, Shorter::Uniform, &recipe.formulas);
    // A common recipe copies the line of `<s>` in `lmplz`'s files to make one for `</s>`.
    weights.probs[START_ID as usize] = if recipe.options.lmplz.is_some() { 0.0 } else { NEVER };
    if recipe.options.length == Length::Direct {
        weights.probs[END_ID as usize] = NEVER;
    }
    (weights.probs, weights.linear)
}
