//! The second stage: sends every token, with its context, to the shard of that context.
//!
//! A *window* is a row of `order` words. From the most significant: the word before the token, the
//! one before that, and so on back, then the token itself. Sorted windows are therefore grouped by
//! context at every order at once. A context that reaches the start of its sentence is padded with
//! `<s>`.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::TrainOptions;
use super::ids::{CorpusIds, Run, Segment};
use crate::lm::ngrams::packed::{Packed, Packing};
use crate::lm::ngrams::plan::{Plan, Route};
use crate::lm::{END_ID, START_ID};
use crate::store::{Scatter, Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// A task has at least this many ids for each shard, so that visits to tapes are worth their cost.
const IDS_PER_SHARD: usize = 96;

/// Where windows go, and how they lie on a tape.
pub(super) struct Layout {
    pub(super) plan: Plan,
    pub(super) packing: Packing,
    /// Whether each is followed by its count.
    pub(super) is_weighted: bool,
}

impl Layout {
    pub(super) fn new(word_counts: &[u64], options: &TrainOptions) -> Self {
        let mut context_counts = word_counts.to_vec();
        context_counts[END_ID as usize] = 0;
        Self {
            plan: Plan::new(&context_counts, options.order),
            packing: Packing::new(word_counts.len(), options.order),
            is_weighted: options.from_counts,
        }
    }

    pub(super) fn weight_bytes(&self) -> usize {
        if self.is_weighted { size_of::<u64>() } else { 0 }
    }

    pub(super) fn windows_on(&self, tape: &Tape) -> usize {
        (tape.len() / (self.packing.bytes() + self.weight_bytes()) as u64) as usize
    }
}

#[derive(Default)]
struct Worker<R> {
    /// The task's ids, after some of those before them.
    ids: Vec<u32>,
    column: Vec<u32>,
    weights: Vec<u64>,
    windows: Vec<R>,
    shards: Vec<u16>,
    scatter: Scatter,
    /// A sum of hashes of contexts, less those of the contexts that follow them.
    imbalance: u64,
}

/// A segment, and the meaning of its ids once a task has needed that. Its last task frees both.
type Source = Arc<(Arc<Segment>, OnceCell<Vec<u32>>)>;

/// How many n-grams the largest shard can be expected to hold. It cannot split the commonest pair
/// of words, which is about 0.5% of natural text, and more where there are few words.
pub(super) fn expected_largest(ids: &CorpusIds, order: usize) -> u64 {
    let (most, all) = ids
        .word_counts
        .iter()
        .fold((0.0, 0.0), |(most, all), &count| (f64::max(most, count as f64), all + count as f64));
    let pair = (ids.len as f64 * (most / all).powi(2).max(0.005)) as u64;
    // An order has no more n-grams after one pair than the words can make.
    let at_order = |order: usize| {
        (ids.word_counts.len() as u64)
            .saturating_pow(order.max(3) as u32 - 2)
            .min(pair)
            .max(1 << 17)
    };
    (2..=order).map(|order| at_order(order).min(ids.len)).sum()
}

/// Returns the windows of each shard in no particular order, and their imbalance. Over all the
/// input that adds up to 0, unless it is counts that no text could have given.
pub(super) fn scatter<R: Packed>(
    ids: CorpusIds,
    layout: &Layout,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<(Vec<Tape>, u64)> {
    let Layout { plan, packing, is_weighted } = layout;
    if plan.shard_count() == 0 {
        return Ok((Vec::new(), 0));
    }
    runtime.start("Sharding", Some(ids.len), Unit::Items("tokens"));
    let (tapes, routes) = (scratch.shared_tapes(plan.shard_count()), Vec::from_iter(plan.routes()));
    let CorpusIds { segments, final_ids, len, .. } = ids;
    let bytes_per_id =
        segments.iter().map(|segment| segment.ids.len()).sum::<u64>() as f64 / len as f64;
    let least_ids = if *is_weighted { 0 } else { IDS_PER_SHARD * tapes.len() };
    let mut tasks = Vec::new();
    for segment in segments {
        let runs = segment.runs((bytes_per_id * least_ids as f64) as u64)?;
        let source = Source::new((segment, OnceCell::new()));
        tasks.extend(runs.into_iter().map(|run| (source.clone(), run)));
    }
    let work = |worker: &mut Worker<R>, (source, run): (Source, Run)| {
        let (Worker { ids, column, weights, .. }, (segment, meaning)) = (&mut *worker, &*source);
        let mut history = 0;
        if *is_weighted {
            let mut reader = segment.ids.reader();
            reader.seek(run.bytes.start);
            reader.get_packed(ids)?;
            reader.get_packed_u64(weights, column)?;
        } else {
            history = segment.read(run, packing.words, (ids, column))?;
        }
        let meaning = meaning.get_or_try_init(|| segment.final_ids(&final_ids))?;
        ids.iter_mut().for_each(|id| *id = meaning[*id as usize]);
        if *is_weighted {
            worker.pack(&routes, *packing);
        } else {
            worker.slide(history, &routes, *packing);
        }
        let Worker { ids, weights, windows, shards, scatter, .. } = worker;
        let sizes = (packing.bytes() + layout.weight_bytes(), size_of::<R>());
        scatter.fill(shards, tapes.len(), sizes, |index, place| {
            place[..size_of::<R>()].copy_from_slice(bytemuck::bytes_of(&windows[index]));
            if let Some(weight) = weights.get(index) {
                place[packing.bytes()..][..size_of::<u64>()].copy_from_slice(&weight.to_le_bytes());
            }
        });
        runtime.advance(if *is_weighted { weights.len() } else { ids.len() - history } as u64);
        scatter.groups().try_for_each(|(shard, bytes)| tapes[shard].lock().unwrap().write(bytes))
    };
    let workers = runtime.unordered(tasks, work)?;
    let imbalance = workers.iter().fold(0u64, |sum, worker| sum.wrapping_add(worker.imbalance));
    runtime.free(workers)?;
    Ok((Tape::close_all(tapes)?, imbalance))
}

/// Builds contexts a word at a time.
#[derive(Clone, Copy)]
struct Contexts<R> {
    packing: Packing,
    opening: R,
}

impl<R: Packed> Contexts<R> {
    fn new(packing: Packing) -> Self {
        Self {
            packing,
            opening: (1..packing.words).fold(R::default(), |row, _| packing.push(row, START_ID)),
        }
    }

    #[inline(always)]
    fn after(self, context: R, word: u32) -> R {
        self.packing
            .pop(context)
            .or(R::of(word).shl(self.packing.word_bits * (self.packing.words as u32 - 2)))
    }
}

impl<R: Packed> Worker<R> {
    /// Makes a window of each token of the sentences, but for the first `history`.
    fn slide(&mut self, history: usize, routes: &[Route], packing: Packing) {
        let Self { ids, windows, shards, .. } = self;
        windows.resize(ids.len(), R::default());
        shards.resize(ids.len(), 0);
        let contexts = Contexts::<R>::new(packing);
        let (mut context, mut last, mut before_last, mut count) =
            (contexts.opening, START_ID, START_ID, 0);
        for (index, &word) in ids.iter().enumerate() {
            if word == START_ID {
                (context, last, before_last) = (contexts.opening, START_ID, START_ID);
                continue;
            }
            windows[count] = packing.push(context, word);
            shards[count] = routes[last as usize].shard(before_last) as u16;
            count += usize::from(index >= history);
            (context, last, before_last) = (contexts.after(context, word), word, last);
        }
        shards.truncate(count);
    }

    /// Makes a window of each counted n-gram. In a text, every context is entered as often as it
    /// is left, which the later stages rely on.
    fn pack(&mut self, routes: &[Route], packing: Packing) {
        self.windows.clear();
        self.shards.clear();
        let contexts = Contexts::<R>::new(packing);
        for (ngram, &weight) in self.ids.chunks_exact(packing.words).zip(&self.weights) {
            let (&word, history) = ngram.split_last().expect("the order is at least 2");
            let context = history
                .iter()
                .fold(contexts.opening, |context, &word| contexts.after(context, word));
            let before_last = history[history.len().saturating_sub(2)];
            self.windows.push(packing.push(context, word));
            self.shards.push(routes[history[history.len() - 1] as usize].shard(before_last) as u16);
            let next =
                if word == END_ID { contexts.opening } else { contexts.after(context, word) };
            self.imbalance = self
                .imbalance
                .wrapping_add(context.hash().wrapping_sub(next.hash()).wrapping_mul(weight));
        }
    }
}
