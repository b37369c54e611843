//! The second stage: sends every token, with its context, to the shard of that context.
//!
//! A *window* is a row of `order` words. From the most significant: the word before the token, the
//! one before that, and so on back, then the token itself. Sorted windows are therefore grouped by
//! context at every order at once. A context that reaches the start of its sentence is padded with
//! `<s>`.

use std::sync::Arc;

use super::corpus::{CorpusIds, Segment};
use crate::lm::START_ID;
use crate::lm::plan::{Plan, Route};
use crate::lm::row::{Packing, Row};
use crate::store::{Scatter, Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// A task has at least this many ids for each shard, so that visits to tapes are worth their cost.
const IDS_PER_SHARD: usize = 96;

#[derive(Default)]
struct Worker<R> {
    /// The task's ids, after some of those before them.
    ids: Vec<u32>,
    windows: Vec<R>,
    shards: Vec<u16>,
    scatter: Scatter,
}

struct Task {
    final_ids: Arc<Vec<u32>>,
    /// How many of the first ids belong to an earlier task, and serve as context only.
    history: usize,
}

/// How many n-grams the largest shard can be expected to hold. The commonest pair of words, which
/// a shard cannot split, is about 1% of natural text.
pub(super) fn expected_largest(tokens: u64, order: usize) -> u64 {
    (tokens / 200).max(1 << 17).min(tokens) * (order as u64 - 1)
}

/// Returns the windows of each shard, in no particular order.
pub(super) fn scatter<R: Row>(
    CorpusIds { segments, final_ids, count }: CorpusIds,
    plan: &Plan,
    routes: &[Route],
    packing: Packing,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<Vec<Tape>> {
    if plan.shard_count() == 0 {
        return Ok(Vec::new());
    }
    runtime.start("Sharding", Some(count), Unit::Items("tokens"));
    let tapes = scratch.shared_tapes(plan.shard_count());
    let mut tasks = Tasks {
        segments,
        final_ids,
        current: None,
        history: Vec::new(),
        column: Vec::new(),
        order: packing.words,
        least_ids: IDS_PER_SHARD * tapes.len(),
    };
    let work = |worker: &mut Worker<R>, task: Task, (): &mut ()| {
        worker.slide(&task, routes, packing);
        let Worker { ids, windows, shards, scatter } = worker;
        scatter.fill(shards, tapes.len(), (packing.bytes(), size_of::<R>()), |index, place| {
            place[..size_of::<R>()].copy_from_slice(bytemuck::bytes_of(&windows[index]));
        });
        runtime.advance((ids.len() - task.history) as u64);
        scatter.groups().try_for_each(|(shard, bytes)| tapes[shard].lock().unwrap().write(bytes))
    };
    runtime.pipeline(|worker: &mut Worker<R>| tasks.next(&mut worker.ids), work, |()| Ok(()))?;
    Tape::close_all(tapes)
}

impl<R: Row> Worker<R> {
    fn slide(&mut self, task: &Task, routes: &[Route], packing: Packing) {
        let Self { ids, windows, shards, .. } = self;
        ids.iter_mut().for_each(|id| *id = task.final_ids[*id as usize]);
        windows.resize(ids.len(), R::default());
        shards.resize(ids.len(), 0);

        let newest_shift = packing.word_bits * (packing.words as u32 - 2);
        let opening = (1..packing.words).fold(R::default(), |row, _| packing.push(row, START_ID));
        let (mut context, mut last, mut before_last, mut count) = (opening, START_ID, START_ID, 0);
        for (index, &word) in ids.iter().enumerate() {
            if word == START_ID {
                (context, last, before_last) = (opening, START_ID, START_ID);
                continue;
            }
            windows[count] = packing.push(context, word);
            shards[count] = routes[last as usize].shard(before_last) as u16;
            count += usize::from(index >= task.history);
            context = packing.pop(context).or(R::of(word).shl(newest_shift));
            (last, before_last) = (word, last);
        }
        shards.truncate(count);
    }
}

/// Cuts the segments into tasks, and frees each segment when it has been read.
struct Tasks {
    segments: Vec<Segment>,
    final_ids: Vec<u32>,
    /// The ids of the segment being read, how many bytes of them are done, and their meaning.
    current: Option<(Tape, u64, Arc<Vec<u32>>)>,
    history: Vec<u32>,
    column: Vec<u32>,
    order: usize,
    least_ids: usize,
}

impl Tasks {
    fn next(&mut self, ids: &mut Vec<u32>) -> Result<Option<Task>> {
        loop {
            if let Some((tape, done, final_ids)) = &mut self.current
                && *done < tape.len()
            {
                ids.clone_from(&self.history);
                let mut reader = tape.reader();
                reader.seek(*done);
                while reader.remaining() > 0 && ids.len() < self.history.len() + self.least_ids {
                    reader.get_packed(&mut self.column)?;
                    ids.extend_from_slice(&self.column);
                }
                *done = reader.position();
                let task = Task { final_ids: final_ids.clone(), history: self.history.len() };
                self.history = ids[ids.len().saturating_sub(self.order)..].to_vec();
                return Ok(Some(task));
            }
            let Some(segment) = self.segments.pop() else { return Ok(None) };
            let mut final_ids = Vec::new();
            segment.seen_ids.reader().get_packed(&mut final_ids)?;
            final_ids.iter_mut().for_each(|id| *id = self.final_ids[*id as usize]);
            self.current = Some((segment.ids, 0, Arc::new(final_ids)));
            self.history.clear();
        }
    }
}
