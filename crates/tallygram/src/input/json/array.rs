//! Turns a JSON array into JSON Lines as it is read.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::PathBuf;

use crate::Result;
use crate::input::{InputProblem, Stream};

/// How much white space may come before the first record.
const MOST_SPACES: u64 = 256;

impl Stream {
    /// If it holds an array of objects, those objects, each on the line where it starts.
    pub(crate) fn json_lines(mut self) -> Result<Self> {
        if self.holds_array()? {
            let (array, path) = (BufReader::new(self.bytes), self.name.clone());
            let (scanner, lines) = Default::default();
            self.bytes = Box::new(ArrayLines { array, path, scanner, lines });
        }
        Ok(self)
    }

    pub(crate) fn holds_array(&mut self) -> Result<bool> {
        // A pipe may have no more to give yet, so no byte is asked for before it is needed.
        for length in 1..MOST_SPACES {
            let start = self.peek(length)?;
            match Vec::from_iter(start.iter().filter(|byte| !byte.is_ascii_whitespace()))[..] {
                [] | [b'['] if start.len() as u64 == length => {}
                [b'[', b'{' | b']'] => return Ok(true),
                _ => break,
            }
        }
        Ok(false)
    }
}

struct ArrayLines<R> {
    array: BufReader<R>,
    path: PathBuf,
    scanner: Scanner,
    lines: Cursor<Vec<u8>>,
}

impl<R: Read> Read for ArrayLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.lines.fill_buf()?.is_empty() {
            let (bytes, scanner) = (self.array.fill_buf()?, &mut self.scanner);
            self.lines.set_position(0);
            self.lines.get_mut().clear();
            let scanned = match bytes {
                [] if scanner.has_ended => return Ok(0),
                [] => Err("it ends before its `]`"),
                _ => scanner.convert(bytes, self.lines.get_mut()).map(|()| bytes.len()),
            };
            self.array.consume(scanned.map_err(|cause| {
                let problem =
                    InputProblem::UnreadableAs { format: "a JSON array", cause: cause.into() };
                io::Error::other(problem.at(&self.path, scanner.newlines + 1))
            })?);
        }
        self.lines.read(buffer)
    }
}

/// Finds where the elements end. What they hold is checked when each is parsed.
#[derive(Default)]
struct Scanner {
    depth: u64,
    in_string: bool,
    is_escaped: bool,
    in_element: bool,
    /// Whether white space is within a line end and the indent after it, which become one space.
    in_indent: bool,
    has_ended: bool,
    newlines: u64,
    newlines_written: u64,
}

impl Scanner {
    fn convert(&mut self, mut bytes: &[u8], lines: &mut Vec<u8>) -> Result<(), &'static str> {
        loop {
            if self.in_string && !self.is_escaped {
                let plain = memchr::memchr3(b'"', b'\\', b'\n', bytes).unwrap_or(bytes.len());
                lines.extend(bytes.split_off(..plain).unwrap_or_default());
            }
            match bytes.split_off_first() {
                None => return Ok(()),
                Some(b'\n') if self.in_string => return Err("a string lacks its closing quote"),
                Some(&byte) if self.in_string => {
                    self.in_string = self.is_escaped || byte != b'"';
                    self.is_escaped = !self.is_escaped && byte == b'\\';
                    lines.push(byte);
                }
                Some(&byte) => self.take_outside_string(byte, lines)?,
            }
        }
    }

    fn take_outside_string(&mut self, byte: u8, lines: &mut Vec<u8>) -> Result<(), &'static str> {
        if byte.is_ascii_whitespace() {
            self.newlines += u64::from(byte == b'\n');
            lines.extend((self.in_element && !self.in_indent).then_some(b' '));
            self.in_indent = true;
            return Ok(());
        }
        self.in_indent = false;
        match (self.depth, byte) {
            _ if self.has_ended => return Err("more follows its `]`. Keep one array in a file"),
            (0, _) => self.depth = 1,
            (1, b',' | b']') => {
                self.newlines_written += u64::from(self.in_element);
                lines.extend(std::mem::take(&mut self.in_element).then_some(b'\n'));
                self.has_ended = byte == b']';
            }
            (1, b'}') => return Err("a `}` closes nothing"),
            _ => {
                // Blank lines are no records, and keep the numbers in errors true.
                while !self.in_element && self.newlines_written < self.newlines {
                    lines.push(b'\n');
                    self.newlines_written += 1;
                }
                self.depth += u64::from(matches!(byte, b'{' | b'['));
                self.depth -= u64::from(matches!(byte, b'}' | b']'));
                (self.in_element, self.in_string) = (true, byte == b'"');
                lines.push(byte);
            }
        }
        Ok(())
    }
}
