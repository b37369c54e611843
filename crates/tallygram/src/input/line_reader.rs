//! Reads text files a line at a time, for callers that give the lines a meaning of their own.

use std::path::Path;

use super::lane::SHORT_BLOCK_BYTES;
use super::{Format, Input, Reader, Row};
use crate::{Error, Problem, Result, Runtime};

pub(crate) struct LineReader<'a> {
    reader: Reader<'a>,
    /// How many of the block's lines have been reached, and how many it has.
    reached: usize,
    in_block: usize,
    lines: u64,
    format: Format,
    has_ended: bool,
}

impl Input {
    /// Whether every file is text or TSV.
    pub(crate) fn is_lines(&self) -> bool {
        let format = |source| self.options.format_of(source);
        self.sources.iter().all(|source| matches!(format(source), Format::Text | Format::Tsv))
    }
}

impl<'a> LineReader<'a> {
    /// Text and TSV are read as plain lines. Of other records, the text is the line.
    pub(crate) fn new(input: &'a Input, runtime: &'a Runtime) -> Self {
        let mut reader =
            Reader::new(input, runtime, "Reading").with_records(&[]).keeping_files_apart();
        reader.manner.takes_lines = input.is_lines();
        Self { reader, reached: 0, in_block: 0, lines: 0, format: Format::Text, has_ended: false }
    }

    /// Takes each record for a [`row`](Self::row) of these columns.
    pub(crate) fn of_columns(input: &'a Input, names: &'a [String], runtime: &'a Runtime) -> Self {
        let mut records = Self::new(input, runtime);
        records.reader.manner.takes_lines = false;
        Self { reader: records.reader.with_columns(names), ..records }
    }

    /// For lines that go with those of another file, which passing over a cut one would shift.
    pub(crate) fn in_step(mut self) -> Self {
        self.reader.passes_damage = false;
        self
    }

    /// Moves to the next line, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        while self.reached == self.in_block {
            self.has_ended = self.has_ended || self.reader.next()?.is_none();
            if self.has_ended {
                return Ok(false);
            }
            self.in_block = self.reader.current().decoded().records().len();
            self.format = self
                .input()
                .options
                .format
                .unwrap_or(Format::of_path(self.reader.current().path()));
            self.reached = 0;
        }
        self.reached += 1;
        self.lines += 1;
        Ok(true)
    }

    /// The current line, without its end, unless it is invalid and to be skipped.
    pub(crate) fn line(&self) -> Option<&str> {
        let record = self.reader.current().decoded().record(self.reached - 1);
        record.is_valid.then(|| record.text.unwrap_or_default().trim_end_matches(['\n', '\r']))
    }

    /// The current record's cells, unless it is invalid and to be skipped.
    pub(crate) fn row(&self) -> Option<Row<'_>> {
        self.reader.current().decoded().rows().get(self.reached - 1)
    }

    /// The current line's file, and its number there.
    pub(crate) fn place(&self) -> (&Path, u64) {
        (self.reader.current().path(), self.reader.current().row(self.reached - 1))
    }

    /// How many lines have been reached.
    pub(crate) fn lines(&self) -> u64 {
        self.lines
    }

    pub(crate) fn input(&self) -> &'a Input {
        self.reader.input
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The format of the current line's file.
    pub(crate) fn format(&self) -> Format {
        self.format
    }

    /// Whether the next line may come only once those so far have been answered.
    pub(crate) fn may_wait(&self) -> bool {
        self.reached == self.in_block
            && (self.in_block == 1 || self.reader.current().text().len() < SHORT_BLOCK_BYTES)
            && self.input().size().is_none()
    }

    /// The error for a problem in the current line.
    pub(crate) fn error(&self, problem: impl Into<Problem>) -> Error {
        self.reader.current().error(problem, self.reached - 1)
    }
}
