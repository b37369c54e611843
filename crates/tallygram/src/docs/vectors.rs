//! A collection's vectors, with their terms.

use std::ops::Range;

use super::count::{Merged, TallyBuilder};
use super::space::{Space, rounded};
use super::{DocumentProblem, Documents, Records, Settings, Tally};
use crate::{Error, Problem, Result, Runtime};

/// The vectors of some documents: one row for each, and one column for each term.
pub struct Vectors {
    pub(super) space: Space,
    /// Every term that was met, even if it is beyond the limits.
    pub(super) vocabulary: Merged,
    /// The terms within the limits.
    pub(super) columns: Vec<u32>,
    pub(super) records: Records,
}

impl Vectors {
    /// With the weights as their formula gives them.
    pub fn of(documents: Documents, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        Self::count(documents, settings, false, runtime)
    }

    /// With each row scaled to a length of 1, so that the product of two is their cosine.
    pub fn unit(documents: Documents, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        Self::count(documents, settings, true, runtime)
    }

    fn count(from: Documents, settings: &Settings, unit: bool, runtime: &Runtime) -> Result<Self> {
        settings.check()?;
        let tally = TallyBuilder::new(&settings.analyzer, false)?.add(from, runtime)?;
        Self::of_tally(tally.finish(runtime)?, from, settings, unit, runtime)
    }

    pub(super) fn of_tally(
        mut tally: Tally,
        source: Documents,
        settings: &Settings,
        has_unit_length: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let records = tally.records.remove(0);
        source.require_some(&records)?;
        let (documents, terms) = (records.documents(), 0..tally.frequencies().len() as u32);
        let columns = kept_terms(&tally, documents, settings).map_err(|p| source.error(p))?;
        let rows = tally.select(&Vec::from_iter(terms), runtime)?;
        let frequencies = (tally.frequencies(), documents);
        let space = Space::of(rows, frequencies, settings, has_unit_length, runtime)?;
        Ok(Self { space, vocabulary: tally.terms, columns, records })
    }

    /// The rows.
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// The columns' terms, in the order of their code points.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|&term| self.spelling(term))
    }

    fn spelling(&self, term: u32) -> &str {
        self.vocabulary.spelling(term as usize)
    }

    /// A row's terms and their weights, but for those that weigh nothing.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (&str, f64)> {
        let weights = self.space.weights(row).filter(|&(_, weight)| weight != 0.0);
        weights.map(|(term, weight)| (self.spelling(term), weight))
    }

    /// A row's `top` heaviest terms. Ties go by spelling.
    pub fn keywords(&self, row: usize, top: usize) -> Vec<(&str, f64)> {
        let mut weights = Vec::from_iter(self.space.weights(row).filter(|&(_, w)| w != 0.0));
        let order = |a: &(u32, f64), b: &(u32, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if top < weights.len() {
            weights.select_nth_unstable_by(top, order);
            weights.truncate(top);
        }
        weights.sort_unstable_by(order);
        weights.iter().map(|&(term, weight)| (self.spelling(term), weight)).collect()
    }

    /// Fills `cosines`, row after row, with the cosine of each of `rows` and each of `others`.
    pub fn cosines(
        &self,
        rows: Range<usize>,
        others: Range<usize>,
        cosines: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        if Some(cosines.len()) != rows.len().checked_mul(others.len()) {
            return Err(Error::option("cosines", "the array must have an item for each pair"));
        }
        let space = &self.space;
        let unit = |row| {
            let scale = inverse(space.weights(row).map(|(_, w)| w * w).sum::<f64>().sqrt());
            space.weights(row).map(move |(term, weight)| (term as usize, weight * scale))
        };
        // By term, the others that hold it, so that only shared terms cost anything.
        let mut starts = vec![0; space.idf.len() + 1];
        others.clone().flat_map(|row| space.row(row)).for_each(|e| starts[e.term as usize] += 1);
        (1..starts.len()).for_each(|term| starts[term] += starts[term - 1]);
        let mut holders = vec![(0, 0.0); starts[space.idf.len()]];
        for (column, row) in others.clone().enumerate().rev() {
            for (term, weight) in unit(row) {
                starts[term] -= 1;
                holders[starts[term]] = (column, weight);
            }
        }
        let work = |(): &mut (), (first, block): (usize, &mut [f64])| {
            for (row, cosines) in (first..).zip(block.chunks_mut(others.len())) {
                cosines.fill(0.0);
                for (term, weight) in unit(row) {
                    for &(column, theirs) in &holders[starts[term]..starts[term + 1]] {
                        cosines[column] += weight * theirs;
                    }
                }
                cosines.iter_mut().for_each(|cosine| *cosine = rounded(*cosine));
            }
            Ok(())
        };
        // Threads that write near each other wait for the same fresh pages.
        let step = rows.len().div_ceil(16).clamp(1, 256);
        let blocks = cosines.chunks_mut(step * others.len().max(1));
        runtime.unordered(rows.step_by(step).zip(blocks), work).map(drop)
    }
}

/// The terms within the limits. If there are terms, there must be some such.
pub(super) fn kept_terms(
    tally: &Tally,
    documents: u64,
    settings: &Settings,
) -> Result<Vec<u32>, Problem> {
    let terms = (0..).zip(tally.frequencies());
    let kept = Vec::from_iter(terms.filter(|t| settings.keeps(*t.1, documents)).map(|t| t.0));
    if kept.is_empty() && !tally.frequencies().is_empty() {
        return Err(DocumentProblem::NoTermsWithinLimits.into());
    }
    Ok(kept)
}

/// 0 for 0.
pub(super) fn inverse(length: f64) -> f64 {
    if length > 0.0 { 1.0 / length } else { 0.0 }
}

/// The cosine of two vectors of numbers, which is 0 if either is the zero vector.
pub fn cosine(a: &[f64], b: &[f64]) -> Result<f64> {
    if a.len() != b.len() || !a.iter().chain(b).all(|x| x.is_finite()) {
        return Err(Error::option("vectors", "they must be finite, and of the same length"));
    }
    // Dividing by the largest keeps the squares from overflowing or vanishing.
    let largest = |vector: &[f64]| vector.iter().fold(f64::MIN_POSITIVE, |m, x| m.max(x.abs()));
    let (a, b) = ((a, largest(a)), (b, largest(b)));
    let dot = |(a, most_a): (&[f64], f64), (b, most_b): (&[f64], f64)| {
        a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + (a / most_a) * (b / most_b))
    };
    Ok(rounded(dot(a, b) * inverse((dot(a, a) * dot(b, b)).sqrt())))
}
