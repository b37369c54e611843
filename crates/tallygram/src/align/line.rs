//! Where the two sides of a pair lie on a line of plain text.

use std::borrow::Cow;

use super::{AlignProblem, Columns};

const BARS: &str = "|||";

/// Parts lines at bars or at tabs. The first line with either decides which.
pub(super) struct Splitter<'a> {
    columns: &'a Columns,
    has_tabs: Option<bool>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(columns: &'a Columns) -> Self {
        Self { columns, has_tabs: (*columns == Columns::FirstAndRest).then_some(false) }
    }

    /// In a file that is named as TSV, tabs outweigh bars.
    pub(super) fn sides<'b>(
        &mut self,
        line: &'b str,
        is_tsv: bool,
    ) -> Result<[Cow<'b, str>; 2], AlignProblem> {
        if line.trim_ascii().is_empty() {
            return Ok(Default::default());
        }
        if self.has_tabs.is_none() {
            let has_tabs = line.contains('\t') && (is_tsv || !has_spaced_bars(line));
            self.has_tabs = (has_tabs || bars(line).next().is_some()).then_some(has_tabs);
        }
        let mut fields = match self.has_tabs.ok_or(AlignProblem::NotAPair)? {
            true => line.split('\t').map(unquoted).collect(),
            false => between_bars(line, *self.columns == Columns::FirstAndRest),
        };
        let filled =
            fields.iter().rposition(|field| !field.trim_ascii().is_empty()).map_or(0, |at| at + 1);
        match *self.columns {
            _ if fields.len() == 1 => {
                let separator = if self.has_tabs == Some(true) { "a tab" } else { "` ||| `" };
                Err(AlignProblem::NoSeparator(separator))
            }
            Columns::Chosen(chosen) if chosen.iter().any(|&column| column >= fields.len()) => {
                Err(AlignProblem::TooFewColumns(fields.len()))
            }
            Columns::Chosen(chosen) => Ok(chosen.map(|column| fields[column].clone())),
            _ if filled > 2 => Err(AlignProblem::UnclearSides(filled)),
            _ => Ok([0, 1].map(|column| std::mem::take(&mut fields[column]))),
        }
    }
}

/// Bars that touch a word are text, unless the line has no others.
fn between_bars(line: &str, only_first: bool) -> Vec<Cow<'_, str>> {
    let mut separators = Vec::from_iter(bars(line));
    if separators.iter().any(|&at| is_spaced(line, at)) {
        separators.retain(|&at| is_spaced(line, at));
    }
    separators.truncate(if only_first { 1 } else { usize::MAX });
    let mut start = 0;
    let field = |end: usize| line[std::mem::replace(&mut start, end + BARS.len())..end].into();
    separators.into_iter().chain([line.len()]).map(field).collect()
}

/// Where there are three bars in a row, and no more.
fn bars(line: &str) -> impl Iterator<Item = usize> {
    let bytes = line.as_bytes();
    memchr::memchr_iter(b'|', bytes).filter(move |&at| {
        let after = bytes[at..].strip_prefix(BARS.as_bytes());
        after.is_some_and(|after| !after.starts_with(b"|")) && !bytes[..at].ends_with(b"|")
    })
}

fn is_spaced(line: &str, bars: usize) -> bool {
    let is_gap = |at: usize| line.as_bytes().get(at).is_none_or(u8::is_ascii_whitespace);
    is_gap(bars.wrapping_sub(1)) && is_gap(bars + BARS.len())
}

/// Whether `|||` stands in it as a token of its own.
pub(super) fn has_spaced_bars(line: &str) -> bool {
    bars(line).any(|at| is_spaced(line, at))
}

/// Spreadsheets put quotes around some fields, or all. In a corpus, quotes are text, so they are
/// taken off only where that moves no token.
fn unquoted(field: &str) -> Cow<'_, str> {
    let inner = field.trim_ascii_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inner {
        Some(inner)
            if inner == inner.trim_ascii()
                && inner.split("\"\"").all(|part| !part.contains('"')) =>
        {
            inner.replace("\"\"", "\"").into()
        }
        _ => field.into(),
    }
}
