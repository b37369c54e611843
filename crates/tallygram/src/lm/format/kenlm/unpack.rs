//! Gives back the n-grams of a trie, to be assembled as those of an ARPA file are.

use std::ops::Range;

use super::binary::{Binary, Tables};
use super::search::{Level, Search};
use super::trie::Trie;
use crate::lm::ModelProblem;
use crate::lm::format::arpa::{Listed, NO_UNKNOWN, Unigrams};
use crate::lm::ngrams::assemble::{Assembly, Backoffs, Grouped, Weights};
use crate::lm::ngrams::shard::{Shards, is_context};
use crate::store::FileProblem;
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime, Unit};

const NGRAMS_PER_TASK: usize = 1 << 14;

impl Binary {
    /// Its n-grams, with words numbered afresh.
    pub(crate) fn unpack(&self, runtime: &Runtime) -> Result<Shards> {
        let Tables::Trie(trie) = &self.tables else {
            return Err(ModelProblem::KenlmProbing.in_file(&self.path));
        };
        self.check_spellings()?;
        let Unigrams { vocabulary, weights, listing } = self.unigrams(trie)?;
        let has_repeats = (2..=self.header.order()).any(|order| self.has_repeats(trie, order));
        let source = Source { binary: self, trie, ids: &listing.ids, has_repeats };
        let (order, total) = (self.header.order(), self.header.counts[1..].iter().sum());
        let assembly = Assembly::new((vocabulary, weights), order, total, runtime);

        runtime.start("Reading the trie", Some(total), Unit::Items("n-grams"));
        let tasks = (2..).zip(&trie.levels).flat_map(|(order, level)| {
            let starts = (0..level.count).step_by(NGRAMS_PER_TASK);
            starts.map(move |start| (order, start..level.count.min(start + NGRAMS_PER_TASK)))
        });
        let work = |entries: &mut Entries, (order, range), grouped: &mut Grouped| {
            source.decode(order, range, entries).ok_or_else(|| self.inconsistent())?;
            assembly.group(order, &entries.ids, &entries.weights, grouped);
            runtime.advance(entries.weights.len() as u64);
            Ok(())
        };
        let (mut collected, limited) = assembly.start(runtime);
        limited.for_each(tasks, work, |grouped| collected.add(grouped))?;
        let mut assembled =
            assembly.finish(collected, Backoffs::Given, Tokenizer::default(), runtime)?;
        assembled.description.quantized = self.description().quantized;
        assembled.listing = Some(listing.into());
        Ok(assembled)
    }

    fn unigrams(&self, trie: &Trie) -> Result<Unigrams> {
        let mut listed = Listed::default();
        for id in 0..trie.word_count() as u32 {
            let id = trie.word_found_for(&self.file, id);
            let entry = trie.unigram(&self.file, id);
            let word = self.vocabulary().word(self.ids.of_file(id)).unwrap_or_default();
            let weights =
                checked((entry.prob, entry.backoff)).ok_or_else(|| self.inconsistent())?;
            listed.add(word, weights).map_err(|problem| problem.in_file(&self.path))?;
        }
        listed.finish(NO_UNKNOWN).map_err(|problem| problem.in_file(&self.path))
    }

    /// Whether two records of an order have the same word and the same parent.
    fn has_repeats(&self, trie: &Trie, order: usize) -> bool {
        let (file, level) = (&*self.file, &trie.levels[order - 2]);
        let starts = (0..self.header.count(order - 1)).map(|at| trie.pointer(file, order - 1, at));
        let mut starts = starts.peekable();
        (1..level.count).filter(|&at| level.word(file, at) == level.word(file, at - 1)).any(|at| {
            while starts.next_if(|&start| start < at).is_some() {}
            starts.peek() != Some(&at)
        })
    }

    fn inconsistent(&self) -> Error {
        FileProblem::Damaged("its trie is inconsistent").in_file(&self.path)
    }
}

/// Some n-grams of one order.
#[derive(Default)]
struct Entries {
    /// The words of each in turn.
    ids: Vec<u32>,
    weights: Vec<Weights>,
}

struct Source<'a> {
    binary: &'a Binary,
    trie: &'a Trie,
    /// The new id of each of the file's.
    ids: &'a [u32],
    has_repeats: bool,
}

impl Source<'_> {
    /// Fails if the trie is damaged.
    fn decode(&self, order: usize, range: Range<usize>, entries: &mut Entries) -> Option<()> {
        let (file, level) = (&*self.binary.file, &self.trie.levels[order - 2]);
        entries.weights.clear();
        entries.ids.resize(range.len() * order, 0);
        for index in range.clone() {
            entries.weights.push(checked(level.weights(file, index))?);
        }
        // Each n-gram's ancestor at one order after another, which gives its next word.
        let mut ancestors = Vec::from_iter(range.clone());
        let length = order;
        for (position, order) in (1..=length).rev().enumerate() {
            let column = entries.ids.iter_mut().skip(position).step_by(length);
            for (id, &index) in column.zip(&ancestors) {
                let word = match order {
                    1 => index,
                    _ => self.trie.levels[order - 2].word(file, index) as usize,
                };
                *id = (word < self.ids.len()).then_some(word as u32)?;
            }
            if order > 1 {
                self.ascend(order - 1, &mut ancestors)?;
            }
        }
        if self.has_repeats {
            let ngrams = entries.ids.chunks_exact(order).zip(&entries.weights).zip(range);
            let used = ngrams.filter(|&((ngram, _), index)| self.is_used(ngram, index));
            let (ngrams, weights): (Vec<_>, _) = used.map(|(used, _)| used).unzip();
            *entries = Entries { ids: ngrams.concat(), weights };
        }
        entries.ids.iter_mut().for_each(|id| *id = self.ids[*id as usize]);
        Some(())
    }

    /// KenLM keeps every copy of a repeated n-gram, and finds one. The others are never used, nor
    /// is what can only be reached through them.
    fn is_used(&self, ngram: &[u32], index: usize) -> bool {
        let is_open = |end| self.find(&ngram[..end]).is_some_and(|found| is_context(found.1));
        self.find(ngram).is_some_and(|found| found.0 == index) && (2..ngram.len()).all(is_open)
    }

    /// The record at which a search for an n-gram ends, and its back-off weight.
    fn find(&self, ngram: &[u32]) -> Option<(usize, f32)> {
        let (file, (&last, context)) = (&*self.binary.file, ngram.split_last()?);
        let (mut entry, mut index) = (self.trie.unigram(file, last), 0);
        for (level, &word) in self.trie.levels.iter().zip(context.iter().rev()) {
            entry.extends_left.then_some(())?;
            let found = level.finish(file, level.begin(entry.node, word))?;
            (entry, index) = (level.entry(file, &found), found.index());
        }
        Some((index, entry.backoff))
    }

    /// Replaces rising indices by those of their parents, which are of the given order.
    fn ascend(&self, order: usize, indices: &mut [usize]) -> Option<()> {
        let count = self.binary.header.count(order);
        let end_of = |parent: usize| self.trie.pointer(&self.binary.file, order, parent + 1);
        let (mut parent, mut high) = (0, count);
        while parent < high {
            let middle = parent.midpoint(high);
            (parent, high) =
                if end_of(middle) <= indices[0] { (middle + 1, high) } else { (parent, middle) };
        }
        let mut end = 0;
        for index in indices {
            if end <= *index {
                (parent, end) =
                    (parent..count).map(|at| (at, end_of(at))).find(|at| at.1 > *index)?;
            }
            *index = parent;
        }
        Some(())
    }
}

/// The weights, if an ARPA file could hold them.
fn checked((prob, backoff): (f32, f32)) -> Option<Weights> {
    (prob <= 0.0 && backoff < f32::INFINITY).then_some([-prob.abs(), backoff])
}
