//! Writes the probing structure. A table is cut into parts, each filled within a core's cache.

use std::ops::Range;

use super::feed::{Feed, Filing, Weights, pile_count, read_pile};
use crate::lm::format::kenlm::ids::hash_of;
use crate::lm::format::kenlm::probing::{Probing, SIGN, Table, extended};
use crate::lm::ngrams::packed::Packing;
use crate::store::{Output, Tape};
use crate::{Error, Result, Unit};

/// A key and its values.
type Entry = (u64, [u32; 3]);

pub(super) fn write(feed: &Feed, layout: &Probing, output: &mut Output) -> Result<()> {
    const VERSION: u32 = 0;
    output.write(bytemuck::bytes_of(&[VERSION, feed.words.len() as u32]))?;
    let words = (0..).zip(feed.spellings()).skip(1).map(|(id, word)| (hash_of(word), [id, 0, 0]));
    let mut part = Part::default();
    part.fill(&layout.words, 0..layout.words.buckets, &Vec::from_iter(words));
    // What runs off the end goes to the start.
    let mut wrapped = std::mem::take(&mut part.overflow);
    part.receive(&mut wrapped);
    output.write(&part.bytes)?;

    let unigrams = feed.unigrams()?.map(flagged).chain([[0; 2]]);
    output.write(bytemuck::cast_slice(&Vec::from_iter(unigrams)))?;
    (2..).zip(&layout.tables).try_for_each(|(order, table)| {
        let parts = Parts::of(table);
        parts.write(feed.piles(order, &parts)?, feed, output)
    })
}

fn flagged(Weights { prob, backoff, children }: Weights) -> [u32; 2] {
    [prob.to_bits() & !SIGN | if children == 0 { SIGN } else { 0 }, backoff.to_bits()]
}

/// A table as runs of buckets, each but the last a power of two long.
struct Parts<'a> {
    table: &'a Table,
    count: usize,
    shift: u32,
}

impl Filing for Parts<'_> {
    type Key = u64;

    fn packing(&self) -> Packing {
        Packing { word_bits: 32, words: 2 }
    }

    #[inline(always)]
    fn extended(&self, key: u64, word: u32) -> u64 {
        extended(key, word)
    }

    fn pile_count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn pile(&self, key: u64) -> u16 {
        (self.table.home(key) >> self.shift).min(self.count - 1) as u16
    }

    fn value_bytes(&self) -> usize {
        self.table.entry_bytes - 8
    }

    #[inline(always)]
    fn values(&self, weights: Weights) -> [u32; 3] {
        let [prob, backoff] = flagged(weights);
        [prob, backoff, 0]
    }
}

impl<'a> Parts<'a> {
    fn of(table: &'a Table) -> Self {
        let shift = (table.buckets / pile_count(table.buckets)).ilog2();
        Self { table, count: table.buckets >> shift, shift }
    }

    fn write(&self, piles: Vec<Tape>, feed: &Feed, output: &mut Output) -> Result<()> {
        // What runs off the end goes to the start, so the end is rehearsed first. It depends on
        // earlier parts only through a run of full buckets that covers a whole part.
        let rehearsed = if self.table.is_crowded() { 0 } else { self.count - 1 };
        let wrapped = self.fill(&piles, rehearsed, Vec::new(), feed, |_| Ok(()))?;
        feed.runtime.start("Writing", Some(self.count as u64), Unit::Items("parts"));
        if self.fill(&piles, 0, wrapped.clone(), feed, |bytes| output.write(bytes))? != wrapped {
            return Err(Error::option("multiplier", "these n-grams need a larger one"));
        }
        Ok(())
    }

    /// Fills the parts from `first` on, and returns the entries that run off the end.
    fn fill(
        &self,
        piles: &[Tape],
        first: usize,
        mut carried: Vec<Entry>,
        feed: &Feed,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<Vec<Entry>> {
        let work = |entries: &mut Vec<Entry>, index: usize, part: &mut Part| {
            read_pile(&piles[index], self, entries)?;
            let is_last = index + 1 == self.count;
            let end = if is_last { self.table.buckets } else { (index + 1) << self.shift };
            part.fill(self.table, index << self.shift..end, entries);
            Ok(())
        };
        feed.runtime.for_each(first..self.count, work, |part| {
            part.receive(&mut carried);
            carried.append(&mut part.overflow);
            feed.runtime.advance(1);
            write(&part.bytes)
        })?;
        Ok(carried)
    }
}

/// A run of buckets.
#[derive(Default)]
struct Part {
    bytes: Vec<u8>,
    entry_bytes: usize,
    /// A bit for each bucket, set if it is free, so that finding one takes no loop.
    free: Vec<u64>,
    /// The entries that ran off its end.
    overflow: Vec<Entry>,
}

impl Part {
    fn fill(&mut self, table: &Table, buckets: Range<usize>, entries: &[Entry]) {
        self.entry_bytes = table.entry_bytes;
        self.bytes.clear();
        self.bytes.resize(buckets.len() * table.entry_bytes, 0);
        self.free.clear();
        self.free.resize(buckets.len() / 64, u64::MAX);
        self.free.push((1 << (buckets.len() % 64)) - 1);
        self.overflow.clear();
        for entry in entries {
            if self.insert(table.home(entry.0) - buckets.start, entry).is_none() {
                self.overflow.push(*entry);
            }
        }
    }

    /// Takes as many as fit of the entries that ran off the part before.
    fn receive(&mut self, carried: &mut Vec<Entry>) {
        let mut bucket = Some(0);
        carried.retain(|entry| {
            bucket = bucket.and_then(|bucket| self.insert(bucket, entry));
            bucket.is_none()
        });
    }

    /// Puts an entry in the first free bucket from `home` on, and returns that.
    #[inline(always)]
    fn insert(&mut self, home: usize, (key, values): &Entry) -> Option<usize> {
        let (mut group, mut free) = (home / 64, self.free[home / 64] & u64::MAX << (home % 64));
        while free == 0 {
            group += 1;
            free = *self.free.get(group)?;
        }
        self.free[group] ^= free & free.wrapping_neg();
        let bucket = 64 * group + free.trailing_zeros() as usize;
        let place = &mut self.bytes[bucket * self.entry_bytes..][..self.entry_bytes];
        place[..8].copy_from_slice(&key.to_le_bytes());
        for (place, value) in place[8..].as_chunks_mut().0.iter_mut().zip(values) {
            *place = value.to_le_bytes();
        }
        Some(bucket)
    }
}
