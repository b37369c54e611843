//! Groups the rows that are the same, so that a group costs no more than one row.

use foldhash::{HashMap, HashMapExt};
use xxhash_rust::xxh3::xxh3_128;

use crate::docs::space::Space;

const NONE: u32 = u32::MAX;

/// Rows are copies if they have the same counts or, having no terms, the same text, not blank.
pub(in crate::docs) struct Copies {
    firsts: Vec<u32>,
    nexts: Vec<u32>,
}

impl Copies {
    pub(super) fn of(space: &Space, fingerprints: &[u128]) -> Self {
        Self::of_keys(fingerprints.iter().enumerate().map(
            |(row, &text)| match space.is_zero(row) {
                true => text,
                false => xxh3_128(bytemuck::cast_slice(space.row(row))),
            },
        ))
    }

    /// Of rows that are copies if they have the same key, other than 0.
    pub(in crate::docs) fn of_keys(keys: impl ExactSizeIterator<Item = u128>) -> Self {
        let mut firsts = Vec::from_iter(0..keys.len() as u32);
        let mut nexts = vec![NONE; keys.len()];
        let mut lasts = HashMap::<[u64; 2], u32>::with_capacity(keys.len());
        for (row, key) in keys.enumerate().filter(|&(_, key)| key != 0) {
            if let Some(last) = lasts.insert(bytemuck::cast(key), row as u32) {
                (firsts[row], nexts[last as usize]) = (firsts[last as usize], row as u32);
            }
        }
        Self { firsts, nexts }
    }

    pub(super) fn first(&self, row: usize) -> usize {
        self.firsts[row] as usize
    }

    pub(in crate::docs) fn is_first(&self, row: usize) -> bool {
        self.first(row) == row
    }

    /// The rows of this one's group that come before `limit`, in order.
    pub(super) fn group(&self, row: usize, limit: usize) -> impl Iterator<Item = usize> {
        let next = |&row: &u32| self.nexts.get(row as usize).copied();
        let rows = std::iter::successors(Some(self.firsts[row]), next);
        rows.map(|row| row as usize).take_while(move |&row| row < limit)
    }
}
