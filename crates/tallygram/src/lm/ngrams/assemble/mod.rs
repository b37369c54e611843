//! Makes shards of n-grams that come in any order: from an ARPA file, or from other models.

mod assembled;
mod close;
mod mass;

pub(crate) use mass::{ListedMass, linear};

use std::sync::Arc;

use super::budget::{Budget, Needs};
use super::packed::{Packed, Packing, with_packed};
use super::plan::{Plan, Route};
use super::shard::{Lookup, Shards};
use crate::lm::{Description, END_ID, START_ID};
use crate::store::{Scatter, Tape};
use crate::text::{Tokenizer, VocabularyBuilder};
use crate::{Result, Runtime};

/// Shards are sized by tokens when training, and a token brings about this many n-grams.
const NGRAMS_PER_TOKEN: f64 = 2.0;

/// An n-gram's log10 probability, and a second number whose meaning [`Backoffs`] gives.
pub(crate) type Weights = [f32; 2];

#[derive(Clone, Copy)]
pub(crate) enum Backoffs<'a> {
    /// An n-gram comes with its back-off weight. What is missing becomes a gap.
    Given,
    /// It comes with its probability after the shorter context, and the weights are worked out so
    /// that every context sums to 1. The model supplies any prefixes and suffixes that are missing.
    Normalizing(Option<&'a dyn Lookup>),
}

/// What is settled before the n-grams come.
pub(crate) struct Assembly {
    pub(crate) vocabulary: VocabularyBuilder,
    unigrams: Vec<Weights>,
    order: usize,
    plan: Plan,
    routes: Vec<Route>,
    budget: Budget,
    needs: Needs,
}

/// N-grams of one order, grouped by shard. On a tape each is a row, its last word least
/// significant, and then its weights.
#[derive(Default)]
pub(crate) struct Grouped {
    order: usize,
    shards: Vec<u16>,
    scatter: Scatter,
}

/// For each order from 2 up, the n-grams of each shard.
pub(crate) struct Collected(Vec<Vec<Tape>>);

impl Collected {
    pub(crate) fn add(&mut self, grouped: &Grouped) -> Result<()> {
        let tapes = &mut self.0[grouped.order - 2];
        grouped.scatter.groups().try_for_each(|(shard, bytes)| tapes[shard].write(bytes))
    }
}

impl Assembly {
    /// The vocabulary must have the markers first, and should go on from the most probable word.
    pub(crate) fn new(
        (vocabulary, unigrams): (VocabularyBuilder, Vec<Weights>),
        order: usize,
        expected_ngrams: u64,
        runtime: &Runtime,
    ) -> Self {
        let plan = Plan::new(&expected_work(&unigrams, expected_ngrams), order);
        let needs = Needs {
            fixed: vocabulary.bytes() + 24 * vocabulary.len() as u64,
            per_thread: 8 << 20,
            ngrams: (expected_ngrams / 100).min(1 << 24),
            open_tapes: (order + 1) * plan.shard_count(),
        };
        let routes = plan.routes().collect();
        Self { vocabulary, unigrams, order, plan, routes, budget: Budget::new(runtime), needs }
    }

    /// Empty tapes, and the runtime to fill them with.
    pub(crate) fn start(&self, runtime: &Runtime) -> (Collected, Runtime) {
        let level = |_| self.budget.scratch.tapes(self.plan.shard_count());
        (Collected((1..self.order).map(level).collect()), self.budget.divide(runtime, self.needs))
    }

    /// Collects the n-grams that `work` groups for each task.
    #[track_caller]
    pub(crate) fn collect<S: Default + Send, T>(
        &self,
        tasks: impl IntoIterator<Item = T, IntoIter: Send>,
        work: impl Fn(&mut S, T, &mut Vec<Grouped>) -> Result<()> + Sync,
        runtime: &Runtime,
    ) -> Result<Collected> {
        let (mut collected, runtime) = self.start(runtime);
        runtime
            .for_each(tasks, work, |groups| groups.iter().try_for_each(|it| collected.add(it)))?;
        Ok(collected)
    }

    /// Groups n-grams of an order, whose words are `ids`, oldest first.
    pub(crate) fn group(
        &self,
        order: usize,
        ids: &[u32],
        weights: &[Weights],
        grouped: &mut Grouped,
    ) {
        let packing = self.packing(order);
        grouped.order = order;
        with_packed!(packing.bits(), R => {
            let ngram = |index: usize| &ids[index * order..][..order];
            let row = |index| ngram(index).iter().fold(R::default(), |row, &id| packing.push(row, id));
            let context = |index| (ngram(index)[order - 2], ngram(index)[order.saturating_sub(3)]);
            self.scatter(packing, weights, context, row, grouped);
        });
    }

    /// `context` gives the last word of an n-gram's context and, above order 2, the one before it.
    #[inline(always)]
    fn scatter<R: Packed, W: bytemuck::Pod>(
        &self,
        packing: Packing,
        payloads: &[W],
        context: impl Fn(usize) -> (u32, u32),
        row: impl Fn(usize) -> R,
        Grouped { shards, scatter, .. }: &mut Grouped,
    ) {
        shards.clear();
        shards.extend((0..payloads.len()).map(context).map(|(last, before_last)| {
            // A bigram goes to the first shard of its block.
            self.routes[last as usize].shard(if packing.words > 2 { before_last } else { 0 }) as u16
        }));
        let sizes = (packing.bytes() + size_of::<W>(), size_of::<R>());
        scatter.fill(shards, self.plan.shard_count(), sizes, |index, place| {
            place[..size_of::<R>()].copy_from_slice(bytemuck::bytes_of(&row(index)));
            place[packing.bytes()..][..size_of::<W>()]
                .copy_from_slice(bytemuck::bytes_of(&payloads[index]));
        });
    }

    fn packing(&self, order: usize) -> Packing {
        Packing::new(self.vocabulary.len(), order)
    }

    fn ngrams_on(&self, order: usize, tape: &Tape) -> u64 {
        tape.len() / (self.packing(order).bytes() + size_of::<Weights>()) as u64
    }

    /// How many n-grams have come at each order from 2 up.
    pub(crate) fn counts(&self, collected: &Collected) -> impl Iterator<Item = u64> {
        (2..)
            .zip(&collected.0)
            .map(|(order, tapes)| tapes.iter().map(|tape| self.ngrams_on(order, tape)).sum())
    }

    pub(crate) fn finish(
        mut self,
        collected: Collected,
        backoffs: Backoffs,
        tokenizer: Tokenizer,
        runtime: &Runtime,
    ) -> Result<Shards> {
        let size = |shard| {
            (2..).zip(&collected.0).map(|(order, tapes)| self.ngrams_on(order, &tapes[shard])).sum()
        };
        let ngrams = (0..self.plan.shard_count()).map(size).max().unwrap_or(0);
        let runtime = self.budget.divide(runtime, Needs { ngrams, ..self.needs });
        let mut unigrams = std::mem::take(&mut self.unigrams);
        let closed = with_packed!(self.packing(self.order).bits(), R => {
            close::close::<R>(collected.0, &mut unigrams, backoffs, &self, &runtime)?
        });
        let ngrams = [&[self.vocabulary.len() as u64], &*closed.listed].concat();
        let gaps = [&[0], &*closed.gaps].concat();
        let description = Description { gaps, ..Description::new(ngrams, tokenizer) };
        let shards =
            Shards::new(description, Arc::new(self.vocabulary), unigrams.into(), self.plan, closed);
        Ok(Shards {
            scratch: Some(self.budget.scratch),
            most_threads: runtime.thread_count(),
            ..shards
        })
    }
}

/// Guesses, from the words' probabilities, how the n-grams will divide among them.
fn expected_work(unigrams: &[Weights], ngrams: u64) -> Vec<u64> {
    // A damaged weight may be NaN.
    let mut shares: Vec<_> = unigrams.iter().map(|&[prob, _]| linear(prob).max(0.0)).collect();
    shares[START_ID as usize] = 0.0;
    shares[END_ID as usize] = 0.0;
    let scale =
        ngrams.min(1 << 48) as f64 / NGRAMS_PER_TOKEN / shares.iter().sum::<f64>().max(1e-200);
    shares.into_iter().map(|share| (share * scale).ceil() as u64).collect()
}
