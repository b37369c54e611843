//! Arrays on tapes. Integers are bit-packed, which halves memory and disk at almost no cost.

use bitpacking::{BitPacker, BitPacker4x};
use bytemuck::Pod;

use super::{Tape, TapeReader};
use crate::Result;

const BLOCK: usize = BitPacker4x::BLOCK_LEN;
/// Integers that are packed between two visits to the tape.
const GROUP: usize = 16 * BLOCK;
/// A group is the width of each block, then the blocks.
const GROUP_BYTES: usize = GROUP / BLOCK + 4 * GROUP;

impl Tape {
    pub(crate) fn put<T: Pod>(&mut self, value: T) -> Result<()> {
        self.write(bytemuck::bytes_of(&value))
    }

    pub(crate) fn put_plain<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        self.put(values.len() as u64)?;
        self.write(bytemuck::cast_slice(values))
    }

    pub(crate) fn put_packed(&mut self, values: &[u32]) -> Result<()> {
        self.put(values.len() as u64)?;
        let (packer, mut packed) = (BitPacker4x::new(), [0; GROUP_BYTES]);
        for group in values.chunks(GROUP) {
            let mut length = group.len().div_ceil(BLOCK);
            for (index, block) in group.chunks(BLOCK).enumerate() {
                let mut padded;
                let block = if block.len() == BLOCK {
                    block
                } else {
                    padded = [0; BLOCK];
                    padded[..block.len()].copy_from_slice(block);
                    &padded
                };
                packed[index] = packer.num_bits(block);
                let width = packed[index];
                length += packer.compress(block, &mut packed[length..], width);
            }
            self.write(&packed[..length])?;
        }
        Ok(())
    }

    /// Packs the low and the high halves apart. High halves that are zero take no room.
    pub(crate) fn put_packed_u64(&mut self, values: &[u64], halves: &mut Vec<u32>) -> Result<()> {
        for shift in [0, 32] {
            halves.clear();
            halves.extend(values.iter().map(|value| (value >> shift) as u32));
            self.put_packed(halves)?;
        }
        Ok(())
    }
}

/// Each method replaces `values` by what its namesake wrote.
impl TapeReader<'_> {
    pub(crate) fn get<T: Pod>(&mut self) -> Result<T> {
        let mut value = T::zeroed();
        self.read(bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    pub(crate) fn get_plain<T: Pod>(&mut self, values: &mut Vec<T>) -> Result<()> {
        values.resize(self.get::<u64>()? as usize, T::zeroed());
        self.read(bytemuck::cast_slice_mut(values))
    }

    pub(crate) fn skip_plain<T>(&mut self) -> Result<()> {
        let count = self.get::<u64>()? as usize;
        self.skip(count * size_of::<T>());
        Ok(())
    }

    pub(crate) fn get_packed(&mut self, values: &mut Vec<u32>) -> Result<()> {
        let count = self.get::<u64>()? as usize;
        values.resize(count.next_multiple_of(BLOCK), 0);
        let (packer, mut packed) = (BitPacker4x::new(), [0; GROUP_BYTES]);
        for group in values.chunks_mut(GROUP) {
            let (widths, blocks) = packed.split_at_mut(group.len() / BLOCK);
            self.read(widths)?;
            let length =
                widths.iter().map(|&width| BitPacker4x::compressed_block_size(width)).sum();
            self.read(&mut blocks[..length])?;
            let mut start = 0;
            for (block, &width) in group.chunks_mut(BLOCK).zip(&*widths) {
                start += packer.decompress(&blocks[start..], block, width);
            }
        }
        values.truncate(count);
        Ok(())
    }

    pub(crate) fn get_packed_u64(
        &mut self,
        values: &mut Vec<u64>,
        halves: &mut Vec<u32>,
    ) -> Result<()> {
        self.get_packed(halves)?;
        values.clear();
        values.extend(halves.iter().map(|&low| u64::from(low)));
        self.get_packed(halves)?;
        values.iter_mut().zip(halves).for_each(|(value, high)| *value |= u64::from(*high) << 32);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use crate::store::Scratch;

    #[test]
    fn columns_come_back_from_memory_and_from_disk() {
        for budget in [0, 20_000, u64::MAX] {
            let mut rng = StdRng::seed_from_u64(3);
            let scratch = Scratch::new(std::env::temp_dir(), 0, budget);
            let (mut tape, mut halves, mut read) = (scratch.tape(), Vec::new(), Vec::new());
            let columns: Vec<Vec<u64>> = (0..64)
                .map(|shift| (0..shift * 77).map(|_| rng.random::<u64>() >> shift).collect())
                .collect();
            for column in &columns {
                tape.put_packed_u64(column, &mut halves).unwrap();
                tape.put_plain(column).unwrap();
                tape.close().unwrap();
            }
            let mut reader = tape.reader();
            for column in &columns {
                reader.get_packed_u64(&mut read, &mut halves).unwrap();
                assert_eq!(&read, column);
                reader.get_plain(&mut read).unwrap();
                assert_eq!(&read, column);
            }
            assert_eq!(reader.remaining(), 0);
            assert_eq!(scratch.peak_disk_bytes() > 0, budget != u64::MAX);
        }
    }
}
