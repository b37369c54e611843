//! Documents as weighted vectors, and the one exact dot product that gives every score.
//!
//! Only counts are stored. A weight is its term's idf, times a function of its count, times its
//! document's scale. The arrays may lie in a damaged file, so no read of them can fail.

use std::cmp::Ordering;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;

use super::count::Selection;
use super::parallel::{TASK, array_of, joined};
use super::vectors::inverse;
use super::{Settings, Weighting};
use crate::ragged::Ragged;
use crate::store::Array;
use crate::{Result, Runtime};

const K1: f64 = 1.5;
const B: f64 = 0.75;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub(super) term: u32,
    pub(super) count: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Factors {
    /// What BM25 adds to a count, to divide it by.
    damping: f64,
    scale: f64,
}

#[derive(Clone)]
pub(super) struct Space {
    pub(super) weighting: Weighting,
    pub(super) starts: Array<u64>,
    /// Each row's, by term.
    pub(super) entries: Array<Entry>,
    pub(super) idf: Array<f64>,
    pub(super) factors: Array<Factors>,
}

/// A document and its score. The better of two is the lesser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Its row, from 0.
    pub document: usize,
    /// The cosine, or the BM25 score.
    pub score: f64,
}

impl Eq for Hit {}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.document.cmp(&other.document))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// To 12 decimals.
#[inline]
pub(super) fn rounded(score: f64) -> f64 {
    // A sum with this has no room for a fraction. `round` would be a call on older processors.
    const WHOLE: f64 = (3u64 << 51) as f64;
    (score * 1e12 + WHOLE - WHOLE) / 1e12
}

impl Space {
    /// `frequencies` says for each column how many of the `documents` hold its term.
    pub(super) fn of(
        rows: Selection,
        (frequencies, documents): (&[u32], u64),
        settings: &Settings,
        has_unit_length: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut entries = bytemuck::zeroed_vec::<Entry>(rows.entries());
        let pieces = rows.pieces(&mut entries);
        let put = |piece: &mut &mut [Entry], at: usize, terms: &[u32], counts: &[u32]| {
            for ((entry, &term), &count) in piece[at..].iter_mut().zip(terms).zip(counts) {
                *entry = Entry { term, count };
            }
        };
        let starts = rows.write(pieces, put, runtime)?;
        // Most terms are rare, so most logarithms would be the same few.
        let of_rare: [f64; 64] = std::array::from_fn(|n| settings.idf(n as u32, documents));
        let idf = array_of(frequencies.len(), runtime, |term| match frequencies[term] {
            rare @ ..64 => of_rare[rare as usize],
            frequency => settings.idf(frequency, documents),
        })?;
        let space = Self {
            weighting: settings.weighting,
            starts: starts.into(),
            entries: entries.into(),
            idf: idf.into(),
            factors: Vec::new().into(),
        };

        let kept_counts = |row: usize| {
            let is_kept = |e: &&Entry| settings.keeps(frequencies[e.term as usize], documents);
            space.row(row).iter().filter(is_kept).map(|entry| u64::from(entry.count))
        };
        let is_bm25 = settings.weighting == Weighting::Bm25;
        let tasks = || space.batches(space.len(), TASK);
        let tokens_in = |rows: Range<usize>| Ok(rows.flat_map(kept_counts).sum::<u64>());
        let tokens: u64 = if is_bm25 { runtime.map(tasks(), tokens_in)?.iter().sum() } else { 0 };
        let factors_of = |row: usize| {
            let length = if is_bm25 { kept_counts(row).sum::<u64>() as f64 } else { 0.0 };
            let damping = K1 * (1.0 - B + B * length * documents as f64 / tokens.max(1) as f64);
            let divisor = if has_unit_length {
                let weights = space.weights_under(space.row(row), Factors { damping, scale: 1.0 });
                weights.map(|(_, weight)| weight * weight).sum::<f64>().sqrt()
            } else if settings.weighting == Weighting::Tfidf {
                kept_counts(row).max().unwrap_or(0) as f64
            } else {
                1.0
            };
            Factors { damping, scale: inverse(divisor) }
        };
        let steps = space.entries.len() / space.len().max(1);
        let factors = joined(tasks().map(|rows| rows.map(factors_of)), 1 + steps, runtime)?;
        Ok(Self { factors: factors.into(), ..space })
    }

    /// Rows that are sets, so that the cosine of two is the size of what they share, over the
    /// geometric mean of their sizes. A term stands for several items, and so has a size too.
    pub(super) fn of_sets(
        rows: Ragged<Entry>,
        term_sizes: &[u32],
        row_sizes: &[u32],
        runtime: &Runtime,
    ) -> Result<Self> {
        let root = |size: u32| f64::from(size).sqrt();
        let factors = |row: usize| Factors { damping: 0.0, scale: inverse(root(row_sizes[row])) };
        Ok(Self {
            weighting: Weighting::Binary,
            idf: array_of(term_sizes.len(), runtime, |term| root(term_sizes[term]))?.into(),
            factors: array_of(row_sizes.len(), runtime, factors)?.into(),
            starts: Vec::from_iter(rows.starts.into_iter().map(|start| start as u64)).into(),
            entries: rows.items.into(),
        })
    }

    /// The first so many rows, in runs of about `wanted` entries.
    pub(super) fn batches(&self, rows: usize, wanted: usize) -> impl Iterator<Item = Range<usize>> {
        let (starts, mut end) = (&*self.starts, 0);
        std::iter::from_fn(move || {
            let (start, most) = (end, rows.min(end + wanted));
            end += starts[start..most].partition_point(|&at| at - starts[start] < wanted as u64);
            Some(start..end).filter(|batch| !batch.is_empty())
        })
    }

    /// How many rows have so many entries, on average, and at least one.
    pub(super) fn rows_with(&self, entries: usize) -> usize {
        (entries * self.len() / self.entries.len().max(1)).max(1)
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[Entry] {
        match self.starts.get(row..row.saturating_add(2)) {
            Some(&[start, end]) => self.entries.get(start as usize..end as usize).unwrap_or(&[]),
            _ => &[],
        }
    }

    /// Whether a row of unit length has none, since all its weights are 0.
    pub(super) fn is_zero(&self, row: usize) -> bool {
        self.factors_of(row).scale == 0.0
    }

    /// A row's terms and their weights, some of which may be 0.
    #[inline]
    pub(super) fn weights(
        &self,
        row: usize,
    ) -> impl DoubleEndedIterator<Item = (u32, f64)> + Clone {
        self.weights_from(row, 0)
    }

    /// The same without the first so many.
    #[inline]
    pub(super) fn weights_from(
        &self,
        row: usize,
        first: usize,
    ) -> impl DoubleEndedIterator<Item = (u32, f64)> + Clone {
        self.weights_under(&self.row(row)[first..], self.factors_of(row))
    }

    #[inline]
    fn weights_under(
        &self,
        entries: &[Entry],
        f: Factors,
    ) -> impl DoubleEndedIterator<Item = (u32, f64)> + Clone {
        let (idf, weighting) = (&*self.idf, self.weighting);
        entries.iter().map(move |&Entry { term, count }| {
            let idf = idf.get(term as usize).unwrap_or(&0.0);
            (term, idf * of_count(weighting, count, f.damping) * f.scale)
        })
    }

    #[inline]
    fn factors_of(&self, row: usize) -> Factors {
        self.factors.get(row).copied().unwrap_or_default()
    }

    /// Asks for rows that will soon be scored, so that their cache misses overlap.
    #[inline]
    pub(super) fn prefetch(&self, rows: impl Iterator<Item = usize> + Clone) {
        let (starts, entries, factors) = (&*self.starts, &*self.entries, &*self.factors);
        rows.clone().for_each(|row| prefetch_index(factors, row));
        for &start in rows.filter_map(|row| starts.get(row)) {
            (0..4)
                .for_each(|line| prefetch_index(entries, (start as usize).wrapping_add(8 * line)));
        }
    }
}

#[inline(always)]
fn of_count(weighting: Weighting, count: u32, damping: f64) -> f64 {
    match weighting {
        Weighting::Binary => 1.0,
        Weighting::Bm25 => f64::from(count) / (f64::from(count) + damping),
        _ => count.into(),
    }
}

/// One vector, ready for its product with any row.
#[derive(Default)]
pub(super) struct Scorer {
    /// Its terms in order, each with its weight times the term's idf.
    terms: Vec<(u32, f64)>,
    /// The same by term, unless there are few. A product then takes no search.
    spread: Vec<f64>,
}

impl Scorer {
    const FEW: usize = 8;

    pub(super) fn load(&mut self, space: &Space, weights: impl Iterator<Item = (u32, f64)>) {
        if self.terms.len() > Self::FEW {
            self.terms.iter().for_each(|&(term, _)| self.spread[term as usize] = 0.0);
        }
        let idf = &*space.idf;
        self.terms.clear();
        self.terms
            .extend(weights.filter_map(|(term, w)| Some((term, w * idf.get(term as usize)?))));
        if self.terms.len() > Self::FEW {
            if self.spread.len() != idf.len() {
                self.spread = vec![0.0; idf.len()];
            }
            self.terms.iter().for_each(|&(term, weight)| self.spread[term as usize] = weight);
        }
    }

    #[inline]
    pub(super) fn hit(&self, space: &Space, document: usize) -> Hit {
        Hit { document, score: rounded(self.product(space, document)) }
    }

    /// Either way the same numbers are added in the same order, and some zeros.
    #[inline]
    fn product(&self, space: &Space, document: usize) -> f64 {
        let (row, Factors { damping, scale }) = (space.row(document), space.factors_of(document));
        let of_entry = |entry: &Entry| of_count(space.weighting, entry.count, damping);
        let sum = if self.terms.len() > Self::FEW {
            let weight = |entry: &Entry| self.spread.get(entry.term as usize).unwrap_or(&0.0);
            row.iter().fold(0.0, |sum, entry| sum + weight(entry) * of_entry(entry))
        } else {
            self.terms.iter().fold(0.0, |sum, &(term, weight)| {
                let entry = row.get(row.partition_point(|entry| entry.term < term));
                sum + entry.map_or(0.0, |e| weight * f64::from(e.term == term) * of_entry(e))
            })
        };
        scale * sum
    }
}
