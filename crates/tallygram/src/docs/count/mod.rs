//! Counts every document's terms.
//!
//! Each thread numbers terms as it meets them, and shares nothing. Its rows stay in its own
//! numbers until they are written out, in columns that do not depend on who met what.

mod scaling;
mod selection;
mod sort;
mod thread;

use std::mem::take;

pub use scaling::{Norm, Scaling};
pub use selection::Selection;
use thread::{Part, ThreadCounter};

use super::parallel::{TASK, array_of};
use super::source::Batch;
use super::space::Space;
use super::terms::{Rules, is_placeholder};
use super::{Analyzer, Documents, Records};
use crate::text::{Counter, Order, Ranked, Vocabulary, WordList};
use crate::{Result, Runtime};

/// The column of a term that is left out.
pub(super) const DROPPED: u32 = u32::MAX;

/// The counts of each document's terms. Terms are numbered in the order of their code points.
pub struct TermCounts {
    pub(super) terms: WordList,
    frequencies: Vec<u32>,
    /// For each thread's counter, the term that each of its ids stands for.
    numbers: Vec<Vec<u32>>,
    parts: Vec<Part>,
    /// For each collection that was counted.
    pub(super) records: Vec<Records>,
    /// A hash of each row's text, which is 0 if that is blank.
    pub(super) fingerprints: Vec<u128>,
}

/// Counts one collection after another.
pub(super) struct TermCounter {
    rules: Rules,
    /// A join needs fingerprints, and takes placeholders for blanks.
    is_for_join: bool,
    counters: Vec<ThreadCounter>,
    parts: Vec<Part>,
    records: Vec<Records>,
    fingerprints: Vec<u128>,
}

impl TermCounter {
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
        let work = |counter: &mut ThreadCounter, batch: Batch, result: &mut (Part, Vec<u128>)| {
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
            self.parts.push(take(part));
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
        let mut counter = ThreadCounter::knowing(words)?;
        for row in 0..rows.len() {
            counter.copy(rows.row(row))?;
            if row % 1024 == 1023 || row + 1 == rows.len() {
                self.parts.push(counter.take_part());
            }
        }
        self.counters.push(counter);
        Ok(self)
    }

    pub(super) fn finish(self, runtime: &Runtime) -> Result<TermCounts> {
        let Self { counters, mut parts, records, fingerprints, .. } = self;
        for part in &mut parts {
            part.counter = counters.iter().position(|c| c.name == part.counter).unwrap_or(0);
        }
        let own = runtime.map(counters, |counter| Ok(counter.into_frequencies()))?;
        let (Ranked { words, counts }, numbers) = Counter::merge(own, Order::Spelling, runtime)?;
        let frequencies = array_of(counts.len(), runtime, |term| counts[term] as u32)?;
        Ok(TermCounts { terms: words, frequencies, numbers, parts, records, fingerprints })
    }
}

pub(super) fn fingerprint(text: &str) -> u128 {
    let text = text.trim_ascii().as_bytes();
    if text.is_empty() { 0 } else { xxhash_rust::xxh3::xxh3_128(text) }
}

impl TermCounts {
    /// Counts the documents' terms.
    pub fn of(documents: Documents, analyzer: &Analyzer, runtime: &Runtime) -> Result<Self> {
        TermCounter::new(analyzer, false)?.add(documents, runtime)?.finish(runtime)
    }

    /// Every term.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.terms.texts()
    }

    /// For each term, how many documents hold it.
    pub fn frequencies(&self) -> &[u32] {
        &self.frequencies
    }

    /// For each term, how often it occurs in all.
    pub fn totals(&self) -> Vec<u64> {
        let mut totals = vec![0; self.frequencies().len()];
        for part in &self.parts {
            let numbers = &self.numbers[part.counter];
            for (&term, count) in part.terms.iter().zip(part.counts()) {
                totals[numbers[term as usize] as usize] += u64::from(count);
            }
        }
        totals
    }

    /// Takes the rows out, with each term in the given column, or left out for `u32::MAX`. No two
    /// terms may share a column.
    pub fn select(&mut self, columns: &[u32], runtime: &Runtime) -> Result<Selection> {
        let terms = self.numbers.iter().map(|own| own.len() as u64).sum();
        let dropped = runtime.fitting(terms, TASK as u64).map(&mut self.numbers, |own| {
            own.iter_mut().for_each(|id| *id = *columns.get(*id as usize).unwrap_or(&DROPPED));
            Ok(own.contains(&DROPPED))
        })?;
        Selection::of(self, dropped.contains(&true), runtime)
    }

    /// Takes the rows out, with each term in the column of its number.
    pub(super) fn select_all(&mut self, runtime: &Runtime) -> Result<Selection> {
        Selection::of(self, false, runtime)
    }
}
