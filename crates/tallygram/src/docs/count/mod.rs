//! Counts every document's terms.
//!
//! Each thread numbers terms as it meets them, and shares nothing. Its rows stay in its own
//! numbers until they are written out, in columns that do not depend on who met what.

mod counter;
mod merge;
mod scaling;
mod selection;
mod sort;

use counter::{Counter, Part};
pub(super) use merge::Merged;
pub use scaling::{Norm, Scaling};
pub use selection::Selection;

use super::source::Batch;
use super::space::Space;
use super::terms::{Rules, is_placeholder};
use super::{Analyzer, Documents, Records};
use crate::text::TokenProblem;
use crate::text::{MAX_WORDS, Vocabulary};
use crate::{Result, Runtime};

/// The counts of each document's terms. Terms are numbered in the order of their code points.
pub struct Tally {
    pub(super) terms: Merged,
    parts: Vec<Part>,
    /// For each collection that was counted.
    pub(super) records: Vec<Records>,
    /// A hash of each row's text, which is 0 if that is blank.
    pub(super) fingerprints: Vec<u128>,
}

/// A tally in the making.
pub(super) struct TallyBuilder {
    rules: Rules,
    /// A join needs fingerprints, and takes placeholders for blanks.
    is_for_join: bool,
    counters: Vec<Counter>,
    parts: Vec<Part>,
    records: Vec<Records>,
    fingerprints: Vec<u128>,
}

impl TallyBuilder {
    pub(super) fn new(analyzer: &Analyzer, is_for_join: bool) -> Result<Self> {
        Ok(Self {
            rules: Rules::of(analyzer)?,
            is_for_join,
            counters: Vec::new(),
            parts: Vec::new(),
            records: Vec::new(),
            fingerprints: Vec::new(),
        })
    }

    pub(super) fn add(mut self, documents: Documents, runtime: &Runtime) -> Result<Self> {
        let work = |counter: &mut Counter, batch: Batch, result: &mut (Part, Vec<u128>)| {
            for text in batch.map(Option::unwrap_or_default) {
                let is_blank = self.is_for_join && is_placeholder(text, self.rules.terms());
                let text = if is_blank { "" } else { text };
                counter.count(&self.rules, text).map_err(|problem| documents.error(problem))?;
                if self.is_for_join {
                    result.1.push(fingerprint(text));
                }
            }
            result.0 = counter.take_part();
            Ok(())
        };
        let (counters, records) = documents.read(runtime, work, |(part, fingerprints)| {
            self.parts.push(std::mem::take(part));
            self.fingerprints.append(fingerprints);
        })?;
        self.counters.extend(counters);
        self.records.push(records);
        Ok(self)
    }

    /// Adds rows that were counted before.
    pub(super) fn add_counted(
        mut self,
        words: Vocabulary,
        rows: &Space,
    ) -> Result<Self, crate::Problem> {
        let mut counter = Counter::knowing(words)?;
        for row in 0..rows.len() {
            counter.copy(rows.row(row))?;
            if row % 1024 == 1023 || row + 1 == rows.len() {
                self.parts.push(counter.take_part());
            }
        }
        self.counters.push(counter);
        Ok(self)
    }

    pub(super) fn finish(self, runtime: &Runtime) -> Result<Tally> {
        let Self { counters, mut parts, records, fingerprints, .. } = self;
        for part in &mut parts {
            part.counter = counters.iter().position(|c| c.name == part.counter).unwrap_or(0);
        }
        let terms = Merged::of(counters, runtime)?;
        if terms.frequencies.len() > MAX_WORDS {
            return Err(
                TokenProblem::VocabularyTooLarge(MAX_WORDS).in_file("the documents".as_ref())
            );
        }
        Ok(Tally { terms, parts, records, fingerprints })
    }
}

pub(super) fn fingerprint(text: &str) -> u128 {
    let text = text.trim_ascii().as_bytes();
    if text.is_empty() { 0 } else { xxhash_rust::xxh3::xxh3_128(text) }
}

impl Tally {
    /// The column of a term that is left out.
    pub const DROPPED: u32 = u32::MAX;

    /// Counts the documents' terms.
    pub fn of(documents: Documents, analyzer: &Analyzer, runtime: &Runtime) -> Result<Self> {
        TallyBuilder::new(analyzer, false)?.add(documents, runtime)?.finish(runtime)
    }

    /// Every term.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.terms.len()).map(|term| self.terms.spelling(term))
    }

    /// For each term, how many documents hold it.
    pub fn frequencies(&self) -> &[u32] {
        &self.terms.frequencies
    }

    /// For each term, how often it occurs in all.
    pub fn totals(&self) -> Vec<u64> {
        let mut totals = vec![0; self.frequencies().len()];
        for part in &self.parts {
            let numbers = &self.terms.numbers[part.counter];
            for (&term, count) in part.terms.iter().zip(part.counts()) {
                totals[numbers[term as usize] as usize] += u64::from(count);
            }
        }
        totals
    }

    /// Takes the rows out, with each term in the given column or [`DROPPED`](Self::DROPPED). No two
    /// terms may share a column.
    pub fn select(&mut self, columns: &[u32], runtime: &Runtime) -> Result<Selection> {
        let column = |&term: &u32| columns.get(term as usize).copied().unwrap_or(Self::DROPPED);
        let columns = self.terms.numbers.iter().map(|own| own.iter().map(column).collect());
        Selection::of(std::mem::take(&mut self.parts), columns.collect(), runtime)
    }
}
