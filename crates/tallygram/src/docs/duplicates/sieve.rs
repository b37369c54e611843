//! Drops the texts that have too many shingles of their own to be anyone's copy, as most have.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;

use super::shingles::Texts;
use crate::docs::copies::Copies;
use crate::docs::parallel::{PER_THREAD, TASK, batches, place_among, zeros};
use crate::{Result, Runtime, Unit};

/// Keeps the first of each group of copies, if it could reach the threshold with another text.
pub(super) fn sift(
    parts: &mut [Texts],
    copies: &Copies,
    threshold: f64,
    runtime: &Runtime,
) -> Result<()> {
    // A shingle that was shared only with a dropped text no longer counts.
    loop {
        let total = Texts::total(parts);
        runtime.start("Sifting", Some(2 * total as u64), Unit::Items("shingles"));
        let sieve = Sieve::new(total, runtime)?;
        each(parts, runtime, |part| {
            part.retain(|row, _, _| copies.is_first(row));
            (0..part.shingles.len()).for_each(|at| sieve.add(&part.shingles, at));
        })?;
        let before = Texts::total(parts);
        each(parts, runtime, |part| {
            part.retain(|_, shingles, own| {
                let shared = own.clone().filter(|&at| sieve.is_repeated(shingles, at)).count();
                shared as f64 >= threshold * own.len() as f64 - 1e-6
            });
        })?;
        if 4 * Texts::total(parts) >= 3 * before {
            return Ok(());
        }
    }
}

#[track_caller]
fn each(parts: &mut [Texts], runtime: &Runtime, work: impl Fn(&mut Texts) + Sync) -> Result<()> {
    let threads = runtime.fitting(Texts::total(parts) as u64, PER_THREAD);
    let tasks = batches(parts, 2 * TASK, |part| part.shingles.len());
    let work = |(): &mut (), parts: Vec<&mut Texts>| {
        runtime.advance(parts.iter().map(|part| part.shingles.len() as u64).sum());
        parts.into_iter().for_each(&work);
        Ok(())
    };
    threads.unordered(tasks, work).map(drop)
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
