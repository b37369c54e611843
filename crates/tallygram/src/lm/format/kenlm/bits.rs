//! Numbers at any bit of a file. Past its end they read as zero, so damage cannot crash a reader.

#[inline(always)]
pub(super) fn u64_at(file: &[u8], offset: usize) -> u64 {
    file.get(offset..offset.wrapping_add(8)).map_or(0, bytemuck::pod_read_unaligned)
}

#[inline(always)]
pub(super) fn u32_at(file: &[u8], offset: usize) -> u32 {
    file.get(offset..offset.wrapping_add(4)).map_or(0, bytemuck::pod_read_unaligned)
}

#[inline(always)]
pub(super) fn f32_at(file: &[u8], offset: usize) -> f32 {
    f32::from_bits(u32_at(file, offset))
}

/// A field of at most 57 bits.
#[inline(always)]
pub(super) fn field_at(file: &[u8], bit: usize, width: u32) -> u64 {
    u64_at(file, bit / 8) >> (bit % 8) & ((1 << width) - 1)
}

/// How many bits the numbers up to `most` need.
pub(super) fn width_of(most: usize) -> u32 {
    usize::BITS - most.leading_zeros()
}

/// Appends fields, the first in the lowest bits.
#[derive(Default)]
pub(super) struct BitWriter {
    /// Complete bytes, which may be taken away at any time.
    pub(super) bytes: Vec<u8>,
    pending: u128,
    pending_bits: u32,
}

impl BitWriter {
    /// `value` must fit in `width` bits.
    #[inline(always)]
    pub(super) fn push(&mut self, value: u64, width: u32) {
        self.pending |= u128::from(value) << (self.pending_bits % 64);
        self.pending_bits += width;
        if self.pending_bits >= 64 {
            self.bytes.extend_from_slice(&(self.pending as u64).to_le_bytes());
            self.pending >>= 64;
            self.pending_bits -= 64;
        }
    }

    /// Completes the last byte, and adds the eight that let [`field_at`] read any field.
    pub(super) fn finish(&mut self) {
        let length = self.pending_bits.div_ceil(8) as usize + 8;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..length]);
    }
}
