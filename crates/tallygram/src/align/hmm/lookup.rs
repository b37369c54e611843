//! Counts of pairs of classes, laid out for one source class to be tried with many target classes.
//!
//! Each row is a small hash table of cache lines. A rare word's row is one line, and a frequent
//! word's stays in cache.

use fearless_simd::{prelude::*, u32x8};
use prefetch_index::prefetch_index;

use crate::align::WordCount;
use crate::ragged::Ragged;

const SLOTS: usize = 8;
const EMPTY: u32 = 0;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Bucket {
    keys: [u32; SLOTS],
    counts: [f32; SLOTS],
}

/// A class, scrambled without loss, and never [`EMPTY`].
#[derive(Clone, Copy)]
pub(super) struct Key(u32);

impl Key {
    pub(super) fn of(class: u32) -> Self {
        Self((class + 1).wrapping_mul(0x9e37_79b1))
    }

    #[inline(always)]
    fn home(self, buckets: usize) -> usize {
        ((u64::from(self.0) * buckets as u64) >> 32) as usize
    }
}

#[derive(Default)]
pub(super) struct Lookup(Ragged<Bucket>);

impl Lookup {
    /// Adds a row. No class may be in it twice.
    pub(super) fn push(&mut self, entries: impl ExactSizeIterator<Item = WordCount>) {
        // Few enough buckets are full that a search seldom goes on to the next.
        let (start, buckets) =
            (self.0.items.len(), if entries.len() < SLOTS { 1 } else { entries.len() * 2 / 7 + 1 });
        self.0.push(std::iter::repeat_n(Bucket::default(), buckets));
        let row = &mut self.0.items[start..];
        for WordCount { word, count } in entries {
            let key = Key::of(word);
            let mut at = key.home(buckets);
            while row[at].keys[SLOTS - 1] != EMPTY {
                at = (at + 1) % buckets;
            }
            let slot = row[at].keys.iter().filter(|&&key| key != EMPTY).count();
            (row[at].keys[slot], row[at].counts[slot]) = (key.0, count);
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, class: u32) -> &[Bucket] {
        self.0.row(class as usize)
    }
}

#[inline(always)]
pub(super) fn prefetch(row: &[Bucket], key: Key) {
    prefetch_index(row, key.home(row.len()));
}

/// The count of a class in a row, or 0.
#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, row: &[Bucket], key: Key) -> f32 {
    let mut at = key.home(row.len());
    loop {
        let bucket = &row[at];
        let keys = u32x8::from_slice(simd, &bucket.keys);
        // Slots fill from the first, so an empty one comes after any match, and its count is 0.
        let stops = (keys.simd_eq(key.0) | keys.simd_eq(EMPTY)).to_bitmask();
        if stops != 0 {
            return bucket.counts[stops.trailing_zeros() as usize % SLOTS];
        }
        at = if at + 1 == row.len() { 0 } else { at + 1 };
    }
}
