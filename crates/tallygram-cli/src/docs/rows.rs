//! Rows that are written as they come: between tabs, as a CSV or TSV file, as a workbook, or as JSON Lines.

use std::path::Path;

use tallygram::docs::{Id, Workbook};
use tallygram::input::{Format, Input};
use tallygram::records::names_workbook;
use tallygram::store::Output;
use tallygram::{Error, Problem, Result};

use crate::listing::{Cell, printable};
use crate::row::{push_count, push_json, push_number};
use crate::session::Session;

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// An id, or any other value that is JSON already.
    Id(Id<'a>),
    Text(&'a str),
    Count(usize),
    Number(f64),
    /// Terms, each with its part of a score.
    Parts(&'a [(&'a str, f64)]),
    Missing,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// For people and for `cut`.
    Plain,
    /// For spreadsheets, with this separator.
    Table(u8),
    Workbook,
    Json,
}

pub struct Rows {
    pub output: Output,
    style: Style,
    /// For JSON, each with its quotes and colon.
    keys: Vec<String>,
    buffer: Vec<u8>,
    workbook: Workbook,
    needs_mark: bool,
}

impl Rows {
    /// The file's name says its format.
    pub fn create<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
        session: &Session,
    ) -> Result<Self> {
        let refused =
            || Err(Error::option("output", "rows are written as .csv, .tsv, .xlsx or .jsonl"));
        let style = match Format::of_path(path) {
            _ if path.extension().is_some_and(|e| e.eq_ignore_ascii_case("xlsx")) => {
                Style::Workbook
            }
            _ if names_workbook(path) => return refused(),
            Format::JsonLines => Style::Json,
            Format::Text if session.wants_json() => Style::Json,
            Format::Text => Style::Plain,
            Format::Csv => Style::Table(b','),
            Format::Tsv => Style::Table(b'\t'),
            _ => return refused(),
        };
        let output = Output::create_compressed(path, inputs)?;
        let (keys, buffer, workbook) = Default::default();
        Ok(Self { output, style, keys, buffer, workbook, needs_mark: false })
    }

    /// A spreadsheet that saved a table with a byte-order mark, or in another encoding, takes a
    /// table for UTF-8 only if it has the mark.
    pub fn marked_like<'a>(self, inputs: impl IntoIterator<Item = &'a Input>) -> Self {
        let is_table = matches!(self.style, Style::Table(_));
        Self { needs_mark: is_table && inputs.into_iter().any(Input::has_marked_table), ..self }
    }

    /// Whether the rows are for people, and not for programs or spreadsheets.
    pub fn is_plain(&self) -> bool {
        self.style == Style::Plain
    }

    pub fn is_json(&self) -> bool {
        self.style == Style::Json
    }

    pub fn start(&mut self, headings: &[&str]) -> Result<()> {
        self.buffer.extend(if self.needs_mark { "\u{feff}" } else { "" }.as_bytes());
        if self.style != Style::Json {
            return self.push(headings.iter().map(|heading| Value::Text(heading)));
        }
        self.keys.extend(headings.iter().map(|&name| format!("{}:", serde_json::json!(name))));
        Ok(())
    }

    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<()> {
        if self.style == Style::Workbook {
            let pushed =
                values.into_iter().try_for_each(|value| push_cell(&mut self.workbook, value));
            self.workbook.end_row();
            return pushed.map_err(|problem| problem.in_file(self.output.name()));
        }
        for (at, value) in values.into_iter().enumerate() {
            match self.style {
                Style::Json => {
                    self.buffer.push(if at == 0 { b'{' } else { b',' });
                    self.buffer.extend_from_slice(self.keys[at].as_bytes());
                    self.push_as_json(value);
                }
                style => {
                    let separator = if let Style::Table(byte) = style { byte } else { b'\t' };
                    self.buffer.extend((at > 0).then_some(separator));
                    self.push_as_text(value);
                }
            }
        }
        self.push_line(if self.style == Style::Json { "}" } else { "" })
    }

    /// Appends text as it is, and ends the line.
    pub fn push_line(&mut self, text: &str) -> Result<()> {
        if self.style == Style::Workbook {
            return Err(Error::option("output", "these lines are text, which a workbook is not"));
        }
        self.buffer.extend_from_slice(text.as_bytes());
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER_BYTES {
            self.output.write(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self, session: &Session) -> Result<()> {
        session.clear_progress();
        self.output.write(&self.buffer)?;
        if self.style == Style::Workbook {
            self.workbook.write(&mut self.output)?;
        }
        self.output.finish()
    }

    fn push_as_json(&mut self, value: Value) {
        let out = &mut self.buffer;
        match value {
            Value::Id(id) => id.push_json(out),
            Value::Text(text) => push_json(out, text),
            Value::Count(count) => push_count(out, count as u64),
            Value::Number(number) => push_json(out, number),
            Value::Parts(parts) => {
                let parts = parts.iter().map(|&(term, part)| (term.to_owned(), part.into()));
                push_json(out, serde_json::Map::from_iter(parts));
            }
            Value::Missing => out.extend_from_slice(b"null"),
        }
    }

    fn push_as_text(&mut self, value: Value) {
        match value {
            Value::Missing | Value::Id(Id::Json("null")) => {}
            Value::Id(id) => self.push_text(&id.text()),
            Value::Text(text) => self.push_text(text),
            Value::Count(count) => push_count(&mut self.buffer, count as u64),
            Value::Number(number) if self.style == Style::Plain => {
                self.buffer.extend_from_slice(Cell::Number(number).shown().as_bytes());
            }
            Value::Number(number) => push_number(&mut self.buffer, number),
            Value::Parts(parts) => self.push_text(&listed(parts)),
        }
    }

    fn push_text(&mut self, text: &str) {
        if self.style == Style::Plain {
            return self.buffer.extend_from_slice(printable(text).as_bytes());
        }
        let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_amount(text);
        let is_quoted =
            text.bytes().any(|b| matches!(b, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r'));
        let (quote, guard) = (is_quoted.then_some(b'"'), is_formula.then_some(b'\''));
        self.buffer.extend(quote.into_iter().chain(guard));
        for (at, piece) in text.split('"').enumerate() {
            self.buffer.extend_from_slice(if at > 0 { b"\"\"" } else { b"" });
            self.buffer.extend_from_slice(piece.as_bytes());
        }
        self.buffer.extend(quote);
    }
}

fn push_cell(workbook: &mut Workbook, value: Value) -> Result<(), Problem> {
    match value {
        Value::Missing | Value::Id(Id::Json("null")) => workbook.push_text(""),
        Value::Id(Id::Row(row)) => workbook.push_number(row as f64),
        Value::Id(id @ Id::Json(json)) => match json.parse::<f64>() {
            // A spreadsheet keeps 15 digits, and would round a longer id.
            Ok(number) if number.abs() < 1e15 => workbook.push_number(number),
            _ => workbook.push_text(&id.text()),
        },
        Value::Text(text) => workbook.push_text(text),
        Value::Count(count) => workbook.push_number(count as f64),
        Value::Number(number) => workbook.push_number(number),
        Value::Parts(parts) => workbook.push_text(&listed(parts)),
    }
}

fn listed(parts: &[(&str, f64)]) -> String {
    Vec::from_iter(parts.iter().map(|(term, part)| format!("{term} {part:.3}"))).join(", ")
}

/// Whether it is a number, however a spreadsheet writes one: `-1,50`, `-1,234.5` or `+5%`.
fn is_amount(text: &str) -> bool {
    let digits = text.strip_suffix('%').unwrap_or(text).replace([',', '.'], "");
    digits.parse().is_ok_and(f64::is_finite)
}
