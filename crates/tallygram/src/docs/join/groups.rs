//! Sorts rows into groups by the first terms that they could share with a similar row.
//!
//! Terms are numbered from the rarest. If two vectors of length 1 share no term before some place,
//! all that they hold before it is lost to their cosine. The square of the length that is left is
//! a row's *potential*, and the potentials of a similar pair multiply to the threshold's square or
//! more. So a row joins only the groups of its first few terms. A large group is split again in
//! the same way, by the next term that a pair shares.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;

use crate::docs::parallel::{TASK, rows_mut, zeros};
use crate::docs::space::Space;
use crate::ragged::Ragged;
use crate::{Result, Runtime};

/// A row in a group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Member {
    pub(super) row: u32,
    /// The place of its first entry after the group's terms.
    pub(super) next: u32,
    /// The sum of the squares of its weights for the group's terms.
    pub(super) shared: f32,
    /// That, and the squares from `next` on.
    pub(super) potential: f32,
}

impl Member {
    pub(super) fn whole(row: usize) -> Self {
        Self { row: row as u32, next: 0, shared: 0.0, potential: 1.0 }
    }
}

/// Which pairs are wanted.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub(super) space: &'a Space,
    pub(super) threshold: f64,
    /// Between two collections, the first row of the left one.
    pub(super) first_left: Option<usize>,
}

impl Goal<'_> {
    /// What the potentials of a similar pair multiply to, less more than they can be off.
    pub(super) fn least(&self) -> f32 {
        (self.threshold * self.threshold) as f32 - 1e-5
    }

    pub(super) fn is_left(&self, member: &Member) -> bool {
        self.first_left.is_some_and(|first| member.row as usize >= first)
    }

    /// Stands for the next term of the pairs that share no more.
    pub(super) fn no_term(&self) -> usize {
        self.space.idf.len()
    }

    /// A subgroup's two highest potentials, once a member has joined it.
    #[inline]
    fn raised(&self, highest: u64, member: &Member) -> u64 {
        let (mut two, side): ([f32; 2], _) = (bytemuck::cast(highest), self.is_left(member));
        if self.first_left.is_none() {
            two[1] = two[1].max(two[0].min(member.potential));
        }
        two[usize::from(side)] = two[usize::from(side)].max(member.potential);
        bytemuck::cast(two)
    }

    /// Visits the subgroups that a member could join, each with its term.
    #[inline]
    fn each_step(&self, member: Member, mut visit: impl FnMut(usize, Member)) {
        let (least, mut potential) = (f64::from(self.least()), f64::from(member.potential));
        let mut next = member.next;
        for (term, weight) in self.space.weights_from(member.row as usize, next as usize) {
            if potential < least {
                return;
            }
            next += 1;
            let shared = member.shared + (weight * weight) as f32;
            visit(term as usize, Member { next, shared, potential: potential as f32, ..member });
            potential -= weight * weight;
        }
        if member.next > 0 {
            visit(self.no_term(), Member { next, potential: member.shared, ..member });
        }
    }
}

/// A member, after the number of its subgroup.
type Place = (u32, Member);

/// The subgroups of a group, before they are filled.
pub(super) struct Split {
    first_term: usize,
    /// By subgroup, about how many members could have joined it. Only the first split counts them.
    hopefuls: Vec<AtomicU32>,
    subgroups: usize,
    /// The places in which members may have a partner, some whole members at a time.
    pub(super) places: Vec<Vec<Place>>,
}

impl Split {
    /// Only one row in so many is counted, so that threads seldom write to the same count.
    const SAMPLE: u32 = 7;

    /// Of members whose further terms are `first_term` or later.
    pub(super) fn of(
        goal: Goal,
        members: &[Member],
        first_term: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let subgroups = goal.no_term() + 1 - first_term;
        let counted = if first_term == 0 { subgroups } else { 0 };
        let hopefuls = zeros::<u32, AtomicU32>(counted, runtime)?;
        // The highest potential on each side; within one collection, the highest two.
        let highest = zeros::<u64, AtomicU64>(subgroups, runtime)?;
        let list = |members: &[Member], places: &mut Vec<Place>| {
            places.clear();
            for (at, &member) in members.iter().enumerate() {
                goal.space.prefetch(members.get(at + 8).map(|m| m.row as usize).into_iter());
                goal.each_step(member, |term, member| {
                    prefetch_index(&highest, term - first_term);
                    places.push(((term - first_term) as u32, member));
                });
            }
        };
        let tasks = members.chunks(goal.space.rows_with(TASK / 2).min(2048));
        let threads = runtime.fitting(tasks.len() as u64, 1);
        threads.unordered(tasks.clone(), |places: &mut Vec<Place>, members| {
            list(members, places);
            for &(group, member) in places.iter() {
                let raised = |old| Some(goal.raised(old, &member)).filter(|&new| new != old);
                _ = highest[group as usize].try_update(Relaxed, Relaxed, raised);
                if counted > 0 && member.row % Self::SAMPLE == 0 {
                    hopefuls[group as usize].fetch_add(1, Relaxed);
                }
            }
            Ok(())
        })?;
        let has_partner = |(group, member): &Place| {
            let two: [f32; 2] = bytemuck::cast(highest[*group as usize].load(Relaxed));
            let is_highest = member.potential == two[0];
            let other = goal.first_left.map_or(is_highest, |_| !goal.is_left(member));
            member.potential * two[usize::from(other)] >= goal.least()
        };
        let places = threads.map(tasks, |members| {
            let mut places = Vec::with_capacity(8 * members.len());
            list(members, &mut places);
            places.retain(has_partner);
            places.shrink_to_fit();
            Ok(places)
        })?;
        Ok(Self { first_term, hopefuls, subgroups, places })
    }

    pub(super) fn hopefuls(&self, subgroup: u32) -> usize {
        self.hopefuls[subgroup as usize].load(Relaxed) as usize * Self::SAMPLE as usize
    }

    pub(super) fn fill(self, runtime: &Runtime) -> Result<Groups> {
        let Self { first_term, subgroups, places, .. } = self;
        let members = Ragged::grouped_from(subgroups, &places, |own| own.iter().copied(), runtime)?;
        Ok(Groups { first_term, members })
    }
}

/// Groups, by their last terms.
pub(super) struct Groups {
    first_term: usize,
    pub(super) members: Ragged<Member>,
}

impl Groups {
    /// The last term and the members of each that has any.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut [Member])> {
        (self.first_term..).zip(rows_mut(&mut self.members)).filter(|(_, group)| !group.is_empty())
    }
}
