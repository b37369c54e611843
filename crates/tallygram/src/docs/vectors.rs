//! A collection's vectors, with their terms.

use std::ops::Range;

use super::count::{TermCounter, TermCounts};
use super::space::{Space, rounded};
use super::{DocumentProblem, Documents, Records, Settings};
use crate::ragged::Ragged;
use crate::records::{Cell, Column, Listing, Style};
use crate::text::WordList;
use crate::{Error, Problem, Result, Runtime};

/// The vectors of some documents: one row for each, and one column for each term.
pub struct Vectors {
    pub(super) space: Space,
    /// Every term that was met, even if it is beyond the limits.
    pub(super) vocabulary: WordList,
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
        let counts = TermCounter::new(&settings.analyzer, false)?.add(from, runtime)?;
        Self::of_counts(counts.finish(runtime)?, from, settings, unit, runtime)
    }

    pub(super) fn of_counts(
        mut counts: TermCounts,
        source: Documents,
        settings: &Settings,
        has_unit_length: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let records = counts.records.remove(0);
        source.require_some(&records)?;
        let documents = records.documents();
        let columns = kept_terms(&counts, documents, settings).map_err(|p| source.error(p))?;
        let rows = counts.select_all(runtime)?;
        let frequencies = (counts.frequencies(), documents);
        let space = Space::of(rows, frequencies, settings, has_unit_length, runtime)?;
        Ok(Self { space, vocabulary: counts.terms, columns, records })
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
        self.vocabulary.text(term as usize)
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

    /// Rows of `id`, `rank`, `term` and `weight`, for each document's [keywords](Self::keywords).
    pub fn keyword_listing(&self, top: usize) -> Listing<'_> {
        let records = &self.records;
        let columns = [Column::count("rank"), Column::text("term"), Column::number("weight")];
        let columns = [records.id_column("id")].into_iter().chain(columns);
        let listing = Listing::new(
            columns.chain(records.place_columns("id")),
            records.len(),
            move |row, rows| {
                for ((term, weight), rank) in self.keywords(row, top).into_iter().zip(1..) {
                    let cells = [
                        records.id(row).cell(),
                        Cell::Count(rank),
                        Cell::Text(term),
                        Cell::Number(weight),
                    ];
                    rows.push(cells.into_iter().chain(records.place_cells(Some(row))));
                }
            },
        );
        listing
            .styled(Style::Tabs)
            .rows_each(top.max(self.space.entries.len() / records.len().max(1)))
    }

    /// The columns' terms, and the rows' ids.
    pub fn label_listings(&self) -> [Listing<'_>; 2] {
        let terms = Listing::new([Column::text("term")], self.columns.len(), |column, rows| {
            rows.push([Cell::Text(self.spelling(self.columns[column]))]);
        });
        let ids = Listing::new([self.records.id_column("id")], self.records.len(), |row, rows| {
            rows.push([self.records.id(row).cell()]);
        });
        [terms, ids].map(|listing| listing.styled(Style::Bare))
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
            space.weights(row).map(move |(term, weight)| (term, weight * scale))
        };
        // By term, the others that hold it, so that only shared terms cost anything.
        let entries = others.clone().enumerate().flat_map(|(column, row)| {
            unit(row).map(move |(term, weight)| (term, (column, weight)))
        });
        let holders = Ragged::grouped(space.idf.len(), entries);
        let work = |(): &mut (), (first, block): (usize, &mut [f64])| {
            for (row, cosines) in (first..).zip(block.chunks_mut(others.len())) {
                cosines.fill(0.0);
                for (term, weight) in unit(row) {
                    for &(column, theirs) in holders.row(term as usize) {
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
    counts: &TermCounts,
    documents: u64,
    settings: &Settings,
) -> Result<Vec<u32>, Problem> {
    let terms = (0..).zip(counts.frequencies());
    let kept = Vec::from_iter(terms.filter(|t| settings.keeps(*t.1, documents)).map(|t| t.0));
    if kept.is_empty() && !counts.frequencies().is_empty() {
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
