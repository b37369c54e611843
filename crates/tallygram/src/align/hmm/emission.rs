//! How many times likelier than chance it is that two tokens of a pair translate each other.
//!
//! In one direction that is t(f | e) / P(f), with t the posterior mean under a Dirichlet prior that
//! is centred on the same for the words' prefixes. The last prefix's prior is centred on what the
//! words' shapes and spellings say. Unrolled, each level adds its count times a weight. Both
//! directions use the geometric mean of the two ratios.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::lookup::{self, Key};
use super::matrix::{LANES, Matrix, check_row};
use super::sentence::{Scratch, Sentence};
use super::spelling::Sketches;
use super::translations::Translations;
use super::words::Traits;
use super::{Guess, LEVELS};
use crate::align::{SIDES, SOURCE, TARGET};
use crate::{Result, Runtime};

/// About how many cells are looked up together, so that their cache misses overlap.
const GROUP_CELLS: usize = 512;

/// A source token whose row of odds is being worked out.
#[derive(Clone)]
struct Row {
    position: usize,
    /// Where the target positions are, among the candidates, that may have a count with it.
    candidates: Range<usize>,
}

#[derive(Default)]
pub(super) struct Emission {
    sentences: [Sentence; 2],
    scratch: Scratch,
    keys: [Vec<Key>; LEVELS],
    sketches: Sketches,
    rows: Vec<Row>,
    candidates: Vec<u16>,
    /// For each cell of those rows, what its counts add to the odds in each direction.
    sums: Vec<[f32; 2]>,
    /// By first target position, the pair's own links with the current row. It is 0 between rows.
    own_counts: Vec<f32>,
    prior: Vec<f32>,
}

impl Emission {
    /// For each token of a side, and for both ends, the odds that it has no link.
    pub(super) fn nulls(&self, side: usize) -> &[f32] {
        &self.sentences[side].nulls
    }

    /// Fills `odds` with a row for each source position. `own` is empty unless the pair was counted.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(
        &mut self,
        simd: S,
        words: &[Vec<Traits>; 2],
        model: &Translations,
        own: &[Guess],
        odds: &mut Matrix,
        runtime: &Runtime,
    ) -> Result<()> {
        let [source, target] = words;
        // Whole vectors are faster than loops with a remainder.
        let padded = target.len().next_multiple_of(LANES);
        for side in SIDES {
            self.sentences[side].load(side, &words[side], model, own, &mut self.scratch);
        }
        for (level, keys) in self.keys.iter_mut().enumerate() {
            keys.clear();
            keys.extend(target.iter().map(|word| Key::of(word.classes[level])));
        }
        self.sketches.load(target.iter().map(|word| word.sketch), padded);
        self.own_counts.resize(target.len(), 0.0);
        odds.reshape(source.len() + 2, target.len() + 2, runtime)?;
        for (row, column) in [(0, 0), (source.len() + 1, target.len() + 1)] {
            odds.cells_mut(row).fill(0.0);
            odds.cells_mut(row)[column] = 1.0;
        }
        let (mut positions, mut filled) = (0..source.len(), 0);
        while !positions.is_empty() {
            let repeats = |position| self.sentences[SOURCE].repeats(source, position);
            let group = positions.by_ref().filter(|&position| repeats(position).is_none());
            self.rows.clear();
            self.rows.extend(
                group
                    .take(GROUP_CELLS.div_ceil(target.len()))
                    .map(|position| Row { position, candidates: 0..0 }),
            );
            self.look_up(simd, source, model, own);
            for index in 0..self.rows.len() {
                let position = self.rows[index].position;
                filled += 1;
                check_row(filled, runtime)?;
                let by_shape = &model.shape_odds[usize::from(source[position].shape)];
                self.prior.resize(padded, 0.0);
                self.prior
                    .iter_mut()
                    .zip(target)
                    .for_each(|(odds, word)| *odds = by_shape[usize::from(word.shape)]);
                self.sketches.boost(source[position].sketch, &mut self.prior);
                self.combine(index, odds.cells_mut(position + 1));
            }
        }
        for position in 0..source.len() {
            if let Some(first) = self.sentences[SOURCE].repeats(source, position) {
                odds.copy_row(first + 1, position + 1);
            }
            check_row(position, runtime)?;
        }
        Ok(())
    }

    /// Fills in the rows' sums, from their counts less the pair's own. Words can have been linked
    /// only if their prefixes were, so it goes from the shortest prefix up.
    #[inline(always)]
    fn look_up<S: Simd>(&mut self, simd: S, words: &[Traits], model: &Translations, own: &[Guess]) {
        let Self { sentences: [source, target], rows, candidates, sums, own_counts, keys, .. } =
            self;
        let (targets, own_counts) = (own_counts.len(), &mut own_counts[..]);
        let padded = targets.next_multiple_of(LANES);
        sums.clear();
        sums.resize(rows.len() * padded, [0.0; 2]);
        candidates.clear();
        for row in &mut *rows {
            row.candidates = candidates.len()..candidates.len() + targets;
            candidates.extend(0..targets as u16);
        }
        for level in (0..LEVELS).rev() {
            let table_row =
                |row: &Row| model.levels[level].links.row(words[row.position].classes[level]);
            let (keys, columns) = (&keys[level][..targets], &target.tokens[level][..targets]);
            for row in &*rows {
                let buckets = table_row(row);
                candidates[row.candidates.clone()]
                    .iter()
                    .for_each(|&at| lookup::prefetch(buckets, keys[usize::from(at)]));
            }
            for (row, sums) in rows.iter_mut().zip(sums.chunks_exact_mut(padded)) {
                let (token, buckets, sums) =
                    (source.tokens[level][row.position], table_row(row), &mut sums[..targets]);
                let first_of = |guess: &Guess| {
                    usize::from(columns[usize::from(guess.positions[TARGET])].first)
                };
                let guesses = source.own_guesses(level, token).map(|index| &own[index]);
                guesses.clone().for_each(|guess| own_counts[first_of(guess)] += guess.share());
                let (candidates, mut kept) = (&mut candidates[row.candidates.clone()], 0);
                for index in 0..candidates.len() {
                    let at = usize::from(candidates[index]);
                    let column = columns[at];
                    let count = lookup::count(simd, buckets, keys[at])
                        - own_counts[usize::from(column.first)];
                    candidates[kept] = at as u16;
                    kept += usize::from(count > 0.0);
                    let count = if count > 0.0 { count } else { 0.0 };
                    sums[at][SOURCE] += count * (token.weight * column.rarity);
                    sums[at][TARGET] += count * (token.rarity * column.weight);
                }
                row.candidates.end = row.candidates.start + kept;
                guesses.for_each(|guess| own_counts[first_of(guess)] = 0.0);
            }
        }
    }

    /// Writes a row's odds, from its prior odds and its sums.
    #[inline(always)]
    fn combine(&mut self, index: usize, row: &mut [f32]) {
        let ([source, target], padded) = (&self.sentences, self.prior.len());
        let remainder = source.remainders[self.rows[index].position];
        for ((odds, sums), other) in
            self.prior.iter_mut().zip(&self.sums[index * padded..]).zip(&target.remainders)
        {
            // The floor keeps later products clear of the slow, tiny floats.
            *odds = ((*odds * remainder + sums[SOURCE]) * (*odds * other + sums[TARGET]) + 1e-14)
                .sqrt();
        }
        let targets = self.own_counts.len();
        row.fill(0.0);
        row[1..=targets].copy_from_slice(&self.prior[..targets]);
    }
}
