//! Where each generated word occurs.

use std::collections::BTreeMap;
use std::ops::Range;

use prefetch_index::prefetch_index;

use crate::align::ragged::{Ragged, runs};
use crate::{Result, Runtime};

/// How many tokens make a task for a thread.
const TASK_TOKENS: usize = 1 << 12;
/// How many occurrences are visited between looks for an interruption.
const UNWATCHED: usize = 256;
/// How many occurrences ahead a sentence is fetched.
const AHEAD: usize = 8;

/// Pairs as one direction sees them.
#[derive(Clone, Copy)]
pub(in crate::align) struct Corpus<'a> {
    pub(in crate::align) given: &'a Ragged<u32>,
    pub(in crate::align) generated: &'a Ragged<u32>,
}

impl<'a> Corpus<'a> {
    pub(in crate::align) fn of(sides: &'a [Ragged<u32>; 2], given: usize) -> Self {
        Self { given: &sides[given], generated: &sides[1 - given] }
    }
}

/// A token of the generated side.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    pub(super) pair: u32,
    pub(super) position: u16,
    /// That of its sentence.
    pub(super) length: u16,
}

pub(super) struct Occurrences<'a> {
    pub(super) corpus: Corpus<'a>,
    by_word: Ragged<Occurrence>,
    /// How many pairs have each length of the given sentence and of the generated one.
    pub(super) sizes: BTreeMap<[usize; 2], u64>,
}

impl<'a> Occurrences<'a> {
    /// Of the words below `words`. Pairs with an empty side are left out.
    pub(super) fn of(corpus: Corpus<'a>, words: usize) -> Self {
        let pairs = corpus.given.rows().zip(corpus.generated.rows()).enumerate();
        let pairs =
            pairs.filter(|(_, (given, generated))| !given.is_empty() && !generated.is_empty());
        let mut sizes = BTreeMap::new();
        for (_, (given, generated)) in pairs.clone() {
            *sizes.entry([given.len(), generated.len()]).or_default() += 1;
        }
        let tokens = pairs.flat_map(|(pair, (_, generated))| {
            let (pair, length) = (pair as u32, generated.len() as u16);
            (0..length)
                .zip(generated)
                .map(move |(position, &word)| (word, Occurrence { pair, position, length }))
        });
        Self { corpus, by_word: Ragged::grouped(words, tokens), sizes }
    }

    pub(super) fn len(&self) -> u64 {
        self.by_word.items.len() as u64
    }

    pub(super) fn count(&self, word: usize) -> usize {
        self.by_word.range(word).len()
    }

    /// The words in runs of about equal work.
    pub(super) fn tasks(&self) -> Vec<Range<usize>> {
        runs(self.by_word.len(), TASK_TOKENS, |word| self.count(word))
    }

    /// Each occurrence of a word, with the sentence that it is generated from.
    #[inline(always)]
    pub(super) fn for_each(
        &self,
        word: usize,
        runtime: &Runtime,
        mut visit: impl FnMut(Occurrence, &[u32]),
    ) -> Result<()> {
        let (all, given) = (&self.by_word.items, self.corpus.given);
        for at in self.by_word.range(word) {
            if at.is_multiple_of(UNWATCHED) {
                runtime.check_interrupted()?;
            }
            if let Some([near, .., far]) = all.get(at + AHEAD..at + 2 * AHEAD) {
                prefetch_index(&given.starts, far.pair as usize);
                let start = given.starts[near.pair as usize];
                (0..3).for_each(|line| prefetch_index(&given.items, start + 16 * line));
            }
            visit(all[at], given.row(all[at].pair as usize));
        }
        Ok(())
    }
}
