//! Counts of pairs of outcomes.

use super::counts::are_probabilities;
use super::invalid::{check_count, is_one};
use super::{Counts, Invalid, Labels, Outcome, Rows, estimate};
use crate::Result;
use crate::text::TokenProblem;

/// A count, or a weight, for each pair of a row and a column. Only those above 0 take up room.
///
/// ```
/// use tallygram::stats::{Conditional, CountTable, Estimator};
///
/// let table = CountTable::new([
///     ("ill", "positive", 9.0),
///     ("ill", "negative", 1.0),
///     ("well", "positive", 99.0),
///     ("well", "negative", 891.0),
/// ])?;
/// let (ill, positive) = (0, 0);
/// let result_given_health = Conditional::new(&table, Estimator::Mle, 1.0, None)?;
/// assert_eq!(result_given_health.probability(ill, positive), Some(0.9));
/// let health_given_result = result_given_health.bayes(None)?;
/// assert!((health_given_result.probability(ill, positive).unwrap() - 1.0 / 12.0).abs() < 1e-12);
/// # Ok::<(), tallygram::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CountTable {
    rows: Counts,
    columns: Counts,
    total: f64,
    starts: Vec<usize>,
    indices: Vec<u32>,
    pub(super) counts: Vec<f64>,
    /// Whether its columns are all the letters, so that one without counts is no mistake.
    pub(super) is_of_alphabet: bool,
}

/// A row, a column and a count.
pub(crate) type Cell = (usize, usize, f64);

impl CountTable {
    /// From a row's label, a column's label and a count. A pair that comes again adds to its count.
    pub fn new(
        cells: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64)>,
    ) -> Result<Self> {
        let (mut rows, mut columns, mut numbered) =
            (Labels::default(), Labels::default(), Vec::new());
        for (row, column, value) in cells {
            let (row, column) = (row.as_ref(), column.as_ref());
            let outcome = || Outcome::Label(format!("{row}:{column}"));
            check_count(0, value).map_err(|_| Invalid::Count { outcome: outcome(), value })?;
            numbered.push((rows.intern(row), columns.intern(column), value));
        }
        if numbered.is_empty() {
            return Err(Invalid::NoOutcomes.into());
        }
        if u32::try_from(columns.len()).is_err() {
            return Err(
                TokenProblem::VocabularyTooLarge(u32::MAX as usize).in_file("the table".as_ref())
            );
        }
        Ok(Self::of_cells(rows, columns, numbered))
    }

    pub(crate) fn of_cells(rows: Labels, columns: Labels, mut cells: Vec<Cell>) -> Self {
        cells.retain(|cell| cell.2 > 0.0);
        cells.sort_by_key(|&(row, column, _)| (row, column));
        let mut starts = vec![0; rows.len() + 1];
        let [mut rows, mut columns] =
            [rows, columns].map(|labels| Counts { values: vec![0.0; labels.len()], labels });
        let (mut indices, mut counts) = (Vec::new(), Vec::new());
        for same in cells.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (row, column, count) = (same[0].0, same[0].1, same.iter().map(|cell| cell.2).sum());
            indices.push(column as u32);
            counts.push(count);
            rows.values[row] += count;
            columns.values[column] += count;
            starts[row + 1] += 1;
        }
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        Self { total: rows.total(), rows, columns, starts, indices, counts, is_of_alphabet: false }
    }

    /// The rows' labels and totals.
    pub fn rows(&self) -> &Counts {
        &self.rows
    }

    /// The columns' labels and totals.
    pub fn columns(&self) -> &Counts {
        &self.columns
    }

    /// The sum of all the counts.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// The count of a pair, which is 0 outside the table.
    pub fn count(&self, row: usize, column: usize) -> f64 {
        let (columns, counts) = self.stored(row);
        columns.binary_search_by_key(&column, |&c| c as usize).map_or(0.0, |at| counts[at])
    }

    /// The columns of a row whose counts are above 0, in order, with those counts.
    pub fn seen(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let (columns, counts) = self.stored(row);
        columns.iter().zip(counts).map(|(&column, &count)| (column as usize, count))
    }

    fn stored(&self, row: usize) -> (&[u32], &[f64]) {
        match self.starts.get(row..) {
            Some(&[start, end, ..]) => (&self.indices[start..end], &self.counts[start..end]),
            _ => (&[], &[]),
        }
    }

    /// Every row, column and count where that is above 0, row by row.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.rows.labels.len()).flat_map(|row| self.seen(row).map(move |(c, n)| (row, c, n)))
    }

    /// P(row, column), unless every count is 0.
    pub fn joint(&self, row: usize, column: usize) -> Option<f64> {
        (self.total > 0.0).then(|| estimate::mle(self.count(row, column), self.total))
    }

    /// P(row) for each row.
    pub fn row_marginal(&self) -> Result<Vec<f64>> {
        self.marginal(&self.rows)
    }

    /// P(column) for each column.
    pub fn column_marginal(&self) -> Result<Vec<f64>> {
        self.marginal(&self.columns)
    }

    fn marginal(&self, totals: &Counts) -> Result<Vec<f64>> {
        if self.total == 0.0 {
            return Err(Invalid::AllZero.into());
        }
        Ok(totals.values.iter().map(|&count| estimate::mle(count, self.total)).collect())
    }

    /// Adds the rows and columns that only `other` has, with counts of 0, and returns the other's
    /// counts under the same labels.
    pub fn align(&mut self, other: &Self) -> Self {
        let renumber = |ours: &mut Counts, theirs: &Counts| {
            ours.align(theirs);
            Vec::from_iter(theirs.labels.iter().map(|label| ours.labels.intern(label)))
        };
        let rows = renumber(&mut self.rows, &other.rows);
        let columns = renumber(&mut self.columns, &other.columns);
        self.starts.resize(self.rows.labels.len() + 1, self.counts.len());
        let cells = other.cells().map(|(row, column, count)| (rows[row], columns[column], count));
        Self::of_cells(self.rows.labels.clone(), self.columns.labels.clone(), cells.collect())
    }

    /// The rows as count vectors over the columns.
    pub fn as_rows(&self) -> Result<Rows<'_>> {
        Rows::sparse(&self.starts, &self.indices, &self.counts, self.columns.labels.len())
    }

    /// Every count, row after row.
    pub fn to_dense(&self) -> Vec<f64> {
        let width = self.columns.labels.len();
        let mut dense = vec![0.0; self.rows.labels.len() * width];
        self.cells().for_each(|(row, column, count)| dense[row * width + column] = count);
        dense
    }

    /// Whether the values are probabilities rather than counts: all are below 1, or some are and
    /// every row sums to 1.
    pub fn holds_probabilities(&self) -> bool {
        are_probabilities(&self.counts)
            || (self.counts.iter().any(|&value| value < 1.0)
                && self.rows.values.iter().all(|&total| is_one(total)))
    }
}
