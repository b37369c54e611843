//! Reads text files a line at a time, for callers that give the lines a meaning of their own.

use super::reader::SHORT_BLOCK_BYTES;
use super::{Block, Format, Input, Reader};
use crate::{Error, Problem, Result, Runtime};

pub(crate) struct LineReader<'a> {
    input: &'a Input,
    reader: Reader<'a>,
    block: Block,
    /// How many of the block's lines have been reached, and how many it has.
    reached: usize,
    in_block: usize,
    lines: u64,
    format: Format,
    has_ended: bool,
}

impl<'a> LineReader<'a> {
    /// TSV is read as plain lines. Other formats of records are refused.
    pub(crate) fn new(input: &'a Input, runtime: &'a Runtime) -> Result<Self> {
        for source in &input.sources {
            if !matches!(input.options.format_of(source), Format::Text | Format::Tsv) {
                return Err(Problem::NotLines.in_file(source.name()));
            }
        }
        let mut reader = Reader::new(input, runtime, "Reading").with_records(&[]);
        reader.takes_lines = true;
        Ok(Self {
            input,
            reader,
            block: Block::default(),
            reached: 0,
            in_block: 0,
            lines: 0,
            format: Format::Text,
            has_ended: false,
        })
    }

    /// Moves to the next line, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        while self.reached == self.in_block {
            self.has_ended = self.has_ended || self.reader.read(&mut self.block)?.is_none();
            if self.has_ended {
                return Ok(false);
            }
            self.in_block = self.block.decode(&self.reader.request())?.records().len();
            self.format = self.input.options.format.unwrap_or(Format::of_path(self.block.path()));
            self.reached = 0;
        }
        self.reached += 1;
        self.lines += 1;
        Ok(true)
    }

    /// The current line, without its end, unless it is invalid and to be skipped.
    pub(crate) fn line(&self) -> Option<&str> {
        let text = self.block.decoded().record(self.reached - 1).text;
        text.map(|line| line.trim_end_matches(['\n', '\r']))
    }

    /// How many lines have been reached.
    pub(crate) fn lines(&self) -> u64 {
        self.lines
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The format of the current line's file.
    pub(crate) fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn skips_invalid(&self) -> bool {
        self.input.options.skip_invalid
    }

    /// Whether the next line may come only once those so far have been answered.
    pub(crate) fn may_wait(&self) -> bool {
        self.reached == self.in_block
            && (self.in_block == 1 || self.block.text().len() < SHORT_BLOCK_BYTES)
            && self.input.size().is_none()
    }

    /// The error for a problem in the current line.
    pub(crate) fn error(&self, problem: Problem) -> Error {
        self.block.error(problem, self.reached - 1)
    }
}
