//! Finds at once, [group](super::groups) by group, the pairs of rows that may be similar.
//!
//! Two kinds of row would make that slow: a long one is in many groups, and one of a crowd is in
//! many pairs. Such rows are *set aside*, and the pairs of two of them are left to
//! [`Prefixes`](super::prefixes). Which rows those are may depend on the threads, but a row that
//! is set aside stays so, and so no pair is missed by both.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::bounds::RoundedRows;
use super::groups::{Goal, Groups, Member, Split};
use super::pairing::{CROWD, Pairing, Worker};
use crate::docs::parallel::batches;
use crate::ragged::Ragged;
use crate::{Result, Runtime, Unit};

/// A row in up to so many groups is never long,
const MOST_GROUPS: usize = 48;
/// and one in more is long if it has more terms than a batch tells apart.
const MOST_TERMS: usize = 400;
/// Below this threshold most rows are of a crowd.
const LEAST_THRESHOLD: f64 = 0.3;
/// The members that a thread takes at a time.
const TASK: usize = 4096;

/// For each row, the others that may be similar to it, unless both are set aside.
pub(super) struct Neighbours {
    is_aside: Vec<bool>,
    rows: Ragged<u32>,
}

impl Neighbours {
    /// Among the given rows.
    pub(super) fn among(
        rows: impl Iterator<Item = usize>,
        goal: Goal,
        runtime: &Runtime,
    ) -> Result<Self> {
        let counts = Vec::from_iter((0..goal.space.len()).map(|_| AtomicU8::new(0)));
        let Some(mut groups) = first_groups(rows, goal, &counts, runtime)? else {
            return Ok(Self {
                is_aside: vec![true; counts.len()],
                rows: Ragged::grouped(counts.len(), [].into_iter()),
            });
        };
        let pairing =
            Pairing { goal, rows: RoundedRows::of(goal.space, runtime)?, counts: &counts, runtime };
        let total = groups.members.items.len() as u64;
        runtime.start("Sifting", Some(total), Unit::Items("steps"));
        let tasks = batches(groups.iter_mut(), TASK, |(_, group)| group.len());
        let threads = runtime.fitting(total, TASK as u64);
        let workers = threads.unordered(tasks, |worker: &mut Worker, mut task| {
            runtime.advance(task.iter().map(|(_, group)| group.len() as u64).sum());
            task.chunks_mut(16).try_for_each(|some| {
                pairing.rows.prefetch(some.iter().flat_map(|(_, group)| group.iter().take(8)));
                some.iter_mut().try_for_each(|(term, group)| pairing.visit(group, *term, 1, worker))
            })?;
            pairing.settle(worker);
            Ok(())
        })?;
        let is_aside = Vec::from_iter(counts.iter().map(|count| count.load(Relaxed) >= CROWD));
        let pairs = workers.iter().flat_map(|worker| &worker.pairs);
        let pairs = pairs.filter(|pair| !pair.iter().all(|&row| is_aside[row as usize]));
        let rows = Ragged::grouped(is_aside.len(), pairs.flat_map(|&[a, b]| [(a, b), (b, a)]));
        Ok(Self { is_aside, rows })
    }

    pub(super) fn is_aside(&self, row: usize) -> bool {
        self.is_aside[row]
    }

    /// In no order, and perhaps repeated.
    pub(super) fn of(&self, row: usize) -> impl Iterator<Item = usize> {
        self.rows.row(row).iter().map(|&row| row as usize)
    }
}

/// The groups of one term, unless long rows would fill most of them.
fn first_groups(
    rows: impl Iterator<Item = usize>,
    goal: Goal,
    counts: &[AtomicU8],
    runtime: &Runtime,
) -> Result<Option<Groups>> {
    if goal.threshold < LEAST_THRESHOLD {
        return Ok(None);
    }
    let members = Vec::from_iter(rows.filter(|&row| !goal.space.is_zero(row)).map(Member::whole));
    let split = Split::of(goal, &members, 0, runtime)?;
    let in_long_rows = runtime.map(&split.places, |places| {
        let mut in_long_rows = 0;
        for own in places.chunk_by(|a, b| a.1.row == b.1.row) {
            let row = own[0].1.row as usize;
            let terms = goal.space.row(row).len();
            // Batches read a row once for each group, and prefixes read each of the others once.
            let others = || own.iter().map(|place| split.hopefuls(place.0)).sum();
            let is_long =
                own.len() > MOST_GROUPS && (terms > MOST_TERMS || own.len() * terms > others());
            counts[row].store(if is_long { CROWD } else { 0 }, Relaxed);
            in_long_rows += if is_long { own.len() } else { 0 };
        }
        Ok(in_long_rows)
    })?;
    let places: usize = split.places.iter().map(Vec::len).sum();
    (2 * in_long_rows.iter().sum::<usize>() <= places).then(|| split.fill(runtime)).transpose()
}
