//! What counting hands to estimation.

use crate::Result;
use crate::store::{Tape, TapeReader};

/// Marks the first n-gram of each context.
pub(super) const OPENS_CONTEXT: u32 = 1;
/// Marks an n-gram that counts towards its context, and is then left out of the model.
pub(super) const PRUNED: u32 = 2;

/// The n-grams of one order in a shard, grouped by context. Contexts are sorted by their words
/// from the newest back.
#[derive(Default)]
pub(super) struct CountLevel {
    /// As in [`Level`](crate::lm::shard::Level).
    pub(super) words: Vec<u32>,
    /// As there, except that a trigram of a split block names its bigram by the last word.
    pub(super) parents: Vec<u32>,
    pub(super) counts: Vec<u64>,
    pub(super) flags: Vec<u32>,
}

impl CountLevel {
    pub(super) fn len(&self) -> usize {
        self.counts.len()
    }

    pub(super) fn resize(&mut self, length: usize) {
        self.words.resize(length, 0);
        self.parents.resize(length, 0);
        self.counts.resize(length, 0);
        self.flags.resize(length, 0);
    }

    pub(super) fn put(&self, tape: &mut Tape, spare: &mut Vec<u32>) -> Result<()> {
        [&self.words, &self.parents, &self.flags]
            .into_iter()
            .try_for_each(|column| tape.put_packed(column))?;
        tape.put_packed_u64(&self.counts, spare)
    }

    pub(super) fn get(&mut self, reader: &mut TapeReader, spare: &mut Vec<u32>) -> Result<()> {
        [&mut self.words, &mut self.parents, &mut self.flags]
            .into_iter()
            .try_for_each(|column| reader.get_packed(column))?;
        reader.get_packed_u64(&mut self.counts, spare)
    }
}

/// The n-grams of one order, over any number of shards.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// How many have a count of 1, 2, 3 and 4.
    pub(super) by_count: [u64; 4],
    pub(super) kept: u64,
    pub(super) pruned: u64,
}

impl Tally {
    pub(super) fn add_level(&mut self, level: &CountLevel) {
        for (count, total) in (1..).zip(&mut self.by_count) {
            *total += level.counts.iter().filter(|&&other| other == count).count() as u64;
        }
        let pruned = level.flags.iter().filter(|&flags| flags & PRUNED != 0).count() as u64;
        self.pruned += pruned;
        self.kept += level.len() as u64 - pruned;
    }
}

/// The little that estimation must know about all shards together.
#[derive(Default)]
pub(super) struct Totals {
    /// From order 1 up.
    pub(super) orders: Vec<Tally>,
    /// For each word, how many distinct words are seen before it.
    pub(super) left_neighbours: Vec<u32>,
    /// In n-grams.
    pub(super) largest_shard: u64,
}

impl Totals {
    pub(super) fn make_room(&mut self, order: usize, words: usize) {
        self.orders.resize(order, Tally::default());
        self.left_neighbours.resize(words, 0);
    }

    pub(super) fn add_bigrams(&mut self, bigrams: &CountLevel) {
        self.orders[1].add_level(bigrams);
        bigrams.words.iter().for_each(|&word| self.left_neighbours[word as usize] += 1);
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (tally, other) in self.orders.iter_mut().zip(&other.orders) {
            tally.by_count =
                std::array::from_fn(|count| tally.by_count[count] + other.by_count[count]);
            tally.kept += other.kept;
            tally.pruned += other.pruned;
        }
        self.left_neighbours
            .iter_mut()
            .zip(&other.left_neighbours)
            .for_each(|(sum, more)| *sum += more);
        self.largest_shard = self.largest_shard.max(other.largest_shard);
    }
}

pub(super) struct Counted {
    /// The words by id, as one context. Only `counts` and `flags` are filled.
    pub(super) unigrams: CountLevel,
    /// One level for each block.
    pub(super) bigrams: Vec<Tape>,
    /// The levels from order 3 up, for each shard.
    pub(super) higher: Vec<Tape>,
    pub(super) totals: Totals,
}
