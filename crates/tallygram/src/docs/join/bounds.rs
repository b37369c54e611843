//! Bounds the cosines of one row with 32 others at once.
//!
//! Terms fall into 256 buckets, and the batch holds each row's highest weight in each bucket. A
//! product with those is at least the cosine, and for rows of few terms hardly more.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use prefetch_index::prefetch_index;

use super::groups::Member;
use crate::docs::parallel::{PER_THREAD, TASK};
use crate::docs::space::Space;
use crate::ragged::cut;
use crate::{Result, Runtime};

pub(super) const LANES: usize = 32;
/// Terms are added so many at a time, between looks at whether any row can still be similar.
const STRIDE: usize = 4;
/// More than rounding adds to a row's squares.
const ERROR: f32 = 2e-4;

/// A weight that is rounded up, to an `f32` whose last byte is its term's bucket.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Weight(u32);

impl Weight {
    fn of((term, weight): (u32, f64)) -> Self {
        Self((((weight as f32).max(1e-15).to_bits() | 0xff) + 1) | (term & 0xff))
    }

    #[inline(always)]
    fn weight(self) -> f32 {
        f32::from_bits(self.0)
    }

    #[inline(always)]
    fn bucket(self) -> usize {
        usize::from(self.0 as u8)
    }
}

/// Every row, in the form that batches read.
pub(super) struct RoundedRows<'a> {
    starts: &'a [u64],
    entries: Vec<Weight>,
}

impl<'a> RoundedRows<'a> {
    pub(super) fn of(space: &'a Space, runtime: &Runtime) -> Result<Self> {
        let (starts, mut entries) = (&*space.starts, bytemuck::zeroed_vec(space.entries.len()));
        let tasks = || space.batches(space.len(), TASK);
        let sizes = tasks().map(|rows| (starts[rows.end] - starts[rows.start]) as usize);
        runtime.fitting(starts[space.len()], PER_THREAD).map(
            tasks().zip(cut(&mut entries, sizes)),
            |(rows, piece)| {
                let first = starts[rows.start];
                for row in rows {
                    let own = &mut piece[(starts[row] - first) as usize..];
                    own.iter_mut().zip(space.weights(row)).for_each(|(d, e)| *d = Weight::of(e));
                }
                Ok(())
            },
        )?;
        Ok(Self { starts, entries })
    }

    #[inline(always)]
    fn after(&self, member: Member) -> &[Weight] {
        let [start, end] = [0, 1].map(|at| self.starts[member.row as usize + at] as usize);
        &self.entries[start + member.next as usize..end]
    }

    /// Asks for rows that will soon be read, so that their cache misses overlap.
    #[inline]
    pub(super) fn prefetch<'m>(&self, members: impl Iterator<Item = &'m Member> + Clone) {
        members.clone().for_each(|member| prefetch_index(self.starts, member.row as usize));
        for own in members.map(|&member| self.after(member)) {
            (0..4).for_each(|line| prefetch_index(own, (16 * line).min(own.len())));
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f32; LANES]);

/// Some members of one group.
pub(super) struct Batch {
    pub(super) members: Vec<Member>,
    /// Each member's length in the group's terms, and the square of its length after them.
    shared: Lanes,
    after: Lanes,
    buckets: Box<[Lanes; 256]>,
}

impl Default for Batch {
    fn default() -> Self {
        let none = Lanes::default();
        Self { members: Vec::new(), shared: none, after: none, buckets: Box::new([none; 256]) }
    }
}

impl Batch {
    pub(super) fn clear(&mut self, rows: &RoundedRows) {
        for (lane, member) in self.members.drain(..).enumerate() {
            for entry in rows.after(member) {
                self.buckets[entry.bucket()].0[lane % LANES] = 0.0;
            }
        }
        (self.shared, self.after) = Default::default();
    }

    pub(super) fn push(&mut self, rows: &RoundedRows, member: Member) {
        let (lane, buckets) = (self.members.len() % LANES, &mut *self.buckets);
        self.members.push(member);
        self.shared.0[lane] = member.shared.sqrt();
        self.after.0[lane] = member.potential - member.shared + ERROR;
        for entry in rows.after(member) {
            // The bits of positive numbers compare as the numbers do, and faster.
            let highest = &mut buckets[entry.bucket()].0[lane];
            *highest = f32::from_bits(entry.0.max(highest.to_bits()));
        }
    }

    /// A bit for each member that may be similar to this one, if the group is their pair's own.
    #[inline]
    pub(super) fn reaching(&self, rows: &RoundedRows, member: Member, threshold: f64) -> u64 {
        if self.members.is_empty() {
            return 0;
        }
        let (own, present) = (rows.after(member), (1 << self.members.len()) - 1);
        present & dispatch!(Level::new(), s => reaching(s, self, member, own, threshold as f32))
    }
}

#[simd]
fn reaching<S: Simd>(
    simd: S,
    batch: &Batch,
    member: Member,
    weights: &[Weight],
    least: f32,
) -> u64 {
    let error = ERROR + 2.0 * f32::EPSILON * weights.len() as f32;
    let mut after = member.potential - member.shared + error;
    let mut missing = [f32x16::splat(simd, least - error); 2];
    subtract(simd, &mut missing, &batch.shared, member.shared.sqrt());
    let (strides, rest) = weights.as_chunks::<STRIDE>();
    for stride in strides {
        for entry in stride {
            subtract(simd, &mut missing, &batch.buckets[entry.bucket()], entry.weight());
        }
        after -= stride.iter().map(|entry| entry.weight() * entry.weight()).sum::<f32>();
        // What is to come is at most the product of the two lengths.
        let theirs = halves(simd, &batch.after);
        let first = (missing[0] * missing[0].abs()).simd_le(theirs[0] * after);
        let second = (missing[1] * missing[1].abs()).simd_le(theirs[1] * after);
        if (first | second).all_false() {
            return 0;
        }
    }
    for entry in rest {
        subtract(simd, &mut missing, &batch.buckets[entry.bucket()], entry.weight());
    }
    missing[0].simd_le(0.0).to_bitmask() | missing[1].simd_le(0.0).to_bitmask() << 16
}

#[inline(always)]
fn halves<S: Simd>(simd: S, lanes: &Lanes) -> [f32x16<S>; 2] {
    [f32x16::from_slice(simd, &lanes.0[..16]), f32x16::from_slice(simd, &lanes.0[16..])]
}

#[inline(always)]
fn subtract<S: Simd>(simd: S, from: &mut [f32x16<S>; 2], weights: &Lanes, factor: f32) {
    let [first, second] = halves(simd, weights);
    *from = [from[0] - first * factor, from[1] - second * factor];
}
