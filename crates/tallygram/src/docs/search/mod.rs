//! Exact search for the best documents.

mod file;
mod postings;
mod query;
mod ranker;
mod results;
mod top_k;

use std::sync::Mutex;

pub use file::{index_with_lineage, lineage_of};
pub(super) use postings::Postings;
pub use query::Query;
use query::QueryReader;
pub(super) use ranker::Ranker;
pub use results::Queries;

use super::count::TermCounter;
use super::space::{Space, rounded};
use super::terms::Rules;
use super::{
    DocumentProblem, Documents, Hit, Limit, Ngrams, Records, Settings, Vectors, Weighting,
};
use crate::store::{Array, Container, Lineage};
use crate::text::{Spelling, Vocabulary};
use crate::{Result, Runtime, Summary};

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
        Self::of(TermCounter::new(&settings.analyzer, false)?, documents, settings, runtime)
    }

    /// The index of these documents and then some more: the same as one built from them all.
    /// Their ids must be new to it.
    pub fn extended(&self, documents: Documents, runtime: &Runtime) -> Result<Self> {
        self.verify(runtime)?;
        let counter = TermCounter::new(&self.settings.analyzer, false)?;
        let counter = counter.add_counted(self.vocabulary(), &self.space);
        let counter = counter.map_err(|problem| problem.in_file(self.name()))?;
        let index = Self::of(counter, documents.after(&self.records), &self.settings, runtime)?;
        Ok(Self { lineage: self.lineage.extended(), ..index })
    }

    fn of(
        counter: TermCounter,
        documents: Documents,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        let counts = counter.add(documents, runtime)?.finish(runtime)?;
        let is_cosine = settings.weighting != Weighting::Bm25;
        let Vectors { space, vocabulary: terms, records, .. } =
            Vectors::of_counts(counts, documents, settings, is_cosine, runtime)?;
        let (spellings, index, long_words) = terms.indexed(runtime)?.into_parts();
        Ok(Self {
            settings: settings.clone(),
            rules: Rules::of(&settings.analyzer)?,
            records,
            spellings: spellings.into(),
            word_index: index.into(),
            long_words: long_words.into(),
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

    /// Its size and its settings.
    pub fn summary(&self) -> Summary {
        let Settings { analyzer, weighting, min_df, max_df } = &self.settings;
        let (Ngrams(shortest, longest), mut summary) = (analyzer.ngrams, self.records.summary());
        summary
            .count("terms", self.spellings.len() as u64)
            .text("weighting", weighting)
            .text("tokens", &analyzer.terms)
            .add("ngrams", vec![shortest, longest], format!("{shortest} to {longest}"))
            .switch("lowercase", analyzer.lowercase);
        if analyzer.keeps_accents {
            summary.switch("keep_accents", true);
        }
        summary.rare_count("stop_words", analyzer.stop_words.len() as u64);
        let Settings { min_df: lowest, max_df: highest, .. } = Settings::default();
        for (key, limit, none) in [("min_df", *min_df, lowest), ("max_df", *max_df, highest)] {
            match limit {
                _ if limit == none => {}
                Limit::Documents(count) => _ = summary.add(key, count, count),
                Limit::Share(share) => _ = summary.add(key, share, format!("{share:?}")),
            }
        }
        summary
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

    /// What each term adds to a document's score, the most first.
    pub fn explain<'a>(&self, query: impl Into<Query<'a>>, document: usize) -> Vec<(&str, f64)> {
        self.with_searcher(|searcher| self.explain_with(searcher, query.into(), document))
    }

    fn explain_with(
        &self,
        searcher: &mut Searcher,
        query: Query,
        document: usize,
    ) -> Vec<(&str, f64)> {
        self.file.iter().for_each(Container::assert_unchanged);
        let asked = searcher.reader.weights(self, query);
        let part = |(term, weight): (u32, f64)| {
            let found = asked.binary_search_by_key(&term, |&(term, _)| term).ok()?;
            let spelling = str::from_utf8(self.vocabulary().word(term)?).ok()?;
            Some((spelling, rounded(asked[found].1 * weight))).filter(|part| part.1 > 0.0)
        };
        let mut parts = Vec::from_iter(self.space.weights(document).filter_map(part));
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
