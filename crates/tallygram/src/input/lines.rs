//! Cuts a stream into blocks of whole lines.

use std::io::{ErrorKind, Read};

use super::InputProblem;
use super::{Encoding, Stream};
use crate::{Error, Result};

/// The longest line, or row of a table, that is read.
pub const MAX_LINE_BYTES: usize = 1 << 30;

/// A block and everything made from it should fit in a core's own cache.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct Lines {
    stream: Stream,
    /// Read from the stream, and not yet given out.
    pending: Vec<u8>,
    next_line: u64,
    /// Blocks start small and grow, so that a small input still loads the threads evenly.
    block_bytes: usize,
    ended: bool,
}

impl Lines {
    pub(crate) fn new(stream: Stream) -> Self {
        Self {
            stream,
            pending: Vec::new(),
            next_line: 1,
            block_bytes: BLOCK_BYTES / 6,
            ended: false,
        }
    }

    /// For a stream of about so many bytes, which a larger block would only be zeroed for.
    pub(super) fn expecting(self, bytes: Option<usize>) -> Self {
        Self { block_bytes: bytes.map_or(self.block_bytes, |bytes| bytes.max(1024)), ..self }
    }

    pub(super) fn encoding(&self) -> Encoding {
        self.stream.encoding
    }

    /// Replaces `block` by the next lines, each ending in a newline, and returns the number of
    /// the first. It waits only until it has a line, so that a pipe is answered as it is fed.
    pub(crate) fn read(&mut self, block: &mut Vec<u8>) -> Result<Option<u64>> {
        // The old contents are overwritten in place, which saves zeroing the buffer.
        let mut filled = self.pending.len();
        self.block_bytes = BLOCK_BYTES.min(self.block_bytes + self.block_bytes / 32);
        block.resize(filled.max(self.block_bytes), 0);
        block[..filled].copy_from_slice(&self.pending);
        let mut last_newline = memchr::memrchr(b'\n', &block[..filled]);
        while last_newline.is_none() && !self.ended {
            // Nothing past the longest line and its newline is read, or made room for.
            let room = (filled + self.block_bytes).min(MAX_LINE_BYTES + 1);
            if room == filled {
                let problem = InputProblem::LineTooLong(MAX_LINE_BYTES);
                return Err(problem.at(&self.stream.name, self.next_line));
            }
            if room > block.capacity() {
                block.reserve_exact(room + room / 8 - block.len());
            }
            block.resize(room, 0);
            let count = match self.stream.bytes.read(&mut block[filled..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                read => read.map_err(Error::io("read", &self.stream.name))?,
            };
            self.ended = count == 0;
            last_newline =
                memchr::memrchr(b'\n', &block[filled..filled + count]).map(|at| filled + at);
            filled += count;
        }
        let end = last_newline.map_or(filled, |at| at + 1);
        self.pending.clear();
        self.pending.extend_from_slice(&block[end..filled]);
        block.truncate(end);
        if block.is_empty() {
            return Ok(None);
        }
        if last_newline.is_none() {
            if self.next_line == 1 {
                // A file without any line feed has the line ends of old Macs, if it has any.
                block
                    .iter_mut()
                    .for_each(|byte| *byte = if *byte == b'\r' { b'\n' } else { *byte });
            }
            if !block.ends_with(b"\n") {
                block.push(b'\n');
            }
        }
        let first_line = self.next_line;
        self.next_line += count_lines(block);
        Ok(Some(first_line))
    }

    /// Takes back the lines of the latest block from `keep` on, to be read again.
    pub(crate) fn give_back(&mut self, block: &mut Vec<u8>, keep: usize) {
        self.next_line -= count_lines(&block[keep..]);
        self.pending.splice(..0, block.drain(keep..));
    }
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
