//! Rows of different lengths in one allocation, and the counting sort that makes them.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::{Result, Runtime};

/// Sorting on threads moves each item twice, which fewer threads than this do not make up for.
const LEAST_THREADS: usize = 4;
/// How many bands of rows each thread sorts, and how many items are looked at to place each band.
const BANDS_PER_THREAD: usize = 4;
const SAMPLES_PER_BAND: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ragged<T> {
    /// Those past the last row belong to the row that is being written.
    pub(crate) items: Vec<T>,
    pub(crate) starts: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: vec![0] }
    }
}

impl<T: Copy> Ragged<T> {
    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn range(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.items[self.range(row)]
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|row| self.row(row))
    }

    pub(crate) fn for_each_row_mut(&mut self, mut change: impl FnMut(&mut [T])) {
        self.starts.array_windows().for_each(|&[start, end]| change(&mut self.items[start..end]));
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.starts.push(self.items.len());
    }

    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.starts.truncate(1);
    }

    pub(crate) fn map<U>(&self, convert: impl Fn(T) -> U) -> Ragged<U> {
        let items = self.items.iter().map(|&item| convert(item)).collect();
        Ragged { items, starts: self.starts.clone() }
    }
}

impl<T: Copy + Zeroable> Ragged<T> {
    /// Puts each item in the row of the given number, keeping their order.
    pub(crate) fn grouped(rows: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        let total = find_starts(&mut starts[1..], items.clone());
        let mut grouped = bytemuck::zeroed_vec(total);
        place(&mut starts[1..], &mut grouped, items);
        Self { items: grouped, starts }
    }

    /// The same on all threads, for items that come in parts. Each part should be small.
    pub(crate) fn grouped_from<'a, P: Sync, I: Iterator<Item = (u32, T)> + Clone>(
        rows: usize,
        parts: &'a [P],
        items_of: impl Fn(&'a P) -> I + Sync,
        runtime: &Runtime,
    ) -> Result<Self>
    where
        T: Send + Sync,
    {
        let runtime = runtime.fitting(parts.len() as u64, 1);
        if runtime.thread_count() < LEAST_THREADS {
            return Ok(Self::grouped(rows, parts.iter().flat_map(&items_of)));
        }
        // Each part is sorted into bands of rows, and then each band into its rows.
        let wanted = BANDS_PER_THREAD * runtime.thread_count();
        let samples = (SAMPLES_PER_BAND * wanted).div_ceil(parts.len());
        let sample = runtime.map(parts, |part| {
            let step = items_of(part).count() / samples + 1;
            Ok(Vec::from_iter(items_of(part).step_by(step).map(|(row, _)| row as usize)))
        })?;
        let bands = even_bands(rows, sample.concat(), wanted);
        let mut band_of = Vec::with_capacity(rows);
        (0u16..).zip(&bands).for_each(|(band, rows)| band_of.resize(rows.end, band));
        let banded = runtime.map(parts, |part| {
            let items = items_of(part).map(|item| (band_of[item.0 as usize].into(), item));
            Ok(Ragged::grouped(bands.len(), items))
        })?;

        let size = |band| banded.iter().map(|part| part.range(band).len()).sum();
        let sizes = Vec::from_iter((0..bands.len()).map(size));
        let (mut items, mut starts) = (bytemuck::zeroed_vec(sizes.iter().sum()), vec![0; rows + 1]);
        let outputs = cut(&mut items, sizes.iter().copied());
        let ends = cut(&mut starts[1..], bands.iter().map(Range::len));
        runtime.map(outputs.into_iter().zip(ends).enumerate(), |(band, (output, ends))| {
            let (first, before) = (bands[band].start as u32, sizes[..band].iter().sum::<usize>());
            let items = banded.iter().flat_map(|part| part.row(band));
            let items = items.map(|&(row, item)| (row - first, item));
            find_starts(ends, items.clone());
            place(ends, output, items);
            ends.iter_mut().for_each(|end| *end += before);
            Ok(())
        })?;
        Ok(Self { items, starts })
    }
}

/// Turns zeros into where each row starts, and returns how many items there are.
fn find_starts<T>(starts: &mut [usize], items: impl Iterator<Item = (u32, T)>) -> usize {
    items.for_each(|(row, _)| starts[row as usize] += 1);
    starts.iter_mut().fold(0, |start, length| start + std::mem::replace(length, start))
}

/// Turns where each row starts into where it ends, by filling it.
fn place<T>(next: &mut [usize], output: &mut [T], items: impl Iterator<Item = (u32, T)>) {
    items.for_each(|(row, item)| {
        let next = &mut next[row as usize];
        output[*next] = item;
        *next += 1;
    });
}

/// Cuts `0..rows` into at most `wanted` bands that each have about as much of the sample.
fn even_bands(rows: usize, mut sample: Vec<usize>, wanted: usize) -> Vec<Range<usize>> {
    sample.sort_unstable();
    let inner = sample.iter().copied().step_by(sample.len() / wanted + 1).skip(1);
    let mut edges = Vec::from_iter([0].into_iter().chain(inner).chain([rows]));
    edges.dedup();
    edges.array_windows().map(|&[start, end]| start..end).collect()
}

/// An array in pieces of the given sizes, for threads to fill.
pub(crate) fn cut<T>(mut all: &mut [T], sizes: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    sizes.map(|size| all.split_off_mut(..size).expect("the sizes add up")).collect()
}

/// Cuts `0..length` into runs that each cost about `budget`.
pub(crate) fn runs(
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

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn groups_as_a_stable_sort_does() {
        let mut rng = StdRng::seed_from_u64(1);
        for (rows, length, threads) in [(0, 0, 8), (1, 90, 8), (700, 9000, 1), (700, 9000, 5)] {
            let row = |rng: &mut StdRng| (rng.random::<f64>().powi(4) * rows as f64) as u32;
            let mut items = Vec::from_iter((0..length).map(|item| (row(&mut rng), item)));
            let mut parts = Vec::from_iter(items.chunks(13).map(<[_]>::to_vec));
            parts.resize(parts.len() + 9, Vec::new());
            let runtime = Runtime { threads: threads.try_into().ok(), ..Runtime::default() };
            let grouped = Ragged::grouped_from(rows, &parts, |part| part.iter().copied(), &runtime);
            let grouped = grouped.unwrap();
            let found = (0..)
                .zip(grouped.rows())
                .flat_map(|(row, items)| items.iter().map(move |&item: &u32| (row, item)));
            items.sort();
            assert_eq!((grouped.len(), Vec::from_iter(found)), (rows, items));
        }
    }
}
