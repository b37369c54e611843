//! Reads an ARPA file's header, and then cuts it into blocks that each lie within one order.

use std::path::Path;

use memchr::memmem;

use super::tokenizer_of_comment;
use crate::input::{Encoding, Lines, Stream, lines_of};
use crate::lm::{MAX_ORDER, ModelProblem};
use crate::store::FileProblem;
use crate::text::Tokenizer;
use crate::{Problem, Result};

/// A file that has no `\data\` this far in is something else, and may be endless.
const MOST_PREAMBLE_BYTES: usize = 16 << 20;

pub(super) struct Sections<'a> {
    lines: Lines,
    path: &'a Path,
    pub(super) tokenizer: Tokenizer,
    /// How many n-grams the header announces at each order.
    pub(super) announced: Vec<u64>,
    /// The order being read. It is 0 in the header.
    order: usize,
    ended: bool,
}

/// Where a block of n-grams is from.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub(super) order: usize,
    pub(super) first_line: u64,
}

impl<'a> Sections<'a> {
    pub(super) fn open(stream: Stream, path: &'a Path) -> Result<Self> {
        let lines = Lines::new(stream.decoded(Encoding::default())?);
        let (tokenizer, announced) = Default::default();
        let mut sections = Self { lines, path, tokenizer, announced, order: 0, ended: false };
        sections.read_header().map(|()| sections)
    }

    fn read_header(&mut self) -> Result<()> {
        let (mut block, mut in_data, mut skipped) = (Vec::new(), false, 0);
        while let Some(first_line) =
            self.lines.read(&mut block)?.filter(|_| skipped < MOST_PREAMBLE_BYTES)
        {
            let mut start = 0;
            for (number, raw) in (first_line..).zip(Vec::from_iter(lines_of(&block))) {
                let line = String::from_utf8_lossy(raw.trim_ascii());
                if in_data && line.starts_with('\\') && !self.announced.is_empty() {
                    self.lines.give_back(&mut block, start);
                    return Ok(());
                }
                self.header_line(&line, &mut in_data)
                    .map_err(|problem| problem.at(self.path, number))?;
                start += raw.len() + 1;
            }
            skipped += block.len();
        }
        match in_data {
            true => Err(FileProblem::Truncated.in_file(self.path)),
            false => Err(ModelProblem::NotAModel.in_file(self.path)),
        }
    }

    fn header_line(&mut self, line: &str, in_data: &mut bool) -> Result<(), Problem> {
        if !*in_data {
            *in_data = line == "\\data\\";
            if matches!(line.split(' ').next(), Some("iARPA" | "qARPA")) {
                return Err(ModelProblem::IrstlmArpa.into());
            }
            if let Some(tokenizer) = tokenizer_of_comment(line) {
                self.tokenizer =
                    tokenizer.map_err(|_| syntax("a tokeniser that this version knows", line))?;
            }
        } else if !line.is_empty() {
            let order = self.announced.len() + 1;
            let fields = line.strip_prefix("ngram").and_then(|rest| rest.split_once('='));
            let count = fields.filter(|(named, _)| named.trim().parse() == Ok(order));
            let count = count.and_then(|(_, count)| count.trim().parse().ok());
            self.announced
                .push(count.ok_or_else(|| syntax(format!("\"ngram {order}=COUNT\""), line))?);
            if order > MAX_ORDER {
                return Err(syntax(format!("an order of at most {MAX_ORDER}"), line));
            }
        }
        Ok(())
    }

    /// Replaces `block` by the next lines of n-grams, if their order is at most `highest`.
    pub(super) fn read(&mut self, block: &mut Vec<u8>, highest: usize) -> Result<Option<Origin>> {
        while !self.ended && self.order <= highest {
            let first_line =
                self.lines.read(block)?.ok_or_else(|| FileProblem::Truncated.in_file(self.path))?;
            let heading = find_heading(block).unwrap_or(block.len());
            if heading > 0 && self.order > 0 {
                self.lines.give_back(block, heading);
                return Ok(Some(Origin { order: self.order, first_line }));
            }
            let length = lines_of(block).next().map_or(0, <[u8]>::len);
            self.lines.give_back(block, length + 1);
            self.enter(&String::from_utf8_lossy(block.trim_ascii()))
                .map_err(|problem| problem.at(self.path, first_line))?;
        }
        Ok(None)
    }

    /// An order without n-grams need not have a heading.
    fn enter(&mut self, heading: &str) -> Result<(), Problem> {
        let order =
            heading.strip_prefix('\\').and_then(|rest| rest.strip_suffix("-grams:")?.parse().ok());
        match order {
            Some(order) if order > self.order && order <= self.announced.len() => {
                self.order = order
            }
            None if heading == "\\end\\" => self.ended = true,
            _ if self.order == self.announced.len() => return Err(syntax("\\end\\", heading)),
            _ => return Err(syntax(format!("\\{}-grams:", self.order + 1), heading)),
        }
        Ok(())
    }
}

/// The start of the first line that opens a section or ends the file.
fn find_heading(block: &[u8]) -> Option<usize> {
    let first = |needle| {
        let mut from = 0;
        // Each line is looked at once, however many times it has the needle.
        loop {
            let at = from + memmem::find(&block[from..], needle)?;
            let start = memchr::memrchr(b'\n', &block[..at]).map_or(0, |newline| newline + 1);
            if block[start..].trim_ascii_start().starts_with(b"\\") {
                return Some(start);
            }
            from = at + memchr::memchr(b'\n', &block[at..])?;
        }
    };
    ["-grams:", "\\end\\"].map(str::as_bytes).into_iter().filter_map(first).min()
}

pub(super) fn syntax(expected: impl Into<String>, found: &str) -> Problem {
    ModelProblem::ArpaSyntax { expected: expected.into(), found: found.chars().take(80).collect() }
        .into()
}
