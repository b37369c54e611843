//! Runs the stages for one text, within one budget of memory.

use std::sync::Arc;

use super::counts::Counted;
use super::estimate::{Recipe, estimate};
use super::evidence::Evidence;
use super::formulas::{self, Formulas};
use super::ids::CorpusIds;
use super::trained::Trained;
use super::tune::Tuned;
use super::{TrainOptions, TrainSummary, corpus, count, windows};
use crate::input::Input;
use crate::lm::budget::{Budget, Needs};
use crate::lm::length::Lengths;
use crate::lm::plan::Plan;
use crate::lm::row::{Packing, with_row};
use crate::lm::sentences::MARKERS;
use crate::lm::{Description, END_ID, Length, Ngrams};
use crate::text::VocabularyBuilder;
use crate::{Problem, Result, Runtime};

/// What the stages keep for each word besides its spelling: counts, weights and its route.
const BYTES_PER_WORD: u64 = 56;

pub(super) struct Trainer<'a> {
    text: &'a Input,
    options: &'a TrainOptions,
    runtime: &'a Runtime,
    budget: Budget,
    pub(super) vocabulary: Arc<VocabularyBuilder>,
    /// The words that survive pruning, which are the first ones.
    kept_words: usize,
    lengths: Option<Lengths>,
}

impl<'a> Trainer<'a> {
    pub(super) fn read(
        text: &'a Input,
        options: &'a TrainOptions,
        runtime: &'a Runtime,
    ) -> Result<(Self, CorpusIds, TrainSummary)> {
        let budget = Budget::new(runtime);
        let corpus::Corpus { vocabulary, allowed_words, ids, summary } =
            corpus::read(text, options, &budget, runtime)?;
        let threshold = options.prune_threshold(1);
        let counts = &ids.word_counts[MARKERS.len()..allowed_words];
        let kept_words =
            MARKERS.len() + counts.partition_point(|&count| count > threshold || threshold == 0);
        let lengths = (options.length == Length::Direct).then(|| ids.lengths()).transpose()?;
        let lengths = lengths.as_ref().map(Lengths::estimate);
        let vocabulary = Arc::new(vocabulary);
        Ok((Self { text, options, runtime, budget, vocabulary, kept_words, lengths }, ids, summary))
    }

    /// V: the words that can be predicted.
    fn outcomes(&self, words: usize) -> usize {
        words - 1 - usize::from(self.lengths.is_some())
    }

    /// The runtime for a stage whose largest shard has so many n-grams.
    pub(super) fn limit(&self, ngrams: u64, open_tapes: usize) -> Runtime {
        let words = self.vocabulary.len() as u64;
        let fixed = self.vocabulary.bytes() + words * BYTES_PER_WORD;
        self.budget.divide(
            self.runtime,
            Needs { fixed, per_thread: words * 8 + (8 << 20), ngrams, open_tapes },
        )
    }

    pub(super) fn count(&self, ids: CorpusIds) -> Result<Counted> {
        let (order, scratch) = (self.options.order, &self.budget.scratch);
        let word_counts = ids.word_counts.clone();
        let mut context_counts = word_counts.to_vec();
        context_counts[END_ID as usize] = 0;
        let plan = Plan::new(&context_counts, order);
        drop(context_counts);
        // Pages that are taken now stay taken, so leave room for the largest shard to be counted.
        let runtime = self.limit(windows::expected_largest(&ids, order), plan.shard_count());
        let layout = windows::Layout {
            packing: Packing::new(word_counts.len(), order),
            is_weighted: ids.is_weighted,
            plan,
        };
        with_row!(layout.packing.bits(), R => {
            let windows = windows::scatter::<R>(ids, &layout, scratch, &runtime)?;
            let windows = windows.ok_or_else(|| self.text.error(Problem::IncompleteCounts(order)))?;
            count::count::<R>(windows, layout, &word_counts, self.options.length, scratch, &runtime)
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
            let dev = corpus::read_known(
                dev,
                &self.options.tokenizer,
                self.vocabulary.view(),
                self.runtime,
            )?;
            let counted = self.count(ids)?;
            return Ok((counted.clone(), Some(self.evidence(counted, &dev)?)));
        }
        let parts = ids.hold_out(self.options.order, &self.budget.scratch)?;
        let (rest, held_out) = parts.ok_or_else(|| self.text.error(Problem::TooLittleToTune))?;
        let evidence = self.evidence(self.count(rest)?, &held_out)?;
        Ok((self.count(ids)?, Some(evidence)))
    }

    /// Puts the counts themselves in a model, to look the held-out text up in.
    fn evidence(&self, counted: Counted, held_out: &[u32]) -> Result<Evidence> {
        let (formulas, words) = (formulas::counts(self.options.order), self.vocabulary.len());
        let counts = self.apply(counted, formulas, words, &TrainOptions::default())?.0;
        let mut evidence = Evidence::new(&counts, self.outcomes(self.kept_words))?;
        evidence.observe(
            &Ngrams::of(counts).to_model(self.runtime)?,
            held_out,
            self.options.length,
        )?;
        Ok(evidence)
    }

    pub(super) fn estimate(
        &self,
        counted: Counted,
        tuned: &Tuned,
        summary: &mut TrainSummary,
    ) -> Result<Trained> {
        let lmplz = self.options.lmplz.as_ref();
        let outcomes =
            self.outcomes(self.kept_words).max(lmplz.map_or(0, |lmplz| lmplz.vocabulary_pad));
        let formulas = formulas::of(tuned, &counted.tallies, outcomes, lmplz);
        summary.discounts.clone_from(&formulas.discounts);
        let (mut trained, pruned) = self.apply(counted, formulas, self.kept_words, self.options)?;
        trained.description.estimator = Some(tuned.estimator.clone());
        trained.description.lengths.clone_from(&self.lengths);
        summary.pruned = pruned;
        summary.scratch_bytes = self.budget.scratch.peak_disk_bytes();
        Ok(trained)
    }

    /// Also returns how many n-grams of each order were left out.
    fn apply(
        &self,
        counted: Counted,
        formulas: Formulas,
        kept_words: usize,
        pruning: &TrainOptions,
    ) -> Result<(Trained, Vec<u64>)> {
        let order = formulas.levels.len();
        let plan = if order == 1 { Plan::default() } else { counted.plan.clone() };
        let runtime = self.limit(counted.largest_shard, plan.shard_count() + plan.blocks.len());
        let thresholds = (1..=order).map(|order| pruning.prune_threshold(order)).collect();
        let recipe =
            Recipe { formulas: &formulas, thresholds, kept_words, length: self.options.length };
        let estimated = estimate(counted, &recipe, &self.budget.scratch, &runtime)?;

        let mut vocabulary = self.vocabulary.clone();
        if kept_words < vocabulary.len() {
            let kept =
                VocabularyBuilder::of_chosen(vocabulary.view(), (0..kept_words as u32).collect());
            vocabulary = Arc::new(kept.map_err(|problem| self.text.error(problem))?);
        }
        let (kept, pruned) = estimated.sizes.iter().map(|size| (size.kept, size.pruned)).unzip();
        let description = Description {
            rule: formulas.rule,
            ..Description::new(kept, self.options.tokenizer.clone())
        };
        let (plan, most_threads) = (plan.truncated(kept_words as u32), runtime.thread_count());
        Ok((Trained { description, vocabulary, plan, estimated, most_threads }, pruned))
    }
}
