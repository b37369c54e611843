use std::num::NonZero;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tallygram::docs::{Index, Queries, Query};
use tallygram::records::{RowFormat, RowWriter};
use tallygram::{Error, Result};

use super::args::ReadingArgs;
use crate::args::check_stdin_once;
use crate::session::{RowArgs, Session};

/// Find the best documents in an index
#[derive(Args)]
#[command(group = ArgGroup::new("asked").required(true))]
#[command(after_help = "Examples:\n  tallygram docs search notes.tgi 'heat flow' --explain\n  \
    tallygram docs search notes.tgi --queries topics.jsonl --top 1000 --trec -o run.txt")]
pub struct Search {
    /// From `docs index`
    index: PathBuf,
    /// What to look for
    #[arg(group = "asked")]
    query: Option<String>,
    /// Answer each line or record of this file
    #[arg(long, value_name = "FILE", group = "asked")]
    queries: Option<PathBuf>,
    /// Find the others that are most like this indexed document
    #[arg(long, value_name = "ID", group = "asked")]
    like: Option<String>,
    /// How many documents for each query
    #[arg(long, default_value = "10", value_name = "K")]
    top: NonZero<usize>,
    /// Show what each term adds to a score
    #[arg(long)]
    explain: bool,
    /// Write a TREC run, with this name [default: tallygram]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "tallygram", conflicts_with = "explain")]
    trec: Option<String>,
    #[command(flatten)]
    rows: RowArgs,
    /// Do not read all of the index first to check it for damage
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    reading: ReadingArgs,
}

impl Search {
    pub fn run(self, session: &Session) -> Result<()> {
        let is_text = || {
            RowFormat::of_path(&self.rows.output)
                .is_ok_and(|it| !matches!(it, RowFormat::Workbook | RowFormat::Columnar))
        };
        if self.trec.is_some() && (session.wants_json() || !is_text()) {
            return Err(Error::option(
                "output",
                "a TREC run is plain text. Leave out --trec for another format",
            ));
        }
        let input =
            self.queries.as_ref().map(|path| self.reading.input.open([path])).transpose()?;
        let inputs = || input.iter().flat_map(|input| input.paths()).chain([&*self.index]);
        check_stdin_once(inputs())?;
        let output = session.create(&self.rows.output, inputs())?;
        let (index, runtime) = (Index::open_unverified(&self.index)?, session.runtime_for(&output));
        if !self.no_verify {
            index.verify(&runtime)?;
        }
        let many =
            input.as_ref().map(|input| self.reading.documents(input).load(&runtime)).transpose()?;
        let queries = match (&many, &self.like) {
            (Some((texts, records)), _) => Queries::Many(texts, records),
            (_, Some(id)) => Queries::One(Query::Like(index.row_called(id)?)),
            _ => Queries::One(Query::Text(self.query.as_deref().unwrap_or_default())),
        };
        if let Some(run) = &self.trec {
            return index.write_trec(queries, self.top.get(), run, output.compressed(), &runtime);
        }
        let rows = RowWriter::new(output)?.json(session.wants_json()).marked_like(&input);
        rows.write(&index.listing(queries, self.top.get(), self.explain, &runtime), &runtime)
    }
}
