//! Finds which texts share which shingles.
//!
//! Most texts have too many shingles of their own to be anyone's copy, and a sieve drops those.
//! Among the rest, all the shingles that the same texts hold become one term, so that two copies
//! of a book have three terms between them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use prefetch_index::prefetch_index;

use super::passages::Passages;
use super::{Sets, chained};
use crate::docs::space::Space;
use crate::{Result, Runtime, Unit};

/// The shingles that a thread takes at a time.
const TASK: usize = 1 << 15;
/// The shingles that are sorted at a time, unless that would make more than 16 rounds.
const ROUND: usize = 1 << 23;

/// The texts as [sets](Space::of_sets), in which each repeat of a shingle is a further item. Only those of `rows` that could reach the threshold with
/// another are filled.
pub(super) fn sets(
    texts: &[&[u64]],
    rows: impl Iterator<Item = usize>,
    threshold: f64,
    runtime: &Runtime,
) -> Result<(Space, Sets)> {
    let rows = rows.filter(|&row| !texts[row].is_empty()).map(|row| row as u32);
    let mut chosen = Chosen::of(texts, rows.collect());
    // A shingle that was shared only with a dropped text no longer counts.
    loop {
        let before = chosen.shingles;
        chosen = chosen.sifted(threshold, runtime)?;
        if 4 * chosen.shingles >= 3 * before {
            break;
        }
    }
    let Terms { items, starts, holders, .. } = chosen.terms(runtime)?;
    let holders = starts.windows(2).map(|ends| &holders[ends[0]..ends[1]]);
    let mut terms = Vec::from_iter(items.into_iter().zip(holders));
    terms.sort_by_key(|(_, holders)| holders.len());
    let (space, sizes) = Space::of_sets(texts.len(), &terms);
    Ok((space, Sets { sizes, passages: Passages::of(texts, &chosen.rows, runtime)? }))
}

struct Chosen<'a> {
    texts: &'a [&'a [u64]],
    rows: Vec<u32>,
    shingles: usize,
}

impl<'a> Chosen<'a> {
    fn of(texts: &'a [&'a [u64]], rows: Vec<u32>) -> Self {
        Self { shingles: rows.iter().map(|&row| texts[row as usize].len()).sum(), texts, rows }
    }

    fn tasks(&self) -> impl Iterator<Item = &[u32]> {
        let mut size = 0;
        self.rows.split_inclusive(move |&row| {
            size = size % TASK + self.texts[row as usize].len();
            size >= TASK
        })
    }

    /// Puts the rows' shingles end to end, where their cache misses can overlap.
    fn gather(&self, rows: &[u32], shingles: &mut Vec<u64>) {
        shingles.clear();
        rows.iter().for_each(|&row| shingles.extend_from_slice(self.texts[row as usize]));
    }

    /// Without the rows that have too many shingles that occur only once.
    fn sifted(&self, threshold: f64, runtime: &Runtime) -> Result<Self> {
        runtime.start("Sifting", Some(2 * self.shingles as u64), Unit::Items("shingles"));
        let runtime = runtime.fitting(self.shingles as u64, TASK as u64);
        let sieve = Sieve::new(self.shingles);
        runtime.unordered(self.tasks(), |shingles: &mut Vec<u64>, rows| {
            self.gather(rows, shingles);
            (0..shingles.len()).for_each(|at| sieve.add(shingles, at));
            runtime.advance(shingles.len() as u64);
            Ok(())
        })?;
        let work = |shingles: &mut Vec<u64>, rows: &[u32], kept: &mut Vec<u32>| {
            self.gather(rows, shingles);
            let mut end = 0;
            kept.extend(rows.iter().filter(|&&row| {
                let own = end..end + self.texts[row as usize].len();
                end = own.end;
                let shared = own.clone().filter(|&at| sieve.is_repeated(shingles, at)).count();
                shared as f64 >= threshold * own.len() as f64 - 1e-6
            }));
            runtime.advance(shingles.len() as u64);
            Ok(())
        };
        let mut rows = Vec::new();
        runtime.for_each(self.tasks(), work, |kept| {
            rows.append(kept);
            Ok(())
        })?;
        Ok(Self::of(self.texts, rows))
    }

    fn terms(&self, runtime: &Runtime) -> Result<Terms> {
        type Held = (u64, u32);
        let rounds = self.shingles.div_ceil(ROUND).min(16);
        let ranges = self.shingles.div_ceil(rounds.max(1) * TASK).min(1024);
        runtime.start("Grouping", Some((rounds * ranges) as u64), Unit::Items("steps"));
        let (runtime, mut terms) = (runtime.fitting(ranges as u64, 1), Terms::new());
        for round in 0..rounds {
            let scattered = runtime.unordered(self.tasks(), |own: &mut Vec<Vec<Held>>, rows| {
                own.resize(ranges, Vec::new());
                for &row in rows {
                    for &shingle in self.texts[row as usize] {
                        let range =
                            place_among(rounds * ranges, shingle).wrapping_sub(round * ranges);
                        own.get_mut(range).into_iter().for_each(|range| range.push((shingle, row)));
                    }
                }
                Ok(())
            })?;
            let work = |(held, times): &mut (Vec<Held>, Vec<(u32, u32)>),
                        range: usize,
                        found: &mut Terms| {
                held.clear();
                scattered.iter().flat_map(|own| own.get(range)).for_each(|some| held.extend(some));
                held.sort_unstable_by_key(|&(shingle, row)| {
                    u128::from(shingle) << 32 | u128::from(row)
                });
                *found = Terms::new();
                for same in held.chunk_by(|a, b| a.0 == b.0) {
                    times.clear();
                    times.extend(same.chunk_by(Held::eq).map(|own| (own[0].1, own.len() as u32)));
                    // All its holders share the first few repeats, and fewer of them the next.
                    while let Some(fewest) = times.iter().map(|&(_, times)| times).min() {
                        found.add(times.iter().map(|&(row, _)| row), fewest);
                        times.retain_mut(|(_, times)| {
                            *times -= fewest;
                            *times > 0
                        });
                    }
                }
                runtime.advance(1);
                Ok(())
            };
            runtime.for_each(0..ranges, work, |found| {
                for (ends, &items) in found.starts.windows(2).zip(&found.items) {
                    terms.add(found.holders[ends[0]..ends[1]].iter().copied(), items);
                }
                Ok(())
            })?;
        }
        Ok(terms)
    }
}

/// For each set of rows, how many shingles just those hold.
#[derive(Default)]
struct Terms {
    /// By a hash of the rows.
    numbers: HashMap<u64, u32>,
    items: Vec<u32>,
    starts: Vec<usize>,
    holders: Vec<u32>,
}

impl Terms {
    fn new() -> Self {
        Self { starts: vec![0], ..Self::default() }
    }

    #[inline]
    fn add(&mut self, rows: impl Iterator<Item = u32> + Clone, items: u32) {
        let key = rows.clone().fold(0, |hash, row| chained(hash, row.into()));
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.holders.extend(rows);
            self.starts.push(self.holders.len());
            self.items.push(0);
            self.items.len() as u32 - 1
        });
        self.items[number as usize] += items;
    }
}

/// Two bits for each cell of hashes: seen, and seen again. It may take a lone shingle for a
/// repeated one, which costs only time.
struct Sieve(Vec<AtomicU64>);

impl Sieve {
    const CELLS_PER_SHINGLE: usize = 6;
    const AHEAD: usize = 24;

    fn new(shingles: usize) -> Self {
        Self((0..=shingles * Self::CELLS_PER_SHINGLE / 32).map(|_| AtomicU64::new(0)).collect())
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

#[inline(always)]
fn place_among(places: usize, hash: u64) -> usize {
    ((u128::from(hash) * places as u128) >> 64) as usize
}
