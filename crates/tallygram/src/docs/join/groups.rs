//! Sorts rows into groups by the first terms that they could share with a similar row.
//!
//! Terms are numbered from the rarest. If two vectors of length 1 share no term before some place,
//! all that they hold before it is lost to their cosine. The square of the length that is left is
//! a row's *potential*, and the potentials of a similar pair multiply to the threshold's square or
//! more. So a row joins only the groups of its first few terms. A large group is split again in
//! the same way, by the next term that a pair shares.

use bytemuck::{Pod, Zeroable};

use crate::docs::space::Space;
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
type Place = (usize, Member);

/// The subgroups of a group, before they are filled.
pub(super) struct Split<'a> {
    goal: Goal<'a>,
    members: &'a [Member],
    first_term: usize,
    /// By subgroup, how many members could join it.
    pub(super) hopefuls: Vec<u32>,
    /// The highest potential on each side; within one collection, the highest two.
    highest: Vec<[f32; 2]>,
}

impl<'a> Split<'a> {
    /// Of members whose further terms are `first_term` or later.
    pub(super) fn of(
        goal: Goal<'a>,
        members: &'a [Member],
        first_term: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let split = Self { goal, members, first_term, hopefuls: Vec::new(), highest: Vec::new() };
        let groups = goal.no_term() + 1 - first_term;
        let (mut hopefuls, mut highest) = (vec![0; groups], vec![[0.0f32; 2]; groups]);
        split.places(runtime, |places| {
            for (group, member) in places {
                hopefuls[*group] += 1;
                let (two, side) = (&mut highest[*group], usize::from(goal.is_left(member)));
                if goal.first_left.is_none() {
                    two[1] = two[1].max(two[0].min(member.potential));
                }
                two[side] = two[side].max(member.potential);
            }
        })?;
        Ok(Self { hopefuls, highest, ..split })
    }

    /// Gives `take` the places in which members may have a partner, some whole members at a time.
    pub(super) fn places(
        &self,
        runtime: &Runtime,
        mut take: impl FnMut(&[Place]) + Send,
    ) -> Result<()> {
        const TASK: usize = 512;
        let Self { goal, members, first_term, highest, .. } = self;
        let has_partner = |(group, member): &Place| {
            highest.get(*group).is_none_or(|two| {
                let is_highest = member.potential == two[0];
                let other = goal.first_left.map_or(is_highest, |_| !goal.is_left(member));
                member.potential * two[usize::from(other)] >= goal.least()
            })
        };
        let work = |(): &mut (), members: &[Member], places: &mut Vec<Place>| {
            places.clear();
            for (at, &member) in members.iter().enumerate() {
                goal.space.prefetch(members.get(at + 8).map(|m| m.row as usize).into_iter());
                goal.each_step(member, |term, member| places.push((term - first_term, member)));
            }
            places.retain(has_partner);
            Ok(())
        };
        let finish = |places: &mut Vec<Place>| {
            take(places);
            Ok(())
        };
        let threads = runtime.fitting(members.len() as u64, TASK as u64);
        threads.for_each(members.chunks(TASK), work, finish).map(drop)
    }

    /// Fills the subgroups, given how many places each has.
    pub(super) fn fill(self, sizes: &[u32], runtime: &Runtime) -> Result<Groups> {
        let (mut total, mut terms) = (0, Vec::new());
        let start = |(&size, term): (&u32, usize)| {
            terms.extend((size > 0).then_some((term as u32, size)));
            total += size as usize;
            total - size as usize
        };
        let mut ends = Vec::from_iter(sizes.iter().zip(self.first_term..).map(start));
        let mut members = bytemuck::zeroed_vec(total);
        self.places(runtime, |places| {
            for &(group, member) in places {
                members[ends[group]] = member;
                ends[group] += 1;
            }
        })?;
        Ok(Groups { terms, members })
    }
}

/// Groups, end to end.
pub(super) struct Groups {
    /// Each one's last term, and its size.
    terms: Vec<(u32, u32)>,
    members: Vec<Member>,
}

impl Groups {
    /// Each one's last term, and its members.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut [Member])> {
        let mut rest = &mut self.members[..];
        self.terms.iter().map(move |&(term, size)| {
            (term as usize, rest.split_off_mut(..size as usize).expect("the sizes add up"))
        })
    }
}
