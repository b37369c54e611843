//! The shapes that work on pairs takes on the pipeline.

use std::ops::{Range, RangeInclusive};

use super::SIDES;
use crate::ragged::Ragged;
use crate::{Result, Runtime};

/// A task takes one in so many parts of the work that is left.
const SHARES: usize = 64;

/// Cuts `0..length` into runs whose costs shrink within some bounds: so they are few, and yet all
/// threads end at about the same time.
pub(super) fn shrinking_runs(
    length: usize,
    bounds: RangeInclusive<usize>,
    cost: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let mut left = (0..length).map(|index| cost(index) + 1).sum::<usize>();
    let (mut runs, mut start, mut spent) = (Vec::new(), 0, 0);
    for index in 0..length {
        spent += cost(index) + 1;
        if spent >= (left / SHARES).clamp(*bounds.start(), *bounds.end()).min(left) {
            runs.push(start..index + 1);
            (start, left, spent) = (index + 1, left - spent, 0);
        }
    }
    runs
}

/// [`Runtime::map`], with a working space for each thread.
#[track_caller]
pub(super) fn map_with<S: Default + Send, T, R: Send>(
    runtime: &Runtime,
    tasks: impl IntoIterator<Item = T, IntoIter: Send + ExactSizeIterator>,
    work: impl Fn(&mut S, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let tasks = tasks.into_iter();
    let mut results = Vec::from_iter((0..tasks.len()).map(|_| None));
    runtime.unordered(tasks.zip(&mut results), |state, (task, result)| {
        work(state, task).map(|done| *result = Some(done))
    })?;
    Ok(results.into_iter().flatten().collect())
}

/// The result for each side, worked out at once.
#[track_caller]
pub(super) fn each_side<R: Send>(
    runtime: &Runtime,
    work: impl Fn(usize) -> Result<R> + Sync,
) -> Result<[R; 2]> {
    let mut results = runtime.map(SIDES, work)?.into_iter();
    Ok(SIDES.map(|_| results.next().expect("each side has a result")))
}

impl<T: Copy> Ragged<T> {
    /// Moves all the rows of another to its end.
    pub(super) fn append(&mut self, other: &mut Self) {
        self.starts.extend(other.starts.drain(1..).map(|start| self.items.len() + start));
        self.items.append(&mut other.items);
    }
}
