//! The results of many queries: in memory, as rows, or as a TREC run.

use std::io::Write;
use std::sync::Mutex;

use super::{Index, Query, Searcher};
use crate::docs::{DocumentProblem, Hit, Id, Records};
use crate::records::{Cell, Column, Listing, RowFormat, Style};
use crate::store::Output;
use crate::{Result, Runtime, Unit};

/// The most queries that a thread takes at a time.
const TASK: usize = 64;

/// What is asked, and what its results are listed under.
#[derive(Clone, Copy)]
pub enum Queries<'a> {
    /// A query that is called by its text, or by its document's id.
    One(Query<'a>),
    /// Texts with their ids, as [`Documents::load`](crate::docs::Documents::load) gives them.
    Many(&'a [String], &'a Records),
}

impl<'a> Queries<'a> {
    fn len(self) -> usize {
        if let Self::Many(texts, _) = self { texts.len() } else { 1 }
    }

    /// A query, and its id. A lone text is number 1.
    fn get(self, index: &'a Index, at: usize) -> (Query<'a>, Id<'a>) {
        match self {
            Self::One(Query::Like(row)) => (Query::Like(row), index.records.id(row)),
            Self::One(text) => (text, Id::Row(1)),
            Self::Many(texts, records) => (Query::Text(&texts[at]), records.id(at)),
        }
    }
}

impl Index {
    /// [`search`](Self::search) for many texts, on all threads.
    pub fn search_batch(
        &self,
        queries: &[impl AsRef<str> + Sync],
        top: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<Hit>>> {
        let mut all = Vec::with_capacity(queries.len());
        let work = |searcher: &mut Searcher, at: usize, found: &mut Vec<Vec<Hit>>| {
            found.push(self.search_with(searcher, Query::Text(queries[at].as_ref()), top));
            Ok(())
        };
        each_query(queries.len(), runtime, work, |found| {
            all.append(found);
            Ok(())
        })?;
        Ok(all)
    }

    /// Rows of `query`, `id`, `rank` and `score`, and if it `explains` them, `terms`. The queries
    /// are answered as the rows are written.
    pub fn listing<'a>(
        &'a self,
        queries: Queries<'a>,
        top: usize,
        explains: bool,
        runtime: &'a Runtime,
    ) -> Listing<'a> {
        runtime.start("Searching", Some(queries.len() as u64), Unit::Items("queries"));
        let id = self.records.id_column("id");
        let asker = match queries {
            Queries::One(Query::Text(_)) => Column::text("query"),
            Queries::One(Query::Like(_)) => self.records.id_column("query"),
            Queries::Many(_, records) => records.id_column("query"),
        };
        let columns = [asker, id, Column::count("rank"), Column::number("score")];
        let columns = columns.into_iter().chain(explains.then(|| Column::text("terms")));
        let searchers = Mutex::new(Vec::<Box<Searcher>>::new());
        let listing = Listing::new(columns, queries.len(), move |at, rows| {
            let (query, id) = queries.get(self, at);
            let asker = match queries {
                Queries::One(Query::Text(text)) => Cell::Text(text),
                _ => id.cell(),
            };
            let mut searcher = searchers.lock().unwrap().pop().unwrap_or_default();
            let hits = self.search_with(&mut searcher, query, top);
            self.records.prefetch(hits.iter().map(|hit| hit.document));
            let is_json = rows.format() == RowFormat::JsonLines;
            for (Hit { document, score }, rank) in hits.into_iter().zip(1..) {
                let parts = explains.then(|| self.explain_with(&mut searcher, query, document));
                let parts = parts.map(|parts| listed(&parts, is_json));
                let parts = parts.as_deref().map(if is_json { Cell::Json } else { Cell::Text });
                let id = self.records.id(document).cell();
                rows.push(
                    [asker, id, Cell::Count(rank), Cell::Number(score)].into_iter().chain(parts),
                );
            }
            searchers.lock().unwrap().push(searcher);
            runtime.advance(1);
        });
        // A search takes as long as some hundreds of rows do.
        listing.styled(Style::Tabs).rows_each(top.saturating_add(256))
    }

    /// Writes the results as a TREC run with this name, and finishes the output.
    pub fn write_trec(
        &self,
        queries: Queries,
        top: usize,
        run: &str,
        mut output: Output,
        runtime: &Runtime,
    ) -> Result<()> {
        let path = output.name().to_owned();
        let work = |searcher: &mut Searcher, at: usize, lines: &mut Vec<u8>| {
            let (query, asker) = queries.get(self, at);
            for (hit, rank) in self.search_with(searcher, query, top).into_iter().zip(1..) {
                let names = [asker.text(), self.records.id(hit.document).text(), run.into()];
                let splits = |name: &&str| name.is_empty() || name.contains(char::is_whitespace);
                if let Some(name) = names.iter().map(|name| &**name).find(splits) {
                    return Err(DocumentProblem::NotATrecName(name.to_owned()).in_file(&path));
                }
                let [asker, id, run] = names;
                _ = writeln!(lines, "{asker} Q0 {id} {rank} {} {run}", hit.score);
            }
            Ok(())
        };
        each_query(queries.len(), runtime, work, |lines| {
            output.write(lines).map(|()| lines.clear())
        })?;
        output.finish()
    }
}

/// `work` adds to a result for each of a few queries, and `finish` must leave that empty.
fn each_query<R: Default + Send>(
    queries: usize,
    runtime: &Runtime,
    work: impl Fn(&mut Searcher, usize, &mut R) -> Result<()> + Sync,
    finish: impl FnMut(&mut R) -> Result<()> + Send,
) -> Result<()> {
    runtime.start("Searching", Some(queries as u64), Unit::Items("queries"));
    let size = (queries / TASK).clamp(1, TASK);
    let work = |searcher: &mut Searcher, first: usize, result: &mut R| {
        let mut task = first..queries.min(first + size);
        runtime.advance(task.len() as u64);
        task.try_for_each(|at| work(searcher, at, result))
    };
    runtime.for_each((0..queries).step_by(size), work, finish).map(drop)
}

/// Each term's part of a score, as a JSON object or for people.
fn listed(parts: &[(&str, f64)], is_json: bool) -> String {
    if is_json {
        let parts = parts.iter().map(|&(term, part)| (term.to_owned(), part.into()));
        return serde_json::Value::Object(parts.collect()).to_string();
    }
    Vec::from_iter(parts.iter().map(|(term, part)| format!("{term} {part:.3}"))).join(", ")
}
