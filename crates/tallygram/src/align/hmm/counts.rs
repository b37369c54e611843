//! Adds up guesses by their words, from any thread. The sums are whole numbers, so their order does
//! not matter.

use std::sync::Mutex;

use foldhash::HashMap;

use super::Guess;
use crate::align::Tally;
use crate::align::ragged::Ragged;

/// Threads seldom wait for each other with so many.
const SHARDS: usize = 64;
/// How many guesses a thread holds for a shard before it takes the lock.
const BATCH: usize = 512;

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
            self.flush_shard(shard, pending);
        }
    }

    pub(super) fn flush(&self, pending: &mut Pending) {
        (0..SHARDS).for_each(|shard| self.flush_shard(shard, pending));
    }

    fn flush_shard(&self, shard: usize, pending: &mut Pending) {
        let mut counts = self.0[shard].lock().unwrap();
        for (words, weight) in pending.0[shard].drain(..) {
            *counts.entry(words).or_default() += u64::from(weight);
        }
    }

    /// Empties the counts into a row for each of so many source words.
    pub(super) fn take(&mut self, source_words: usize) -> Ragged<Tally> {
        let mut shards = Vec::from_iter(self.0.iter_mut().map(|shard| shard.get_mut().unwrap()));
        let tallies =
            shards.iter().flat_map(|shard| shard.iter()).map(|(&[source, word], &weight)| {
                (source, Tally { word, count: weight as f32 / Guess::WHOLE })
            });
        let rows = Ragged::grouped(source_words, tallies);
        shards.iter_mut().for_each(|shard| shard.clear());
        rows
    }
}
