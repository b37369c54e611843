//! Where each generated word occurs.

use std::ops::{Range, RangeInclusive};

use bytemuck::Zeroable;
use foldhash::HashMap;
use prefetch_index::prefetch_index;

use crate::align::parallel::shrinking_runs;
use crate::ragged::{Ragged, runs};
use crate::{Result, Runtime};

/// How many tokens make a task for a thread.
const TASK_TOKENS: RangeInclusive<usize> = 1 << 11..=LEAST_PIECE;
/// A word with more than one in so many of the tokens would hold the other threads up, so it is
/// worked on in pieces. Each must spread the word's row out again, so they are few, and not small.
const PIECES: usize = 64;
const LEAST_PIECE: usize = 1 << 14;
/// How many tokens a thread sorts at a time.
const SORTED_TOKENS: usize = 1 << 17;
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
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Occurrence {
    pub(super) pair: u32,
    pub(super) position: u16,
    /// That of its sentence.
    pub(super) length: u16,
}

/// Each length of the given sentence and of the generated one, with how many pairs have them.
pub(super) type Sizes = Vec<([usize; 2], u64)>;

/// Some of the occurrences, for one thread.
pub(super) enum Task {
    /// Those of each of these words that is not in pieces.
    Words(Range<usize>),
    /// A word, and some of its occurrences.
    Piece(usize, Range<usize>),
}

pub(in crate::align) struct Occurrences<'a> {
    pub(super) corpus: Corpus<'a>,
    by_word: Ragged<Occurrence>,
    pub(super) sizes: Sizes,
}

impl<'a> Occurrences<'a> {
    /// Of the words below `words`. Pairs with an empty side are left out.
    pub(in crate::align) fn of(
        corpus: Corpus<'a>,
        words: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let Corpus { given, generated } = corpus;
        let size = move |pair| [given, generated].map(|side| side.range(pair).len());
        let is_whole = move |&pair: &usize| !size(pair).contains(&0);
        let mut sizes = HashMap::default();
        (0..given.len())
            .filter(is_whole)
            .for_each(|pair| *sizes.entry(size(pair)).or_default() += 1);
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_unstable();
        let tokens = |pairs: &Range<usize>| {
            pairs.clone().filter(is_whole).flat_map(move |pair| {
                let (words, pair) = (generated.row(pair), pair as u32);
                let length = words.len() as u16;
                let token = move |position| Occurrence { pair, position, length };
                words.iter().copied().zip((0..length).map(token))
            })
        };
        let parts = runs(given.len(), SORTED_TOKENS, |pair| size(pair)[1]);
        Ok(Self { corpus, by_word: Ragged::grouped_from(words, &parts, tokens, runtime)?, sizes })
    }

    /// How many there are in a task.
    pub(super) fn in_task(&self, task: &Task) -> u64 {
        match task {
            Task::Words(words) => {
                words.clone().filter_map(|word| self.whole(word)).map(|all| all.len() as u64).sum()
            }
            Task::Piece(_, tokens) => tokens.len() as u64,
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.by_word.items.len() as u64
    }

    /// The pieces, word by word, and then runs of words. The threads have no say in them.
    pub(super) fn tasks(&self) -> Vec<Task> {
        let words = self.by_word.len();
        let pieces = (0..words).filter(|&word| self.whole(word).is_none()).flat_map(|word| {
            let all = self.by_word.range(word);
            let size = all.len().div_ceil(all.len().div_ceil(self.largest_piece()));
            let piece = move |start: usize| Task::Piece(word, start..all.end.min(start + size));
            self.by_word.range(word).step_by(size).map(piece)
        });
        let runs =
            shrinking_runs(words, TASK_TOKENS, |word| self.whole(word).map_or(0, |all| all.len()));
        pieces.chain(runs.into_iter().map(Task::Words)).collect()
    }

    /// Where a word's occurrences are among all of them, unless it is in pieces.
    pub(super) fn whole(&self, word: usize) -> Option<Range<usize>> {
        Some(self.by_word.range(word)).filter(|all| all.len() <= self.largest_piece())
    }

    fn largest_piece(&self) -> usize {
        LEAST_PIECE.max(self.by_word.items.len() / PIECES)
    }

    /// Each of some occurrences, with the sentence that it is generated from.
    #[inline(always)]
    pub(super) fn for_each(
        &self,
        tokens: Range<usize>,
        runtime: &Runtime,
        mut visit: impl FnMut(Occurrence, &[u32]),
    ) -> Result<()> {
        let (all, given) = (&self.by_word.items, self.corpus.given);
        for at in tokens {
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
