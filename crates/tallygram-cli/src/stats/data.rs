//! Where counts come from: the command line itself, tables of counts, or text.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::Path;

use clap::Args;
use tallygram::input::Input;
use tallygram::internal::stats::holds_counts;
use tallygram::stats::{CountTable, Counts, Invalid, Labels, TextTable};
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Error, Result};

use crate::args::{InputArgs, TokenArgs, check_stdin_once};
use crate::session::Session;

/// The counts of single outcomes that most commands take.
#[derive(Args)]
pub struct CountArgs {
    /// Counts such as heads=4 tails=6; or tables of counts; or text, or - for standard input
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
        self.source.check(&[&self.data, others], session)?;
        let mut counts = self.source.counts(&self.data, session)?;
        self.outcomes
            .iter()
            .try_for_each(|label| counts.add(&self.source.label(Some(label), 0), 0.0))?;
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

#[derive(Args)]
pub struct SourceArgs {
    /// The columns of a table that hold the labels, then the one of counts, else each row counts once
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
    /// Refuses an option that none of the command's sets of counts has a use for, and an output that
    /// would replace one.
    pub fn check(&self, sets: &[&[OsString]], session: &Session) -> Result<()> {
        check_stdin_once(sets.iter().copied().flatten().map(Path::new))?;
        let sources = sets.iter().map(|data| self.source(data)).collect::<Result<Vec<_>>>()?;
        for source in &sources {
            if let Source::Tables(input) | Source::Text(input) = source {
                session.reads(input)?;
            }
        }
        if !self.columns.is_empty() && !sources.iter().any(|s| matches!(s, Source::Tables(_))) {
            return Err(Error::option("columns", "it is for tables of counts, and there is none"));
        }
        if !matches!(self.tokenizer().tokens, Tokens::Whitespace)
            && !sources.iter().any(|source| matches!(source, Source::Text(_)))
        {
            return Err(only_for_text("tokens"));
        }
        Ok(())
    }

    fn counts(&self, data: &[OsString], session: &Session) -> Result<Counts> {
        let (tokenizer, runtime) = (self.tokenizer(), session.runtime());
        match self.source(data)? {
            Source::Inline(arguments) => {
                let labelled = |(place, (label, count))| (self.label(label, place), count);
                Counts::new((1..).zip(arguments.concat()).map(labelled))
            }
            Source::Tables(input) => {
                Counts::read(&input, &self.columns, tokenizer.lowercase, &runtime)
            }
            Source::Text(input) => Counts::of_text(&input, &tokenizer, &runtime),
        }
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

    /// A table, and whether it was counted from text, as `kind` says.
    pub fn table(
        &self,
        data: &[OsString],
        kind: TextTable,
        session: &Session,
    ) -> Result<(CountTable, bool)> {
        let (tokenizer, runtime) = (self.tokens.over(&kind.tokenizer()), session.runtime());
        Ok(match self.source(data)? {
            Source::Inline(arguments) => (self.inline_table(&arguments)?, false),
            Source::Tables(input) => {
                (CountTable::read(&input, &self.columns, tokenizer.lowercase, &runtime)?, false)
            }
            Source::Text(input) => (CountTable::of_text(kind, &input, &tokenizer, &runtime)?, true),
        })
    }

    /// `row:column=count`, or else a row in each argument.
    fn inline_table(&self, arguments: &[Vec<(Option<&str>, f64)>]) -> Result<CountTable> {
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
                cells.push((self.label(row, place), self.label(column, column_place), count));
            }
        }
        CountTable::new(cells)
    }

    fn tokenizer(&self) -> Tokenizer {
        self.tokens.over(&Tokenizer::default())
    }

    /// In the case that text is counted in, so that the two meet. Without one, its place.
    fn label(&self, label: Option<&str>, place: usize) -> String {
        match label {
            Some(label) if self.tokenizer().lowercase => label.to_lowercase(),
            Some(label) => label.to_owned(),
            None => place.to_string(),
        }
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

pub fn only_for_text(option: &'static str) -> Error {
    Error::option(
        option,
        "it is for text, and these are counts. Name a column of text with --field",
    )
}

#[derive(Args)]
pub struct TopArgs {
    /// List only the N most frequent outcomes
    #[arg(long, value_name = "N")]
    top: Option<NonZero<usize>>,
}

impl TopArgs {
    pub fn get(&self) -> Option<usize> {
        self.top.map(NonZero::get)
    }
}
