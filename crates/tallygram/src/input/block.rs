//! A piece of the input that one thread decodes and works on.

use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Request;
use super::content::check_is_text;
use super::labels::Labels;
use super::{Batch, Encoding, Format, Rows, TableHead};
use crate::{Error, Place, Problem, Result};

/// A block of this size holds a huge line, which should not be in memory twice.
pub(super) const HUGE_BYTES: usize = 16 * super::BLOCK_BYTES;

/// What was left out of the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    /// Lines or rows that could not be read, under `skip_invalid`.
    pub invalid: u64,
    /// Records whose text was missing or null.
    pub without_text: u64,
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, other: Self) {
        self.invalid += other.invalid;
        self.without_text += other.without_text;
    }
}

/// A line of a text file, or a record of any other format.
pub(crate) struct Record<'a> {
    /// Its text as whole lines, unless that is missing or invalid.
    pub(crate) text: Option<&'a str>,
    /// Its own fields as a JSON object, if it has any and they were asked for.
    pub(crate) fields: Option<&'a str>,
    /// A table's row as it was written, without its line end, if that was asked for.
    pub(crate) row: &'a str,
    /// Whether it could be read. Only `skip_invalid` lets one through that could not.
    pub(crate) is_valid: bool,
}

/// What a file says about all its records.
#[derive(Clone, Default)]
pub(crate) enum Shape {
    #[default]
    Text,
    JsonLines,
    Table(Arc<TableHead>),
    /// Parquet or Arrow, whose batch says the rest.
    Columns,
}

/// Where the parts of a record lie in its block.
#[derive(Default)]
struct Extents {
    text: Range<usize>,
    fields: Range<usize>,
    row: Range<usize>,
    is_valid: bool,
}

#[derive(Default)]
pub(crate) struct Block {
    /// Lines or rows that are still to be decoded.
    pub(super) raw: Vec<u8>,
    pub(super) format: Format,
    pub(super) encoding: Encoding,
    pub(super) path: PathBuf,
    pub(super) first_line: u64,
    /// The index of its file among the input's.
    pub(crate) file: usize,
    pub(super) order: u128,
    /// How many records of its file come before its own, if records were asked for.
    pub(crate) first_record: u64,
    pub(super) decoded: Decoded,
    pub(super) is_decoded: bool,
}

/// The text of a block's records, and where each lies in it.
#[derive(Default)]
pub(crate) struct Decoded {
    pub(super) text: String,
    fields: String,
    rows: String,
    records: Vec<Extents>,
    pub(crate) shape: Shape,
    /// The rows of a Parquet or Arrow file.
    pub(crate) batch: Option<Batch>,
    pub(super) cells: Rows,
    /// The records' lines, unless they simply follow the block's first.
    pub(super) lines: Vec<u64>,
    pub(crate) skipped: Skipped,
    pub(super) labels: Labels,
}

impl Block {
    /// Checks and parses what the reader left to do.
    pub(crate) fn decode(&mut self, request: &Request) -> Result<&Decoded> {
        match self.format {
            _ if std::mem::replace(&mut self.is_decoded, true) => {}
            Format::Text => self.decode_text(request)?,
            _ => self.decode_records(request)?,
        }
        if self.raw.len() > HUGE_BYTES {
            self.raw = Vec::new();
        }
        Ok(&self.decoded)
    }

    /// The lines of a text file as they are, in place of decoding them.
    pub(crate) fn undecoded(&mut self) -> &mut [u8] {
        &mut self.raw
    }

    /// The text, once it is decoded.
    pub(crate) fn text(&self) -> &str {
        self.decoded.text()
    }

    /// The records, once they are decoded.
    pub(crate) fn decoded(&self) -> &Decoded {
        &self.decoded
    }

    /// Sorts blocks as the input does. Its low 32 bits are free for the index of a line.
    pub(crate) fn order(&self) -> u128 {
        self.order
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn skipped(&self) -> Skipped {
        self.decoded.skipped
    }

    /// A decoded record's line in its file, or its row where there are no lines, from 1.
    pub(crate) fn row(&self, index: usize) -> u64 {
        self.decoded.lines.get(index).copied().unwrap_or(self.first_line + index as u64)
    }

    /// The error for a problem in a record, by its index in the block.
    pub(crate) fn error(&self, problem: impl Into<Problem>, index: usize) -> crate::Error {
        problem.into().at(&self.path, self.row(index))
    }

    fn decode_text(&mut self, request: &Request) -> Result<()> {
        if self.first_line == 1 {
            check_is_text(&self.raw).map_err(|problem| problem.in_file(&self.path))?;
        }
        if self.take_text() {
            if request.added_fields.is_some() {
                self.decoded.find_lines();
            }
            return Ok(());
        }
        for (number, line) in (self.first_line..).zip(lines_of(&self.raw)) {
            match request.validate(self.encoding, line) {
                Ok(line) => self.decoded.push(Some(line), ""),
                Err(problem) => self.decoded.reject(problem.at(&self.path, number), request)?,
            }
        }
        Ok(())
    }

    /// Takes all the lines as the text, if all are valid.
    fn take_text(&mut self) -> bool {
        if self.raw.len() <= HUGE_BYTES {
            let text = simdutf8::basic::from_utf8(&self.raw);
            return text.map(|text| self.decoded.text.push_str(text)).is_ok();
        }
        let text = String::from_utf8(std::mem::take(&mut self.raw));
        text.map(|text| self.decoded.text = text).map_err(|e| self.raw = e.into_bytes()).is_ok()
    }
}

impl Decoded {
    /// All the text, as whole lines.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The records, for a reader that was made [`with_records`](super::Reader::with_records).
    pub(crate) fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        (0..self.records.len()).map(|index| self.record(index))
    }

    pub(crate) fn record(&self, index: usize) -> Record<'_> {
        let Extents { text, fields, row, is_valid } = &self.records[index];
        Record {
            text: Some(&self.text[text.clone()]).filter(|text| !text.is_empty()),
            fields: Some(&self.fields[fields.clone()]).filter(|fields| !fields.is_empty()),
            row: &self.rows[row.clone()],
            is_valid: *is_valid,
        }
    }

    pub(super) fn clear(&mut self) {
        for buffer in [&mut self.text, &mut self.fields, &mut self.rows] {
            buffer.clear();
            buffer.shrink_to(HUGE_BYTES);
        }
        self.records.clear();
        self.batch = None;
        self.cells.clear();
        self.lines.clear();
        self.skipped = Skipped::default();
        self.labels.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.text.len()
            + self.fields.len()
            + self.rows.len()
            + self.records.len()
            + self.cells.bytes()
            >= super::BLOCK_BYTES
    }

    pub(super) fn push(&mut self, text: Option<&str>, fields: &str) {
        let (text_start, fields_start) = (self.text.len(), self.fields.len());
        match text {
            Some(text) => {
                self.text.reserve(text.len() + 1);
                self.text.extend([text, "\n"]);
            }
            None => self.skipped.without_text += 1,
        }
        self.fields.push_str(fields);
        let (text, fields) = (text_start..self.text.len(), fields_start..self.fields.len());
        self.records.push(Extents { text, fields, row: 0..0, is_valid: true });
        self.labels.push(false);
    }

    /// Makes each line of the text a record.
    fn find_lines(&mut self) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', self.text.as_bytes()) {
            let text = std::mem::replace(&mut start, end + 1)..end + 1;
            self.records.push(Extents { text, is_valid: true, ..Extents::default() });
            self.labels.push(false);
        }
    }

    /// Gives the latest record its row, and so many more separators.
    pub(super) fn set_row(&mut self, row: &str, padding: impl Iterator<Item = char>) {
        let start = self.rows.len();
        self.rows.push_str(row);
        self.rows.extend(padding);
        if let Some(record) = self.records.last_mut() {
            record.row = start..self.rows.len();
        }
    }

    /// Stops at a record that cannot be read, or leaves an empty one in its place.
    pub(super) fn reject(&mut self, error: crate::Error, request: &Request) -> Result<()> {
        if !request.options.skip_invalid {
            return Err(error);
        }
        if let Error::Data { place: Place { line: Some(line), .. }, .. } = error
            && self.lines.len() == self.records.len()
        {
            self.lines.push(line);
        }
        self.skipped.invalid += 1;
        self.records.push(Extents::default());
        self.labels.push(true);
        Ok(())
    }
}

/// The lines of a block, without their newlines.
pub(crate) fn lines_of(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', block)
        .map(move |end| &block[std::mem::replace(&mut start, end + 1)..end])
}
