//! Groups the rows that are the same, so that a group costs no more than one row.

use foldhash::HashMap;

use super::parallel::{HashRanges, TASK, array_of};
use crate::{Result, Runtime};

const NONE: u32 = u32::MAX;

/// For each row, the first and the next of its group.
pub(super) struct Copies(Vec<[u32; 2]>);

impl Copies {
    /// Rows are copies if they have the same hash, other than 0.
    pub(super) fn of(
        rows: usize,
        runtime: &Runtime,
        hash_of: impl Fn(usize) -> u128 + Sync,
    ) -> Result<Self> {
        const ROWS: usize = TASK / 8;
        let hashed = HashRanges::of((0..rows).step_by(ROWS), rows, runtime, |first, items| {
            let hashes = (first..rows.min(first + ROWS)).map(|row| (hash_of(row), row as u32));
            let item = |(hash, row)| (hash as u64, (bytemuck::cast::<_, [u32; 4]>(hash), row));
            items.extend(hashes.filter(|&(hash, _)| hash != 0).map(item));
        })?;
        let mut links = array_of(rows, runtime, |row| [row as u32, NONE])?;
        let work = |lasts: &mut HashMap<u128, u32>, range, found: &mut Vec<_>| {
            lasts.clear();
            hashed.range(range).for_each(|(hash, row)| {
                found.extend(lasts.insert(bytemuck::cast(hash), row).map(|last| (last, row)));
            });
        };
        hashed.find(runtime, work, |(last, row)| {
            links[row as usize][0] = links[last as usize][0];
            links[last as usize][1] = row;
        })?;
        Ok(Self(links))
    }

    pub(super) fn first(&self, row: usize) -> usize {
        self.0[row][0] as usize
    }

    pub(super) fn is_first(&self, row: usize) -> bool {
        self.first(row) == row
    }

    /// The rows of this one's group that come before `limit`, in order.
    pub(super) fn group(&self, row: usize, limit: usize) -> impl Iterator<Item = usize> {
        let next = |&row: &usize| self.0.get(row).map(|links| links[1] as usize);
        std::iter::successors(Some(self.first(row)), next).take_while(move |&row| row < limit)
    }
}
