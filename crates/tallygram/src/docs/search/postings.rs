//! For each term, the documents that hold it and roughly what it weighs in each.
//!
//! A weight is rounded up to one of 255 levels, so sums of them are bounds on scores. A rare term
//! lists its documents. A frequent one has a level for every document, which takes no more room
//! than a few times its list would, and can be added a block at a time. The highest level in
//! each block follows.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable, zeroed_vec};

use crate::docs::parallel::{TASK, converted};
use crate::docs::space::Space;
use crate::store::Array;
use crate::{Result, Runtime, Unit};

/// Documents in a block, and blocks in a window.
pub(super) const BLOCK: usize = 64;
pub(super) const WINDOW: usize = BLOCK * BLOCK;
/// A term is frequent if it is in more than one document in so many.
const FREQUENT: usize = 32;
/// The length of a frequent term's list.
pub(super) const COLUMN: u32 = u32::MAX;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct List {
    /// In `documents` and `levels`, or else in `columns`.
    pub(super) start: u64,
    pub(super) length: u32,
    /// The weight of one level.
    pub(super) step: f32,
}

pub(in crate::docs) struct Postings {
    pub(super) rows: usize,
    pub(super) lists: Array<List>,
    pub(super) documents: Array<u32>,
    pub(super) levels: Array<u8>,
    pub(super) columns: Array<u8>,
}

/// The length of a frequent term's levels and their peaks, each padded to a multiple of a block.
pub(super) fn column_bytes(rows: usize) -> usize {
    BLOCK * (rows.div_ceil(BLOCK) + rows.div_ceil(WINDOW))
}

/// What a stripe of rows has of a term.
#[derive(Clone, Copy, Zeroable)]
struct Share {
    /// Its number of documents, and later the place of its next one in the term's list.
    documents: u32,
    step: f32,
}

impl Postings {
    /// Of the chosen among the first so many rows.
    ///
    /// Each thread takes one stripe of rows, first to count its terms and then to fill its share
    /// of each list. Sorting the entries instead would take twice their memory.
    pub(in crate::docs) fn of(
        space: &Space,
        rows: usize,
        is_chosen: impl Fn(usize) -> bool + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        runtime.start("Indexing", Some(2 * rows as u64), Unit::Items("steps"));
        let (terms, entries) = (space.idf.len(), space.starts[rows]);
        // The stripes' shares must not take more than twice the room of the entries.
        let runtime = &runtime.fitting(entries, (terms / 2).max(TASK) as u64);
        let size = (entries as usize).max(rows) / runtime.thread_count() + 1;
        let stripes = Vec::from_iter(space.batches(rows, size));
        let each_row = |stripe: &Range<usize>, visit: &mut dyn FnMut(usize)| {
            stripe.clone().step_by(4096).try_for_each(|first| {
                let some = first..stripe.end.min(first + 4096);
                runtime.advance(some.len() as u64);
                some.filter(|&row| is_chosen(row)).for_each(&mut *visit);
                runtime.check_interrupted()
            })
        };
        let weights = |row| space.weights(row).filter(|&(_, weight)| weight > 0.0);
        let mut shares = runtime.map(&stripes, |stripe| {
            let mut shares = vec![Share::zeroed(); terms];
            each_row(stripe, &mut |row| {
                for (term, weight) in weights(row) {
                    let share = &mut shares[term as usize];
                    share.documents += 1;
                    share.step = share.step.max(((weight / 255.0) as f32).next_up());
                }
            })?;
            Ok(shares)
        })?;
        let mut lists = summed(&mut shares, terms, runtime)?;
        let (mut listed, mut in_columns) = (0, 0);
        for list in &mut lists {
            if list.length as usize > (rows / FREQUENT).max(1) {
                (list.start, list.length) = (in_columns as u64, COLUMN);
                in_columns += column_bytes(rows);
            } else {
                list.start = listed as u64;
                listed += list.length as usize;
            }
        }
        let documents = converted::<u32, AtomicU32>(vec![0; listed]);
        let [levels, columns] =
            [listed, in_columns].map(|size| converted::<u8, AtomicU8>(vec![0; size]));
        runtime.map(stripes.iter().zip(shares), |(stripe, mut shares)| {
            each_row(stripe, &mut |row| {
                for (term, weight) in weights(row) {
                    let List { start, length, step } = lists[term as usize];
                    let level = ((weight / f64::from(step)) as u8).saturating_add(1);
                    if length == COLUMN {
                        columns[start as usize + row].store(level, Relaxed);
                    } else {
                        let next = &mut shares[term as usize].documents;
                        let at = start as usize + *next as usize;
                        *next += 1;
                        documents[at].store(row as u32, Relaxed);
                        levels[at].store(level, Relaxed);
                    }
                }
            })
        })?;
        let [levels, mut columns] = [levels, columns]
            .map(|bytes| Vec::from_iter(bytes.into_iter().map(AtomicU8::into_inner)));
        for column in columns.chunks_mut(column_bytes(rows).max(1)) {
            let (levels, peaks) = column.split_at_mut(rows.next_multiple_of(BLOCK));
            for (peak, block) in peaks.iter_mut().zip(levels.as_chunks::<BLOCK>().0) {
                *peak = block.iter().copied().fold(0, u8::max);
            }
        }
        Ok(Self {
            rows,
            lists: lists.into(),
            documents: Vec::from_iter(documents.into_iter().map(AtomicU32::into_inner)).into(),
            levels: levels.into(),
            columns: columns.into(),
        })
    }
}

/// Each term's length and step. A share is left with the number of documents before it.
fn summed(stripes: &mut [Vec<Share>], terms: usize, runtime: &Runtime) -> Result<Vec<List>> {
    const TERMS: usize = TASK / 8;
    let mut lists = zeroed_vec::<List>(terms);
    let mut stripes = Vec::from_iter(stripes.iter_mut().map(|shares| shares.chunks_mut(TERMS)));
    let next_shares = || Vec::from_iter(stripes.iter_mut().filter_map(Iterator::next));
    let tasks = lists.chunks_mut(TERMS).zip(std::iter::repeat_with(next_shares));
    runtime.map(tasks, |(lists, stripes)| {
        // Fresh pages that are read before they are written are faulted in twice.
        lists.fill(List::default());
        for shares in stripes {
            for (list, share) in lists.iter_mut().zip(shares) {
                list.length += std::mem::replace(&mut share.documents, list.length);
                list.step = list.step.max(share.step);
            }
        }
        Ok(())
    })?;
    Ok(lists)
}
