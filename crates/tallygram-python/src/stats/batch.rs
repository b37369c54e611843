//! Rows of counts in, and rows of draws out.

use std::num::NonZero;

use numpy::Element;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tallygram::Runtime;

use crate::arguments::{Object, seed_or_fresh};
use crate::arrays::{Array, Numbers, filled};
use crate::job::compute;

pub type Threads = Option<NonZero<usize>>;

/// Vectors of counts. NumPy's own two kinds are read where they lie.
pub enum Counted<'py> {
    Whole(Numbers<'py, i64>),
    Real(Numbers<'py>),
    Sparse { starts: Vec<usize>, indices: Vec<u32>, counts: Numbers<'py>, shape: (usize, usize) },
}

impl<'py> Counted<'py> {
    pub fn of(counts: &Object<'py>) -> PyResult<Self> {
        if let Some(whole) = Numbers::borrowed(counts) {
            return Ok(Self::Whole(whole));
        }
        if !counts.hasattr("tocsr")? {
            return Numbers::of(counts).map(Self::Real);
        }
        let mut matrix = counts.call_method0("tocsr")?;
        if !matrix.getattr("has_canonical_format")?.is_truthy()? {
            matrix = matrix.call_method0("copy")?;
            matrix.call_method0("sum_duplicates")?;
        }
        Ok(Self::Sparse {
            starts: places(&Numbers::of(&matrix.getattr("indptr")?)?)?,
            indices: places(&Numbers::of(&matrix.getattr("indices")?)?)?,
            counts: Numbers::of(&matrix.getattr("data")?)?,
            shape: matrix.getattr("shape")?.extract()?,
        })
    }

    /// The number of rows, unless it is one vector, and the length of each.
    pub fn shape(&self) -> PyResult<(Option<usize>, usize)> {
        match self {
            Self::Whole(counts) => counts.rows(),
            Self::Real(counts) => counts.rows(),
            Self::Sparse { shape: (rows, outcomes), .. } => Ok((Some(*rows), *outcomes)),
        }
    }

    /// How many numbers it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Whole(counts) => counts.values().len(),
            Self::Real(counts) | Self::Sparse { counts, .. } => counts.values().len(),
        }
    }
}

/// Whole numbers that are places in a vector.
pub fn places<T: TryFrom<i64>>(numbers: &Numbers<i64>) -> PyResult<Vec<T>> {
    let place = |&number: &i64| {
        T::try_from(number).map_err(|_| PyValueError::new_err(format!("no outcome {number}")))
    };
    numbers.values().iter().map(place).collect()
}

/// Evaluates an expression on the library's `Rows`, whose type depends on that of the counts.
macro_rules! with_rows {
    ($counted:expr, |$rows:ident| $body:expr) => {{
        use tallygram::stats::Rows;
        use $crate::error::OrRaise;
        use $crate::stats::batch::Counted;
        let outcomes = $counted.shape()?.1;
        match &$counted {
            Counted::Whole(counts) => {
                let $rows = Rows::dense(counts.values(), outcomes).or_raise()?;
                $body
            }
            Counted::Real(counts) => {
                let $rows = Rows::dense(counts.values(), outcomes).or_raise()?;
                $body
            }
            Counted::Sparse { starts, indices, counts, .. } => {
                let $rows = Rows::sparse(starts, indices, counts.values(), outcomes).or_raise()?;
                $body
            }
        }
    }};
}
pub(super) use with_rows;

/// One draw of so many outcomes, or `size` of them in rows.
#[inline]
pub fn draws<'py, T: Element>(
    py: Python<'py>,
    (size, outcomes): (Option<usize>, usize),
    (seed, threads): (Option<u64>, Threads),
    draw: impl FnOnce(u64, &mut [T], &Runtime) -> tallygram::Result<()> + Send,
) -> PyResult<Array<'py, T>> {
    let (seed, shape) = (seed_or_fresh(seed), [size.unwrap_or(1), outcomes]);
    filled(py, &shape[usize::from(size.is_none())..], |out| {
        compute(py, out.len(), threads, |runtime| draw(seed, out, runtime))
    })
}
