//! Batches of count vectors, dense or sparse, and how a batch is spread over threads.

use super::Invalid;
use super::invalid::{check_length, check_outcome};
use crate::{Result, Runtime};

/// About how many values a thread takes at a time. A batch of no more starts no thread.
const TASK_VALUES: usize = 1 << 15;

/// A number that can be a count. Fractions are weights, for which n! means Γ(n + 1).
pub trait Count: Copy + Sync {
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! counts {
    ($($number:ty)*) => {$(
        impl Count for $number {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
counts!(f64 f32 u64 i64 u32 i32);

/// Count vectors over the same outcomes.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, C = f64> {
    counts: &'a [C],
    outcomes: usize,
    sparse: Option<(&'a [usize], &'a [u32])>,
}

impl<'a, C: Count> Rows<'a, C> {
    /// Every outcome's count, row after row.
    pub fn dense(counts: &'a [C], outcomes: usize) -> Result<Self> {
        whole_rows(counts.len(), outcomes)?;
        Ok(Self { counts, outcomes, sparse: None })
    }

    /// Compressed sparse rows: row `r` has the counts from `starts[r]` to `starts[r + 1]`, for the
    /// outcomes at the same places of `indices`, which rise within a row.
    pub fn sparse(
        starts: &'a [usize],
        indices: &'a [u32],
        counts: &'a [C],
        outcomes: usize,
    ) -> Result<Self> {
        whole_rows(0, outcomes)?;
        check_length("counts", indices.len(), counts.len())?;
        check_length("counts", starts.last().copied().unwrap_or(0), counts.len())?;
        let falling =
            starts.array_windows().find(|[start, end]| start > end).map(|[start, _]| start);
        if let Some(&start) = starts.first().filter(|&&first| first != 0).or(falling) {
            return Err(Invalid::RowStart(start).into());
        }
        Ok(Self { counts, outcomes, sparse: Some((starts, indices)) })
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        match self.sparse {
            Some((starts, _)) => starts.len().saturating_sub(1),
            None => self.counts.len() / self.outcomes,
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many outcomes each row has.
    pub fn outcomes(&self) -> usize {
        self.outcomes
    }

    pub(super) fn values(&self) -> usize {
        self.counts.len()
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> Row<'a, C> {
        match self.sparse {
            Some((starts, indices)) => {
                let range = starts[row]..starts[row + 1];
                Row::Sparse(&indices[range.clone()], &self.counts[range])
            }
            None => Row::Dense(&self.counts[row * self.outcomes..][..self.outcomes]),
        }
    }

    /// Writes what `function` makes of each row to `out`.
    pub(super) fn apply(
        &self,
        function: &(impl OfRow<Output = f64> + Sync),
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        check_length("outcomes", function.outcomes(), self.outcomes)?;
        check_length("places for results", self.len(), out.len())?;
        fill(out, self.values(), runtime, |row| self.row(row).apply(function))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Row<'a, C> {
    Dense(&'a [C]),
    Sparse(&'a [u32], &'a [C]),
}

/// A function of a row that is written once, and compiled for dense rows and for sparse ones.
pub(super) trait OfRow {
    type Output;

    fn outcomes(&self) -> usize;

    /// `entries` are outcomes, valid and rising, with their counts, which are not yet checked.
    fn of(&self, entries: impl Entries) -> Result<Self::Output, Invalid>;
}

pub(super) trait Entries: Iterator<Item = (usize, f64)> + Clone {}

impl<I: Iterator<Item = (usize, f64)> + Clone> Entries for I {}

impl<C: Count> Row<'_, C> {
    #[inline]
    pub(super) fn apply<F: OfRow>(self, function: &F) -> Result<F::Output, Invalid> {
        match self {
            Self::Dense(counts) => {
                check_length("counts", function.outcomes(), counts.len())?;
                function.of(counts.iter().map(|count| count.to_f64()).enumerate())
            }
            Self::Sparse(indices, counts) => {
                check_length("counts", indices.len(), counts.len())?;
                if let Some(&[_, index]) = indices.array_windows().find(|[a, b]| a >= b) {
                    return Err(Invalid::Unsorted((index as usize).into()));
                }
                if let Some(&last) = indices.last() {
                    check_outcome(last as usize, function.outcomes())?;
                }
                function.of(indices.iter().zip(counts).map(|(&k, n)| (k as usize, n.to_f64())))
            }
        }
    }
}

/// How many rows so many values make.
pub(super) fn whole_rows(values: usize, outcomes: usize) -> Result<usize, Invalid> {
    match values.checked_rem(outcomes) {
        None => Err(Invalid::NoOutcomes),
        Some(0) => Ok(values / outcomes),
        Some(_) => Err(Invalid::Ragged { values, outcomes }),
    }
}

/// Sets each place of `out` to the result for its row. All the rows together read `values` values.
pub(super) fn fill(
    out: &mut [f64],
    values: usize,
    runtime: &Runtime,
    result: impl Fn(usize) -> Result<f64, Invalid> + Sync,
) -> Result<()> {
    let cost = values / out.len().max(1);
    fill_rows(out, 1, cost, runtime, |(), row, out| {
        out[0] = result(row).map_err(|problem| problem.in_row(row))?;
        Ok(())
    })
}

/// Has `work` write each row of `out`, with scratch space `S`. A row takes about `cost` steps.
pub(super) fn fill_rows<T: Send, S: Default + Send>(
    out: &mut [T],
    width: usize,
    cost: usize,
    runtime: &Runtime,
    work: impl Fn(&mut S, usize, &mut [T]) -> Result<(), Invalid> + Sync,
) -> Result<()> {
    let rows = whole_rows(out.len(), width)?;
    let task_rows = TASK_VALUES.div_ceil(cost.max(width));
    let run = |scratch: &mut S, (task, out): (usize, &mut [T])| {
        let mut rows = (task * task_rows..).zip(out.chunks_exact_mut(width));
        Ok(rows.try_for_each(|(row, out)| work(scratch, row, out))?)
    };
    if rows <= task_rows {
        return run(&mut S::default(), (0, out));
    }
    runtime.unordered(out.chunks_mut(task_rows * width).enumerate(), run).map(drop)
}
