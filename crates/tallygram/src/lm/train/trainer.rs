//! Runs the stages for one text, within one budget of memory.

use std::mem::take;
use std::sync::Arc;

use super::corpus::{self, Corpus, WordLists};
use super::counts::{Counted, CountsOfCounts, ShardCounts};
use super::estimate::{Estimated, Recipe, estimate};
use super::evidence::Evidence;
use super::ids::CorpusIds;
use super::reading::{Seen, read_known};
use super::tune::Tuned;
use super::{TrainOptions, TrainSummary, count, formulas, pairs, windows};
use crate::input::Input;
use crate::lm::ngrams::budget::{Budget, Needs};

use crate::lm::ngrams::packed::with_packed;
use crate::lm::ngrams::plan::Plan;

use crate::lm::ngrams::shard::{Shards, Words};
use crate::lm::{Description, ModelProblem, Ngrams};
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// What the stages keep for each word besides its spelling: counts, weights and its route.
const BYTES_PER_WORD: u64 = 56;

pub(super) struct Trainer<'a> {
    pub(super) text: &'a Input,
    pub(super) options: &'a TrainOptions,
    pub(super) runtime: &'a Runtime,
    pub(super) budget: Budget,
    pub(super) words: Arc<dyn Words>,
    pub(super) corpus: Corpus,
}

impl<'a> Trainer<'a> {
    pub(super) fn read(
        text: &'a Input,
        options: &'a TrainOptions,
        runtime: &'a Runtime,
    ) -> Result<(Self, CorpusIds)> {
        let (budget, input) = (Budget::new(runtime), &options.readable(text, runtime)?);
        let lists = WordLists::read(options, &budget, runtime)?;
        let seen = Seen::read(input, "Reading", options, &budget, runtime)?;
        let (words, corpus, ids) = corpus::settle(seen, lists, text, options)?;
        Ok((Self { text, options, runtime, budget, words: Arc::new(words), corpus }, ids))
    }

    /// V: the words that can be predicted.
    fn outcomes(&self) -> usize {
        self.corpus.kept_words - 1 - usize::from(self.corpus.lengths.is_some())
    }

    /// The runtime for a stage whose largest shard has so many n-grams.
    pub(super) fn limit(&self, ngrams: u64, open_tapes: usize) -> Runtime {
        let vocabulary = self.words.view();
        let words = vocabulary.len() as u64;
        let fixed = vocabulary.bytes() + words * BYTES_PER_WORD;
        let per_thread = words * 8 + (8 << 20);
        self.budget.divide(self.runtime, Needs { fixed, per_thread, ngrams, open_tapes })
    }

    /// The runtime for estimating and for writing.
    pub(super) fn limit_to_shards(&self, plan: &Plan, largest_shard: u64) -> Runtime {
        self.limit(largest_shard, plan.shard_count() + plan.blocks.len())
    }

    pub(super) fn check_balance(&self, imbalance: u64) -> Result<()> {
        match imbalance {
            0 => Ok(()),
            _ => Err(self.text.error(ModelProblem::IncompleteCounts(self.options.order))),
        }
    }

    pub(super) fn count(&self, ids: CorpusIds) -> Result<Counted> {
        let (order, scratch) = (self.options.order, &self.budget.scratch);
        let word_counts = ids.word_counts.clone();
        let layout = windows::Layout::new(&word_counts, self.options);
        let (shards, blocks) = (layout.plan.shard_count(), layout.plan.blocks.len());
        // Pages that are taken now stay taken, so leave room for the largest shard to be counted.
        let runtime = self.limit(windows::expected_largest(&ids, order), shards);
        let ShardCounts { mut bigrams, higher, mut totals } = with_packed!(layout.packing.bits(), R => {
            let (windows, imbalance) = windows::scatter::<R>(ids, &layout, scratch, &runtime)?;
            self.check_balance(imbalance)?;
            count::count::<R>(windows, 0..shards, &layout, self.options, scratch, &runtime)
        })?;
        pairs::merge_shares(&mut bigrams, 0..blocks, &layout.plan, &mut totals, &runtime)?;
        Ok(Counted {
            plan: layout.plan,
            unigrams: Arc::new(count::unigrams(&word_counts, &mut totals, self.options)),
            bigrams: bigrams.into(),
            higher: higher.into_iter().map(Arc::new).collect(),
            counts_of_counts: totals.orders,
            largest_shard: totals.largest_shard,
        })
    }

    /// The counts of the whole text and, if it is wanted, what tuning needs to know.
    pub(super) fn count_with_evidence(
        &self,
        ids: CorpusIds,
        is_wanted: bool,
    ) -> Result<(Counted, Option<Evidence>)> {
        if !is_wanted {
            return Ok((self.count(ids)?, None));
        }
        if let Some(dev) = &self.options.dev {
            let dev = read_known(dev, &self.options.tokenizer, self.words.view(), self.runtime)?;
            let counted = self.count(ids)?;
            return Ok((counted.clone(), Some(self.evidence(counted, &dev)?)));
        }
        let parts = ids.hold_out(self.options.order, &self.budget.scratch)?;
        let (rest, held_out) =
            parts.ok_or_else(|| self.text.error(ModelProblem::TooLittleToTune))?;
        let evidence = self.evidence(self.count(rest)?, &held_out)?;
        Ok((self.count(ids)?, Some(evidence)))
    }

    /// Puts the counts themselves in a model, to look the held-out text up in.
    fn evidence(&self, counted: Counted, held_out: &[u32]) -> Result<Evidence> {
        let recipe = Recipe {
            formulas: formulas::counts(self.options.order),
            estimator: None,
            thresholds: vec![0; self.options.order],
            kept_words: self.words.view().len(),
            options: self.options,
        };
        let counts = self.estimate(counted, &recipe)?.0;
        let mut evidence = Evidence::new(&counts, self.outcomes())?;
        evidence.observe(&Ngrams::of(counts).into_model(self.runtime)?, held_out, self.options)?;
        Ok(evidence)
    }

    pub(super) fn recipe(&self, tuned: Tuned, counts: &[CountsOfCounts]) -> Recipe<'_> {
        let padded = self.options.lmplz.as_ref().map_or(0, |lmplz| lmplz.vocabulary_pad);
        Recipe {
            formulas: formulas::of(&tuned, counts, self.outcomes().max(padded), self.options),
            estimator: Some(tuned.estimator),
            thresholds: (1..=tuned.order)
                .map(|order| self.options.prune_threshold(order))
                .collect(),
            kept_words: self.corpus.kept_words,
            options: self.options,
        }
    }

    pub(super) fn estimate(
        &self,
        counted: Counted,
        recipe: &Recipe,
    ) -> Result<(Shards, TrainSummary)> {
        let (has_shards, largest_shard) = (recipe.formulas.levels.len() > 1, counted.largest_shard);
        let plan = if has_shards { counted.plan.clone() } else { Plan::default() };
        let runtime = self.limit_to_shards(&plan, largest_shard);
        let estimated = estimate(counted, recipe, &self.budget.scratch, &runtime)?;
        self.assemble(plan, estimated, recipe, largest_shard)
    }

    /// The model, and all that is known of how it came about.
    pub(super) fn assemble(
        &self,
        plan: Plan,
        mut estimated: Estimated,
        recipe: &Recipe,
        largest_shard: u64,
    ) -> Result<(Shards, TrainSummary)> {
        let (mut words, kept_words) = (self.words.clone(), recipe.kept_words as u32);
        if recipe.kept_words < words.view().len() {
            let kept = VocabularyBuilder::of_chosen(words.view(), (0..kept_words).collect());
            words = Arc::new(kept.map_err(|problem| self.text.error(problem))?);
        }
        let summary = TrainSummary {
            estimator: recipe.estimator.clone(),
            ngrams: estimated.sizes.iter().map(|size| size.kept).collect(),
            pruned: estimated.sizes.iter().map(|size| size.pruned).collect(),
            discounts: recipe.formulas.discounts.clone(),
            largest_shard,
            scratch_bytes: self.budget.scratch.peak_disk_bytes(),
            ..self.corpus.summary.clone()
        };
        let description = Description {
            rule: recipe.formulas.rule,
            estimator: recipe.estimator.clone(),
            lengths: self.corpus.lengths.clone().filter(|_| recipe.estimator.is_some()),
            ..Description::new(summary.ngrams.clone(), self.options.tokenizer.clone())
        };
        let most_threads = self.limit_to_shards(&plan, largest_shard).thread_count();
        let (probs, backoffs) =
            (take(&mut estimated.unigram_probs), take(&mut estimated.unigram_backoffs));
        let unigrams = probs.into_iter().zip(backoffs).map(Into::into).collect();
        let shards =
            Shards::new(description, words, unigrams, plan.truncated(kept_words), estimated);
        Ok((Shards { most_threads, ..shards }, summary))
    }
}
