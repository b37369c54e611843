//! Sorts a row by column.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use fearless_simd_macros::simd;

const LANES: usize = 16;
/// Up to this length, counting the smaller columns is faster than a sort that branches.
const SHORT: usize = 384;

/// A row. Its buffers are reused.
#[derive(Default)]
pub(super) struct Sorter {
    pub(super) columns: Vec<u32>,
    pub(super) counts: Vec<u32>,
    ranks: Vec<u32>,
    pairs: Vec<u64>,
}

impl Sorter {
    /// Takes a row's columns, which must be distinct, and their counts.
    pub(super) fn sort(&mut self, columns: &[u32], counts: &[u32]) {
        let length = columns.len();
        self.columns.clear();
        self.counts.clear();
        if length > SHORT {
            let pair = |(&column, &count): (&u32, &u32)| u64::from(column) << 32 | u64::from(count);
            self.pairs.clear();
            self.pairs.extend(columns.iter().zip(counts).map(pair));
            self.pairs.sort_unstable();
            self.columns.extend(self.pairs.iter().map(|&pair| (pair >> 32) as u32));
            self.counts.extend(self.pairs.iter().map(|&pair| pair as u32));
            return;
        }
        self.ranks.clear();
        self.ranks.extend_from_slice(columns);
        self.ranks.resize(length.next_multiple_of(2 * LANES), 0);
        dispatch!(Level::new(), simd => rank(simd, columns, &mut self.ranks));
        self.columns.resize(length, 0);
        self.counts.resize(length, 0);
        let (sorted_columns, sorted_counts) = (&mut self.columns[..], &mut self.counts[..length]);
        for ((&rank, &column), &count) in self.ranks.iter().zip(columns).zip(counts) {
            sorted_columns[rank as usize] = column;
            sorted_counts[rank as usize] = count;
        }
    }
}

/// Replaces each of `keys` by how many of `all` are smaller.
#[simd]
fn rank<S: Simd>(simd: S, all: &[u32], keys: &mut [u32]) {
    for keys in keys.as_chunks_mut::<{ 2 * LANES }>().0 {
        let (first, second) = keys.split_at_mut(LANES);
        let halves = [u32x16::from_slice(simd, first), u32x16::from_slice(simd, second)];
        let mut ranks = [u32x16::splat(simd, 0); 2];
        for &other in all {
            for (rank, half) in ranks.iter_mut().zip(halves) {
                *rank = half.simd_gt(other).select(*rank + 1, *rank);
            }
        }
        ranks[0].store_slice(first);
        ranks[1].store_slice(second);
    }
}
