//! Rows that are written once and shown either as aligned columns or as JSON Lines.

use std::borrow::Cow;

use indicatif::HumanCount;
use serde_json::{Map, Value};
use tallygram::Result;
use tallygram::store::Output;
use unicode_width::UnicodeWidthStr;

use crate::report::Report;
use crate::session::Session;

/// A label longer than this pushes its own row out of line, rather than widening every row.
const MAX_WIDTH: usize = 60;
/// Whole numbers up to here are exact.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy)]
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
        match (self, self.whole()) {
            (_, Some(whole)) => HumanCount(whole).to_string(),
            (Self::Text(text), _) => printable(text).into_owned(),
            (Self::Number(0.0) | Self::Brief(0.0), _) => "0".to_owned(),
            (Self::Brief(x), _) => format!("{x:.3}"),
            (Self::Count(x), _) if (1e-3..1e9).contains(&x) => {
                format!("{x:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            (Self::Number(x), _) if (1e-3..1e9).contains(&x.abs()) => format!("{x:.6}"),
            (Self::Count(x) | Self::Number(x), _) => format!("{x:.3e}"),
            (Self::Percent(x), _) => format!("{:.2}%", 100.0 * x),
            (Self::Missing, _) => "-".to_owned(),
        }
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

impl Report {
    /// A fact that is shown as it would be in a listing.
    pub fn cell(&mut self, key: &str, cell: Cell) -> &mut Self {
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

pub struct Listing<'a> {
    headings: Vec<&'a str>,
    rows: Vec<Vec<Cell<'a>>>,
}

impl<'a> Listing<'a> {
    /// In JSON, a heading is a key, with `_` for each space and hyphen.
    pub fn new(
        headings: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item: Into<Vec<Cell<'a>>>>,
    ) -> Self {
        Self {
            headings: Vec::from_iter(headings),
            rows: rows.into_iter().map(Into::into).collect(),
        }
    }

    pub fn print(&self, session: &Session) -> Result<()> {
        let lines = || self.objects().map(|object| format!("{object}\n")).collect();
        let shown: String = if session.wants_json() { lines() } else { self.columns() };
        session.clear_progress();
        Output::stdout().write(shown.as_bytes())
    }

    /// Prints the rows under a summary. In JSON they are its array `key`.
    pub fn print_under(&self, summary: &mut Report, key: &str, session: &Session) -> Result<()> {
        if session.wants_json() {
            return session.print(summary.json(key, Value::from_iter(self.objects())));
        }
        session.print(summary.line("", ""))?;
        self.print(session)
    }

    fn objects(&self) -> impl Iterator<Item = Value> {
        let keys =
            Vec::from_iter(self.headings.iter().map(|heading| heading.replace([' ', '-'], "_")));
        self.rows.iter().map(move |row| {
            Map::from_iter(keys.iter().cloned().zip(row.iter().map(|cell| cell.json()))).into()
        })
    }

    /// Text lines up on the left, and numbers on the right.
    fn columns(&self) -> String {
        let headings = Vec::from_iter(self.headings.iter().map(|&heading| Cell::Text(heading)));
        let shown = |row: &Vec<Cell>| Vec::from_iter(row.iter().map(|cell| cell.shown()));
        let lines = Vec::from_iter([&headings].into_iter().chain(&self.rows).map(shown));
        let width = |column: usize| {
            lines.iter().map(|line| line[column].width()).max().unwrap_or(0).min(MAX_WIDTH)
        };
        let widths = Vec::from_iter((0..headings.len()).map(width));
        let kinds = self.rows.first().unwrap_or(&headings);
        let mut text = String::new();
        for line in &lines {
            for ((cell, width), kind) in line.iter().zip(&widths).zip(kinds) {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                let is_text = matches!(kind, Cell::Text(_));
                text.extend(if is_text { [cell, &padding, "  "] } else { [&padding, cell, "  "] });
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }
}
