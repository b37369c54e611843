//! A piece of the input that one thread decodes and works on.

use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Request;
use super::content::{check_is_no_table, check_is_text};
use super::{BLOCK_BYTES, Batch, Encoding, Format, InputProblem, Rows, TableHead};
use crate::{Error, Place, Problem, Result};

/// A block of this size holds a huge line, which should not be in memory twice.
pub(super) const HUGE_BYTES: usize = 16 * BLOCK_BYTES;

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

/// A record, seen as a document.
pub(crate) struct Labelled<'a> {
    /// Its text, unless it only holds a place: a blank line, an empty row, or an invalid one.
    pub(crate) text: Option<&'a str>,
    /// As JSON, for a reader that was made [`with_ids`](super::Reader::with_ids).
    pub(crate) id: Option<&'a str>,
    /// Its own fields as a JSON object, if it has any and they were asked for.
    pub(crate) fields: Option<&'a str>,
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
pub(super) struct Extents {
    text: Range<usize>,
    /// These three lie in the block's `own`.
    fields: Range<usize>,
    row: Range<usize>,
    id: Range<usize>,
    /// It is 0 where each record follows the one before it.
    pub(super) line: u64,
    is_valid: bool,
    /// Whether it is a table's row with nothing in it.
    pub(super) is_blank: bool,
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
    /// What records keep besides their text.
    own: String,
    records: Vec<Extents>,
    pub(crate) shape: Shape,
    /// The rows of a Parquet or Arrow file.
    pub(crate) batch: Option<Batch>,
    pub(super) cells: Rows,
    pub(crate) skipped: Skipped,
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

    /// Whether it is of a text file, and not of records.
    pub(crate) fn is_text(&self) -> bool {
        self.format == Format::Text
    }

    /// The records as documents, once they are decoded.
    pub(crate) fn labelled(&self) -> impl Iterator<Item = Labelled<'_>> {
        self.decoded.records().zip(&self.decoded.records).map(|(record, extents)| {
            let text = record.text.and_then(|text| text.strip_suffix('\n')).unwrap_or_default();
            let is_blank = extents.is_blank || (self.is_text() && text.trim_ascii().is_empty());
            Labelled {
                text: Some(text).filter(|_| record.is_valid && !is_blank),
                id: Some(&self.decoded.own[extents.id.clone()]).filter(|id| !id.is_empty()),
                fields: record.fields,
            }
        })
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
        match self.decoded.records.get(index) {
            Some(record) if record.line > 0 => record.line,
            _ => self.first_line + index as u64,
        }
    }

    /// The error for a problem in a record, by its index in the block.
    pub(crate) fn error(&self, problem: impl Into<Problem>, index: usize) -> Error {
        problem.into().at(&self.path, self.row(index))
    }

    fn decode_text(&mut self, request: &Request) -> Result<()> {
        if self.first_line == 1 {
            let in_file = |problem: InputProblem| problem.in_file(&self.path);
            check_is_text(&self.raw, request.options).map_err(in_file)?;
            if Format::of_path(&self.path) == Format::Text {
                check_is_no_table(&self.raw, request.options).map_err(in_file)?;
            }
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
        let Extents { text, fields, row, is_valid, .. } = &self.records[index];
        Record {
            text: Some(&self.text[text.clone()]).filter(|text| !text.is_empty()),
            fields: Some(&self.own[fields.clone()]).filter(|fields| !fields.is_empty()),
            row: &self.own[row.clone()],
            is_valid: *is_valid,
        }
    }

    pub(super) fn clear(&mut self) {
        for buffer in [&mut self.text, &mut self.own] {
            buffer.clear();
            buffer.shrink_to(HUGE_BYTES);
        }
        self.records.clear();
        self.batch = None;
        self.cells.clear();
        self.skipped = Skipped::default();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.text.len() + self.own.len() + self.records.len() + self.cells.bytes() >= BLOCK_BYTES
    }

    pub(super) fn push(&mut self, text: Option<&str>, fields: &str) {
        let start = self.text.len();
        match text {
            Some(text) => {
                self.text.reserve(text.len() + 1);
                self.text.extend([text, "\n"]);
            }
            None => self.skipped.without_text += 1,
        }
        let (text, fields) = (start..self.text.len(), self.keep(fields));
        self.records.push(Extents { text, fields, is_valid: true, ..Extents::default() });
    }

    /// Makes each line of the text a record.
    fn find_lines(&mut self) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', self.text.as_bytes()) {
            let text = std::mem::replace(&mut start, end + 1)..end + 1;
            self.records.push(Extents { text, is_valid: true, ..Extents::default() });
        }
    }

    /// Stops at a record that cannot be read, or leaves an empty one in its place.
    pub(super) fn reject(&mut self, error: Error, request: &Request) -> Result<()> {
        match error {
            Error::Data { place: Place { line: Some(line), .. }, .. }
                if request.options.skip_invalid =>
            {
                self.skipped.invalid += 1;
                self.records.push(Extents { line, ..Extents::default() });
                Ok(())
            }
            _ => Err(error),
        }
    }

    pub(super) fn last(&mut self) -> &mut Extents {
        self.records.last_mut().expect("a record was just added")
    }

    /// Gives the latest record its id, as JSON.
    pub(super) fn name_last(&mut self, id: &str) {
        self.last().id = self.keep(if id == "null" { "" } else { id });
    }

    /// Gives the latest record its row, and so many more separators.
    pub(super) fn set_row(&mut self, row: &str, padding: impl Iterator<Item = char>) {
        let start = self.keep(row).start;
        self.own.extend(padding);
        self.last().row = start..self.own.len();
    }

    fn keep(&mut self, text: &str) -> Range<usize> {
        self.own.push_str(text);
        self.own.len() - text.len()..self.own.len()
    }
}

/// The lines of a block, without their newlines.
pub(crate) fn lines_of(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', block)
        .map(move |end| &block[std::mem::replace(&mut start, end + 1)..end])
}
