//! Decompresses bzip2 on all threads. One thread takes ten times as long as scoring the text does.
//!
//! A member is `BZh`, a digit, blocks and an end. Each block and the end open with 48 fixed bits,
//! at any bit of the file, and then a checksum. A block needs nothing from the others, so it is
//! wrapped as a member of its own and given to the library.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read};
use std::ops::Range;

use crate::Runtime;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: usize = 48;
const CHECKSUM_BITS: usize = 32;
const HEADER: &[u8] = b"BZh9";

/// A block of 900,000 symbols of at most 20 bits is shorter.
const MOST_BLOCK_BYTES: usize = 3 << 20;
const READ_BYTES: u64 = 256 << 10;
const BLOCKS_PER_THREAD: usize = 4;

pub(super) struct Bzip2Reader<R> {
    stored: R,
    has_ended: bool,
    has_member: bool,
    /// The stored bytes that are not done with, and the bits in them at which marks were found.
    bytes: Vec<u8>,
    marks: Vec<usize>,
    /// The checksum of the current member so far, unless `bytes` starts with a member's header.
    checksum: Option<u32>,
    decoded: VecDeque<Cursor<Vec<u8>>>,
    runtime: Runtime,
}

impl<R: Read> Bzip2Reader<R> {
    pub(super) fn new(stored: R, runtime: &Runtime) -> Self {
        Self {
            stored,
            has_ended: false,
            has_member: false,
            bytes: Vec::new(),
            marks: Vec::new(),
            checksum: None,
            decoded: VecDeque::new(),
            runtime: runtime.clone(),
        }
    }

    /// Reads until there are more than so many marks.
    fn fetch(&mut self, marks: usize) -> io::Result<()> {
        while self.marks.len() <= marks && !self.has_ended {
            let known = self.bytes.len();
            if known - self.marks.last().map_or(0, |mark| mark / 8) > MOST_BLOCK_BYTES {
                return Err(damaged());
            }
            self.has_ended =
                self.stored.by_ref().take(READ_BYTES).read_to_end(&mut self.bytes)? == 0;
            self.marks.extend(marks_in(&self.bytes, (8 * known + 1).saturating_sub(MARK_BITS)));
        }
        Ok(())
    }

    /// Decodes the next few blocks, and says whether the file may have more.
    fn decode_more(&mut self) -> io::Result<bool> {
        let wanted = BLOCKS_PER_THREAD * self.runtime.thread_count().min(16);
        self.fetch(wanted)?;
        if self.marks.is_empty() {
            return if self.has_member && self.bytes.is_empty() {
                Ok(false)
            } else {
                Err(damaged())
            };
        }
        let mut blocks = Vec::new();
        let decode = |(): &mut (), ends: &[usize], block: &mut Option<Vec<u8>>| {
            *block = decode_block(&self.bytes, ends[0]..ends[1]);
            Ok(())
        };
        let pieces = self.marks.windows(2).take(wanted);
        let done = self.runtime.for_each(pieces, decode, |block| {
            blocks.push(block.take());
            Ok(())
        });
        done.map_err(io::Error::other)?;
        if blocks.is_empty() {
            // The last mark has no piece, and must be an end.
            return self.take_piece(None).map(|_| true);
        }
        for block in blocks {
            if !self.take_piece(block)? {
                break;
            }
        }
        Ok(true)
    }

    /// Moves past the first mark, given what lies between it and the next if that is a block.
    /// Says whether the marks after it are as they were.
    fn take_piece(&mut self, mut block: Option<Vec<u8>>) -> io::Result<bool> {
        let start = self.marks[0];
        let has_header = matches!(self.bytes[..], [b'B', b'Z', b'h', b'1'..=b'9', ..]);
        let is_first = has_header && start == 8 * HEADER.len();
        let so_far = self.checksum.or(is_first.then_some(0)).ok_or_else(damaged)?;
        let own = bits(&self.bytes, start + MARK_BITS, CHECKSUM_BITS).ok_or_else(damaged)? as u32;
        if bits(&self.bytes, start, MARK_BITS) == Some(END_MARK) {
            (self.checksum, self.has_member) = (None, true);
            let is_sound = self.forget_before((start + MARK_BITS + CHECKSUM_BITS).div_ceil(8) * 8);
            return if own == so_far { Ok(is_sound) } else { Err(damaged()) };
        }
        let is_sound = block.is_some();
        if !is_sound {
            // About once in 17 TB, a block has the bits of a mark within it.
            self.fetch(2)?;
            block = self.marks.get(2).and_then(|&end| decode_block(&self.bytes, start..end));
        }
        self.decoded.push_back(Cursor::new(block.ok_or_else(damaged)?));
        self.checksum = Some(so_far.rotate_left(1) ^ own);
        self.forget_before(self.marks[if is_sound { 1 } else { 2 }]);
        Ok(is_sound)
    }

    /// Says whether just one mark was forgotten.
    fn forget_before(&mut self, bit: usize) -> bool {
        let passed = self.marks.partition_point(|&mark| mark < bit);
        self.marks.drain(..passed);
        self.marks.iter_mut().for_each(|mark| *mark -= bit / 8 * 8);
        self.bytes.drain(..bit / 8);
        passed == 1
    }
}

impl<R: Read> Read for Bzip2Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(block) = self.decoded.front_mut() {
                if !block.fill_buf()?.is_empty() {
                    return block.read(buffer);
                }
                self.decoded.pop_front();
            } else if !self.decode_more()? {
                return Ok(0);
            }
        }
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "not bzip2, or damaged or cut short")
}

/// Up to 56 bits from the given one on, if there are so many.
fn bits(bytes: &[u8], start: usize, count: usize) -> Option<u64> {
    let (end, bytes) = (start + count, bytes.get(start / 8..(start + count).div_ceil(8))?);
    let all = bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte));
    Some(all >> (end.next_multiple_of(8) - end) & ((1 << count) - 1))
}

/// Where each mark starts, from the given bit on.
fn marks_in(bytes: &[u8], from: usize) -> Vec<usize> {
    let mut found = Vec::new();
    for (mark, shift) in [BLOCK_MARK, END_MARK].iter().flat_map(|&m| (0..8).map(move |s| (m, s))) {
        // At any shift, a mark fills these five bytes.
        let middle = &(mark << (16 - shift)).to_be_bytes()[1..6];
        let places = memchr::memmem::find_iter(bytes.get(from / 8 + 1..).unwrap_or(&[]), middle);
        let starts = places.map(|at| 8 * (from / 8 + at) + shift);
        found.extend(starts.filter(|&at| at >= from && bits(bytes, at, MARK_BITS) == Some(mark)));
    }
    found.sort_unstable();
    found
}

/// The text of the given bits, if they are exactly one sound block.
fn decode_block(bytes: &[u8], piece: Range<usize>) -> Option<Vec<u8>> {
    bits(bytes, piece.start, MARK_BITS).filter(|&mark| mark == BLOCK_MARK)?;
    let checksum = bits(bytes, piece.start + MARK_BITS, CHECKSUM_BITS)?;
    let (whole, odd, shift) = (piece.len() / 8, piece.len() % 8, piece.start % 8);
    let pairs = bytes[piece.start / 8..].windows(2).take(whole);
    let mut member = HEADER.to_vec();
    member.extend(pairs.map(|pair| (u16::from_be_bytes([pair[0], pair[1]]) << shift >> 8) as u8));
    // The checksum of a member of one block is that block's.
    let ending = u128::from(bits(bytes, piece.end - odd, odd)? << MARK_BITS | END_MARK);
    let ending_bits = odd + MARK_BITS + CHECKSUM_BITS;
    let ending = (ending << CHECKSUM_BITS | u128::from(checksum)) << (128 - ending_bits);
    member.extend(&ending.to_be_bytes()[..ending_bits.div_ceil(8)]);
    let mut text = Vec::with_capacity(1 << 20);
    ::bzip2::bufread::BzDecoder::new(&member[..]).read_to_end(&mut text).ok().map(|_| text)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use rand::prelude::*;

    use super::*;

    /// Some text, and its two members of several blocks with an empty member between them.
    fn sample() -> (Vec<u8>, Vec<u8>) {
        let mut rng = StdRng::seed_from_u64(1);
        let text = Vec::from_iter((0..1_200_000).map(|_| rng.random_range(b'a'..=b'z')));
        let member = |text: &[u8]| {
            let mut encoder = ::bzip2::write::BzEncoder::new(vec![], ::bzip2::Compression::new(1));
            encoder.write_all(text).unwrap();
            encoder.finish().unwrap()
        };
        let stored = [&text[..950_000], &[], &text[950_000..]].map(member).concat();
        (text, stored)
    }

    fn read(mut reader: Bzip2Reader<&[u8]>) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        reader.read_to_end(&mut text).ok().map(|_| text)
    }

    #[test]
    fn blocks_are_joined_and_damage_is_found() {
        let ((text, stored), runtime) = (sample(), Runtime::default());
        let open = |stored: &[u8]| read(Bzip2Reader::new(stored, &runtime));
        assert!(open(&stored).unwrap() == text);

        let mut misled = Bzip2Reader::new(&stored[..], &runtime);
        misled.fetch(3).unwrap();
        // A block whose bits look like a mark by chance.
        misled.marks.insert(2, misled.marks[1] + 1001);
        assert!(read(misled).unwrap() == text);

        let marks = marks_in(&stored, 0);
        for bit in [0, marks[0], marks[1], marks[1] + 9999, marks[marks.len() - 1] + MARK_BITS] {
            let mut changed = stored.clone();
            changed[bit / 8] ^= 0x80 >> (bit % 8);
            assert!(open(&changed).is_none(), "{bit}");
        }
        for length in [0, 2, marks[2] / 8, stored.len() - 1] {
            assert!(open(&stored[..length]).is_none(), "{length}");
        }
        assert!(open(&[&stored[..], b"more"].concat()).is_none());
    }
}
