use std::num::NonZero;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use tallygram::docs::{DocumentProblem, Hit, Id, Index, Query};
use tallygram::{Error, Result};

use super::args::ReadingArgs;
use super::rows::{Rows, Value};
use crate::args::check_stdin_once;
use crate::session::Session;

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
    /// Write to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl or text
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Do not read all of the index first to check it for damage
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    reading: ReadingArgs,
}

impl Search {
    pub fn run(self, session: &Session) -> Result<()> {
        if self.trec.is_some() && session.wants_json() {
            return Err(Error::option("output", "choose one of --trec and --json"));
        }
        let input =
            self.queries.as_ref().map(|path| self.reading.input.open([path])).transpose()?;
        let inputs = || input.iter().flat_map(|input| input.paths()).chain([&*self.index]);
        check_stdin_once(inputs())?;
        let mut rows = Rows::create(&self.output, inputs(), session)?.marked_like(&input);
        let (index, top) = (Index::open_unverified(&self.index)?, self.top.get());
        let runtime = session.runtime_for(&rows.output);
        if !self.no_verify {
            index.verify(&runtime)?;
        }
        if self.trec.is_none() {
            rows.start(
                &["query", "id", "rank", "score", "terms"][..4 + usize::from(self.explain)],
            )?;
        }
        if let Some(input) = &input {
            let (texts, records) = self.reading.documents(input).load(&runtime)?;
            session.note_skipped(records.skipped());
            index.search_each(&texts, top, &runtime, |row, hits| {
                self.push(&mut rows, &index, records.id(row), Query::Text(&texts[row]), &hits)
            })?;
        } else if let Some(id) = &self.like {
            let row = index.row_called(id)?;
            let hits = index.search(Query::Like(row), top);
            self.push(&mut rows, &index, index.records().id(row), Query::Like(row), &hits)?;
        } else if let Some(text) = &self.query {
            let json = serde_json::json!(text).to_string();
            let id = if self.trec.is_some() { Id::Row(1) } else { Id::Json(&json) };
            self.push(&mut rows, &index, id, Query::Text(text), &index.search(&**text, top))?;
        }
        rows.finish(session)
    }

    fn push(
        &self,
        rows: &mut Rows,
        index: &Index,
        asker: Id,
        query: Query,
        hits: &[Hit],
    ) -> Result<()> {
        for (&Hit { document, score }, rank) in hits.iter().zip(1..) {
            let id = index.records().id(document);
            if let Some(run) = &self.trec {
                let names = [asker.text(), id.text(), run.into()];
                let splits = |name: &&_| str::is_empty(name) || name.contains(char::is_whitespace);
                if let Some(name) = names.iter().map(|name| &**name).find(splits) {
                    return Err(
                        DocumentProblem::NotATrecName(name.to_owned()).in_file(rows.output.name())
                    );
                }
                let [asker, id, run] = names;
                rows.push_line(&format!("{asker} Q0 {id} {rank} {score} {run}"))?;
                continue;
            }
            let parts = self.explain.then(|| index.explain(query, document));
            let values =
                [Value::Id(asker), Value::Id(id), Value::Count(rank), Value::Number(score)];
            rows.push(values.into_iter().chain(parts.as_deref().map(Value::Parts)))?;
        }
        Ok(())
    }
}
