//! Exact search for the best documents.

mod file;
mod postings;
mod query;
mod race;
mod ranker;

use std::sync::Mutex;

pub(super) use postings::Postings;
pub use query::Query;
use query::QueryReader;
pub(super) use ranker::Ranker;

use super::count::TallyBuilder;
use super::space::{Space, rounded};
use super::terms::Rules;
use super::{DocumentProblem, Documents, Hit, Records, Settings, Vectors, Weighting};
use crate::store::{Array, Container, Lineage};
use crate::text::{Spelling, Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime, Unit};

/// Documents that can be searched: by BM25 under that weighting, and else by cosine.
///
/// A saved index is mapped into memory, so processes share it.
pub struct Index {
    settings: Settings,
    rules: Rules,
    records: Records,
    spellings: Array<Spelling>,
    word_index: Array<u32>,
    long_words: Array<u8>,
    space: Space,
    postings: Postings,
    file: Option<Container>,
    lineage: Lineage,
    /// Buffers from an earlier search, which cost more to make than a search does.
    spare: Mutex<Searcher>,
}

#[derive(Default)]
struct Searcher {
    reader: QueryReader,
    ranker: Ranker,
}

impl Index {
    /// Indexes the documents.
    pub fn build(documents: Documents, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        settings.check()?;
        Self::of(TallyBuilder::new(&settings.analyzer, false)?, documents, settings, runtime)
    }

    /// The index of these documents and then some more: the same as one built from them all.
    /// Their ids must be new to it.
    pub fn extended(&self, documents: Documents, runtime: &Runtime) -> Result<Self> {
        self.verify(runtime)?;
        let tally = TallyBuilder::new(&self.settings.analyzer, false)?;
        let tally = tally.add_counted(self.vocabulary(), &self.space);
        let tally = tally.map_err(|problem| problem.in_file(self.name()))?;
        let index = Self::of(tally, documents.after(&self.records), &self.settings, runtime)?;
        match index.records.repeated_after(self.records.len()) {
            Some(id) => Err(documents.error(DocumentProblem::RepeatedId(id))),
            None => Ok(Self { lineage: self.lineage.extended(), ..index }),
        }
    }

    fn of(
        tally: TallyBuilder,
        documents: Documents,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        let tally = tally.add(documents, runtime)?.finish(runtime)?;
        let is_cosine = settings.weighting != Weighting::Bm25;
        let Vectors { space, vocabulary: terms, records, .. } =
            Vectors::of_tally(tally, documents, settings, is_cosine, runtime)?;
        let mut vocabulary = VocabularyBuilder::with_capacity(terms.len());
        for term in 0..terms.len() {
            vocabulary.intern(terms.bytes_of(term)).map_err(|problem| documents.error(problem))?;
        }
        drop(terms);
        let Vocabulary { spellings, index, long_words } = vocabulary.view();
        Ok(Self {
            settings: settings.clone(),
            rules: Rules::of(&settings.analyzer)?,
            records,
            spellings: spellings.to_vec().into(),
            word_index: index.to_vec().into(),
            long_words: long_words.to_vec().into(),
            postings: Postings::of(&space, space.len(), |_| true, runtime)?,
            space,
            file: None,
            lineage: Lineage::default(),
            spare: Mutex::default(),
        })
    }

    /// How its documents were made vectors, as queries will be.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its documents.
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// The row of the one document whose id is written so.
    pub fn row_called(&self, id: &str) -> Result<usize> {
        let Self { records, .. } = self;
        let is_called = |&row: &usize| records.id(row).text() == id && records.is_document(row);
        match Vec::from_iter((0..records.len()).filter(is_called))[..] {
            [row] => Ok(row),
            ref rows => Err(DocumentProblem::UnclearId { id: id.to_owned(), found: rows.len() }
                .in_file(self.name())),
        }
    }

    /// Every term of its documents, including those beyond the limits.
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        Vocabulary {
            spellings: &self.spellings,
            index: &self.word_index,
            long_words: &self.long_words,
        }
    }

    /// The `top` best documents, best first, among those that score above 0.
    pub fn search<'a>(&self, query: impl Into<Query<'a>>, top: usize) -> Vec<Hit> {
        self.with_searcher(|searcher| self.search_with(searcher, query.into(), top))
    }

    /// [`search`](Self::search) for many texts, on all threads.
    pub fn search_batch(
        &self,
        queries: &[impl AsRef<str> + Sync],
        top: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<Hit>>> {
        let mut all = Vec::with_capacity(queries.len());
        self.search_each(queries, top, runtime, |_, hits| {
            all.push(hits);
            Ok(())
        })?;
        Ok(all)
    }

    /// The same, giving `take` each query's place and results in turn, as they come.
    pub fn search_each(
        &self,
        queries: &[impl AsRef<str> + Sync],
        top: usize,
        runtime: &Runtime,
        mut take: impl FnMut(usize, Vec<Hit>) -> Result<()> + Send,
    ) -> Result<()> {
        runtime.start("Searching", Some(queries.len() as u64), Unit::Items("queries"));
        let mut places = 0..;
        let size = (queries.len() / 64).clamp(1, 64);
        let finished = runtime.for_each(
            queries.chunks(size),
            |searcher: &mut Searcher, queries, results: &mut Vec<Vec<Hit>>| {
                let texts = queries.iter().map(|query| Query::Text(query.as_ref()));
                results.extend(texts.map(|query| self.search_with(searcher, query, top)));
                runtime.advance(queries.len() as u64);
                Ok(())
            },
            |results| {
                self.records.prefetch(results.iter().flatten().map(|hit| hit.document));
                results.drain(..).zip(&mut places).try_for_each(|(hits, at)| take(at, hits))
            },
        );
        finished.map(drop)
    }

    /// What each term adds to a document's score, the most first.
    pub fn explain<'a>(&self, query: impl Into<Query<'a>>, document: usize) -> Vec<(&str, f64)> {
        self.file.iter().for_each(Container::assert_unchanged);
        let mut parts = self.with_searcher(|searcher| {
            let asked = searcher.reader.weights(self, query.into());
            let part = |(term, weight): (u32, f64)| {
                let found = asked.binary_search_by_key(&term, |&(term, _)| term).ok()?;
                let spelling = str::from_utf8(self.vocabulary().word(term)?).ok()?;
                Some((spelling, rounded(asked[found].1 * weight))).filter(|part| part.1 > 0.0)
            };
            Vec::from_iter(self.space.weights(document).filter_map(part))
        });
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        parts
    }

    fn with_searcher<T>(&self, work: impl FnOnce(&mut Searcher) -> T) -> T {
        match self.spare.try_lock() {
            Ok(mut searcher) => work(&mut searcher),
            Err(_) => work(&mut Searcher::default()),
        }
    }

    fn search_with(&self, searcher: &mut Searcher, query: Query, top: usize) -> Vec<Hit> {
        self.file.iter().for_each(Container::assert_unchanged);
        let weights = searcher.reader.weights(self, query);
        let wanted = top.saturating_add(usize::from(matches!(query, Query::Like(_))));
        let mut hits = searcher.ranker.best(&self.space, &self.postings, weights, wanted, 0.0);
        hits.retain(|hit| query != Query::Like(hit.document));
        hits.truncate(top);
        hits
    }
}
