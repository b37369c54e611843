//! Runs the stages for one text, within one budget of memory.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use super::corpus::Corpus;
use super::counts::{Counted, CountsOfCounts, ShardCounts};
use super::estimate::{Estimated, Recipe, estimate};
use super::evidence::Evidence;
use super::formulas::{self, Formulas};
use super::ids::{CorpusIds, sentence_lengths};
use super::tune::Tuned;
use super::{TrainOptions, TrainSummary, corpus, count, pairs, windows};
use crate::input::Input;
use crate::lm::ngrams::budget::{Budget, Needs};
use crate::lm::ngrams::length::Lengths;
use crate::lm::ngrams::packed::with_packed;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::sentences::MARKERS;
use crate::lm::ngrams::shard::{Shards, Words};
use crate::lm::{Description, Length, ModelProblem, Ngrams};
use crate::text::VocabularyBuilder;
use crate::{Result, Runtime};

/// What the stages keep for each word besides its spelling: counts, weights and its route.
const BYTES_PER_WORD: u64 = 56;

/// What is settled when the text has been read.
pub(super) struct Lexicon {
    pub(super) words: Arc<dyn Words>,
    /// The words that survive pruning, which are the first ones.
    pub(super) kept_words: usize,
    pub(super) lengths: Option<Lengths>,
}

impl Lexicon {
    /// `count_lengths` is called only if the model predicts lengths.
    pub(super) fn of(
        Corpus { vocabulary, allowed_words, ids, summary }: Corpus,
        options: &TrainOptions,
        count_lengths: impl FnOnce(&CorpusIds) -> Result<BTreeMap<u64, u64>>,
    ) -> Result<(Self, CorpusIds, TrainSummary)> {
        let threshold = options.prune_threshold(1);
        let counts = &ids.word_counts[MARKERS.len()..allowed_words];
        let kept_words =
            MARKERS.len() + counts.partition_point(|&count| count > threshold || threshold == 0);
        let lengths =
            (options.length == Length::Direct).then(|| count_lengths(&ids)).transpose()?;
        let lengths = lengths.as_ref().map(Lengths::estimate);
        Ok((Self { words: Arc::new(vocabulary), kept_words, lengths }, ids, summary))
    }
}

pub(super) struct Trainer<'a> {
    pub(super) text: &'a Input,
    pub(super) options: &'a TrainOptions,
    pub(super) runtime: &'a Runtime,
    pub(super) budget: Budget,
    pub(super) lexicon: Lexicon,
}

impl<'a> Trainer<'a> {
    pub(super) fn read(
        text: &'a Input,
        options: &'a TrainOptions,
        runtime: &'a Runtime,
    ) -> Result<(Self, CorpusIds, TrainSummary)> {
        let budget = Budget::new(runtime);
        let corpus = corpus::read(&options.readable(text, runtime)?, options, &budget, runtime)?;
        if corpus.summary.sentences == 0 {
            runtime.note(
                "the counts have no </s>, so it is as probable as a word that was never seen",
            );
        }
        let (lexicon, ids, summary) =
            Lexicon::of(corpus, options, |ids| sentence_lengths(&ids.segments))?;
        Ok((Self { text, options, runtime, budget, lexicon }, ids, summary))
    }

    /// V: the words that can be predicted.
    fn outcomes(&self) -> usize {
        self.lexicon.kept_words - 1 - usize::from(self.lexicon.lengths.is_some())
    }

    /// The runtime for a stage whose largest shard has so many n-grams.
    pub(super) fn limit(&self, ngrams: u64, open_tapes: usize) -> Runtime {
        let vocabulary = self.lexicon.words.view();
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
            let dev = super::reading::read_known(
                dev,
                &self.options.tokenizer,
                self.lexicon.words.view(),
                self.runtime,
            )?;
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
            formulas: &formulas::counts(self.options.order),
            thresholds: vec![0; self.options.order],
            kept_words: self.lexicon.words.view().len(),
            options: self.options,
        };
        let counts = self.apply(counted, &recipe)?.0;
        let mut evidence = Evidence::new(&counts, self.outcomes())?;
        evidence.observe(&Ngrams::of(counts).into_model(self.runtime)?, held_out, self.options)?;
        Ok(evidence)
    }

    pub(super) fn estimate(
        &self,
        counted: Counted,
        tuned: &Tuned,
        summary: &mut TrainSummary,
    ) -> Result<Shards> {
        let formulas = self.formulas(tuned, &counted.counts_of_counts);
        summary.largest_shard = counted.largest_shard;
        let trained = self.apply(counted, &self.recipe(&formulas))?;
        Ok(self.describe(trained, tuned, &formulas, summary))
    }

    pub(super) fn formulas(&self, tuned: &Tuned, counts_of_counts: &[CountsOfCounts]) -> Formulas {
        let lmplz = self.options.lmplz.as_ref();
        let outcomes = self.outcomes().max(lmplz.map_or(0, |lmplz| lmplz.vocabulary_pad));
        formulas::of(tuned, counts_of_counts, outcomes, self.options)
    }

    pub(super) fn recipe<'f>(&'f self, formulas: &'f Formulas) -> Recipe<'f> {
        let orders = 1..=formulas.levels.len();
        Recipe {
            formulas,
            thresholds: orders.map(|order| self.options.prune_threshold(order)).collect(),
            kept_words: self.lexicon.kept_words,
            options: self.options,
        }
    }

    fn apply(&self, counted: Counted, recipe: &Recipe) -> Result<(Shards, Vec<u64>)> {
        let has_shards = recipe.formulas.levels.len() > 1;
        let plan = if has_shards { counted.plan.clone() } else { Plan::default() };
        let runtime = self.limit_to_shards(&plan, counted.largest_shard);
        let estimated = estimate(counted, recipe, &self.budget.scratch, &runtime)?;
        self.assemble(plan, estimated, recipe, &runtime)
    }

    /// The model, and how many n-grams were pruned at each order.
    pub(super) fn assemble(
        &self,
        plan: Plan,
        mut estimated: Estimated,
        &Recipe { formulas, kept_words, .. }: &Recipe,
        runtime: &Runtime,
    ) -> Result<(Shards, Vec<u64>)> {
        let mut vocabulary = self.lexicon.words.clone();
        if kept_words < vocabulary.view().len() {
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
        let unigrams = take(&mut estimated.unigram_probs)
            .into_iter()
            .zip(take(&mut estimated.unigram_backoffs));
        let unigrams = unigrams.map(Into::into).collect();
        let shards = Shards::new(description, vocabulary, unigrams, plan, estimated);
        Ok((Shards { most_threads, ..shards }, pruned))
    }

    /// Records how a model was estimated, in it and in the summary.
    pub(super) fn describe(
        &self,
        (mut trained, pruned): (Shards, Vec<u64>),
        tuned: &Tuned,
        formulas: &Formulas,
        summary: &mut TrainSummary,
    ) -> Shards {
        trained.description.estimator = Some(tuned.estimator.clone());
        trained.description.lengths.clone_from(&self.lexicon.lengths);
        summary.estimator = Some(tuned.estimator.clone());
        (summary.ngrams, summary.pruned) = (trained.description.ngrams.clone(), pruned);
        summary.discounts.clone_from(&formulas.discounts);
        summary.scratch_bytes = self.budget.scratch.peak_disk_bytes();
        trained
    }
}
