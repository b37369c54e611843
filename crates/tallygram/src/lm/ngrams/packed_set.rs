//! Numbers distinct rows in the order in which they come.

use super::packed::Packed;
use crate::text::MISSING;

#[derive(Default)]
pub(crate) struct PackedSet<R> {
    pub(crate) rows: Vec<R>,
    /// Indices by hash, with linear probing.
    index: Vec<u32>,
}

impl<R: Packed> PackedSet<R> {
    /// Empties the set. It must be called before anything else.
    pub(crate) fn reset(&mut self, capacity: usize) {
        self.rows.clear();
        self.reindex(capacity);
    }

    fn reindex(&mut self, capacity: usize) {
        self.index.clear();
        self.index.resize((3 * capacity + 16).next_power_of_two(), MISSING);
        for index in 0..self.rows.len() {
            if let Err(place) = self.find(self.rows[index]) {
                self.index[place] = index as u32;
            }
        }
    }

    /// The row's index, or else the free place where it belongs.
    #[inline(always)]
    pub(crate) fn find(&self, row: R) -> Result<usize, usize> {
        let mask = self.index.len() - 1;
        let mut place = row.hash() as usize & mask;
        while let Some(&other) = self.rows.get(self.index[place] as usize) {
            if other == row {
                return Ok(self.index[place] as usize);
            }
            place = (place + 1) & mask;
        }
        Err(place)
    }

    /// The row's index. If the row is new, `value` is appended to `values`.
    #[inline(always)]
    pub(crate) fn find_or_add<T>(&mut self, row: R, values: &mut Vec<T>, value: T) -> usize {
        self.find(row).unwrap_or_else(|place| {
            self.index[place] = self.rows.len() as u32;
            self.rows.push(row);
            values.push(value);
            if 2 * self.rows.len() > self.index.len() {
                self.reindex(self.rows.len());
            }
            self.rows.len() - 1
        })
    }
}
