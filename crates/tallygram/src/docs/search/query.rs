//! A query as a vector.

use super::Index;
use crate::docs::Weighting;
use crate::docs::space::Entry;
use crate::docs::terms::Cutter;
use crate::docs::vectors::inverse;
use crate::input::MAX_LINE_BYTES;
use crate::text::{MISSING, VocabularyBuilder};

/// What is searched for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query<'a> {
    /// A text. Only its first gibibyte is read.
    Text(&'a str),
    /// The indexed document in this row, which is itself left out of the results.
    Like(usize),
}

impl<'a> From<&'a str> for Query<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// Buffers that are reused from query to query.
#[derive(Default)]
pub(super) struct QueryReader {
    cutter: Cutter,
    ids: Vec<u32>,
    /// Each term as often as it occurs. Those that the index lacks are numbered after its own.
    terms: Vec<u32>,
    entries: Vec<Entry>,
    weights: Vec<(u32, f64)>,
}

impl QueryReader {
    /// The query's known terms in order, with what each of a document's weights is multiplied by.
    pub(super) fn weights(&mut self, index: &Index, query: Query) -> &[(u32, f64)] {
        self.entries.clear();
        match query {
            Query::Text(text) => self.count(index, text),
            Query::Like(row) => self.entries.extend(index.space.row(row)),
        }
        let (settings, idf) = (&index.settings, &*index.space.idf);
        let of_unknown = settings.idf(0, index.records.documents());
        self.weights.clear();
        self.weights.extend(self.entries.iter().map(|&Entry { term, count }| {
            let idf = idf.get(term as usize).copied().unwrap_or(of_unknown);
            match settings.weighting {
                Weighting::Bm25 => (term, count.into()),
                Weighting::Binary => (term, idf),
                _ => (term, idf * f64::from(count)),
            }
        }));
        if settings.weighting != Weighting::Bm25 {
            let scale = inverse(self.weights.iter().map(|(_, w)| w * w).sum::<f64>().sqrt());
            self.weights.iter_mut().for_each(|(_, weight)| *weight *= scale);
        }
        self.weights.retain(|&(term, _)| idf.get(term as usize).is_some_and(|&idf| idf > 0.0));
        &self.weights
    }

    fn count(&mut self, index: &Index, text: &str) {
        let Self { cutter, ids, terms, .. } = self;
        let (vocabulary, mut unknown) = (index.vocabulary(), None);
        terms.clear();
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        cutter.cut(&index.rules, text, |bytes, spans| {
            vocabulary.find_all(bytes, spans, MISSING, ids);
            terms.extend(ids.iter().zip(spans).map(|(&id, span)| match id {
                MISSING => {
                    let unknown =
                        unknown.get_or_insert_with(|| VocabularyBuilder::with_capacity(8));
                    unknown
                        .intern(span.of(bytes))
                        .map_or(MISSING, |id| vocabulary.len() as u32 + id)
                }
                _ => id,
            }));
        });
        terms.sort_unstable();
        let entry = |same: &[u32]| Entry { term: same[0], count: same.len() as u32 };
        self.entries.extend(terms.chunk_by(u32::eq).map(entry));
    }
}
