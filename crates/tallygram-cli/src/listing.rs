//! Rows that are written once and shown either as aligned columns or as JSON Lines.

use std::borrow::Cow;
use std::fmt::Write;

use indicatif::HumanCount;
use tallygram::Result;
use tallygram::Summary;
use tallygram::Value;
use tallygram::store::Output;
use unicode_width::UnicodeWidthStr;

use crate::row::push_json;
use crate::session::Session;

/// A label longer than this pushes its own row out of line, rather than widening every row.
const MAX_WIDTH: usize = 60;
/// Whole numbers up to here are exact.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;
const WRITE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    Text(&'a str),
    /// Shown without a fraction if it has none.
    Count(f64),
    Number(f64),
    /// A probability in a grid, where room is short.
    Brief(f64),
    /// A fraction, which only the text shows as a percentage.
    Percent(f64),
    Missing,
}

impl Cell<'_> {
    fn whole(self) -> Option<u64> {
        match self {
            Self::Count(n) if n.fract() == 0.0 && n <= MAX_WHOLE => Some(n as u64),
            _ => None,
        }
    }

    pub fn shown(self) -> String {
        let mut text = String::new();
        self.push_shown(&mut text);
        text
    }

    pub fn push_shown(self, text: &mut String) {
        let _ = match (self, self.whole()) {
            (_, Some(whole @ ..1000)) => text.write_str(itoa::Buffer::new().format(whole)),
            (_, Some(whole)) => write!(text, "{}", HumanCount(whole)),
            (Self::Text(label), _) => text.write_str(&printable(label)),
            (Self::Number(0.0) | Self::Brief(0.0), _) => text.write_str("0"),
            (Self::Brief(x), _) => write!(text, "{x:.3}"),
            (Self::Count(x), _) if (1e-3..1e9).contains(&x) => {
                text.write_str(format!("{x:.6}").trim_end_matches('0').trim_end_matches('.'))
            }
            (Self::Number(x), _) if (1e-3..1e9).contains(&x.abs()) => push_six_places(x, text),
            (Self::Count(x) | Self::Number(x), _) => write!(text, "{x:.3e}"),
            (Self::Percent(x), _) => write!(text, "{:.2}%", 100.0 * x),
            (Self::Missing, _) => text.write_str("-"),
        };
    }

    pub fn json(self) -> Value {
        match (self, self.whole()) {
            (_, Some(whole)) => whole.into(),
            (Self::Text(text), _) => text.into(),
            (Self::Count(x) | Self::Number(x) | Self::Brief(x) | Self::Percent(x), _) => x.into(),
            (Self::Missing, _) => Value::Null,
        }
    }
}

/// As `{x:.6}` does, which is several times slower, and is needed only near a tie.
fn push_six_places(x: f64, text: &mut String) -> std::fmt::Result {
    let millionths = (x * 1e6 + 0.5) as u32;
    if !(0.0..1000.0).contains(&x) || (x * 1e6 - f64::from(millionths)).abs() > 0.499 {
        return write!(text, "{x:.6}");
    }
    text.push_str(itoa::Buffer::new().format(millionths / 1_000_000));
    text.push('.');
    text.write_str(&itoa::Buffer::new().format(1_000_000 + millionths % 1_000_000)[1..])
}

pub trait WithCells {
    /// A fact that is shown as it would be in a listing.
    fn cell(&mut self, key: &str, cell: Cell) -> &mut Self;
}

impl WithCells for Summary {
    fn cell(&mut self, key: &str, cell: Cell) -> &mut Self {
        self.add(key, cell.json(), cell.shown())
    }
}

/// With escapes for the characters that would steer a terminal, or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    let escaped = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escaped).collect()
}

pub struct Listing<'a, R> {
    headings: Vec<&'a str>,
    rows: R,
}

impl<'a, 'c, R: IntoIterator<Item: IntoIterator<Item = Cell<'c>>>> Listing<'a, R> {
    /// In JSON, a heading is a key, with `_` for each space and hyphen.
    pub fn new(headings: impl IntoIterator<Item = &'a str>, rows: R) -> Self {
        Self { headings: Vec::from_iter(headings), rows }
    }

    pub fn print(self, session: &Session) -> Result<()> {
        session.clear_progress();
        if session.wants_json() { self.print_objects("", "\n") } else { self.print_columns() }
    }

    /// Prints the rows under a summary. In JSON they are its array `key`.
    pub fn print_under(self, summary: &mut Summary, key: &str, session: &Session) -> Result<()> {
        if !session.wants_json() {
            session.print(summary.line("", ""))?;
            return self.print(session);
        }
        session.clear_progress();
        let whole = crate::session::json_line(summary.fact(key, Value::List(Vec::new())));
        let (before, after) = whole.split_at(whole.rfind(']').unwrap_or(0));
        Output::stdout().write(before.as_bytes())?;
        self.print_objects(",", "")?;
        Output::stdout().write(after.as_bytes())
    }

    fn print_objects(self, between: &str, after_each: &str) -> Result<()> {
        let key = |heading: &&str| {
            format!("{}:", serde_json::Value::from(heading.replace([' ', '-'], "_")))
        };
        let (keys, mut text) = (Vec::from_iter(self.headings.iter().map(key)), Vec::new());
        for (index, row) in self.rows.into_iter().enumerate() {
            text.extend_from_slice(if index > 0 { between } else { "" }.as_bytes());
            for (column, (key, cell)) in keys.iter().zip(row).enumerate() {
                text.push(if column == 0 { b'{' } else { b',' });
                text.extend_from_slice(key.as_bytes());
                match cell {
                    Cell::Text(label) => push_json(&mut text, label),
                    number => push_json(&mut text, number.json()),
                }
            }
            text.push(b'}');
            text.extend_from_slice(after_each.as_bytes());
            write_if_full(&mut text)?;
        }
        Output::stdout().write(&text)
    }

    /// Text lines up on the left, and numbers on the right.
    fn print_columns(self) -> Result<()> {
        let mut columns = Vec::from_iter(self.headings.iter().map(|heading| Column::new(heading)));
        let mut lines = 1;
        for row in self.rows {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
            lines += 1;
        }
        let (mut cells, mut text) = (Vec::from_iter(columns.iter().map(Column::cells)), Vec::new());
        for _ in 0..lines {
            for (column, cells) in columns.iter().zip(&mut cells) {
                let (cell, width) = cells.next().unwrap_or_default();
                let padding = column.width - width;
                let (before, after) = if column.is_text { (0, padding) } else { (padding, 0) };
                text.resize(text.len() + before, b' ');
                text.extend_from_slice(cell.as_bytes());
                text.resize(text.len() + after + 2, b' ');
            }
            while text.pop_if(|byte| *byte == b' ').is_some() {}
            text.push(b'\n');
            write_if_full(&mut text)?;
        }
        Output::stdout().write(&text)
    }
}

fn write_if_full(text: &mut Vec<u8>) -> Result<()> {
    if text.len() >= WRITE_BYTES {
        Output::stdout().write(text)?;
        text.clear();
    }
    Ok(())
}

/// A column's cells as they are shown. A run of equal ones, as ranked counts have, is kept once.
struct Column<'a> {
    text: String,
    runs: Vec<Run>,
    latest: Option<Cell<'a>>,
    width: usize,
    is_text: bool,
}

struct Run {
    bytes: usize,
    cells: u16,
    width: u8,
}

impl<'a> Column<'a> {
    fn new(heading: &str) -> Self {
        let mut column =
            Self { text: String::new(), runs: Vec::new(), latest: None, width: 0, is_text: true };
        column.start_run(Cell::Text(heading));
        column
    }

    fn push(&mut self, cell: Cell<'a>) {
        match (self.latest.replace(cell), self.runs.last_mut()) {
            (Some(latest), Some(run)) if latest == cell && run.cells < u16::MAX => run.cells += 1,
            (Some(_), _) => self.start_run(cell),
            (None, _) => {
                self.is_text = matches!(cell, Cell::Text(_));
                self.start_run(cell);
            }
        }
    }

    fn start_run(&mut self, cell: Cell) {
        let start = self.text.len();
        cell.push_shown(&mut self.text);
        let shown = &self.text[start..];
        let width = if shown.is_ascii() { shown.len() } else { shown.width() }.min(MAX_WIDTH);
        self.width = self.width.max(width);
        self.runs.push(Run { bytes: shown.len(), cells: 1, width: width as u8 });
    }

    /// Each with its width, from the heading down.
    fn cells(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut rest = self.text.as_str();
        self.runs.iter().flat_map(move |run| {
            let (cell, later) = rest.split_at(run.bytes);
            rest = later;
            std::iter::repeat_n((cell, run.width.into()), run.cells.into())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn six_places_are_those_of_the_standard_library() {
        let ties = (0..20_000).map(|n| (f64::from(n) * 49_999.0 + 1000.5) / 1e6);
        for x in ties.flat_map(|x| [x, x.next_up(), x.sqrt(), -x]).chain([0.9999996, 999.9999996]) {
            assert_eq!(Cell::Number(x).shown(), format!("{x:.6}"));
        }
    }
}
