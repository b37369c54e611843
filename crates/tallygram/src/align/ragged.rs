//! Rows of different lengths, in one allocation.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ragged<T> {
    /// Those past the last row belong to the row that is being written.
    pub(super) items: Vec<T>,
    pub(super) starts: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: vec![0] }
    }
}

impl<T: Copy> Ragged<T> {
    /// Puts each item in the row of the given number, keeping their order.
    pub(super) fn grouped(rows: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let Some((_, filler)) = items.clone().next() else {
            return Self { items: Vec::new(), starts: vec![0; rows + 1] };
        };
        let mut starts = vec![0; rows + 2];
        items.clone().for_each(|(row, _)| starts[row as usize + 2] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut grouped = vec![filler; starts[rows + 1]];
        items.for_each(|(row, item)| {
            let next = &mut starts[row as usize + 1];
            grouped[*next] = item;
            *next += 1;
        });
        starts.pop();
        Self { items: grouped, starts }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn range(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[T] {
        &self.items[self.range(row)]
    }

    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|row| self.row(row))
    }

    pub(super) fn for_each_row_mut(&mut self, mut change: impl FnMut(&mut [T])) {
        self.starts.array_windows().for_each(|&[start, end]| change(&mut self.items[start..end]));
    }

    pub(super) fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len());
    }

    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.starts.truncate(1);
    }

    pub(super) fn map<U>(&self, convert: impl Fn(T) -> U) -> Ragged<U> {
        let items = self.items.iter().map(|&item| convert(item)).collect();
        Ragged { items, starts: self.starts.clone() }
    }
}

/// Cuts `0..length` into runs that each cost about `budget`.
pub(super) fn runs(
    length: usize,
    budget: usize,
    cost: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut spent) = (Vec::new(), 0, 0);
    for index in 0..length {
        spent += cost(index) + 1;
        if spent >= budget || index + 1 == length {
            runs.push(start..index + 1);
            (start, spent) = (index + 1, 0);
        }
    }
    runs
}
