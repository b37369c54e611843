//! For each term, the documents that hold it and roughly what it weighs in each.
//!
//! A weight is rounded up to one of 255 levels, so sums of them are bounds on scores. A rare term
//! lists its documents. A frequent one has a level for every document, which takes no more room
//! than a few times its list would, and can be added a block at a time. The highest level in
//! each block follows.

use bytemuck::{Pod, Zeroable};

use crate::docs::space::Space;
use crate::store::Array;
use crate::{Result, Runtime, Unit};

/// Documents in a block, and blocks in a tile.
pub(super) const BLOCK: usize = 64;
pub(super) const TILE: usize = BLOCK * BLOCK;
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
    BLOCK * (rows.div_ceil(BLOCK) + rows.div_ceil(TILE))
}

impl Postings {
    /// Of the chosen among the first so many rows.
    pub(in crate::docs) fn of(
        space: &Space,
        rows: usize,
        is_chosen: impl Fn(usize) -> bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        runtime.start("Indexing", Some(2 * rows as u64), Unit::Items("steps"));
        let each_row = |visit: &mut dyn FnMut(usize)| {
            (0..rows).step_by(4096).try_for_each(|first| {
                let some = first..rows.min(first + 4096);
                runtime.advance(some.len() as u64);
                some.filter(|&row| is_chosen(row)).for_each(&mut *visit);
                runtime.check_interrupted()
            })
        };
        let weights = |row| space.weights(row).filter(|&(_, weight)| weight > 0.0);
        let mut lists = vec![List::default(); space.idf.len()];
        each_row(&mut |row| {
            for (term, weight) in weights(row) {
                let list = &mut lists[term as usize];
                list.length += 1;
                list.step = list.step.max(((weight / 255.0) as f32).next_up());
            }
        })?;
        let (mut listed, mut in_columns) = (0, 0);
        for list in &mut lists {
            if list.length as usize > (rows / FREQUENT).max(1) {
                (list.start, list.length) = (in_columns as u64, COLUMN);
                in_columns += column_bytes(rows);
            } else {
                list.start = listed as u64;
                listed += std::mem::take(&mut list.length) as usize;
            }
        }
        let (mut documents, mut levels) = (vec![0; listed], vec![0; listed]);
        let mut columns = vec![0; in_columns];
        each_row(&mut |row| {
            for (term, weight) in weights(row) {
                let List { start, length, step } = &mut lists[term as usize];
                let level = ((weight / f64::from(*step)) as u8).saturating_add(1);
                if *length == COLUMN {
                    columns[*start as usize + row] = level;
                } else {
                    let at = *start as usize + *length as usize;
                    (documents[at], levels[at]) = (row as u32, level);
                    *length += 1;
                }
            }
        })?;
        for column in columns.chunks_mut(column_bytes(rows).max(1)) {
            let (levels, peaks) = column.split_at_mut(rows.next_multiple_of(BLOCK));
            for (peak, block) in peaks.iter_mut().zip(levels.as_chunks::<BLOCK>().0) {
                *peak = block.iter().copied().fold(0, u8::max);
            }
        }
        Ok(Self {
            rows,
            lists: lists.into(),
            documents: documents.into(),
            levels: levels.into(),
            columns: columns.into(),
        })
    }
}
