//! Reads CSV and TSV.

use std::io::{self, Read};
use std::sync::Arc;

use csv::ByteRecord;

use super::InputProblem;
use super::block::{HUGE_BYTES, check_is_text};
use super::header::{FENCE, HEADER_BYTES};
use super::{Block, Encoding, Format, MAX_LINE_BYTES, Request, Shape, Stream, TableHead};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct TableRows {
    reader: csv::Reader<Remembering>,
    row: ByteRecord,
    head: Arc<TableHead>,
    encoding: Encoding,
    /// The rows of the head that are still to be passed over.
    rows_to_pass: usize,
    json_keys: Vec<String>,
}

impl TableRows {
    pub(super) fn open(mut stream: Stream, format: Format, request: &Request) -> Result<Self> {
        let start = stream.peek(HEADER_BYTES)?;
        check_is_text(&start).map_err(|problem| problem.in_file(&stream.name))?;
        let head = TableHead::find(&start, &stream, format, request)?;
        let bytes =
            Remembering { inner: stream.bytes, seen: Vec::new(), forgotten: 0, row_start: 0 };
        Ok(Self {
            reader: builder(head.separator, request)
                .buffer_capacity(BUFFER_BYTES)
                .from_reader(bytes),
            row: ByteRecord::new(),
            encoding: stream.encoding,
            rows_to_pass: head.rows,
            json_keys: head.json_keys(),
            head: Arc::new(head),
        })
    }

    pub(super) fn read(&mut self, block: &mut Block, request: &Request) -> Result<()> {
        block.decoded.shape = Shape::Table(self.head.clone());
        let mut json = Vec::new();
        while !block.decoded.is_full() {
            let start = self.reader.position().clone();
            self.reader.get_mut().forget_before(start.byte());
            match self.reader.read_byte_record(&mut self.row).map_err(csv::Error::into_kind) {
                Ok(true) => {}
                Ok(false) => break,
                Err(csv::ErrorKind::Io(error)) if error.kind() != io::ErrorKind::FileTooLarge => {
                    return Err(Error::io("read", &block.path)(error));
                }
                // The parser itself refuses nothing.
                Err(_) => {
                    return Err(
                        InputProblem::RowTooLong(MAX_LINE_BYTES).at(&block.path, start.line())
                    );
                }
            }
            let raw = self.reader.get_ref().between(start.byte(), self.reader.position().byte());
            // The parser counts a row from the end of the one before it.
            let gap = raw.iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let line = || start.line() + super::count_lines(&raw[..gap]);
            let is_title = self.rows_to_pass > 1;
            if request.options.quoting && !is_title && !quotes_are_closed(&raw[gap..], &self.row) {
                return Err(InputProblem::UnclosedQuote.at(&block.path, line()));
            }
            if self.rows_to_pass > 0 {
                self.rows_to_pass -= 1;
                continue;
            }
            if self.is_filler(raw) {
                continue;
            }
            match self.checked(without_line_ends(raw)) {
                Ok(written) => {
                    self.push_record(&mut json, block, request);
                    if request.keeps.own {
                        self.keep_row(written, block, request);
                    }
                }
                Err(problem) => block.decoded.reject(problem.at(&block.path, line()), request)?,
            }
        }
        if self.row.as_slice().len() > HUGE_BYTES {
            let end = self.reader.position().byte();
            self.row = ByteRecord::new();
            self.reader.get_mut().forget_before(end);
            self.reader.get_mut().seen.shrink_to_fit();
        }
        Ok(())
    }

    /// Whether it is no record, but a line of spaces or the end of a block of Markdown.
    fn is_filler(&self, raw: &[u8]) -> bool {
        self.row.len() == 1
            && (raw.trim_ascii().is_empty()
                || (self.head.is_fenced && raw.trim_ascii() == FENCE.as_bytes()))
    }

    /// The current row as it was written, if it is text and fits under the header.
    fn checked<'a>(&self, raw: &'a [u8]) -> Result<&'a str, InputProblem> {
        let expected = self.head.names.len();
        if self.row.len() > expected && self.row.iter().skip(expected).any(|cell| !cell.is_empty())
        {
            return Err(InputProblem::TooManyFields { expected, found: self.row.len() });
        }
        self.encoding.validate(raw)
    }

    fn push_record(&self, json: &mut Vec<u8>, block: &mut Block, request: &Request) {
        let cells = as_text(self.row.as_slice());
        let cell = |column| self.row.range(column).map(|extent| &cells[extent]);
        json.clear();
        if request.keeps.json {
            json.push(b'{');
            let named = self.head.names.iter().zip(&self.json_keys);
            for ((name, key), cell) in named.zip((0..).map_while(cell)) {
                if !(name.is_empty() && cell.is_empty()) {
                    json.extend((json.len() > 1).then_some(b','));
                    json.extend(key.as_bytes());
                    push_quoted(cell, json);
                }
            }
            json.push(b'}');
        }
        block.decoded.push(cell(self.head.text_column), as_text(json));
        if cells.trim_start().is_empty() {
            block.decoded.labels.void_last();
        } else if let Some(column) = self.head.id_column {
            json.clear();
            push_quoted(cell(column).unwrap_or_default().trim(), json);
            block.decoded.labels.name_last(as_text(json));
        }
    }

    /// Added fields must fall under their names, so a row is then made as wide as the header.
    fn keep_row(&self, row: &str, block: &mut Block, request: &Request) {
        let separator = char::from(self.head.separator);
        let adds = request.added_fields.is_some_and(|added| !added.is_empty());
        let (mut row, mut width) = (row, self.row.len());
        let wanted = if adds { self.head.names.len() } else { width };
        while width > wanted {
            // The cells past the header are empty, so any separator here is one between cells.
            (row, width) = (row.rsplit_once(separator).map_or(row, |(rest, _)| rest), width - 1);
        }
        block.decoded.set_row(row, std::iter::repeat_n(separator, wanted - width));
    }
}

fn push_quoted(text: &str, json: &mut Vec<u8>) {
    serde_json::to_writer(json, text).expect("a string can be written to memory");
}

fn as_text(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).expect("it differs from valid text only in ASCII")
}

pub(super) fn without_line_ends(mut row: &[u8]) -> &[u8] {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = row {
        row = rest;
    }
    row
}

pub(super) fn builder(separator: u8, request: &Request) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).quoting(request.options.quoting);
    builder
}

/// The parser lets a stray quote swallow the rows after it, or drops the quote. A row is sound
/// if each field that opens with a quote is as long as it would be when quoted properly.
pub(super) fn quotes_are_closed(raw: &[u8], row: &ByteRecord) -> bool {
    let mut start = 0;
    row.iter().all(|cell| {
        let quoted = raw.get(start) == Some(&b'"');
        let quotes = if quoted { 2 + memchr::memchr_iter(b'"', cell).count() } else { 0 };
        let end = start + cell.len() + quotes;
        let field = raw.get(start..end);
        start = end + 1;
        !quoted || field.is_some_and(|field| field.ends_with(b"\""))
    })
}

/// Keeps what the parser has read, so that a row can be seen as it was written.
struct Remembering {
    inner: Box<dyn Read + Send>,
    seen: Vec<u8>,
    forgotten: u64,
    row_start: u64,
}

impl Remembering {
    fn between(&self, start: u64, end: u64) -> &[u8] {
        &self.seen[(start - self.forgotten) as usize..(end - self.forgotten) as usize]
    }

    fn forget_before(&mut self, offset: u64) {
        let done = (offset - self.forgotten) as usize;
        // What is kept is moved, so it must be the smaller part.
        if done > self.seen.len() / 2 {
            self.seen.drain(..done);
            self.forgotten = offset;
        }
        self.row_start = offset;
    }
}

impl Read for Remembering {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = MAX_LINE_BYTES - (self.seen.len() - (self.row_start - self.forgotten) as usize);
        if room == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let length = buffer.len().min(room);
        self.inner
            .read(&mut buffer[..length])
            .inspect(|&count| self.seen.extend_from_slice(&buffer[..count]))
    }
}
