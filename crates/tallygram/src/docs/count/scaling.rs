//! A sparse matrix in the caller's arrays, weighted in any of scikit-learn's ways.

use super::Selection;
use crate::{Error, Result, Runtime};

/// What is 1 in each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// The sum of its values, without their signs.
    L1,
    /// The sum of their squares.
    L2,
}

/// What is done to counts, in this order. By default, nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scaling<'a> {
    /// Each becomes 1.
    pub binary: bool,
    /// Each becomes 1 plus its logarithm.
    pub sublinear: bool,
    /// Each is multiplied by its column's.
    pub idf: Option<&'a [f64]>,
    /// Each row is divided by this, unless that is 0.
    pub norm: Option<Norm>,
}

impl Scaling<'_> {
    fn weigh(&self, columns: &[u32], counts: &[u32], values: &mut [f64]) {
        let row = values.iter_mut().zip(counts);
        match (self.binary, self.sublinear) {
            (true, _) => values.fill(1.0),
            (_, true) => row.for_each(|(value, &count)| {
                *value = if count == 1 { 1.0 } else { 1.0 + f64::from(count).ln() }
            }),
            _ => row.for_each(|(value, &count)| *value = count.into()),
        }
        if let Some(idf) = self.idf {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value *= idf.get(column as usize).unwrap_or(&f64::NAN);
            }
        }
        let norm = match self.norm {
            Some(Norm::L1) => sum(values, f64::abs),
            Some(Norm::L2) => sum(values, |value| value * value).sqrt(),
            None => 0.0,
        };
        if norm != 0.0 {
            values.iter_mut().for_each(|value| *value /= norm);
        }
    }
}

/// In four running sums, which do not wait for each other.
#[inline(always)]
fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (fours, rest) = values.as_chunks::<4>();
    let add = |sums: [f64; 4], four: &[f64; 4]| std::array::from_fn(|at| sums[at] + term(four[at]));
    fours.iter().fold([0.0; 4], add).into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

impl Selection {
    /// Fills the arrays of a compressed sparse row matrix, each of [`entries`](Self::entries) items.
    pub fn write_weights(
        self,
        scaling: Scaling,
        columns: &mut [u32],
        values: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        self.write_with(columns, values, |a, b, values| scaling.weigh(a, b, values), runtime)
    }

    /// The same with the counts themselves.
    pub fn write_counts(
        self,
        columns: &mut [u32],
        values: &mut [i64],
        runtime: &Runtime,
    ) -> Result<()> {
        let copy = |_: &[u32], counts: &[u32], values: &mut [i64]| {
            values.iter_mut().zip(counts).for_each(|(value, &count)| *value = count.into());
        };
        self.write_with(columns, values, copy, runtime)
    }

    fn write_with<T: Send>(
        self,
        columns: &mut [u32],
        values: &mut [T],
        weigh: impl Fn(&[u32], &[u32], &mut [T]) + Sync,
        runtime: &Runtime,
    ) -> Result<()> {
        if [columns.len(), values.len()] != [self.entries(); 2] {
            return Err(Error::option("arrays", "each must have an item for every entry"));
        }
        let pieces = self.pieces(columns).into_iter().zip(self.pieces(values));
        let put =
            |piece: &mut (&mut [u32], &mut [T]), at: usize, columns: &[u32], counts: &[u32]| {
                piece.0[at..at + columns.len()].copy_from_slice(columns);
                weigh(columns, counts, &mut piece.1[at..at + columns.len()]);
            };
        self.write(pieces, put, runtime).map(drop)
    }
}
