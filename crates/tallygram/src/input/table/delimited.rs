//! Reads CSV and TSV. One thread cuts whole rows off the stream, and any thread parses them.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memchr::{memchr, memchr3_iter};

use super::formula::has_guard;
use super::header::{SAMPLE_ROWS, Sample, filled, find_header, find_separator};
use super::{TableHead, as_text};
use crate::input::content::check_is_text;
use crate::input::open::Blocks;
use crate::input::{
    BLOCK_BYTES, Block, Format, InputProblem, Lines, MAX_LINE_BYTES, Request, Row, Shape, Stream,
    count_lines,
};
use crate::{Error, Problem, Result, Runtime};

/// How far into a file its first row must end.
const MAX_HEADER_BYTES: usize = 16 << 20;

/// Opens and closes a table that was copied from Markdown.
const FENCE: &[u8] = b"```";

pub(crate) struct Delimited {
    lines: Lines,
    head: Arc<TableHead>,
    /// How many lines come before those that are read.
    lines_before: u64,
}

impl Delimited {
    pub(crate) fn open(mut stream: Stream, format: Format, request: &Request) -> Result<Self> {
        let (path, options) = (stream.name.clone(), request.options);
        let mut most = BLOCK_BYTES / 8;
        let (start, Start { syntax, mut rows, extents }) = loop {
            let bytes = stream.peek(most as u64)?;
            check_is_text(&bytes, options).map_err(|problem| problem.in_file(&path))?;
            let is_whole = bytes.len() < most;
            let start = Start::of(&bytes, is_whole, format, request);
            match start.rows.len() {
                0 | 1 if !is_whole && most < MAX_HEADER_BYTES => most *= 8,
                ..SAMPLE_ROWS if !is_whole && most < BLOCK_BYTES => most *= 8,
                0 if !is_whole => return Err(InputProblem::RowTooLong(most).in_file(&path)),
                _ => break (bytes, start),
            }
        };
        let at = find_header(&rows, request);
        let first = extents.get(at).cloned().unwrap_or(start.len()..start.len());
        let (names, line) = (rows.drain(..).nth(at), 1 + count_lines(&start[..first.start]));
        let head = TableHead::new(names.unwrap_or_default(), line, request)
            .map_err(|problem| problem.in_table(options).in_file(&path))?;
        let header = first.start..if options.header { first.end } else { first.start };
        let written = &start[header.clone()];
        if !syntax.split(written, &mut Cells::default()) {
            return Err(InputProblem::UnclosedQuote.at(&path, line));
        }
        if !options.skip_invalid {
            request
                .validate(stream.encoding, written)
                .map_err(|problem| problem.at(&path, line))?;
        }
        let head = TableHead {
            row: String::from_utf8_lossy(written).into(),
            ends_in_crlf: start[first.end..].starts_with(b"\r\n"),
            needs_mark: !stream.is_plain_utf8,
            separator: syntax.separator,
            syntax,
            ..head
        };
        stream.bytes.read_exact(&mut vec![0; header.end]).map_err(Error::io("read", &path))?;
        let lines_before = count_lines(&start[..header.end]);
        Ok(Self { lines: Lines::new(stream), head: Arc::new(head), lines_before })
    }

    /// Makes a block of lines end where a row does. The file's last quote may still be open.
    fn end_at_row(&mut self, block: &mut Block) -> Result<()> {
        let (rows, mut more) = (&mut block.raw, Vec::new());
        let (mut seen, mut whole) = (0, 0);
        while self.head.syntax.scan(&rows[seen..], seen > 0, |end| whole = seen + end + 1) {
            if whole > 0 {
                self.lines.give_back(rows, whole);
                break;
            }
            if self.lines.read(&mut more)?.is_none() {
                break;
            }
            seen = rows.len();
            if seen + more.len() > MAX_LINE_BYTES {
                return Err(
                    InputProblem::RowTooLong(MAX_LINE_BYTES).at(&block.path, block.first_line)
                );
            }
            rows.append(&mut more);
        }
        Ok(())
    }

    /// A line that is too long is a row that is, and its number lacks the lines of the head.
    fn about_rows(&self, error: Error, path: &Path) -> Error {
        match error {
            Error::Data { place, problem: Problem::Input(InputProblem::LineTooLong(limit)) } => {
                let line = self.lines_before + place.line.unwrap_or(1);
                InputProblem::RowTooLong(limit).at(path, line)
            }
            other => other,
        }
    }
}

impl Blocks for Delimited {
    fn read(&mut self, block: &mut Block, request: &Request, _: &Runtime) -> Result<bool> {
        let read = self.lines.fill(block, Shape::Text).and_then(|has_rows| {
            block.first_line += self.lines_before;
            self.end_at_row(block).map(|()| has_rows)
        });
        self.head.describe(block, request);
        read.map_err(|error| self.about_rows(error, &block.path))
    }
}

pub(crate) fn count_records(rows: &[u8], head: &TableHead) -> u64 {
    head.syntax.records_in(rows).len() as u64
}

pub(crate) fn decode(block: &mut Block, head: &TableHead, request: &Request) -> Result<()> {
    let Block { raw, decoded, path, encoding, .. } = block;
    let (mut line, mut counted) = (block.first_line, 0);
    let (mut cells, mut json, expected) = (Cells::default(), Vec::new(), head.names.len());
    for extent in head.syntax.records_in(raw) {
        line += count_lines(&raw[std::mem::replace(&mut counted, extent.start)..extent.start]);
        // Rows may have been swallowed, so leaving this one out would not do.
        if !head.syntax.split(&raw[extent.clone()], &mut cells) {
            return Err(InputProblem::UnclosedQuote.at(path, line));
        }
        let (Cells { text, ends }, found) = (&cells, cells.ends.len());
        // Cells past the header may only be empty.
        let written = match ends[..expected.min(found)].last() == ends.last() {
            true => request.validate(*encoding, &raw[extent]),
            false => Err(InputProblem::TooManyFields { expected, found }),
        };
        match written {
            Ok(written) => {
                head.push(
                    Row::new(line, as_text(text), ends),
                    |_| false,
                    &mut json,
                    decoded,
                    request,
                );
                if request.keeps.own {
                    let (row, padding) = fitted(written, found, head, request);
                    decoded.set_row(row, std::iter::repeat_n(head.separator.into(), padding));
                }
            }
            Err(problem) => decoded.reject(problem.at(path, line), request)?,
        }
    }
    Ok(())
}

/// Added fields must fall under their names, so a row is then made as wide as the header. This
/// gives the row without its excess, and how many separators it lacks.
fn fitted<'a>(row: &'a str, width: usize, head: &TableHead, request: &Request) -> (&'a str, usize) {
    let adds = request.added_fields.is_some_and(|added| !added.is_empty());
    let wanted = if adds { head.names.len() } else { width };
    // The cells past the header are empty, so any separator there is one between cells.
    let kept = row.rsplitn(1 + width.saturating_sub(wanted), char::from(head.separator)).last();
    (kept.unwrap_or(row), wanted.saturating_sub(width))
}

/// The first rows of a file.
struct Start {
    syntax: Syntax,
    rows: Sample,
    extents: Vec<Range<usize>>,
}

impl Start {
    /// As the right separator cuts them. Unless the bytes are the whole file, their last row is cut.
    fn of(bytes: &[u8], is_whole: bool, format: Format, request: &Request) -> Self {
        let (has_quoting, is_fenced) = (request.options.quoting, bytes.starts_with(FENCE));
        let separators = if format == Format::Tsv { *b"\t,;" } else { *b",;\t" };
        let mut ways = Vec::from(separators.map(|separator| {
            let syntax = Syntax { separator, has_quoting, is_fenced };
            let mut cells = Cells::default();
            let whole =
                syntax.records_in(bytes).into_iter().filter(|it| is_whole || it.end < bytes.len());
            let rows = whole.map(|extent| {
                syntax.split(&bytes[extent.clone()], &mut cells);
                (cells.to_strings(), extent)
            });
            let (rows, extents) = rows.filter(|(row, _)| filled(row) > 0).take(SAMPLE_ROWS).unzip();
            Self { syntax, rows, extents }
        }));
        let samples = Vec::from_iter(ways.iter().map(|way| (way.syntax.separator, &way.rows)));
        let best = find_separator(&samples, request);
        ways.swap_remove(best)
    }
}

/// What divides text into rows and cells. General parsers cannot cut a stream between threads, and
/// let a stray quote swallow the rows after it.
#[derive(Clone, Copy, Default)]
pub(super) struct Syntax {
    separator: u8,
    has_quoting: bool,
    is_fenced: bool,
}

impl Syntax {
    /// Gives `ended` each line end that is outside quotes, and says whether a quote is left open.
    fn scan(self, bytes: &[u8], mut is_open: bool, mut ended: impl FnMut(usize)) -> bool {
        let mut after_quote = 0;
        for at in memchr3_iter(b'"', b'\n', b'\r', bytes) {
            match bytes[at] {
                b'"' if is_open => (is_open, after_quote) = (false, at + 1),
                // A quote opens a cell, or is the second of a pair. Any other is text.
                b'"' if self.has_quoting => {
                    is_open = at == after_quote
                        || [self.separator, b'\n', b'\r'].contains(&bytes[at - 1]);
                }
                b'\n' | b'\r' if !is_open => ended(at),
                _ => {}
            }
        }
        is_open
    }

    /// Where each record lies, without its line end.
    fn records_in(self, bytes: &[u8]) -> Vec<Range<usize>> {
        let (mut rows, mut start) = (Vec::new(), 0);
        self.scan(bytes, false, |end| rows.push(std::mem::replace(&mut start, end + 1)..end));
        rows.push(start..bytes.len());
        rows.retain(|row| !self.is_filler(&bytes[row.clone()]));
        rows
    }

    /// Whether it is no record, but a line of spaces or the edge of a block of Markdown.
    fn is_filler(self, row: &[u8]) -> bool {
        let is_name = |rest: &[u8]| rest.trim_ascii().iter().all(u8::is_ascii_alphabetic);
        let is_fence = self.is_fenced && row.trim_ascii().strip_prefix(FENCE).is_some_and(is_name);
        is_fence || (row.trim_ascii().is_empty() && !row.contains(&self.separator))
    }

    /// Cuts a row into cells, and says whether each that opens with a quote also ends with one.
    fn split(self, mut row: &[u8], Cells { text, ends }: &mut Cells) -> bool {
        let mut is_sound = true;
        text.clear();
        ends.clear();
        loop {
            let (start, is_quoted) = (text.len(), self.has_quoting && row.starts_with(b"\""));
            while is_quoted && let [b'"', inner @ ..] = row {
                let end = memchr(b'"', inner).unwrap_or(inner.len());
                // Two quotes stand for one.
                text.extend(&inner[..end + usize::from(inner.get(end + 1) == Some(&b'"'))]);
                is_sound &= end < inner.len();
                row = inner.get(end + 1..).unwrap_or_default();
            }
            let end = memchr(self.separator, row).unwrap_or(row.len());
            is_sound &= !is_quoted || end == 0;
            text.extend(&row[..end]);
            if self.has_quoting && has_guard(&text[start..]) {
                text.remove(start);
            }
            ends.push(text.len());
            let Some(rest) = row.get(end + 1..) else { return is_sound };
            row = rest;
        }
    }
}

/// Those of one row, end to end.
#[derive(Default)]
struct Cells {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    /// With U+FFFD for bytes that are not valid.
    fn to_strings(&self) -> Vec<String> {
        let extents = [0].iter().chain(&self.ends).zip(&self.ends);
        extents
            .map(|(&start, &end)| String::from_utf8_lossy(&self.text[start..end]).into())
            .collect()
    }
}
