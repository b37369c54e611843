//! Drops the texts that have too many shingles of their own to be anyone's copy, as most have.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;

use super::shingles::Texts;
use crate::docs::copies::Copies;
use crate::docs::parallel::{TASK, batches, place_among, zeros};
use crate::{Result, Runtime, Unit};

/// Keeps the first of each group of copies, if it could reach the threshold with another text.
pub(super) fn sift(
    parts: &mut [Texts],
    copies: &Copies,
    threshold: f64,
    runtime: &Runtime,
) -> Result<()> {
    retain(parts, runtime, |row, _, _| copies.is_first(row))?;
    // A shingle that was shared only with a dropped text no longer counts.
    loop {
        let before = Texts::total(parts);
        runtime.start("Sifting", Some(2 * before as u64), Unit::Items("shingles"));
        let sieve = Sieve::new(before, runtime)?;
        each(parts, runtime, |Texts { shingles, .. }| {
            (0..shingles.len()).for_each(|at| sieve.add(shingles, at));
        })?;
        retain(parts, runtime, |_, shingles, own| {
            let shared = own.clone().filter(|&at| sieve.is_repeated(shingles, at)).count();
            shared as f64 >= threshold * own.len() as f64 - 1e-6
        })?;
        if 4 * Texts::total(parts) >= 3 * before {
            return Ok(());
        }
    }
}

fn each(parts: &mut [Texts], runtime: &Runtime, work: impl Fn(&mut Texts) + Sync) -> Result<()> {
    let threads = runtime.fitting(Texts::total(parts) as u64, TASK as u64);
    let tasks = batches(parts, TASK, |part| part.shingles.len());
    let work = |(): &mut (), parts: Vec<&mut Texts>| {
        runtime.advance(parts.iter().map(|part| part.shingles.len() as u64).sum());
        parts.into_iter().for_each(&work);
        Ok(())
    };
    threads.unordered(tasks, work).map(drop)
}

/// `is_kept` gets a text's row, and where its shingles lie among those of its neighbours.
fn retain(
    parts: &mut [Texts],
    runtime: &Runtime,
    is_kept: impl Fn(usize, &[u64], Range<usize>) -> bool + Sync,
) -> Result<()> {
    each(parts, runtime, |Texts { first_row, rows, shingles }| {
        let (mut read, mut written) = (0, 0);
        rows.retain(|&(row, length)| {
            let own = read..read + length as usize;
            read = own.end;
            let is_kept = is_kept(*first_row + row as usize, shingles, own.clone());
            if is_kept && written < own.start {
                shingles.copy_within(own, written);
            }
            written += if is_kept { length as usize } else { 0 };
            is_kept
        });
        shingles.truncate(written);
        shingles.shrink_to_fit();
    })
}

/// Two bits for each cell of hashes: seen, and seen again. It may take a lone shingle for a
/// repeated one, which costs only time.
struct Sieve(Vec<AtomicU64>);

impl Sieve {
    const CELLS_PER_SHINGLE: usize = 6;
    const AHEAD: usize = 24;

    fn new(shingles: usize, runtime: &Runtime) -> Result<Self> {
        let words = shingles * Self::CELLS_PER_SHINGLE / 32 + 1;
        zeros::<u64, _>(words, runtime).map(Self)
    }

    /// The word of one of the shingles, and its first bit there.
    #[inline(always)]
    fn cell(&self, shingles: &[u64], at: usize) -> (&AtomicU64, u64) {
        if let Some(&later) = shingles.get(at + Self::AHEAD) {
            prefetch_index(&self.0, place_among(self.0.len(), later));
        }
        (&self.0[place_among(self.0.len(), shingles[at])], 1 << (shingles[at] & 62))
    }

    #[inline(always)]
    fn add(&self, shingles: &[u64], at: usize) {
        let (word, seen) = self.cell(shingles, at);
        if word.load(Relaxed) & (seen << 1) == 0 && word.fetch_or(seen, Relaxed) & seen != 0 {
            word.fetch_or(seen << 1, Relaxed);
        }
    }

    #[inline(always)]
    fn is_repeated(&self, shingles: &[u64], at: usize) -> bool {
        let (word, seen) = self.cell(shingles, at);
        word.load(Relaxed) & (seen << 1) != 0
    }
}
