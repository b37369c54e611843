//! The shapes that work on pairs takes on the pipeline.

use super::SIDES;
use crate::ragged::Ragged;
use crate::{Result, Runtime};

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
