//! Finds at once, [group](super::groups) by group, the pairs of rows that may be similar.
//!
//! Two kinds of row would make that slow: a long one is in many groups, and one of a crowd is in
//! many pairs. Such rows are *set aside*, and the pairs of two of them are left to
//! [`Prefixes`](super::prefixes). Which rows those are may depend on the threads, but a row that
//! is set aside stays so, and so no pair is missed by both.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::groups::{Goal, Groups, Member, Split};
use super::sweep::{CROWD, Search, Worker};
use super::tile::Digests;
use crate::{Result, Runtime, Unit};

/// A row in up to so many groups is never long,
const MOST_GROUPS: usize = 48;
/// and one in more is long if it has more terms than a tile tells apart.
const MOST_TERMS: usize = 400;
/// Below this threshold most rows are of a crowd.
const LEAST_THRESHOLD: f64 = 0.3;
/// The members that a thread takes at a time.
const TASK: usize = 4096;

/// For each row, the others that may be similar to it, unless both are set aside.
pub(super) struct Neighbours {
    is_aside: Vec<bool>,
    starts: Vec<usize>,
    rows: Vec<u32>,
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
            return Ok(Self::of_pairs([].iter(), vec![true; counts.len()]));
        };
        let search =
            Search { goal, digests: Digests::of(goal.space, runtime)?, counts: &counts, runtime };
        let total = groups.iter_mut().map(|(_, members)| members.len() as u64).sum();
        runtime.start("Sifting", Some(total), Unit::Items("steps"));
        let mut groups = groups.iter_mut();
        let tasks = std::iter::from_fn(|| {
            let (mut task, mut size) = (Vec::new(), 0);
            while size < TASK
                && let Some(group) = groups.next()
            {
                size += group.1.len();
                task.push(group);
            }
            (size > 0).then_some((task, size))
        });
        let threads = runtime.fitting(total, TASK as u64);
        let workers = threads.unordered(tasks, |worker: &mut Worker, (mut task, size)| {
            runtime.advance(size as u64);
            task.chunks_mut(16).try_for_each(|some| {
                search.digests.prefetch(some.iter().flat_map(|(_, group)| group.iter().take(8)));
                some.iter_mut().try_for_each(|(term, group)| search.visit(group, *term, 1, worker))
            })?;
            search.settle(worker);
            Ok(())
        })?;
        let is_aside = Vec::from_iter(counts.iter().map(|count| count.load(Relaxed) >= CROWD));
        Ok(Self::of_pairs(workers.iter().flat_map(|worker| &worker.pairs), is_aside))
    }

    fn of_pairs<'a>(
        pairs: impl Iterator<Item = &'a [u32; 2]> + Clone,
        is_aside: Vec<bool>,
    ) -> Self {
        let pairs = pairs.filter(|pair| !pair.iter().all(|&row| is_aside[row as usize]));
        let mut starts = vec![0; is_aside.len() + 1];
        pairs.clone().flatten().for_each(|&row| starts[row as usize] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut rows = vec![0; starts[is_aside.len()]];
        for (row, other) in pairs.flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]) {
            starts[row] -= 1;
            rows[starts[row]] = other;
        }
        Self { is_aside, starts, rows }
    }

    pub(super) fn is_aside(&self, row: usize) -> bool {
        self.is_aside[row]
    }

    /// In no order, and perhaps repeated.
    pub(super) fn of(&self, row: usize) -> impl Iterator<Item = usize> {
        self.rows[self.starts[row]..self.starts[row + 1]].iter().map(|&row| row as usize)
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
    let (mut sizes, mut of_kinds) = (vec![0; split.hopefuls.len()], [0; 2]);
    split.places(runtime, |places| {
        places.iter().for_each(|place| sizes[place.0] += 1);
        for own in places.chunk_by(|a, b| a.1.row == b.1.row) {
            let row = own[0].1.row as usize;
            let terms = goal.space.row(row).len();
            // Tiles read a row once for each group, and prefixes read each of the others once.
            let others = || own.iter().map(|place| split.hopefuls[place.0] as usize).sum();
            let is_long =
                own.len() > MOST_GROUPS && (terms > MOST_TERMS || own.len() * terms > others());
            counts[row].store(if is_long { CROWD } else { 0 }, Relaxed);
            of_kinds[usize::from(is_long)] += own.len();
        }
    })?;
    (of_kinds[0] >= of_kinds[1]).then(|| split.fill(&sizes, runtime)).transpose()
}
