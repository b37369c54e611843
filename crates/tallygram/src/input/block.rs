//! A piece of the input that one thread decodes and works on.

use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::file::metadata::ParquetMetaData;
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::reader::Request;
use super::{Cells, Compression, Format, TableHead, json};
use crate::{Problem, Result};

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
    Parquet(Arc<ParquetMetaData>),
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
    /// Lines that are still to be decoded. Tables are decoded as they are read, and have none.
    pub(super) raw: Vec<u8>,
    pub(super) format: Format,
    pub(super) path: PathBuf,
    pub(super) first_line: u64,
    /// How many records of the input come before its own, if records were asked for.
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
    /// The leaf columns of Parquet rows, if they were asked for.
    pub(crate) columns: Vec<Cells>,
    pub(crate) skipped: Skipped,
    pub(super) labels: Labels,
}

impl Block {
    /// Checks and parses what the reader left to do.
    pub(crate) fn decode(&mut self, request: &Request) -> Result<&Decoded> {
        match self.format {
            _ if std::mem::replace(&mut self.is_decoded, true) => {}
            Format::Text => self.decode_text(request)?,
            Format::JsonLines => json::decode(self, request)?,
            Format::Csv | Format::Tsv | Format::Parquet => {}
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

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn skipped(&self) -> Skipped {
        self.decoded.skipped
    }

    /// The error for a problem in a text file's line, by its index in the block.
    pub(crate) fn error(&self, problem: Problem, line: usize) -> crate::Error {
        problem.at(&self.path, self.first_line + line as u64)
    }

    fn decode_text(&mut self, request: &Request) -> Result<()> {
        let encoding = request.options.encoding;
        if let Some(kind) = foreign_kind(&self.raw).filter(|_| self.first_line == 1) {
            return Err(Problem::NotText(kind).in_file(&self.path));
        }
        if request.added_fields.is_none()
            && let Some(text) = encoding.validate(&self.raw)
        {
            self.decoded.text.push_str(text);
            return Ok(());
        }
        for (number, line) in (self.first_line..).zip(lines_of(&self.raw)) {
            match encoding.validate(line) {
                Some(line) => self.decoded.push(Some(line), ""),
                None => {
                    let error = Problem::InvalidEncoding(encoding.name()).at(&self.path, number);
                    self.decoded.reject(error, request)?;
                }
            }
        }
        Ok(())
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
        self.text.clear();
        self.fields.clear();
        self.rows.clear();
        self.records.clear();
        self.columns.clear();
        self.skipped = Skipped::default();
        self.labels.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.text.len() + self.fields.len() + self.rows.len() + self.records.len()
            >= super::BLOCK_BYTES
    }

    pub(super) fn push(&mut self, text: Option<&str>, fields: &str) {
        let (text_start, fields_start) = (self.text.len(), self.fields.len());
        match text {
            Some(text) => self.text.extend([text, "\n"]),
            None => self.skipped.without_text += 1,
        }
        self.fields.push_str(fields);
        let (text, fields) = (text_start..self.text.len(), fields_start..self.fields.len());
        self.records.push(Extents { text, fields, row: 0..0, is_valid: true });
        self.labels.push(false);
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
        self.skipped.invalid += 1;
        self.records.push(Extents::default());
        self.labels.push(true);
        Ok(())
    }
}

/// What a file that starts with these bytes is, and what to do about it, if it is not text.
fn foreign_kind(start: &[u8]) -> Option<&'static str> {
    let start = &start[..start.len().min(64)];
    let zeros_from = |first| {
        start.len() >= 12 && start.iter().skip(first).step_by(2).take(6).all(|&byte| byte == 0)
    };
    match Compression::of_content(start) {
        _ if zeros_from(0) != zeros_from(1) => {
            Some("UTF-16. Pass --encoding utf-16le, or utf-16be")
        }
        Compression::None | Compression::Bzip2 => None,
        _ => Some("compressed data. Give it the right extension, or a --format such as text.gz"),
    }
}

/// The lines of a block, without their newlines.
pub(crate) fn lines_of(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', block)
        .map(move |end| &block[std::mem::replace(&mut start, end + 1)..end])
}
