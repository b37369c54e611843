//! Finds the pairs within one [group](super::groups), a [batch](super::bounds) at a time.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::bounds::{Batch, LANES, RoundedRows};
use super::groups::{Goal, Groups, Member, Split};
use crate::docs::ones;
use crate::{Result, Runtime};

/// A row with so many neighbours is set aside.
pub(super) const CROWD: u8 = 32;
/// To put a row in a group and a batch costs about as much as to compare so many pairs.
const MEMBER_COST: u64 = 150;

/// What the threads share.
pub(super) struct Pairing<'a> {
    pub(super) goal: Goal<'a>,
    pub(super) rows: RoundedRows<'a>,
    /// Each row's neighbours so far.
    pub(super) counts: &'a [AtomicU8],
    pub(super) runtime: &'a Runtime,
}

#[derive(Default)]
pub(super) struct Worker {
    batch: Batch,
    /// Pairs that met in a group of so many terms. They wait, so that their cache misses overlap.
    met: Vec<([Member; 2], usize)>,
    pub(super) pairs: Vec<[u32; 2]>,
}

impl Pairing<'_> {
    fn is_aside(&self, row: u32) -> bool {
        self.counts[row as usize].load(Relaxed) >= CROWD
    }

    /// Finds the pairs whose first shared terms are the group's: `depth` of them, up to `term`.
    pub(super) fn visit(
        &self,
        group: &mut [Member],
        term: usize,
        depth: usize,
        worker: &mut Worker,
    ) -> Result<()> {
        self.sort(group);
        if let Some(mut groups) = self.split(group, term)? {
            let mut groups = groups.iter_mut();
            return groups.try_for_each(|(term, group)| self.visit(group, term, depth + 1, worker));
        }
        if self.goal.first_left.is_none() {
            return self.sweep(group, None, depth, worker).map(drop);
        }
        let (a, b) = self.sides(group);
        let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
        let passed_over = self.sweep(few, Some(many), depth, worker)?;
        self.sweep(many, Some(&passed_over), depth, worker).map(drop)
    }

    /// By side, and then from the highest potential down.
    fn sort(&self, group: &mut [Member]) {
        group.sort_unstable_by_key(|m| (self.goal.is_left(m), Reverse(m.potential.to_bits())));
    }

    fn sides<'g>(&self, group: &'g [Member]) -> (&'g [Member], &'g [Member]) {
        group.split_at(group.partition_point(|member| !self.goal.is_left(member)))
    }

    /// The first of some sorted members, whose potential is enough for this one.
    fn partners<'g>(&self, member: &Member, others: &'g [Member]) -> &'g [Member] {
        let least = self.goal.least();
        &others[..others.partition_point(|other| other.potential * member.potential >= least)]
    }

    /// About how many pairs a sweep of a sorted group would compare.
    fn pairs_in(&self, group: &[Member]) -> u64 {
        let is_within = self.goal.first_left.is_none();
        let (some, others) = if is_within { (group, group) } else { self.sides(group) };
        let some = some.iter().filter(|member| !self.is_aside(member.row));
        some.map(|m| self.partners(m, others).len() as u64).sum::<u64>() >> u8::from(is_within)
    }

    /// The subgroups of a sorted group, if they are less work. Those of a crowd are more.
    fn split(&self, group: &[Member], term: usize) -> Result<Option<Groups>> {
        let size = group.len() as u64;
        let can_pay = size > 8 * MEMBER_COST && term < self.goal.no_term();
        let work = if can_pay { self.pairs_in(group) } else { 0 };
        if work <= 4 * MEMBER_COST * size {
            return Ok(None);
        }
        let alone = self.runtime.fitting(1, 1);
        let split = Split::of(self.goal, group, term + 1, &alone)?;
        let places: u64 = split.places.iter().map(|some| some.len() as u64).sum();
        if places * MEMBER_COST > work || places > 16 * size {
            return Ok(None);
        }
        let mut groups = split.fill(&alone)?;
        groups.iter_mut().for_each(|(_, group)| self.sort(group));
        let pairs: u64 = groups.iter_mut().map(|(_, group)| self.pairs_in(group)).sum();
        Ok((pairs + places * MEMBER_COST < work).then_some(groups))
    }

    /// Compares sorted members, a batch at a time, with `others` or else with each other. Gives
    /// those that were put in no batch because they are set aside.
    fn sweep(
        &self,
        mut members: &[Member],
        others: Option<&[Member]>,
        depth: usize,
        worker: &mut Worker,
    ) -> Result<Vec<Member>> {
        let (mut passed_over, least) = (Vec::new(), self.goal.least());
        while !members.is_empty() {
            self.rows.prefetch(members.iter().take(LANES));
            worker.batch.clear(&self.rows);
            while worker.batch.members.len() < LANES
                && let [member, later @ ..] = members
            {
                let best = others.map_or(passed_over.first().or(later.first()), <[_]>::first);
                if best.is_none_or(|best| best.potential * member.potential < least) {
                    break;
                }
                members = later;
                if others.is_none() {
                    self.compare(*member, depth, worker);
                }
                if self.is_aside(member.row) {
                    passed_over.push(*member);
                } else {
                    worker.batch.push(&self.rows, *member);
                }
            }
            let Some(best) = worker.batch.members.first().copied() else { break };
            for stream in others.map_or([members, &passed_over], |others| [others, &[]]) {
                for some in self.partners(&best, stream).chunks(64) {
                    self.rows.prefetch(some.iter());
                    some.iter().for_each(|&member| self.compare(member, depth, worker));
                }
            }
            if worker.batch.members.len() < LANES {
                break;
            }
            self.runtime.check_interrupted()?;
        }
        Ok(passed_over)
    }

    /// Notes a member's pairs with those of the batch.
    #[inline]
    fn compare(&self, member: Member, depth: usize, worker: &mut Worker) {
        let reaching = worker.batch.reaching(&self.rows, member, self.goal.threshold);
        if reaching.count_ones() > LANES as u32 / 2 {
            self.counts[member.row as usize].store(CROWD, Relaxed);
        }
        let is_aside = reaching != 0 && self.is_aside(member.row);
        let others = ones(reaching).map(|lane| worker.batch.members[lane]);
        let others = others.filter(|other| !(is_aside && self.is_aside(other.row)));
        worker.met.extend(others.map(|other| ([member, other], depth)));
        if worker.met.len() >= 16 {
            self.settle(worker);
        }
    }

    /// Keeps the pairs that met in their own group. They also meet in those of their later terms.
    pub(super) fn settle(&self, worker: &mut Worker) {
        self.goal.space.prefetch(worker.met.iter().flat_map(|met| met.0).map(|m| m.row as usize));
        for ([a, b], depth) in worker.met.drain(..) {
            if self.shared(a, b).nth(depth).is_none() {
                worker.pairs.push([a.row, b.row]);
                for count in [a, b].map(|member| &self.counts[member.row as usize]) {
                    _ = count.try_update(Relaxed, Relaxed, |count| count.checked_add(1));
                }
            }
        }
    }

    /// The terms that two members share, up to the group's last.
    fn shared(&self, a: Member, b: Member) -> impl Iterator<Item = u32> {
        let [a, b] = [a, b].map(|m| &self.goal.space.row(m.row as usize)[..m.next as usize]);
        a.iter()
            .map(|e| e.term)
            .filter(move |term| b.binary_search_by_key(term, |e| e.term).is_ok())
    }
}
