//! One thread's counting.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::docs::space::Entry;
use crate::docs::terms::{Cutter, Rules};
use crate::store::FileProblem;
use crate::text::{Vocabulary, VocabularyBuilder, WordCounts};

/// Stands for a count that is among the large ones.
const LARGE: u8 = u8::MAX;

/// Some rows, in the numbers of the counter that made them.
#[derive(Clone, Default)]
pub(super) struct Part {
    /// That counter's name, and once all have ended, its place among them.
    pub(super) counter: usize,
    pub(super) lengths: Vec<u32>,
    pub(super) terms: Vec<u32>,
    small_counts: Vec<u8>,
    large_counts: Vec<u32>,
}

impl Part {
    pub(super) fn counts(&self) -> impl Iterator<Item = u32> {
        let mut large = self.large_counts.iter();
        self.small_counts.iter().map(move |&count| match count {
            LARGE => large.next().copied().unwrap_or_default(),
            _ => count.into(),
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Seen {
    /// In the current document.
    times: u32,
    documents: u32,
}

pub(super) struct ThreadCounter {
    pub(super) name: usize,
    vocabulary: VocabularyBuilder,
    seen: Vec<Seen>,
    cutter: Cutter,
    ids: Vec<u32>,
    /// The current document's distinct terms, and then room for more.
    distinct: Vec<u32>,
    part: Part,
}

impl Default for ThreadCounter {
    fn default() -> Self {
        static NAMES: AtomicUsize = AtomicUsize::new(0);
        Self {
            name: NAMES.fetch_add(1, Ordering::Relaxed),
            vocabulary: VocabularyBuilder::default(),
            seen: Vec::new(),
            cutter: Cutter::default(),
            ids: Vec::new(),
            distinct: Vec::new(),
            part: Part::default(),
        }
    }
}

impl ThreadCounter {
    pub(super) fn knowing(words: Vocabulary) -> Result<Self, crate::Problem> {
        let vocabulary =
            VocabularyBuilder::of_chosen(words, Vec::from_iter(0..words.len() as u32))?;
        Ok(Self { seen: vec![Seen::default(); vocabulary.len()], vocabulary, ..Self::default() })
    }

    pub(super) fn count(&mut self, rules: &Rules, text: &str) -> Result<(), crate::Problem> {
        let Self { vocabulary, seen, cutter, ids, distinct, .. } = self;
        let (mut found, mut outcome) = (0, Ok(()));
        cutter.cut(rules, text, |bytes, spans| {
            if let Err(problem) = vocabulary.intern_all(bytes, spans, ids) {
                return outcome = Err(problem);
            }
            seen.resize(vocabulary.len(), Seen::default());
            if distinct.len() < found + ids.len() {
                distinct.resize(found + ids.len(), 0);
            }
            let (seen, distinct, mut end) = (&mut seen[..], &mut distinct[..], found);
            for &id in ids.iter() {
                let times = &mut seen[id as usize].times;
                distinct[end] = id;
                end += usize::from(*times == 0);
                *times += 1;
            }
            found = end;
        });
        self.end_row(found);
        Ok(outcome?)
    }

    /// Adds a row whose terms are in this counter's numbers.
    pub(super) fn copy(&mut self, row: &[Entry]) -> Result<(), crate::Problem> {
        self.distinct.clear();
        for entry in row {
            let seen = self.seen.get_mut(entry.term as usize).filter(|seen| seen.times == 0);
            seen.ok_or(FileProblem::Damaged("a document has an unknown term"))?.times = entry.count;
            self.distinct.push(entry.term);
        }
        self.end_row(row.len());
        Ok(())
    }

    fn end_row(&mut self, length: usize) {
        let (Part { lengths, terms, small_counts, large_counts, .. }, seen) =
            (&mut self.part, &mut self.seen[..]);
        lengths.push(length as u32);
        terms.extend_from_slice(&self.distinct[..length]);
        small_counts.extend(self.distinct[..length].iter().map(|&id| {
            let seen = &mut seen[id as usize];
            seen.documents += 1;
            let times = std::mem::take(&mut seen.times);
            if times >= LARGE.into() {
                large_counts.push(times);
            }
            times.min(LARGE.into()) as u8
        }));
    }

    /// Its terms, each with the number of documents that hold it.
    pub(super) fn into_frequencies(self) -> WordCounts {
        let counts = self.seen.into_iter().map(|seen| seen.documents.into()).collect();
        WordCounts { words: self.vocabulary, counts }
    }

    /// The rows since the last call, in no more memory than they need.
    pub(super) fn take_part(&mut self) -> Part {
        let part = Part { counter: self.name, ..self.part.clone() };
        self.part.lengths.clear();
        self.part.terms.clear();
        self.part.small_counts.clear();
        self.part.large_counts.clear();
        part
    }
}
