//! Relative-entropy pruning (Stolcke 1998).
//!
//! An n-gram's *cost* is how much the model's entropy would rise if it alone were removed. One that
//! is a prefix or a suffix of a survivor stays, since it has to be stored in any case.

mod marginals;
mod weigh;

use std::sync::Mutex;

use marginals::{Weighed, gather, marginals};
use weigh::Weigher;

use crate::input::Compression;
use crate::lm::format::tgm::locate::Places;
use crate::lm::ngrams::assemble::{Assembly, Backoffs, Grouped, Weights};
use crate::lm::ngrams::budget::{Budget, Needs};
use crate::lm::ngrams::description::{Rule, sizes};
use crate::lm::ngrams::shard::{GAP, Level, NO_CONTEXT, Shard};
use crate::lm::{Model, ModelFormat, ModelProblem, Ngrams};
use crate::store::{FileProblem, Tape};
use crate::text::VocabularyBuilder;
use crate::{Error, Result, Runtime, Summary, Unit};

/// A model that fills this much of the size is close enough.
const CLOSE_ENOUGH: f64 = 0.97;
/// Costs are counted by the top bits of their `f32`: 128 steps for each power of two.
const STEP_BITS: u32 = 16;

/// How far to prune.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PruneTo {
    /// Remove each n-gram that alone would raise perplexity by less than this share, such as 1e-8.
    Threshold(f64),
    /// Remove the least that brings the model's file to at most so many bytes.
    Size {
        /// The size.
        bytes: u64,
        /// The format that it is measured in.
        format: ModelFormat,
    },
}

/// What pruning did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PruneSummary {
    /// The one that was given, or that a size led to.
    pub threshold: f64,
    /// The n-grams that are left, at each order from 1 up.
    pub ngrams: Vec<u64>,
    /// Those that were removed.
    pub pruned: Vec<u64>,
}

impl PruneSummary {
    /// All that, under its keys.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.add("threshold", self.threshold, format!("{:.3e}", self.threshold));
        summary.append(sizes(&self.ngrams, &self.pruned));
        summary
    }
}

impl Model {
    /// Removes the n-grams that matter least, and renormalises.
    pub fn prune(&self, target: PruneTo, runtime: &Runtime) -> Result<(Ngrams, PruneSummary)> {
        if matches!(target, PruneTo::Threshold(threshold) if !(0.0..f64::INFINITY).contains(&threshold))
        {
            return Err(Error::option("threshold", "it must be a number from 0 up, such as 1e-8"));
        }
        self.check_probabilities()?;
        if self.description().rule == Rule::Flat {
            return Err(self.error(ModelProblem::NotPrunable));
        }
        let model = self.with_sound_tables(runtime)?;
        // The costs and the pruned model are held at once, so each gets half the memory.
        let runtime = &Runtime { memory: Some(runtime.memory_limit() / 2), ..runtime.clone() };
        let (pruned, threshold) = match target {
            PruneTo::Threshold(threshold) => {
                let least = libm::log1p(threshold) as f32;
                (Costs::of(&model, least, runtime)?.prune(least, runtime)?, threshold)
            }
            PruneTo::Size { bytes, format } => {
                Costs::of(&model, 0.0, runtime)?.fit(bytes, format, runtime)?
            }
        };
        let (before, ngrams) = (&self.description().ngrams, pruned.description().ngrams.clone());
        let removed = before.iter().zip(&ngrams).map(|(all, left)| all.saturating_sub(*left));
        Ok((pruned, PruneSummary { threshold, pruned: removed.collect(), ngrams }))
    }
}

struct Costs<'a> {
    model: &'a Model,
    /// For each shard, its levels with costs in place of back-off weights.
    shards: Vec<Tape>,
    /// For each step of cost, how many n-grams cost that much or more.
    at_least: Vec<u64>,
}

fn step_of(cost: f32) -> usize {
    (cost.to_bits() >> STEP_BITS) as usize
}

impl<'a> Costs<'a> {
    /// N-grams that cost less than `least` are not kept.
    fn of(model: &'a Model, least: f32, runtime: &Runtime) -> Result<Self> {
        let (plan, budget) = (&model.plan, Budget::new(runtime));
        let places = Places::new(model.view(), plan);
        let ngrams = model.description().ngrams.iter().sum::<u64>() / 50;
        let needs =
            Needs { fixed: 8 * places.len() as u64, per_thread: 8 << 20, ngrams, open_tapes: 0 };
        let runtime = &budget.divide(runtime, needs);
        let mut shards = budget.scratch.tapes(plan.shard_count());
        runtime.start("Weighing", Some(shards.len() as u64), Unit::Items("shards"));
        runtime.unordered(
            shards.iter_mut().enumerate(),
            |weigher: &mut Weigher, (index, tape)| {
                runtime.advance(1);
                weigher.run(model, &places, index, tape).and_then(|()| tape.close())
            },
        )?;

        let marginals = marginals(model, &places, &shards, runtime)?;
        let by_step = Mutex::new(vec![0; step_of(f32::INFINITY) + 1]);
        let work = |(weighed, shard, gathered): &mut (Weighed, Shard, _),
                    (index, tape): (_, &mut Tape)| {
            weighed.load(tape, model.order())?;
            for (level, flows) in weighed.levels.iter_mut().zip(&weighed.flows) {
                gather(&marginals, &flows.places, gathered);
                for (cost, &context) in level.backoffs.iter_mut().zip(&flows.contexts) {
                    let rise = *cost * gathered[context as usize];
                    *cost = if rise > 0.0 { rise.min(f32::MAX) } else { 0.0 };
                }
            }
            std::mem::swap(&mut shard.levels, &mut weighed.levels);
            shard.raise_costs_of_suffixes();
            shard.keep_costs_from(least);
            tape.clear();
            shard.levels.iter().try_for_each(|level| level.put(tape))?;
            let shared = usize::from(!plan.holds_bigrams(index));
            let mut by_step = by_step.lock().unwrap();
            for level in &shard.levels[shared..] {
                level.backoffs.iter().for_each(|&cost| by_step[step_of(cost)] += 1);
            }
            tape.close()
        };
        runtime.unordered(shards.iter_mut().enumerate(), work)?;
        let mut at_least = by_step.into_inner().unwrap();
        (1..at_least.len()).rev().for_each(|step| at_least[step - 1] += at_least[step]);
        Ok(Self { model, shards, at_least })
    }

    fn prune(&self, least: f32, runtime: &Runtime) -> Result<Ngrams> {
        let (model, description) = (self.model, self.model.description());
        let ids = Vec::from_iter(0..model.vocabulary().len() as u32);
        let unigrams = ids.iter().map(|&word| [model.unigram(word).0, NO_CONTEXT]).collect();
        let vocabulary = VocabularyBuilder::of_chosen(model.vocabulary(), ids)
            .map_err(|problem| model.error(problem))?;
        if vocabulary.len() != model.vocabulary().len() {
            return Err(model.error(FileProblem::Damaged("it has a word twice")));
        }
        let expected = self.at_least[step_of(least)];
        let assembly = Assembly::new((vocabulary, unigrams), model.order(), expected, runtime);

        runtime.start("Pruning", Some(self.shards.len() as u64), Unit::Items("shards"));
        let work = |(shard, ids, weights): &mut (Shard, Vec<u32>, Vec<Weights>),
                    index: usize,
                    groups: &mut Vec<Grouped>| {
            let mut reader = self.shards[index].reader();
            shard.levels.resize_with(model.order() - 1, Level::default);
            shard.levels.iter_mut().try_for_each(|level| level.get(&mut reader))?;
            shard.keep_costs_from(least);
            groups.resize_with(shard.levels.len(), Grouped::default);
            for ((order, level), grouped) in (2..).zip(&shard.levels).zip(groups) {
                shard.list_words(order, 0..level.len(), ids);
                weights.clear();
                let shorter = (0..).map(|index| shard.shorter_prob(model, order, index));
                weights.extend(
                    level.probs.iter().zip(shorter).map(|(&prob, shorter)| [prob, shorter]),
                );
                assembly.group(order, ids, weights, grouped);
            }
            runtime.advance(1);
            Ok(())
        };
        let collected = assembly.collect(0..self.shards.len(), work, runtime)?;
        let (backoffs, tokenizer) =
            (Backoffs::Normalizing(Some(model.view())), &description.tokenizer);
        let mut pruned = assembly.finish(collected, backoffs, tokenizer.clone(), runtime)?;
        pruned.description.estimator.clone_from(&description.estimator);
        pruned.description.lengths.clone_from(&description.lengths);
        Ok(Ngrams::of(pruned))
    }

    /// Size is nearly a straight line in the number of n-grams, so a few tries find the threshold.
    fn fit(&self, bytes: u64, format: ModelFormat, runtime: &Runtime) -> Result<(Ngrams, f64)> {
        let cost = |step: usize| f32::from_bits((step as u32) << STEP_BITS);
        let attempt = |step: usize| {
            let pruned = self.prune(cost(step), runtime)?;
            let bytes = pruned.size_in_bytes(format, runtime)? as f64;
            Ok::<_, Error>((Attempt { step, ngrams: self.at_least[step] as f64, bytes }, pruned))
        };
        let (mut fits, mut best) = attempt(self.at_least.len() - 1)?;
        if fits.bytes > bytes as f64 {
            return Err(self.model.error(ModelProblem::SizeTooSmall(fits.bytes as u64)));
        }
        // Until something is too large, the whole model at a typical density stands in.
        let density = match format {
            ModelFormat::CompactTgm => 5.5,
            ModelFormat::Arpa(Compression::None) => 35.0,
            _ => 11.0,
        };
        let all = self.at_least[0] as f64;
        let mut other = Attempt { step: 0, ngrams: all, bytes: fits.bytes + all * density };
        let (mut least_step, aim) = (0, bytes as f64 * f64::midpoint(CLOSE_ENOUGH, 1.0));
        let mut latest = fits;
        while fits.bytes < CLOSE_ENOUGH * bytes as f64
            && self.at_least[least_step] > self.at_least[fits.step]
        {
            let slope = ((latest.bytes - other.bytes) / (latest.ngrams - other.ngrams)).max(1.0);
            let wanted = latest.ngrams + (aim - latest.bytes) / slope;
            let more_than_fits =
                self.at_least.partition_point(|&ngrams| ngrams as f64 > fits.ngrams);
            let step = self
                .at_least
                .partition_point(|&ngrams| ngrams as f64 > wanted)
                .clamp(least_step, more_than_fits - 1);
            let (tried, pruned) = attempt(step)?;
            if tried.bytes <= bytes as f64 {
                (fits, best) = (tried, pruned);
            } else {
                least_step = self.at_least.partition_point(|&ngrams| ngrams as f64 >= tried.ngrams);
            }
            (other, latest) = (latest, tried);
        }
        Ok((best, libm::expm1(cost(fits.step).into())))
    }
}

#[derive(Clone, Copy)]
struct Attempt {
    step: usize,
    ngrams: f64,
    bytes: f64,
}

impl Shard {
    /// The probability of an n-gram's last word after the shorter context.
    #[inline]
    fn shorter_prob(&self, model: &Model, order: usize, index: usize) -> f32 {
        let level = &self.levels[order - 2];
        match order {
            2 => model.unigram(level.words[index]).0,
            _ => self.levels[order - 3].probs[level.parents[index] as usize],
        }
    }

    /// Makes each n-gram cost as much as any that ends with it.
    fn raise_costs_of_suffixes(&mut self) {
        for above in (1..self.levels.len()).rev() {
            let [below, level] =
                self.levels.get_disjoint_mut([above - 1, above]).expect("they differ");
            for (&parent, &cost) in level.parents.iter().zip(&level.backoffs) {
                below.backoffs[parent as usize] = cost.max(below.backoffs[parent as usize]);
            }
        }
    }

    fn keep_costs_from(&mut self, least: f32) {
        for level in &mut self.levels {
            for (prob, &cost) in level.probs.iter_mut().zip(&level.backoffs) {
                *prob = if cost >= least { *prob } else { GAP };
            }
        }
        self.drop_gaps();
    }
}
