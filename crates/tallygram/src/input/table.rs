//! Reads CSV and TSV.

use std::io::{self, Read};
use std::sync::Arc;

use csv::ByteRecord;

use super::reader::Request;
use super::{Block, Format, MAX_LINE_BYTES, Shape, Stream};
use crate::{Error, Problem, Result};

/// How far into a file its header is looked for. Spreadsheets may put a title above it.
pub(super) const HEADER_BYTES: u64 = 256 << 10;
const HEADER_ROWS: usize = 10;

pub(super) struct TableRows {
    reader: csv::Reader<Remembering>,
    row: ByteRecord,
    header: Header,
    head: Arc<TableHead>,
}

/// How a table is written.
#[derive(Default)]
pub(crate) struct TableHead {
    pub(crate) names: Vec<String>,
    /// The header as it was written, without its line end. An empty file has none.
    pub(crate) row: String,
    pub(crate) separator: u8,
    pub(crate) ends_in_crlf: bool,
}

#[derive(Default)]
struct Header {
    names: Vec<String>,
    text_column: usize,
    id_column: Option<usize>,
    /// The rows that are still to be passed over: any title, and the header itself.
    rows: usize,
}

impl TableRows {
    pub(super) fn open(mut stream: Stream, format: Format, request: &Request) -> Result<Self> {
        let start = stream.peek(HEADER_BYTES)?;
        let separators = if format == Format::Tsv { b"\t,;" } else { b",;\t" };
        let (separator, header) = find_header(&start, separators, request)
            .map_err(|problem| problem.in_file(&stream.name))?;
        let bytes = Remembering { inner: stream.bytes, seen: Vec::new(), forgotten: 0 };
        let reader = builder(separator, request).from_reader(bytes);
        let head = Arc::new(TableHead::of(&start, separator, &header, request));
        Ok(Self { reader, row: ByteRecord::new(), header, head })
    }

    pub(super) fn read(&mut self, block: &mut Block, request: &Request) -> Result<()> {
        block.decoded.shape = Shape::Table(self.head.clone());
        let offset = self.reader.position().byte();
        self.reader.get_mut().forget_before(offset);
        while !block.decoded.is_full() {
            let start = self.reader.position().clone();
            let read = self.reader.read_byte_record(&mut self.row);
            if !read.map_err(|error| Error::io("read", &block.path)(error.into()))? {
                break;
            }
            if self.header.rows > 0 {
                self.header.rows -= 1;
                continue;
            }
            let raw = self.reader.get_ref().between(start.byte(), self.reader.position().byte());
            // The parser counts a row from the end of the one before it.
            let gap = raw.iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let line = start.line() + super::lines::count_lines(&raw[..gap]);
            if request.options.quoting && !quotes_are_closed(&raw[gap..], &self.row) {
                return Err(Problem::UnclosedQuote.at(&block.path, line));
            }
            match self.cells(request) {
                Ok(cells) => {
                    let fields =
                        if request.keeps.json { self.as_json(&cells) } else { String::new() };
                    block.decoded.push(cells.get(self.header.text_column).copied(), &fields);
                    if cells.iter().all(|cell| cell.trim().is_empty()) {
                        block.decoded.labels.void_last();
                    } else if let Some(column) = self.header.id_column {
                        let id = cells.get(column).map_or("", |cell| cell.trim());
                        block.decoded.labels.name_last(&quoted(id));
                    }
                    if request.keeps.own {
                        self.keep_row(without_line_ends(raw), block, request);
                    }
                }
                Err(problem) => block.decoded.reject(problem.at(&block.path, line), request)?,
            }
        }
        Ok(())
    }

    /// Added fields must fall under their names, so a row is then made as wide as the header.
    fn keep_row(&self, raw: &[u8], block: &mut Block, request: &Request) {
        let (row, separator) = (String::from_utf8_lossy(raw), char::from(self.head.separator));
        let adds = request.added_fields.is_some_and(|added| !added.is_empty());
        let (mut row, mut width) = (&*row, self.row.len());
        let wanted = if adds { self.header.names.len() } else { width };
        while width > wanted {
            // The cells past the header are empty, so any separator here is one between cells.
            (row, width) = (row.rsplit_once(separator).map_or(row, |(rest, _)| rest), width - 1);
        }
        block.decoded.set_row(row, std::iter::repeat_n(separator, wanted - width));
    }

    fn cells(&self, request: &Request) -> Result<Vec<&str>, Problem> {
        let expected = self.header.names.len();
        if self.row.iter().skip(expected).any(|cell| !cell.is_empty()) {
            return Err(Problem::TooManyFields { expected, found: self.row.len() });
        }
        let encoding = request.options.encoding;
        let cells = self.row.iter().map(|cell| encoding.validate(cell));
        cells.collect::<Option<_>>().ok_or(Problem::InvalidEncoding(encoding.name()))
    }

    fn as_json(&self, cells: &[&str]) -> String {
        let pairs =
            self.header.names.iter().zip(cells).filter(|(n, c)| !(n.is_empty() && c.is_empty()));
        let pairs: Vec<_> = pairs.map(|(name, cell)| quoted(name) + ":" + &quoted(cell)).collect();
        format!("{{{}}}", pairs.join(","))
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string can be written to memory")
}

impl TableHead {
    fn of(start: &[u8], separator: u8, header: &Header, request: &Request) -> Self {
        let (mut reader, mut row) =
            (builder(separator, request).from_reader(start), ByteRecord::new());
        let mut extent = 0..0;
        for _ in 0..header.rows {
            _ = reader.read_byte_record(&mut row);
            extent = extent.end..reader.position().byte() as usize;
        }
        // The parser may stop between the two.
        let mut line_end = start.windows(2).skip(extent.end.saturating_sub(2)).take(2);
        Self {
            names: header.names.clone(),
            ends_in_crlf: line_end.any(|pair| pair == b"\r\n"),
            row: String::from_utf8_lossy(without_line_ends(&start[extent])).into_owned(),
            separator,
        }
    }
}

fn without_line_ends(mut row: &[u8]) -> &[u8] {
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

/// The first row that, under one of the separators, names the column of text.
fn find_header(
    start: &[u8],
    separators: &[u8; 3],
    request: &Request,
) -> Result<(u8, Header), Problem> {
    if start.trim_ascii().is_empty() {
        return Ok((separators[0], Header::default()));
    }
    let mut readers = separators.map(|separator| builder(separator, request).from_reader(start));
    let mut widest = Vec::new();
    for rows in 1..=HEADER_ROWS {
        for (reader, &separator) in readers.iter_mut().zip(separators) {
            let Some(Ok(row)) = reader.byte_records().next() else { continue };
            let names: Vec<_> =
                row.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
            match request.column_among(&names) {
                // A title fills one cell, so a wider row above this one was the real header.
                Ok(text_column) if rows == 1 || filled(&widest) < filled(&names).min(2) => {
                    let id_column = request.id_column_among(&names);
                    return Ok((separator, Header { names, text_column, id_column, rows }));
                }
                Err(clash @ Problem::FieldClash(_)) if rows == 1 => return Err(clash),
                _ if filled(&widest) < filled(&names).min(2) => widest = names,
                _ => {}
            }
        }
    }
    Err(request.not_among(&widest))
}

fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| !name.trim().is_empty()).count()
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
}

impl Remembering {
    fn between(&self, start: u64, end: u64) -> &[u8] {
        &self.seen[(start - self.forgotten) as usize..(end - self.forgotten) as usize]
    }

    fn forget_before(&mut self, offset: u64) {
        self.seen.drain(..(offset - self.forgotten) as usize);
        self.forgotten = offset;
    }
}

impl Read for Remembering {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.seen.len() > MAX_LINE_BYTES {
            return Err(io::Error::other(Problem::LineTooLong(MAX_LINE_BYTES)));
        }
        self.inner.read(buffer).inspect(|&count| self.seen.extend_from_slice(&buffer[..count]))
    }
}
