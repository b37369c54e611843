//! Several word ids packed into one wide integer, so that sorting them is sorting numbers.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::store::TapeReader;

/// An unsigned integer, stored little-endian.
pub(crate) trait Packed: Pod + Ord + Default + Send + Sync {
    fn of(word: u32) -> Self;
    fn low(self) -> u64;
    fn shl(self, bits: u32) -> Self;
    fn shr(self, bits: u32) -> Self;
    fn or(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// How many low bits must be dropped for the two to be equal.
    fn differing_bits(self, other: Self) -> u32;

    /// The number whose low `bits` bits are set.
    fn mask(bits: u32) -> Self {
        let mut ones = Self::default();
        bytemuck::bytes_of_mut(&mut ones).fill(0xff);
        if bits == 0 { Self::default() } else { ones.shr(8 * size_of::<Self>() as u32 - bits) }
    }

    fn hash(self) -> u64 {
        let limbs: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&self));
        limbs.iter().fold(0, |hash, limb| mix(hash ^ limb))
    }
}

/// Spreads every bit of a number over all the others. Model files depend on its exact values.
#[inline(always)]
pub(crate) fn mix(number: u64) -> u64 {
    let product = u128::from(number ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Evaluates `$body` with `$row` as the narrowest [`Packed`] that has `$bits` bits.
macro_rules! with_packed {
    ($bits:expr, $row:ident => $body:expr) => {
        match $bits {
            0..=64 => {
                type $row = u64;
                $body
            }
            65..=128 => {
                type $row = u128;
                $body
            }
            129..=192 => {
                type $row = $crate::lm::ngrams::packed::Wide<3>;
                $body
            }
            193..=384 => {
                type $row = $crate::lm::ngrams::packed::Wide<6>;
                $body
            }
            _ => {
                type $row = $crate::lm::ngrams::packed::Wide<16>;
                $body
            }
        }
    };
}
pub(crate) use with_packed;

/// How `words` ids lie in a row. Position 0 is the least significant.
#[derive(Clone, Copy)]
pub(crate) struct Packing {
    pub(crate) word_bits: u32,
    pub(crate) words: usize,
}

impl Packing {
    pub(crate) fn new(vocabulary_size: usize, words: usize) -> Self {
        Self { word_bits: (vocabulary_size - 1).ilog2() + 1, words }
    }

    pub(crate) fn bits(self) -> u32 {
        self.word_bits * self.words as u32
    }

    /// What a row takes on a tape.
    pub(crate) fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    #[inline(always)]
    pub(crate) fn word<R: Packed>(self, row: R, position: usize) -> u32 {
        (row.shr(position as u32 * self.word_bits).low() & ((1 << self.word_bits) - 1)) as u32
    }

    /// Appends a word at the least significant end.
    #[inline(always)]
    pub(crate) fn push<R: Packed>(self, row: R, word: u32) -> R {
        // The mask tells the compiler that the shift is a short one.
        row.shl(self.word_bits & 31).or(R::of(word))
    }

    /// Drops the word at the least significant end.
    #[inline(always)]
    pub(crate) fn pop<R: Packed>(self, row: R) -> R {
        row.shr(self.word_bits & 31)
    }

    /// Reads `count` records of a row and `extra` more bytes, and gives each to `take`.
    pub(crate) fn read<R: Packed>(
        self,
        reader: &mut TapeReader,
        count: usize,
        extra: usize,
        mut take: impl FnMut(R, &[u8]),
    ) -> Result<()> {
        let (stride, mask) = (self.bytes() + extra, R::mask(self.bits()));
        let mut buffer = [0; 16 << 10];
        let per_read = (buffer.len() - size_of::<R>()) / stride;
        for done in (0..count).step_by(per_read) {
            let length = per_read.min(count - done) * stride;
            reader.read(&mut buffer[..length])?;
            for start in (0..length).step_by(stride) {
                let row: R = bytemuck::pod_read_unaligned(&buffer[start..start + size_of::<R>()]);
                take(row.and(mask), &buffer[start + self.bytes()..start + stride]);
            }
        }
        Ok(())
    }
}

macro_rules! primitive_packed {
    ($($number:ty),*) => {$(
        impl Packed for $number {
            #[inline(always)]
            fn of(word: u32) -> Self { word.into() }
            #[inline(always)]
            fn low(self) -> u64 { self as u64 }
            #[inline(always)]
            fn shl(self, bits: u32) -> Self { self << bits }
            #[inline(always)]
            fn shr(self, bits: u32) -> Self { self >> bits }
            #[inline(always)]
            fn or(self, other: Self) -> Self { self | other }
            #[inline(always)]
            fn and(self, other: Self) -> Self { self & other }
            #[inline(always)]
            fn differing_bits(self, other: Self) -> u32 { Self::BITS - (self ^ other).leading_zeros() }
        }
    )*};
}
primitive_packed!(u64, u128);

/// An integer of `N` limbs, the least significant first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Wide<const N: usize>([u64; N]);

impl<const N: usize> Wide<N> {
    /// The 64 bits from `start` up. Those outside the number are 0.
    #[inline(always)]
    fn bits_from(&self, start: i32) -> u64 {
        let limb = |index: i32| u128::from(self.0.get(index as usize).copied().unwrap_or(0));
        ((limb((start >> 6) + 1) << 64 | limb(start >> 6)) >> (start & 63)) as u64
    }
}

impl<const N: usize> Default for Wide<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> Ord for Wide<N> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.iter().rev().cmp(other.0.iter().rev())
    }
}

impl<const N: usize> PartialOrd for Wide<N> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const N: usize> Packed for Wide<N> {
    fn of(word: u32) -> Self {
        Self(std::array::from_fn(|limb| if limb == 0 { word.into() } else { 0 }))
    }

    fn low(self) -> u64 {
        self.0[0]
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(std::array::from_fn(|limb| self.bits_from(64 * limb as i32 - bits as i32)))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(std::array::from_fn(|limb| self.bits_from(64 * limb as i32 + bits as i32)))
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|limb| self.0[limb] | other.0[limb]))
    }

    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|limb| self.0[limb] & other.0[limb]))
    }

    fn differing_bits(self, other: Self) -> u32 {
        let top = (0..N).rfind(|&limb| self.0[limb] != other.0[limb]);
        top.map_or(0, |limb| 64 * limb as u32 + self.0[limb].differing_bits(other.0[limb]))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn two_limbs_behave_as_u128() {
        let mut rng = StdRng::seed_from_u64(4);
        let wide = bytemuck::cast::<u128, Wide<2>>;
        for bits in (0..128).cycle().take(1000) {
            let (a, b) =
                (rng.random::<u128>() >> rng.random_range(0..128), rng.random::<u128>() >> bits);
            assert_eq!(wide(a).shl(bits), wide(a << bits));
            assert_eq!(wide(a).shr(bits), wide(a >> bits));
            assert_eq!(wide(a).cmp(&wide(b)), a.cmp(&b));
            assert_eq!(wide(a).differing_bits(wide(b)), a.differing_bits(b));
            assert_eq!(Wide::mask(bits), wide((1 << bits) - 1));
        }
    }
}
