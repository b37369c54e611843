//! 64 bits that rule out most pairs of short vectors, without a look at either.
//!
//! Each term sets one bit. Two vectors of length 1 can reach a cosine only if the terms that they
//! share have at least that length in each, and those terms all lie under bits that both have set.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::docs::ones;

/// More than a sum of a vector's squares can be off.
pub(super) const ERROR: f32 = 1e-4;

/// The squares of a vector's weights, summed by their terms' bits.
pub(super) struct Squares {
    by_bit: [f64; 64],
    pub(super) bits: u64,
}

impl Squares {
    pub(super) fn of(weights: impl Iterator<Item = (u32, f64)>) -> Self {
        let mut squares = Self { by_bit: [0.0; 64], bits: 0 };
        for (term, weight) in weights {
            let bit = term.wrapping_mul(0x9e37_79b9) >> 26;
            squares.by_bit[bit as usize] += weight * weight;
            squares.bits |= 1 << bit;
        }
        squares
    }

    #[inline]
    pub(super) fn under(&self, bits: u64) -> f32 {
        ones(self.bits & bits).map(|bit| self.by_bit[bit]).sum::<f64>() as f32
    }

    /// The fewest bits that another vector must share to reach the threshold.
    pub(super) fn needed(&self, threshold: f64) -> u8 {
        let mut squares = [0.0; 64];
        let squares = &mut squares[..self.bits.count_ones() as usize];
        squares.iter_mut().zip(ones(self.bits)).for_each(|(slot, bit)| *slot = self.by_bit[bit]);
        squares.sort_unstable_by(|a, b| b.total_cmp(a));
        let mut missing = threshold * threshold - f64::from(ERROR);
        let is_needed = |&&square: &&f64| {
            let is_needed = missing > 0.0;
            missing -= square;
            is_needed
        };
        squares.iter().take_while(is_needed).count() as u8
    }
}

/// Replaces `places` by those of the sketches that share as many bits with this one as both need.
pub(super) fn sift(own: (u64, u8), bits: &[u64], needed: &[u8], places: &mut Vec<usize>) {
    places.clear();
    dispatch!(Level::new(), simd => sift_with(simd, own, bits, needed, places));
}

#[simd]
fn sift_with<S: Simd>(
    _simd: S,
    own: (u64, u8),
    bits: &[u64],
    needed: &[u8],
    places: &mut Vec<usize>,
) {
    for (first, (bits, needed)) in (0..).step_by(64).zip(bits.chunks(64).zip(needed.chunks(64))) {
        let mut passing = 0;
        for (at, (bits, &needed)) in bits.iter().zip(needed).enumerate() {
            passing |= u64::from((bits & own.0).count_ones() >= needed.max(own.1).into()) << at;
        }
        for at in ones(passing) {
            places.push(first + at);
        }
    }
}
