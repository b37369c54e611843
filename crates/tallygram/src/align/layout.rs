//! Where the two sides of a pair lie on a line.

use std::borrow::Cow;
use std::str::FromStr;

use memchr::memmem;

use crate::align::AlignProblem;
use crate::input::Format;
use crate::{Error, Problem, Result};

const BARS: &str = "|||";

/// Which fields hold the pair. It parses from two numbers from 1 up, as in `3,4`, or two names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Columns {
    /// There are two, and no more.
    #[default]
    Both,
    /// The source's and the target's, counted from 0.
    Chosen([usize; 2]),
    /// The source's and the target's field of each record: in CSV, TSV with a header, JSON Lines
    /// or Parquet.
    Named([String; 2]),
    /// The first, and the rest of the line, as fast_align reads it.
    FirstAndRest,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names = Vec::from_iter(text.split(',').map(str::trim));
        let numbers = Vec::from_iter(names.iter().filter_map(|name| name.parse::<usize>().ok()));
        match (&names[..], &numbers[..]) {
            ([_, _], &[source, target]) if source > 0 && target > 0 => {
                Ok(Self::Chosen([source - 1, target - 1]))
            }
            (&[source, target], [] | [_]) if !source.is_empty() && !target.is_empty() => {
                Ok(Self::Named([source, target].map(str::to_owned)))
            }
            _ => Err(Error::option(
                "columns",
                "give the source's and the target's by name, as in en,fr, or from 1 up, as in 3,4",
            )),
        }
    }
}

pub(super) struct Layout {
    columns: Columns,
    /// Whether tabs separate the fields, and not bars. The first line with either decides.
    has_tabs: Option<bool>,
}

impl Layout {
    pub(super) fn new(columns: Columns) -> Self {
        Self { has_tabs: (columns == Columns::FirstAndRest).then_some(false), columns }
    }

    pub(super) fn sides<'a>(
        &mut self,
        line: &'a str,
        format: Format,
    ) -> Result<[Cow<'a, str>; 2], Problem> {
        if line.trim_ascii().is_empty() {
            return Ok(Default::default());
        }
        if self.has_tabs.is_none() {
            let has_bars = bars(line).next().is_some();
            let has_tabs = line.contains('\t') && (format == Format::Tsv || !has_bars);
            self.has_tabs = (has_tabs || has_bars).then_some(has_tabs);
        }
        let (mut fields, mut start) = (Vec::new(), 0);
        if self.has_tabs == Some(true) {
            fields.extend(line.split('\t').map(unquoted));
        } else {
            for at in bars(line).take(if matches!(self.columns, Columns::FirstAndRest) {
                1
            } else {
                usize::MAX
            }) {
                fields.push(Cow::from(&line[std::mem::replace(&mut start, at + BARS.len())..at]));
            }
            fields.push(line[start..].into());
        }
        let filled =
            fields.iter().rposition(|field| !field.trim_ascii().is_empty()).map_or(0, |at| at + 1);
        match self.columns {
            _ if fields.len() == 1 => Err(match self.has_tabs {
                Some(has_tabs) => {
                    AlignProblem::NoSeparator(if has_tabs { "a tab" } else { "` ||| `" })
                }
                None => AlignProblem::NotAPair,
            }
            .into()),
            Columns::Chosen(chosen) if chosen.iter().any(|&column| column >= fields.len()) => {
                Err(AlignProblem::TooFewColumns(fields.len()).into())
            }
            Columns::Chosen(chosen) => Ok(chosen.map(|column| fields[column].clone())),
            _ if filled > 2 => Err(AlignProblem::UnclearSides(filled).into()),
            _ => Ok([0, 1].map(|column| std::mem::take(&mut fields[column]))),
        }
    }
}

/// Where `|||` stands as a token of its own.
pub(super) fn bars(line: &str) -> impl Iterator<Item = usize> {
    let is_gap = |at: usize| line.as_bytes().get(at).is_none_or(u8::is_ascii_whitespace);
    memmem::find_iter(line.as_bytes(), BARS)
        .filter(move |&at| is_gap(at.wrapping_sub(1)) && is_gap(at + BARS.len()))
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
