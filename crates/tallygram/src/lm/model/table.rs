//! The hash table of one order in one shard, as it is read.
//!
//! A table is a run of cache lines. A line has a tag byte for each of its slots, then the slots'
//! bit-packed fields, and last two bytes that give the slots of the n-grams whose home it is.
//! Those slots are consecutive, and may run on into the lines after it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u8x32};

pub(in crate::lm) type Line = [u8; 64];

/// The bits of a line that hold tags and fields.
pub(super) const PAYLOAD_BITS: u32 = 62 * 8;
pub(super) const TAG_BITS: u32 = 8;
pub(super) const MAX_SLOTS: u32 = 32;
pub(super) const START_BYTE: usize = 62;
pub(super) const END_BYTE: usize = 63;

/// How the codes of a table's probabilities, or of its back-off weights, turn into numbers.
/// Code 0 stands for none.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Coding {
    /// With a dictionary, where that starts among the file's `f32`s. Without one, what is added
    /// to a code to give the bits of its `f32`.
    pub(super) origin: u64,
    pub(super) dictionary_len: u32,
    pub(super) bits: u32,
}

impl Coding {
    #[inline(always)]
    fn decode(&self, code: u64, floats: &[f32], none: f32) -> f32 {
        if self.dictionary_len > 0 {
            return floats.get((self.origin + code) as usize).copied().unwrap_or(none);
        }
        let bits = (self.origin as u32).wrapping_add(code as u32);
        f32::from_bits(std::hint::select_unpredictable(code == 0, none.to_bits(), bits))
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(in crate::lm) struct Table {
    /// Among the file's lines.
    pub(super) first_line: u64,
    /// The lines that can be an n-gram's home.
    pub(super) homes: u32,
    /// Those, and the lines after them that only take overflow.
    pub(super) lines: u32,
    pub(super) cells_per_line: u32,
    /// What is taken from a parent before it goes in a key: the block's first word, for bigrams.
    pub(super) first_parent: u32,
    pub(super) slots_per_line: u16,
    /// Of a slot's fields together, which are the key less its tag, then the two codes.
    pub(super) field_bits: u16,
    pub(super) key_bits: u32,
    pub(super) probs: Coding,
    pub(super) backoffs: Coding,
}

/// What is needed to look an n-gram up.
#[derive(Clone, Copy, Default)]
pub(in crate::lm) struct Address {
    /// Among the table's lines.
    pub(in crate::lm) home: u32,
    pub(super) cell: u32,
}

/// What the home line alone says about an n-gram.
pub(in crate::lm) struct Glance {
    pub(in crate::lm) is_found: bool,
    /// If it is not found, whether it may yet be in the table.
    pub(in crate::lm) needs_search: bool,
    /// Its slot in the line, if it is found.
    pub(in crate::lm) index: u32,
}

impl Table {
    /// Whether the table lies within a file of so many lines, and its fields within a line.
    pub(super) fn is_sound(&self, file_lines: usize) -> bool {
        let slots = u32::from(self.slots_per_line);
        let widths = [self.key_bits, self.probs.bits, self.backoffs.bits];
        (1..=MAX_SLOTS).contains(&slots)
            && widths.iter().all(|&bits| bits <= 56)
            && widths.iter().sum::<u32>() == u32::from(self.field_bits)
            && slots * (TAG_BITS + u32::from(self.field_bits)) <= PAYLOAD_BITS
            && (1..=self.lines).contains(&self.homes)
            && self.lines.checked_mul(slots).is_some()
            && self.cells_per_line > 0
            && self.first_line.saturating_add(self.lines.into()) <= file_lines as u64
            && self.probs.origin.max(self.backoffs.origin) < 1 << 60
    }

    pub(super) fn slot_count(&self) -> u32 {
        self.lines * u32::from(self.slots_per_line)
    }

    #[inline(always)]
    pub(in crate::lm) fn address(&self, point: u64) -> Address {
        let scaled = u128::from(point) * u128::from(self.homes);
        let cell = (u128::from(scaled as u64) * u128::from(self.cells_per_line)) >> 64;
        Address { home: (scaled >> 64) as u32, cell: cell as u32 }
    }

    /// `parent` is a slot in the table below, or for a bigram its first word.
    #[inline(always)]
    pub(in crate::lm) fn key(&self, address: Address, parent: u32) -> u64 {
        let parent = u64::from(parent.wrapping_sub(self.first_parent));
        parent * u64::from(self.cells_per_line) + u64::from(address.cell)
    }

    /// One of the table's lines, as an index among the file's.
    #[inline(always)]
    pub(in crate::lm) fn line_index(&self, line: u32) -> usize {
        self.first_line as usize + line as usize
    }

    #[inline(always)]
    pub(in crate::lm) fn slot(&self, line: u32, index: u32) -> u32 {
        (line * u32::from(self.slots_per_line)).wrapping_add(index)
    }

    /// Looks at an n-gram's home line, without a branch.
    #[inline(always)]
    pub(in crate::lm) fn glance<S: Simd>(&self, simd: S, home: &Line, key: u64) -> Glance {
        let Range { start, end } = owned_slots(home);
        let candidates = self.candidates(simd, home, start..end, key);
        let index = candidates.trailing_zeros();
        let is_found = (candidates != 0) & (self.key_field(home, index) == key >> TAG_BITS);
        let has_more =
            (candidates & candidates.wrapping_sub(1) != 0) | (end > self.slots_per_line.into());
        Glance { is_found, needs_search: !is_found & has_more, index }
    }

    /// The line of the table and the slot in it that hold an n-gram.
    #[inline(always)]
    pub(in crate::lm) fn search<S: Simd>(
        &self,
        simd: S,
        lines: &[Line],
        home: u32,
        key: u64,
    ) -> Option<(u32, u32)> {
        let Range { mut start, mut end } = owned_slots(&lines[self.line_index(home)]);
        let slots = u32::from(self.slots_per_line);
        for number in home..self.lines {
            if start < slots {
                let line = &lines[self.line_index(number)];
                let mut candidates = self.candidates(simd, line, start..end, key);
                while candidates != 0 {
                    if self.key_field(line, candidates.trailing_zeros()) == key >> TAG_BITS {
                        return Some((number, candidates.trailing_zeros()));
                    }
                    candidates &= candidates - 1;
                }
            }
            if end <= slots {
                break;
            }
            (start, end) = (start.saturating_sub(slots), end - slots);
        }
        None
    }

    /// A bit for each slot of `range` that is in the line and has the key's tag.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, line: &Line, range: Range<u32>, key: u64) -> u32 {
        let tagged = u8x32::from_slice(simd, &line[..32]).simd_eq(key as u8).to_bitmask();
        let end = range.end.min(self.slots_per_line.into()) & 63;
        (tagged & ((1 << end) - (1 << range.start.min(end)))) as u32
    }

    #[inline(always)]
    pub(super) fn first_field_bit(&self, index: u32) -> u32 {
        TAG_BITS * u32::from(self.slots_per_line) + index * u32::from(self.field_bits)
    }

    #[inline(always)]
    fn key_field(&self, line: &Line, index: u32) -> u64 {
        field(line, self.first_field_bit(index), self.key_bits)
    }

    pub(super) fn stored_key(&self, line: &Line, index: u32) -> u64 {
        self.key_field(line, index) << TAG_BITS | u64::from(line[index as usize])
    }

    #[inline(always)]
    pub(in crate::lm) fn prob(&self, line: &Line, index: u32, floats: &[f32]) -> f32 {
        let code = field(line, self.first_field_bit(index) + self.key_bits, self.probs.bits);
        self.probs.decode(code, floats, crate::lm::shard::GAP)
    }

    /// It is 0 if the n-gram is the context of no other.
    #[inline(always)]
    pub(in crate::lm) fn backoff_code(&self, line: &Line, index: u32) -> u32 {
        field(
            line,
            self.first_field_bit(index) + self.key_bits + self.probs.bits,
            self.backoffs.bits,
        ) as u32
    }

    #[inline(always)]
    pub(in crate::lm) fn backoff(&self, code: u32, floats: &[f32]) -> f32 {
        self.backoffs.decode(code.into(), floats, crate::lm::shard::NO_CONTEXT)
    }
}

/// The slots of the n-grams whose home is this line, counted from its first slot.
#[inline(always)]
pub(in crate::lm) fn owned_slots(line: &Line) -> Range<u32> {
    line[START_BYTE].into()..line[END_BYTE].into()
}

/// Reads a bit field without touching the next cache line. One outside the line reads as anything.
#[inline(always)]
fn field(line: &Line, first_bit: u32, bits: u32) -> u64 {
    let byte = (first_bit / 8).min(56);
    let window = u64::from_le_bytes(*line[byte as usize..].first_chunk().expect("byte <= 56"));
    window.wrapping_shr(first_bit - 8 * byte) & !u64::MAX.wrapping_shl(bits)
}
