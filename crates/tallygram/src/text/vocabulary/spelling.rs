//! A word in 16 bytes.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

/// The longest word that a [`Spelling`] holds itself.
pub(super) const INLINE: usize = 15;
const LONG: u64 = 0xff << 56;
/// Stands for a long word that is being looked up. It equals no stored spelling.
const LONG_QUERY: u64 = 0xfe << 56;

/// A short word, zero-padded, with its length in the last byte, so that comparing two is one
/// instruction. For a long word: its hash, then [`LONG`] plus its offset among the long words.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Spelling([u64; 2]);

impl Spelling {
    #[inline(always)]
    pub(super) fn of(text: &[u8], start: usize, end: usize) -> Self {
        const MASKS: [u128; INLINE + 1] = {
            let (mut masks, mut length) = ([0; INLINE + 1], 0);
            while length <= INLINE {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        let length = end - start;
        if length > INLINE {
            return Self([xxh3_64(&text[start..end]), LONG_QUERY]);
        }
        let word = match text[start..].first_chunk() {
            Some(bytes) => u128::from_le_bytes(*bytes) & MASKS[length],
            None => short_number(&text[start..end]),
        };
        Self([word as u64, (word >> 64) as u64 | (length as u64) << 56])
    }

    #[inline(always)]
    pub(super) fn is_long(self) -> bool {
        self.0[1] >= LONG_QUERY
    }

    /// A stored spelling as [`of`](Self::of) gave it.
    #[inline(always)]
    pub(super) fn as_query(self) -> Self {
        Self([self.0[0], self.0[1].min(LONG_QUERY)])
    }

    /// The spelling to store for a long word that lies at an offset.
    #[inline(always)]
    pub(super) fn at(self, offset: usize) -> Self {
        Self([self.0[0], LONG | offset as u64])
    }

    /// Where a stored word lies among the long words, or 0 for a short one.
    #[inline(always)]
    pub(super) fn offset(self) -> usize {
        std::hint::select_unpredictable(self.is_long(), self.0[1] & !LONG, 0) as usize
    }

    /// The word padded to 16 bytes, and its length, if it is short.
    #[inline(always)]
    pub(super) fn inline(&self) -> Option<(&[u8; 16], usize)> {
        let bytes: &[u8; 16] = bytemuck::cast_ref(self);
        Some((bytes, usize::from(bytes[INLINE]))).filter(|&(_, length)| length <= INLINE)
    }

    #[inline(always)]
    pub(super) fn home(self, slots: usize) -> usize {
        ((u128::from(self.hash()) * slots as u128) >> 64) as usize
    }

    /// One of 256 ranges, by bits of the hash that [`home`](Self::home) does not use.
    #[inline(always)]
    pub(super) fn hash_range(self) -> u8 {
        (self.hash() >> 24) as u8
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        let [low, high] = self.as_query().0;
        let product =
            u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x9319_8a2e_0370_7345);
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Fewer than 16 bytes as a number, by reads that overlap. Copying them to a buffer would stall.
#[inline(always)]
fn short_number(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(first))
            | u128::from(u64::from_le_bytes(last)) << (8 * (length - 8))
    } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(first))
            | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4)))
            .into()
    } else if length > 0 {
        [0, length / 2, length - 1]
            .into_iter()
            .fold(0, |number, at| number | u32::from(bytes[at]) << (8 * at))
            .into()
    } else {
        0
    }
}
