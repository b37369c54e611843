//! Where counts come from: the command line itself, tables of counts, or text.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;

use clap::Args;
use tallygram::input::Input;
use tallygram::stats::{CountTable, Counts, Invalid, Labels, TextTable, holds_counts};
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Error, Result};

use crate::args::{InputArgs, TokenArgs, check_stdin_once};
use crate::session::Session;

/// The counts of single outcomes that most commands take.
#[derive(Args)]
pub struct CountArgs {
    /// Counts such as heads=4 tails=6; or CSV or TSV files of counts; or text, or - for standard input
    #[arg(required = true, value_name = "COUNTS")]
    pub data: Vec<OsString>,
    /// Outcomes that are possible, though the counts may lack them
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    outcomes: Vec<String>,
    #[command(flatten)]
    pub source: SourceArgs,
}

impl CountArgs {
    /// `others` is the command's second set of counts, if it has one.
    pub fn read(&self, others: &[OsString], session: &Session) -> Result<Counts> {
        self.source.check(&[&self.data, others])?;
        let mut counts = self.source.counts(&self.data, session)?;
        self.outcomes.iter().try_for_each(|label| counts.add(&self.source.label(label), 0.0))?;
        Ok(counts)
    }

    /// Reads a second set of counts, if it is given, over the outcomes of both.
    pub fn read_with(
        &self,
        others: &[OsString],
        session: &Session,
    ) -> Result<(Counts, Option<Vec<f64>>)> {
        let mut counts = self.read(others, session)?;
        let read = || self.source.counts_of(counts.labels(), others, session);
        let others = (!others.is_empty()).then(read).transpose()?;
        let aligned = others.map(|others| counts.align(&others));
        Ok((counts, aligned))
    }
}

/// The arguments, as the files that they may be.
pub fn paths<'a>(data: &'a [OsString], others: &'a [OsString]) -> impl Iterator<Item = &'a Path> {
    data.iter().chain(others).map(Path::new)
}

#[derive(Args)]
pub struct SourceArgs {
    /// The columns of a CSV that hold the labels, then the one of counts, else each row counts once
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub columns: Vec<String>,
    #[command(flatten)]
    tokens: TokenArgs,
    #[command(flatten)]
    input: InputArgs,
}

enum Source<'a> {
    /// Each argument's counts, with their labels if they have any.
    Inline(Vec<Vec<(Option<&'a str>, f64)>>),
    Tables(Input),
    Text(Input),
}

impl SourceArgs {
    /// Refuses an option that none of the command's sets of counts has a use for.
    pub fn check(&self, sets: &[&[OsString]]) -> Result<()> {
        check_stdin_once(sets.iter().copied().flatten().map(Path::new))?;
        let sources = sets.iter().map(|data| self.source(data)).collect::<Result<Vec<_>>>()?;
        if !self.columns.is_empty() && !sources.iter().any(|s| matches!(s, Source::Tables(_))) {
            return Err(Error::option("columns", "it is for CSV and TSV files, and there is none"));
        }
        if !matches!(self.tokenizer().tokens, Tokens::Whitespace)
            && !sources.iter().any(|source| matches!(source, Source::Text(_)))
        {
            return Err(only_for_text("tokens"));
        }
        Ok(())
    }

    fn counts(&self, data: &[OsString], session: &Session) -> Result<Counts> {
        let (counts, skipped) = match self.source(data)? {
            Source::Inline(arguments) => {
                let counts = (1..).zip(arguments.concat());
                return self.cased(Counts::new(
                    counts.map(|(place, (label, count))| (or_number(label, place), count)),
                )?);
            }
            Source::Tables(input) => {
                let (counts, skipped) = Counts::read(&input, &self.columns, &session.runtime())?;
                let counts = self.cased(counts)?;
                note_look_alikes(&[&counts], session);
                (counts, skipped)
            }
            Source::Text(input) => Counts::of_text(&input, &self.tokenizer(), &session.runtime())?,
        };
        session.note_skipped(skipped);
        Ok(counts)
    }

    /// A second set of counts. Bare numbers are one for each of the `known` outcomes, in order.
    pub fn counts_of(
        &self,
        known: &Labels,
        data: &[OsString],
        session: &Session,
    ) -> Result<Counts> {
        let bare = match self.source(data)? {
            Source::Inline(arguments) if arguments.iter().flatten().all(|n| n.0.is_none()) => {
                arguments.concat()
            }
            _ => return self.counts(data, session),
        };
        let (expected, found) = (known.len(), bare.len());
        if found != expected {
            let what = "counts, one for each outcome";
            return Err(Invalid::Length { what, expected, found }.into());
        }
        Counts::new(known.iter().zip(bare).map(|(label, (_, count))| (label, count)))
    }

    /// A table, and whether it was counted from text, as `kind` says and by default in `tokens`.
    pub fn table(
        &self,
        data: &[OsString],
        kind: TextTable,
        tokens: Tokens,
        session: &Session,
    ) -> Result<(CountTable, bool)> {
        let source = self.source(data)?;
        let (table, skipped) = match &source {
            Source::Inline(arguments) => {
                return Ok((self.cased_table(inline_table(arguments)?)?, false));
            }
            Source::Tables(input) => {
                let (table, skipped) = CountTable::read(input, &self.columns, &session.runtime())?;
                if self.columns.is_empty() {
                    note_rising_column(&table, session);
                }
                let table = self.cased_table(table)?;
                note_look_alikes(&[table.rows(), table.columns()], session);
                (table, skipped)
            }
            Source::Text(input) => {
                let tokenizer = self.tokens.over(&Tokenizer { tokens, ..Tokenizer::default() });
                CountTable::of_text(kind, input, &tokenizer, &session.runtime())?
            }
        };
        session.note_skipped(skipped);
        Ok((table, matches!(source, Source::Text(_))))
    }

    fn tokenizer(&self) -> Tokenizer {
        self.tokens.over(&Tokenizer::default())
    }

    /// In the case that text is counted in, so that the two meet.
    fn label(&self, label: &str) -> String {
        if self.tokenizer().lowercase { label.to_lowercase() } else { label.to_owned() }
    }

    fn cased(&self, counts: Counts) -> Result<Counts> {
        if !self.tokenizer().lowercase {
            return Ok(counts);
        }
        let labels = counts.labels().iter().map(str::to_lowercase);
        Counts::new(labels.zip(counts.values().iter().copied()))
    }

    fn cased_table(&self, table: CountTable) -> Result<CountTable> {
        if !self.tokenizer().lowercase {
            return Ok(table);
        }
        let [rows, columns] = [table.rows(), table.columns()]
            .map(|side| Vec::from_iter(side.labels().iter().map(str::to_lowercase)));
        // Zeros come first, to keep the labels' order and those that have no counts.
        let zeros = (0..rows.len()).map(|row| (row, 0, 0.0));
        let zeros = zeros.chain((0..columns.len()).map(|column| (0, column, 0.0)));
        let cells = zeros.chain(table.cells());
        CountTable::new(cells.map(|(row, column, count)| (&rows[row], &columns[column], count)))
    }

    fn source<'a>(&self, data: &'a [OsString]) -> Result<Source<'a>> {
        // A file wins over the counts that its name spells.
        let inline = |argument: &'a OsString| {
            argument.to_str().filter(|text| !Path::new(text).exists()).and_then(parse_inline)
        };
        let arguments = Vec::from_iter(data.iter().filter_map(inline));
        if arguments.len() == data.len() {
            return Ok(Source::Inline(arguments));
        }
        let other = data.iter().find(|argument| inline(argument).is_none()).map(Path::new);
        let is_slip = |path: &&Path| {
            let text = path.to_string_lossy();
            !arguments.is_empty() || (text.contains('=') && !text.contains('/') && !path.exists())
        };
        if let Some(other) = other.filter(is_slip) {
            let reason = format!(
                "{other:?} is not LABEL=NUMBER. Give counts such as heads=4, or else only files"
            );
            return Err(Error::option("counts", reason));
        }
        let input = self.input.open(data)?;
        let is_counts = !self.columns.is_empty() || holds_counts(&input);
        Ok(if is_counts { Source::Tables(input) } else { Source::Text(input) })
    }
}

/// `heads=4`, `heads=4,tails=6`, `4` or `4,6`. A lone label may hold commas and equals signs.
pub fn parse_inline(text: &str) -> Option<Vec<(Option<&str>, f64)>> {
    fn labelled(text: &str) -> Option<(Option<&str>, f64)> {
        let (label, count) = text.rsplit_once('=')?;
        Some((Some(label), count.trim().parse().ok()?))
    }
    let bare = |text: &str| Some((None, text.trim().parse().ok()?));
    let all_labelled = || text.split(',').map(|part| labelled(part.trim_start())).collect();
    let all_bare = || text.split(',').map(bare).collect();
    text.contains(',')
        .then(all_labelled)
        .flatten()
        .or_else(all_bare)
        .or_else(|| Some(vec![labelled(text)?]))
}

/// `row:column=count`, or else a row in each argument.
fn inline_table(arguments: &[Vec<(Option<&str>, f64)>]) -> Result<CountTable> {
    let mut cells = Vec::new();
    for (place, counts) in (1..).zip(arguments) {
        let (expected, found) = (arguments[0].len(), counts.len());
        if counts[0].0.is_none() && found != expected {
            return Err(Invalid::Length { what: "counts in each row", expected, found }.into());
        }
        for (column_place, &(label, count)) in (1..).zip(counts) {
            let pair = label.and_then(|label| label.split_once(':'));
            let (row, column) =
                pair.map_or((None, label), |(row, column)| (Some(row), Some(column)));
            cells.push((or_number(row, place), or_number(column, column_place), count));
        }
    }
    CountTable::new(cells)
}

fn note_look_alikes(sides: &[&Counts], session: &Session) {
    if let Some([one, other]) = sides.iter().find_map(|side| side.labels().look_alikes()) {
        session.note(format!("labels are taken as written, so {one:?} and {other:?} count apart"));
    }
}

/// In a grid of numbers alone, years or doses pass for counts.
fn note_rising_column(table: &CountTable, session: &Session) {
    let (rows, columns) = (table.rows().labels(), table.columns().labels());
    let is_numbered = (1..).zip(rows.iter()).all(|(place, label)| label.parse() == Ok(place));
    let rises = (1..rows.len()).all(|row| table.count(row - 1, 0) < table.count(row, 0));
    if is_numbered && rises && rows.len() > 1 && columns.len() > 2 {
        let name = &columns[0];
        session.note(format!(
            "the column {name:?} is taken as counts. If it labels the rows, give --columns {name:?}"
        ));
    }
}

pub fn only_for_text(option: &'static str) -> Error {
    Error::option(
        option,
        "it is for text, and these are counts. Name a column of text with --field",
    )
}

fn or_number(label: Option<&str>, place: usize) -> String {
    label.map_or_else(|| place.to_string(), str::to_owned)
}

#[derive(Args)]
pub struct TopArgs {
    /// List only the N most frequent outcomes
    #[arg(long, value_name = "N")]
    top: Option<NonZero<usize>>,
}

impl TopArgs {
    /// The outcomes to list.
    pub fn of(&self, counts: &Counts) -> Vec<usize> {
        match self.top {
            Some(top) => counts.ranking().into_iter().take(top.get()).collect(),
            None => (0..counts.labels().len()).collect(),
        }
    }
}
