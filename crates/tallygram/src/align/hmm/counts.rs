//! Adds up guesses by their words, from any thread. The sums are whole numbers, so their order does
//! not matter.

use std::sync::Mutex;

use foldhash::HashMap;

use super::Guess;
use crate::align::WordCount;
use crate::ragged::Ragged;
use crate::{Result, Runtime};

/// Threads seldom wait for each other with so many.
const SHARDS: usize = 64;
/// How many guesses a thread holds for a shard before it takes the lock.
const BATCH: usize = 256;

/// Each source word belongs to one shard.
pub(super) struct LinkCounts(Vec<Mutex<HashMap<[u32; 2], u64>>>);

/// A thread's guesses that are still to be added.
pub(super) struct Pending(Vec<Vec<([u32; 2], u16)>>);

impl Default for LinkCounts {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

impl Default for Pending {
    fn default() -> Self {
        Self(vec![Vec::new(); SHARDS])
    }
}

impl LinkCounts {
    pub(super) fn add(&self, words: [u32; 2], guess: Guess, pending: &mut Pending) {
        let shard = words[0] as usize % SHARDS;
        pending.0[shard].push((words, guess.weight));
        if pending.0[shard].len() == BATCH {
            self.flush(shard, &pending.0[shard]);
            pending.0[shard].clear();
        }
    }

    fn flush(&self, shard: usize, guesses: &[([u32; 2], u16)]) {
        let mut counts = self.0[shard].lock().unwrap();
        for &(words, weight) in guesses {
            *counts.entry(words).or_default() += u64::from(weight);
        }
    }

    /// Empties the counts, with those still pending, into a sorted row for each source word.
    pub(super) fn take(
        &self,
        pending: &[Pending],
        source_words: usize,
        runtime: &Runtime,
    ) -> Result<Ragged<WordCount>> {
        let shards = runtime.map(0..SHARDS, |shard| {
            pending.iter().for_each(|pending| self.flush(shard, &pending.0[shard]));
            let mut counts = self.0[shard].lock().unwrap();
            let entries = counts.iter().map(|(&[source, word], &weight)| {
                (source / SHARDS as u32, WordCount { word, count: weight as f32 / Guess::WHOLE })
            });
            let mut rows = Ragged::grouped(source_words.div_ceil(SHARDS), entries);
            rows.for_each_row_mut(|row| row.sort_unstable_by_key(|entry| entry.word));
            counts.clear();
            Ok(rows)
        })?;
        let mut rows = Ragged::default();
        rows.items.reserve(shards.iter().map(|shard| shard.items.len()).sum());
        for word in 0..source_words {
            rows.push(shards[word % SHARDS].row(word / SHARDS).iter().copied());
        }
        Ok(rows)
    }
}
