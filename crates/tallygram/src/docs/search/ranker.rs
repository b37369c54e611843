//! Finds the best documents for one vector.
//!
//! Bounds on the scores are summed a tile of documents at a time, in the first-level cache. As in
//! MaxScore, the frequent terms are read only where they could lift a document among the best.
//! The few documents whose bounds come close enough are then scored exactly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::postings::{BLOCK, COLUMN, Postings};
use crate::docs::space::{Hit, Scorer, Space, rounded};

const TILE: usize = 4096;

/// Buffers that are reused from search to search.
#[derive(Default)]
pub(in crate::docs) struct Ranker {
    /// All 0 between searches.
    tile: Vec<f32>,
    race: Race,
    scorer: Scorer,
}

/// What is left of a rare term's list, and what a level of it adds.
struct Cursor<'a> {
    documents: &'a [u32],
    levels: &'a [u8],
    factor: f32,
}

/// The frequent terms of a query.
#[derive(Default)]
struct Columns<'a> {
    each: Vec<(&'a [[u8; BLOCK]], f32)>,
    /// The most that they can add together.
    bound: f32,
}

/// The documents that may yet be among the best.
#[derive(Default)]
struct Race {
    top: usize,
    /// The highest bounds so far, as bits, which sort as positive numbers do.
    leaders: BinaryHeap<Reverse<u32>>,
    entrants: Vec<(f32, u32)>,
    /// A document whose bound is lower is out.
    cutoff: f32,
    /// How far a bound can be above its score.
    slack: f32,
    /// How far off a sum of `f32`s can be, as a share of it.
    error: f32,
}

impl Race {
    #[inline(never)]
    fn enter(&mut self, bound: f32, document: usize) {
        self.entrants.push((bound, document as u32));
        if self.leaders.len() < self.top {
            self.leaders.push(Reverse(bound.to_bits()));
        } else if let Some(mut last) = self.leaders.peek_mut().filter(|l| l.0 < bound.to_bits()) {
            last.0 = bound.to_bits();
        }
        if let Some(last) = self.leaders.peek().filter(|_| self.leaders.len() == self.top) {
            self.cutoff = self.cutoff.max(self.lowered(f32::from_bits(last.0)) - self.slack);
        }
    }

    /// The least that a bound can come out as, if it should be this.
    fn lowered(&self, bound: f32) -> f32 {
        bound * (1.0 - self.error) - 1e-11
    }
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
        let (mut cursors, mut columns) = (Vec::with_capacity(query.len()), Columns::default());
        let (padded, mut slack) = (postings.rows.next_multiple_of(BLOCK), 0.0);
        for &(term, weight) in query {
            let Some(list) = postings.lists.get(term as usize) else { continue };
            let (start, factor) = (list.start as usize, weight as f32 * list.step);
            let range = |length: usize| start..start.saturating_add(length);
            slack += factor;
            if list.length != COLUMN {
                let range = range(list.length as usize);
                let list = postings.documents.get(range.clone()).zip(postings.levels.get(range));
                cursors.extend(list.map(|(documents, levels)| Cursor {
                    documents,
                    levels,
                    factor,
                }));
            } else if let Some(column) = postings.columns.get(range(padded)) {
                columns.each.push((column.as_chunks().0, factor));
                columns.bound += 255.0 * factor;
            }
        }
        if top == 0 || slack == 0.0 {
            return Vec::new();
        }
        let race = &mut self.race;
        race.leaders.clear();
        race.entrants.clear();
        race.error = 4.0 * f32::EPSILON * (query.len() + 4) as f32;
        (race.top, race.slack) = (top, slack * (1.0 + race.error));
        race.cutoff = race.lowered(least as f32).max(f32::MIN_POSITIVE);
        columns.bound *= 1.0 + race.error;

        self.tile.resize(TILE, 0.0);
        for first in (0..padded).step_by(TILE) {
            let tile = &mut self.tile[..TILE.min(padded - first)];
            cursors.iter_mut().for_each(|cursor| cursor.add_to(tile, first));
            dispatch!(Level::new(), simd => sweep(simd, tile, first, &columns, race));
        }
        self.score(space, query, rounded(least))
    }

    fn score(&mut self, space: &Space, query: &[(u32, f64)], least: f64) -> Vec<Hit> {
        let race = &mut self.race;
        race.entrants.retain(|&(bound, _)| bound >= race.cutoff);
        race.entrants.sort_unstable_by_key(|&(bound, _)| Reverse(bound.to_bits()));
        space.prefetch(race.entrants.iter().take(32).map(|&(_, document)| document as usize));
        self.scorer.load(space, query.iter().copied());
        let mut best = BinaryHeap::<Hit>::with_capacity(race.leaders.len() + 1);
        for &(bound, document) in &race.entrants {
            let last = best.peek().filter(|_| best.len() == race.top);
            if last.is_some_and(|last| bound < race.lowered(last.score as f32)) {
                break;
            }
            let hit = self.scorer.hit(space, document as usize);
            if hit.score > 0.0 && hit.score >= least {
                best.push(hit);
            }
            if best.len() > race.top {
                best.pop();
            }
        }
        best.into_sorted_vec()
    }
}

impl Cursor<'_> {
    #[inline]
    fn add_to(&mut self, tile: &mut [f32], first: usize) {
        let mut taken = 0;
        for (&document, &level) in self.documents.iter().zip(self.levels) {
            let Some(sum) = tile.get_mut((document as usize).wrapping_sub(first)) else { break };
            *sum += self.factor * f32::from(level);
            taken += 1;
        }
        (self.documents, self.levels) = (&self.documents[taken..], &self.levels[taken..]);
    }
}

/// Adds the frequent terms to a tile, enters its documents in the race, and empties it.
#[simd]
fn sweep<S: Simd>(simd: S, tile: &mut [f32], first: usize, columns: &Columns, race: &mut Race) {
    for (block, stored) in (first / BLOCK..).zip(tile.as_chunks_mut::<BLOCK>().0) {
        let mut sums = std::mem::replace(stored, [0.0; BLOCK]);
        if !any_reaches(simd, &sums, race.cutoff - columns.bound) {
            continue;
        }
        for (column, factor) in &columns.each {
            for (sum, &level) in sums.iter_mut().zip(&column[block]) {
                *sum += factor * f32::from(level);
            }
        }
        if !any_reaches(simd, &sums, race.cutoff) {
            continue;
        }
        *stored = sums;
        let mut reaching = 0;
        for (at, some) in stored.as_chunks::<16>().0.iter().enumerate() {
            reaching |=
                f32x16::from_slice(simd, some).simd_ge(race.cutoff).to_bitmask() << (16 * at);
        }
        while reaching != 0 {
            let at = reaching.trailing_zeros() as usize;
            if stored[at] >= race.cutoff {
                race.enter(stored[at], block * BLOCK + at);
            }
            reaching &= reaching - 1;
        }
        *stored = [0.0; BLOCK];
    }
}

#[inline(always)]
fn any_reaches<S: Simd>(simd: S, sums: &[f32; BLOCK], least: f32) -> bool {
    let a = f32x16::from_slice(simd, &sums[..16]).max(f32x16::from_slice(simd, &sums[16..32]));
    let b = f32x16::from_slice(simd, &sums[32..48]).max(f32x16::from_slice(simd, &sums[48..]));
    a.max(b).simd_ge(least).any_true()
}
