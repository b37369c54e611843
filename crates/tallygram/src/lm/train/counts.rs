//! What counting hands to estimation.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::lm::ngrams::plan::Plan;
use crate::store::{Tape, TapeReader};

/// The n-grams of one order in a shard, grouped by context. Contexts are sorted by their words
/// from the newest back.
#[derive(Default)]
pub(super) struct CountLevel {
    /// As in [`Level`](crate::lm::shard::Level).
    pub(super) words: Vec<u32>,
    /// As there, except that on a tape a trigram of a split block names its bigram by the last word.
    pub(super) parents: Vec<u32>,
    /// 1 for the first n-gram of each context, else 0.
    pub(super) opens: Vec<u32>,
    /// How often each occurs. One with a `</s>` or an `<unk>` that is not counted has 0.
    pub(super) raw: Vec<u64>,
    /// How many distinct words are seen before each, or its raw count if none can be.
    pub(super) adjusted: Vec<u64>,
}

impl CountLevel {
    pub(super) fn len(&self) -> usize {
        self.raw.len()
    }

    pub(super) fn resize(&mut self, length: usize) {
        self.words.resize(length, 0);
        self.parents.resize(length, 0);
        self.opens.resize(length, 0);
        self.raw.resize(length, 0);
        self.adjusted.resize(length, 0);
    }

    pub(super) fn put(&self, tape: &mut Tape, spare: &mut Vec<u32>) -> Result<()> {
        tape.put_packed(&self.words)?;
        tape.put_packed(&self.parents)?;
        tape.put_packed(&self.opens)?;
        tape.put_packed_u64(&self.raw, spare)?;
        tape.put_packed_u64(&self.adjusted, spare)
    }

    pub(super) fn get(&mut self, reader: &mut TapeReader, spare: &mut Vec<u32>) -> Result<()> {
        reader.get_packed(&mut self.words)?;
        reader.get_packed(&mut self.parents)?;
        reader.get_packed(&mut self.opens)?;
        reader.get_packed_u64(&mut self.raw, spare)?;
        reader.get_packed_u64(&mut self.adjusted, spare)
    }
}

/// How many n-grams have each small count. The last entry is for all higher ones.
pub(super) type ByCount = [u64; 10];

/// The n-grams of one order, over any number of shards.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CountsOfCounts {
    pub(super) raw: ByCount,
    pub(super) adjusted: ByCount,
}

impl CountsOfCounts {
    pub(super) fn add_level(&mut self, level: &CountLevel) {
        for (&raw, &adjusted) in level.raw.iter().zip(&level.adjusted) {
            self.raw[raw.min(9) as usize] += 1;
            self.adjusted[adjusted.min(9) as usize] += 1;
        }
    }
}

/// The little that estimation must know about all shards together.
#[derive(Default)]
pub(super) struct Totals {
    /// From order 1 up.
    pub(super) orders: Vec<CountsOfCounts>,
    /// For each word, how many distinct words are seen before it.
    pub(super) left_neighbours: Vec<u32>,
    /// In n-grams.
    pub(super) largest_shard: u64,
}

impl Totals {
    pub(super) fn new(order: usize, words: usize) -> Self {
        let orders = vec![CountsOfCounts::default(); order];
        Self { orders, left_neighbours: vec![0; words], largest_shard: 0 }
    }

    pub(super) fn put(&self, tape: &mut Tape) -> Result<()> {
        tape.put_plain(&self.orders)?;
        tape.put_packed(&self.left_neighbours)?;
        tape.put(self.largest_shard)
    }

    pub(super) fn get(&mut self, reader: &mut TapeReader) -> Result<()> {
        reader.get_plain(&mut self.orders)?;
        reader.get_packed(&mut self.left_neighbours)?;
        reader.get().map(|largest| self.largest_shard = largest)
    }

    pub(super) fn add_bigrams(&mut self, bigrams: &CountLevel) {
        self.orders[1].add_level(bigrams);
        bigrams.words.iter().for_each(|&word| self.left_neighbours[word as usize] += 1);
    }

    pub(super) fn add(&mut self, other: &Self) {
        let sums: &mut [u64] = bytemuck::cast_slice_mut(&mut self.orders);
        let more: &[u64] = bytemuck::cast_slice(&other.orders);
        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        for (sum, more) in self.left_neighbours.iter_mut().zip(&other.left_neighbours) {
            *sum += more;
        }
        self.largest_shard = self.largest_shard.max(other.largest_shard);
    }
}

/// The counts of some shards. The tapes of the others are empty.
pub(super) struct ShardCounts {
    /// For each block: one level, or if it is split, one from each of its shards.
    pub(super) bigrams: Vec<Tape>,
    /// The levels from order 3 up, for each shard.
    pub(super) higher: Vec<Tape>,
    /// Without the unigrams, and without the bigrams of split blocks.
    pub(super) totals: Totals,
}

/// Enough for any estimator of any order up to the one that was counted. Clones share the tapes.
#[derive(Clone)]
pub(super) struct Counted {
    pub(super) plan: Plan,
    /// The words by id, as one context. Their `words` and `parents` are not filled.
    pub(super) unigrams: Arc<CountLevel>,
    /// One level for each block.
    pub(super) bigrams: Arc<[Tape]>,
    /// The levels from order 3 up, for each shard.
    pub(super) higher: Vec<Arc<Tape>>,
    /// From order 1 up.
    pub(super) counts_of_counts: Vec<CountsOfCounts>,
    /// In n-grams.
    pub(super) largest_shard: u64,
}

#[derive(Default)]
pub(super) struct LevelReader {
    level: CountLevel,
    /// For each word, the bigram that ends in it, in a split block.
    bigram_by_word: Vec<u32>,
    spare: Vec<u32>,
}

impl LevelReader {
    /// Visits each order of a shard from 2 to `top`. `higher` is the shard's tape.
    pub(super) fn for_each_level(
        &mut self,
        (plan, bigrams): (&Plan, &[Tape]),
        shard: usize,
        higher: &Tape,
        top: usize,
        mut visit: impl FnMut(usize, &CountLevel) -> Result<()>,
    ) -> Result<()> {
        let Self { level, bigram_by_word, spare } = self;
        let block = plan.block_index(shard);
        let is_split = plan.blocks[block].is_split();
        level.get(&mut bigrams[block].reader(), spare)?;
        visit(2, level)?;
        if is_split {
            bigram_by_word.resize(plan.word_count(), 0);
            (0..)
                .zip(&level.words)
                .for_each(|(index, &word)| bigram_by_word[word as usize] = index);
        }
        let mut reader = higher.reader();
        for order in 3..=top {
            level.get(&mut reader, spare)?;
            if order == 3 && is_split {
                level.parents.iter_mut().for_each(|word| *word = bigram_by_word[*word as usize]);
            }
            visit(order, level)?;
        }
        Ok(())
    }
}
