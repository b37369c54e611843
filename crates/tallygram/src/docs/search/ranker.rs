//! Finds the best documents for one vector.
//!
//! Bounds on the scores are summed a window of documents at a time, in the first-level cache. As in
//! block-max MaxScore, frequent terms are read only in the blocks where they could lift a document
//! among the best. The few documents whose bounds come close enough are then scored exactly.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::postings::{BLOCK, COLUMN, Postings, WINDOW, column_bytes};
use super::top_k::TopK;
use crate::docs::ones;
use crate::docs::space::{Hit, Space};

type Block<T> = [T; BLOCK];

/// Buffers that are reused from search to search.
#[derive(Default)]
pub(in crate::docs) struct Ranker {
    /// The rare terms' sums. All 0 between searches.
    window: Vec<Block<f32>>,
    top_k: TopK,
}

/// What is left of a rare term's list, and what a level of it adds.
struct Cursor<'a> {
    documents: &'a [u32],
    levels: &'a [u8],
    factor: f32,
}

/// A frequent term's levels by block, its blocks' highest by window, and what a level adds.
struct Column<'a> {
    levels: &'a [Block<u8>],
    peaks: &'a [Block<u8>],
    factor: f32,
}

impl Ranker {
    /// The `top` best documents among those that score `least` or more, and above 0.
    pub(in crate::docs) fn best(
        &mut self,
        space: &Space,
        postings: &Postings,
        query: &[(u32, f64)],
        top: usize,
        least: f64,
    ) -> Vec<Hit> {
        let (mut cursors, mut columns) = (Vec::with_capacity(query.len()), Vec::new());
        for &(term, weight) in query {
            let Some(list) = postings.lists.get(term as usize) else { continue };
            let (start, factor) = (list.start as usize, weight as f32 * list.step);
            let range = |length: usize| start..start.saturating_add(length);
            if list.length != COLUMN {
                let range = range(list.length as usize);
                let list = postings.documents.get(range.clone()).zip(postings.levels.get(range));
                cursors.extend(list.map(|(documents, levels)| Cursor {
                    documents,
                    levels,
                    factor,
                }));
            } else if let Some(column) = postings.columns.get(range(column_bytes(postings.rows))) {
                let (levels, peaks) = column.as_chunks().0.split_at(postings.rows.div_ceil(BLOCK));
                columns.push(Column { levels, peaks, factor });
            }
        }
        if top == 0 || cursors.len() + columns.len() == 0 {
            return Vec::new();
        }
        let top_k = &mut self.top_k;
        top_k.start(top, query.len());
        top_k.require(least as f32);
        let full = cursors.iter().filter(|cursor| cursor.levels.len() >= top);
        let heaviest = full.max_by(|a, b| a.factor.total_cmp(&b.factor));
        top_k.require(heaviest.map_or(0.0, |cursor| cursor.assured(top)));

        self.window.resize(WINDOW / BLOCK, [0.0; BLOCK]);
        let (window, rows) = (&mut self.window[..], postings.rows);
        dispatch!(Level::new(), simd => run(simd, window, rows, &mut cursors, &columns, top_k));
        top_k.finish(space, query, least)
    }
}

impl Cursor<'_> {
    /// A score that so many documents have from this term alone.
    fn assured(&self, documents: usize) -> f32 {
        let (mut sample, length) = ([0; 128], self.levels.len().min(128));
        let Some(rank) = length.checked_sub(documents) else { return 0.0 };
        sample[..length].copy_from_slice(&self.levels[..length]);
        let level = sample[..length].select_nth_unstable(rank).1;
        self.factor * f32::from(level.saturating_sub(1))
    }

    #[inline(always)]
    fn add_to(&mut self, window: &mut [f32], peaks: &mut Block<f32>, first: usize) {
        let mut taken = 0;
        for (&document, &level) in self.documents.iter().zip(self.levels) {
            let at = (document as usize).wrapping_sub(first);
            let Some(sum) = window.get_mut(at) else { break };
            *sum += self.factor * f32::from(level);
            // The bits of positive numbers compare as the numbers do, and faster.
            let peak = &mut peaks[at / BLOCK % BLOCK];
            *peak = f32::from_bits(peak.to_bits().max(sum.to_bits()));
            taken += 1;
        }
        (self.documents, self.levels) = (&self.documents[taken..], &self.levels[taken..]);
    }
}

#[simd]
fn run<S: Simd>(
    simd: S,
    window: &mut [Block<f32>],
    rows: usize,
    cursors: &mut [Cursor],
    columns: &[Column],
    top_k: &mut TopK,
) {
    // Each term of a document was rounded up by as much as a level.
    let of_frequent: f32 = columns.iter().map(|column| column.factor).sum();
    let of_all = of_frequent + cursors.iter().map(|cursor| cursor.factor).sum::<f32>();
    for (number, first) in (0..rows).step_by(WINDOW).enumerate() {
        let (mut peaks, length) = ([0.0; BLOCK], WINDOW.min(rows - first));
        for cursor in cursors.iter_mut() {
            cursor.add_to(&mut window.as_flattened_mut()[..length], &mut peaks, first);
        }
        let touched = reaching(simd, &peaks, f32::from_bits(1));
        for column in columns {
            add(&mut peaks, &column.peaks[number], column.factor);
        }
        let present = u64::MAX >> (BLOCK - length.div_ceil(BLOCK));
        for block in ones(reaching(simd, &peaks, top_k.cutoff) & present) {
            if peaks[block] < top_k.cutoff {
                continue;
            }
            let mut sums = window[block];
            for column in columns {
                add(&mut sums, &column.levels[first / BLOCK + block], column.factor);
            }
            for at in ones(reaching(simd, &sums, top_k.cutoff)) {
                let slack = if window[block][at] == 0.0 { of_frequent } else { of_all };
                top_k.offer(first + block * BLOCK + at, sums[at], slack);
            }
        }
        for block in ones(touched) {
            window[block] = [0.0; BLOCK];
        }
    }
}

#[inline(always)]
fn add(sums: &mut Block<f32>, levels: &Block<u8>, factor: f32) {
    for (sum, &level) in sums.iter_mut().zip(levels) {
        *sum += factor * f32::from(level);
    }
}

/// A bit for each sum that is at least this much.
#[inline(always)]
fn reaching<S: Simd>(simd: S, sums: &Block<f32>, least: f32) -> u64 {
    let mut bits = 0;
    for (at, some) in sums.as_chunks::<16>().0.iter().enumerate() {
        bits |= f32x16::from_slice(simd, some).simd_ge(least).to_bitmask() << (16 * at);
    }
    bits
}
