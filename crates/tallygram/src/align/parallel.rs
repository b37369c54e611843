//! The shapes that work on pairs takes on the pipeline.

use super::SIDES;
use crate::ragged::Ragged;
use crate::{Result, Runtime};

const TASK_ITEMS: usize = 1 << 19;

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

/// Each side's sentences, with each word replaced by its entry in the side's table.
#[track_caller]
pub(super) fn renumbered(
    sides: &[Ragged<u32>; 2],
    tables: &[Vec<u32>; 2],
    runtime: &Runtime,
) -> Result<[Ragged<u32>; 2]> {
    let zeros =
        |side: &Ragged<_>| Ragged { items: vec![0; side.items.len()], starts: side.starts.clone() };
    let mut all = sides.each_ref().map(zeros);
    let tasks = all.iter_mut().zip(sides).zip(tables).flat_map(|((new, old), table)| {
        let chunks = new.items.chunks_mut(TASK_ITEMS).zip(old.items.chunks(TASK_ITEMS));
        chunks.map(move |(new, old)| (new, old, table))
    });
    let items = sides.iter().map(|side| side.items.len() as u64).sum();
    runtime.fitting(items, TASK_ITEMS as u64 / 2).map(tasks, |(new, old, table)| {
        new.iter_mut().zip(old).for_each(|(new, &old)| *new = table[old as usize]);
        Ok(())
    })?;
    Ok(all)
}

impl<T: Copy> Ragged<T> {
    /// Moves all the rows of another to its end.
    pub(super) fn append(&mut self, other: &mut Self) {
        self.starts.extend(other.starts.drain(1..).map(|start| self.items.len() + start));
        self.items.append(&mut other.items);
    }
}
