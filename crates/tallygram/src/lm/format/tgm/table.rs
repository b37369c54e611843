//! The hash table of one order in one shard, as it is read.
//!
//! A table is a run of cache lines. A line starts with the bit-packed fields of its slots. It ends
//! with a tag byte for each slot, and two bytes that give the slots of the n-grams whose home it
//! is. Those slots are consecutive, and may run on into the lines after it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u8x32};

use crate::lm::ngrams::shard::{GAP, NO_CONTEXT};

pub(crate) type Line = [u8; 64];

/// A line and a little more, so that a word can be read at any of its bytes without a check. With
/// five slots or more, no real field is read from beyond the line.
pub(crate) type Window = [u8; 72];

/// The bits of a line that hold tags and fields.
pub(super) const PAYLOAD_BITS: u32 = 62 * 8;
pub(super) const TAG_BITS: u32 = 8;
pub(super) const MAX_SLOTS: u32 = 30;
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
pub(crate) struct Table {
    /// Where its first line is in the file.
    pub(super) start: u64,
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

/// Where an n-gram's point falls in a table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Address {
    /// Among the table's lines.
    pub(crate) home: u32,
    pub(super) cell: u32,
}

impl Table {
    /// Whether the table lies within a file of so many bytes, and its fields within a line.
    pub(super) fn is_sound(&self, file_bytes: usize) -> bool {
        let slots = u32::from(self.slots_per_line);
        let widths = [self.key_bits, self.probs.bits, self.backoffs.bits];
        (1..=MAX_SLOTS).contains(&slots)
            && widths.iter().all(|&bits| bits <= 56)
            && widths.iter().sum::<u32>() == u32::from(self.field_bits)
            && slots * (TAG_BITS + u32::from(self.field_bits)) <= PAYLOAD_BITS
            && (1..=self.lines).contains(&self.homes)
            && self.lines.checked_mul(slots).is_some()
            && self.cells_per_line > 0
            && self.start.saturating_add(64 * u64::from(self.lines) + 8) <= file_bytes as u64
            && self.probs.origin.max(self.backoffs.origin) < 1 << 60
    }

    /// For each slot, counted from the start of its home: how many lines on it is, and its index.
    pub(super) fn places(&self) -> [(u8, u8); 256] {
        let slots = usize::from(self.slots_per_line);
        std::array::from_fn(|slot| ((slot / slots) as u8, (slot % slots) as u8))
    }

    pub(super) fn slot_count(&self) -> u32 {
        self.lines * u32::from(self.slots_per_line)
    }

    #[inline(always)]
    pub(crate) fn address(&self, point: u64) -> Address {
        let scaled = u128::from(point) * u128::from(self.homes);
        let cell = (u128::from(scaled as u64) * u128::from(self.cells_per_line)) >> 64;
        Address { home: (scaled >> 64) as u32, cell: cell as u32 }
    }

    /// `parent` is a slot in the table below, or for a bigram its first word.
    #[inline(always)]
    pub(crate) fn key(&self, address: Address, parent: u32) -> u64 {
        let parent = u64::from(parent.wrapping_sub(self.first_parent));
        parent * u64::from(self.cells_per_line) + u64::from(address.cell)
    }

    /// Where one of the table's lines starts in the file.
    #[inline(always)]
    pub(crate) fn offset(&self, line: u32) -> usize {
        self.start as usize + line as usize * size_of::<Line>()
    }

    #[inline(always)]
    pub(crate) fn slot(&self, line: u32, index: u32) -> u32 {
        (line * u32::from(self.slots_per_line)).wrapping_add(index)
    }

    /// A bit for each slot of the line that has the key's tag.
    #[inline(always)]
    pub(crate) fn tagged<S: Simd>(&self, simd: S, line: &Window, key: u64) -> u32 {
        let matches = u8x32::from_slice(simd, &line[32..64]).simd_eq(key as u8).to_bitmask() as u32;
        (matches << 2).wrapping_shr(32 - u32::from(self.slots_per_line))
    }

    /// Whether a slot of its home line, with the right tag, holds an n-gram.
    #[inline(always)]
    pub(crate) fn holds(&self, home: &Window, index: u32, key: u64) -> bool {
        let Range { start, end } = owned_slots(home);
        (index >= start) & (index < end) & (self.key_field(home, index) == key >> TAG_BITS)
    }

    /// Whether some n-grams with this home lie in later lines.
    #[inline(always)]
    pub(crate) fn overflows(&self, home: &Window) -> bool {
        owned_slots(home).end > self.slots_per_line.into()
    }

    /// The line of the table and the slot in it that hold an n-gram, wherever those are.
    #[inline(always)]
    pub(crate) fn search<S: Simd>(
        &self,
        simd: S,
        file: &[u8],
        home: u32,
        key: u64,
    ) -> Option<(u32, u32)> {
        let Range { mut start, mut end } = owned_slots(window(file, self.offset(home)));
        let slots = u32::from(self.slots_per_line);
        for number in home..self.lines {
            if start < slots {
                let line = window(file, self.offset(number));
                let mut candidates = self.tagged(simd, line, key) >> start << start;
                while candidates != 0 {
                    let index = candidates.trailing_zeros();
                    if index < end && self.key_field(line, index) == key >> TAG_BITS {
                        return Some((number, index));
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

    #[inline(always)]
    pub(super) fn tag_byte(&self, index: u32) -> usize {
        START_BYTE - usize::from(self.slots_per_line) + index as usize
    }

    #[inline(always)]
    pub(super) fn first_field_bit(&self, index: u32) -> u32 {
        index * u32::from(self.field_bits)
    }

    #[inline(always)]
    fn key_field(&self, line: &Window, index: u32) -> u64 {
        field(line, self.first_field_bit(index), self.key_bits)
    }

    pub(super) fn stored_key(&self, line: &Window, index: u32) -> u64 {
        self.key_field(line, index) << TAG_BITS | u64::from(line[self.tag_byte(index)])
    }

    #[inline(always)]
    pub(crate) fn prob(&self, line: &Window, index: u32, floats: &[f32]) -> f32 {
        let code = field(line, self.first_field_bit(index) + self.key_bits, self.probs.bits);
        self.probs.decode(code, floats, GAP)
    }

    /// It is 0 if the n-gram is the context of no other.
    #[inline(always)]
    pub(crate) fn backoff_code(&self, line: &Window, index: u32) -> u32 {
        field(
            line,
            self.first_field_bit(index) + self.key_bits + self.probs.bits,
            self.backoffs.bits,
        ) as u32
    }

    #[inline(always)]
    pub(crate) fn backoff(&self, code: u32, floats: &[f32]) -> f32 {
        self.backoffs.decode(code.into(), floats, NO_CONTEXT)
    }
}

/// The slots of the n-grams whose home is this line, counted from its first slot.
#[inline(always)]
pub(crate) fn owned_slots(line: &Window) -> Range<u32> {
    line[START_BYTE].into()..line[END_BYTE].into()
}

/// The line at an offset in a file. Its directory always follows the last one.
#[inline(always)]
pub(crate) fn window(file: &[u8], offset: usize) -> &Window {
    file[offset..offset + size_of::<Window>()].try_into().expect("the range is a window long")
}

/// A field outside the line reads as anything.
#[inline(always)]
fn field(line: &Window, first_bit: u32, bits: u32) -> u64 {
    let word = line[first_bit as usize / 8 % 64..].first_chunk().expect("a window is long enough");
    u64::from_le_bytes(*word) >> (first_bit % 8) & !u64::MAX.wrapping_shl(bits)
}
