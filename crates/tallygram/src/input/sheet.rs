//! Reads a CSV or TSV file whole, with all its columns, where nothing is known of their names.

use std::ops::Range;
use std::path::{Path, PathBuf};

use csv::{ByteRecord, StringRecord};

use super::InputProblem;
use super::block::check_is_text;
use super::header::{FENCE, HEADER_BYTES};
use super::table::{builder, quotes_are_closed};
use super::{Format, Input, InputOptions, Request, Skipped, Source, Stream, count_lines};
use crate::{Error, Result, Runtime};

/// How many rows decide the separator.
const SAMPLE_ROWS: usize = 50;

/// The rows of a table, from its header, if it has one. Titles and blank rows are left out.
pub(crate) struct Sheet {
    pub(crate) path: PathBuf,
    pub(crate) rows: Vec<SheetRow>,
    pub(crate) skipped: Skipped,
    /// Whether a row that cannot be used is left out, rather than an error.
    pub(crate) skips_invalid: bool,
    separator: u8,
    /// Those of all the rows, one row after another.
    cells: StringRecord,
}

pub(crate) struct SheetRow {
    pub(crate) line: u64,
    /// How many cells there are, up to the last that is filled.
    pub(crate) width: usize,
    cells: Range<usize>,
}

impl Input {
    /// Each file as a sheet.
    pub(crate) fn sheets(&self, runtime: &Runtime) -> impl Iterator<Item = Result<Sheet>> {
        self.sources.iter().map(|source| {
            let stream = open(source, &self.options, runtime)?;
            let options = InputOptions { encoding: stream.encoding, ..self.options.clone() };
            Sheet::parse(&stream.into_bytes()?, source.name(), &options)
        })
    }

    /// If every file is CSV or TSV, the names in the first row of the first one. A pipe is left
    /// unread, and has none.
    pub(crate) fn column_names(&self) -> Option<Vec<String>> {
        let format = |source: &Source| self.options.format_of(source);
        if !self.sources.iter().all(|source| matches!(format(source), Format::Csv | Format::Tsv)) {
            return None;
        }
        let names = || {
            let source = self.sources.first().filter(|source| source.size().is_some())?;
            let start =
                open(source, &self.options, &Runtime::default()).ok()?.peek(HEADER_BYTES).ok()?;
            // The last row may be cut short. Real faults are reported when the file is read.
            let lenient = InputOptions { skip_invalid: true, ..self.options.clone() };
            let (sheet, _) = Sheet::parse_until_fault(&start, source.name(), &lenient);
            sheet
                .rows
                .first()
                .map(|row| (0..row.width).map(|at| sheet.cell(row, at).to_owned()).collect())
        };
        Some(names().unwrap_or_default())
    }

    /// The field that holds a record's text.
    pub(crate) fn field(&self) -> &str {
        &self.options.field
    }
}

fn open(source: &Source, options: &InputOptions, runtime: &Runtime) -> Result<Stream> {
    let compression = options.compression_of(source);
    source.open(runtime)?.decompressed(compression)?.decoded(options.encoding)
}

impl Sheet {
    fn parse(bytes: &[u8], path: &Path, options: &InputOptions) -> Result<Self> {
        check_is_text(bytes).map_err(|problem| problem.in_file(path))?;
        let (sheet, outcome) = Self::parse_until_fault(bytes, path, options);
        outcome.map(|()| sheet)
    }

    fn parse_until_fault(bytes: &[u8], path: &Path, options: &InputOptions) -> (Self, Result<()>) {
        let request = Request::new(options);
        let (separator, skipped) = (find_separator(bytes, &request), Skipped::default());
        let (path, skips_invalid) = (path.to_owned(), options.skip_invalid);
        let mut sheet = Self {
            path,
            rows: Vec::new(),
            skipped,
            skips_invalid,
            separator,
            cells: StringRecord::new(),
        };
        let outcome = sheet.read_rows(bytes, &request);
        if bytes.starts_with(FENCE.as_bytes()) {
            let cells = &sheet.cells;
            sheet.rows.retain(|row| row.width > 1 || !cells[row.cells.start].starts_with(FENCE));
        }
        // A title fills one cell.
        let titles = sheet.rows.iter().position(|row| row.width > 1).unwrap_or(0);
        sheet.rows.drain(..titles);
        (sheet, outcome)
    }

    fn read_rows(&mut self, bytes: &[u8], request: &Request) -> Result<()> {
        let InputOptions { encoding, quoting, skip_invalid, .. } = *request.options;
        let mut reader = builder(self.separator, request).from_reader(bytes);
        let (mut record, mut start) = (ByteRecord::new(), reader.position().clone());
        while reader
            .read_byte_record(&mut record)
            .map_err(|e| Error::io("read", &self.path)(e.into()))?
        {
            let raw = &bytes[start.byte() as usize..reader.position().byte() as usize];
            let gap = raw.iter().take_while(|byte| b"\r\n".contains(byte)).count();
            let line = start.line() + count_lines(&raw[..gap]);
            start = reader.position().clone();
            if quoting && !quotes_are_closed(&raw[gap..], &record) {
                return Err(InputProblem::UnclosedQuote.at(&self.path, line));
            }
            let (first, mut width) = (self.cells.len(), 0);
            let pushed = record.iter().try_for_each(|cell| {
                let cell = encoding.validate(cell)?;
                let trimmed = cell.trim();
                self.cells.push_field(if trimmed.is_empty() { cell } else { trimmed });
                width = if trimmed.is_empty() { width } else { self.cells.len() - first };
                Ok::<_, InputProblem>(())
            });
            match pushed {
                Ok(()) if width == 0 => {}
                Ok(()) => self.rows.push(SheetRow { line, width, cells: first..self.cells.len() }),
                Err(_) if skip_invalid => self.skipped.invalid += 1,
                Err(problem) => return Err(problem.at(&self.path, line)),
            }
        }
        Ok(())
    }

    /// Without the spaces around it, unless it is nothing else. A missing cell is empty.
    pub(crate) fn cell(&self, row: &SheetRow, column: usize) -> &str {
        if column < row.cells.len() { &self.cells[row.cells.start + column] } else { "" }
    }

    /// The number in a cell, with a point or a comma before its fraction. Where either could
    /// separate thousands instead, that is an error.
    pub(crate) fn number(&self, cell: &str) -> Result<Option<f64>, InputProblem> {
        let may_group = |mark| {
            cell.split_once(mark).is_some_and(|(whole, rest): (&str, &str)| {
                (1..=3).contains(&whole.len())
                    && !whole.starts_with('0')
                    && rest.len() == 3
                    && whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit())
            })
        };
        // Semicolons are the sign of a country whose thousands are marked by a point.
        if may_group(',') || (self.separator == b';' && may_group('.')) {
            return Err(InputProblem::AmbiguousNumber(cell.to_owned()));
        }
        Ok(cell.parse().or_else(|_| cell.replacen(',', ".", 1).parse()).ok())
    }
}

/// The separator that splits the most rows. A tie goes to the one that is rarest within cells.
fn find_separator(bytes: &[u8], request: &Request) -> u8 {
    let rows_split = |&separator: &u8| {
        let rows = builder(separator, request).from_reader(bytes).into_byte_records();
        rows.take(SAMPLE_ROWS).flatten().filter(|row| row.len() > 1).count()
    };
    let best = [b',', b';', b'\t'].into_iter().max_by_key(rows_split);
    best.unwrap_or(b',')
}
