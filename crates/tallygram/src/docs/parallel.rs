//! Ways to share out the work on a collection, so that no pass over it is left to one thread.

use bytemuck::Zeroable;

use crate::ragged::{Ragged, cut};
use crate::{Result, Runtime};

/// About how many entries, shingles or rows make a task.
pub(super) const TASK: usize = 1 << 15;
/// Fewer than so many light steps, such as copying a number, do not pay for starting a thread.
pub(super) const PER_THREAD: u64 = 1 << 18;
/// With more ranges, a part would have too few items in each.
const MOST_RANGES: usize = 512;

/// The items in consecutive batches, each about as large as `wanted`.
pub(super) fn batches<T>(
    items: impl IntoIterator<Item = T>,
    wanted: usize,
    size_of: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || {
        let (mut batch, mut size) = (Vec::new(), 0);
        while size < wanted
            && let Some(item) = items.next()
        {
            size += size_of(&item);
            batch.push(item);
        }
        Some(batch).filter(|batch| !batch.is_empty())
    })
}

/// The array that has `item(place)` at each place.
#[track_caller]
pub(super) fn array_of<T: Zeroable + Send>(
    length: usize,
    runtime: &Runtime,
    item: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    if length <= TASK {
        return Ok((0..length).map(item).collect());
    }
    let pieces = (0..length).step_by(TASK).map(|start| start..length.min(start + TASK));
    joined(pieces.map(|places| places.map(&item)), 2, runtime)
}

/// So many atomic zeros. Threads write them, since a page that is first read is faulted in twice.
#[track_caller]
pub(super) fn zeros<T: Zeroable + Send, A: From<T>>(
    length: usize,
    runtime: &Runtime,
) -> Result<Vec<A>> {
    array_of(length, runtime, |_| T::zeroed()).map(converted)
}

/// Between numbers and atomics this is done in place, and takes no time.
pub(super) fn converted<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

pub(super) fn rows_mut<T>(rows: &mut Ragged<T>) -> impl Iterator<Item = &mut [T]> {
    let mut rest = &mut rows.items[..];
    rows.starts.array_windows().map_while(move |&[start, end]| rest.split_off_mut(..end - start))
}

/// The pieces' items, end to end. Making one counts as so many light steps.
#[track_caller]
pub(super) fn joined<T: Zeroable + Send>(
    pieces: impl Iterator<Item: ExactSizeIterator<Item = T> + Send>,
    steps: usize,
    runtime: &Runtime,
) -> Result<Vec<T>> {
    let pieces = Vec::from_iter(pieces);
    let mut all = bytemuck::zeroed_vec(pieces.iter().map(ExactSizeIterator::len).sum());
    let threads = runtime.fitting((all.len() * steps) as u64, PER_THREAD);
    let places = cut(&mut all, pieces.iter().map(ExactSizeIterator::len));
    threads.map(places.into_iter().zip(pieces), |(places, items)| {
        places.iter_mut().zip(items).for_each(|(place, item)| *place = item);
        Ok(())
    })?;
    Ok(all)
}

/// Items in ranges of their hashes. A thread can then compare those of one range, in its cache.
pub(super) struct HashRanges<T> {
    /// How many ranges there are.
    pub(super) count: usize,
    /// Each has a row for every range.
    pub(super) parts: Vec<Ragged<T>>,
}

impl<T: Copy + Zeroable + Send + Sync> HashRanges<T> {
    /// Of about `total` items. `list` gives those of a part, each after its hash.
    #[track_caller]
    pub(super) fn of<P: Send>(
        parts: impl IntoIterator<Item = P, IntoIter: Send>,
        total: usize,
        runtime: &Runtime,
        list: impl Fn(P, &mut Vec<(u64, T)>) + Sync,
    ) -> Result<Self> {
        let count = (8 * total / TASK).clamp(1, MOST_RANGES);
        let work = |items: &mut Vec<(u64, T)>, part, sorted: &mut Ragged<T>| {
            items.clear();
            list(part, items);
            let items = items.iter().map(|&(hash, item)| (place_among(count, hash) as u32, item));
            *sorted = Ragged::grouped(count, items);
            Ok(())
        };
        let mut all = Vec::new();
        runtime.fitting(total as u64, TASK as u64 / 2).for_each(parts, work, |sorted| {
            all.push(std::mem::take(sorted));
            Ok(())
        })?;
        Ok(Self { count, parts: all })
    }

    /// The items of a range, in the order in which they were listed.
    pub(super) fn range(&self, range: usize) -> impl Iterator<Item = T> + Clone {
        self.parts.iter().flat_map(move |part| part.row(range)).copied()
    }

    /// Each range's items in each part.
    pub(super) fn ranges_mut(&mut self) -> impl Iterator<Item = Vec<&mut [T]>> {
        let mut rests = Vec::from_iter(self.parts.iter_mut().map(rows_mut));
        (0..self.count).map(move |_| rests.iter_mut().filter_map(Iterator::next).collect())
    }

    /// Hands `take` what `work` finds in each range in turn.
    #[track_caller]
    pub(super) fn find<S: Default + Send, R: Send>(
        &self,
        runtime: &Runtime,
        work: impl Fn(&mut S, usize, &mut Vec<R>) + Sync,
        mut take: impl FnMut(R) + Send,
    ) -> Result<()> {
        let work = |state: &mut S, range, found: &mut Vec<R>| {
            work(state, range, found);
            Ok(())
        };
        let finish = |found: &mut Vec<R>| {
            found.drain(..).for_each(&mut take);
            Ok(())
        };
        runtime.fitting(self.count as u64, 4).for_each(0..self.count, work, finish).map(drop)
    }
}

/// One of so many places, by the high bits of a hash.
#[inline(always)]
pub(super) fn place_among(places: usize, hash: u64) -> usize {
    ((u128::from(hash) * places as u128) >> 64) as usize
}
