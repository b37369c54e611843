//! Counts words on any number of threads.
//!
//! Each thread numbers words as it meets them, in [`WordCounts`] of its own, and shares nothing.
//! A [`Counter`] then adds those up by ranges of hashes, and gives every word a final id that does
//! not depend on who read what.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{MAX_WORDS, Order, Ranked, Vocabulary, VocabularyBuilder};
use crate::ragged::Ragged;
use crate::text::TokenProblem;
use crate::{Result, Runtime};

const RANGES: usize = 256;
/// The fewest words that are worth a thread.
pub(super) const WORDS_PER_THREAD: u64 = 1 << 13;

/// Words in the order of their arrival, and a count for each.
#[derive(Clone, Default)]
pub(crate) struct WordCounts {
    pub(crate) words: VocabularyBuilder,
    /// Those that are missing at the end are 0.
    pub(crate) counts: Vec<u64>,
}

impl WordCounts {
    /// Counts one more of each of these words.
    pub(crate) fn count(&mut self, ids: &[u32]) {
        self.counts.resize(self.words.len(), 0);
        ids.iter().for_each(|&id| self.counts[id as usize] += 1);
    }

    /// For [`Order::Arrival`], in place of counting: says which task brought the latest words.
    pub(crate) fn date(&mut self, task: u64) {
        let new = self.counts.len() as u64..self.words.len() as u64;
        self.counts.extend(new.map(|id| task << u32::BITS | id));
    }
}

/// The sum of many threads' words, which they may add at once.
pub(crate) struct Counter {
    order: Order,
    ranges: Vec<Mutex<WordCounts>>,
    additions: AtomicUsize,
}

impl Counter {
    pub(crate) fn new(order: Order) -> Self {
        let empty = |_| WordCounts { words: VocabularyBuilder::with_capacity(0), counts: vec![] };
        Self {
            order,
            ranges: (0..RANGES).map(empty).map(Mutex::new).collect(),
            additions: 0.into(),
        }
    }

    /// All the words of some threads, and for each thread the final id of each of its own.
    pub(crate) fn merge(
        own: Vec<WordCounts>,
        order: Order,
        runtime: &Runtime,
    ) -> Result<(Ranked, Vec<Vec<u32>>)> {
        let words = own.iter().map(|own| own.words.len() as u64).sum();
        let runtime = &runtime.fitting(words, WORDS_PER_THREAD);
        if own.len() == 1 {
            return Ranked::of(own, order, runtime).map(|(ranked, ids)| (ranked, vec![ids]));
        }
        let counter = Self::new(order);
        let tickets = runtime.map(own, |own| counter.add(own.words.view(), &own.counts))?;
        let (ranked, final_ids) = counter.finish(runtime)?;
        let redeem = |mut ids: Vec<u32>| {
            ids.iter_mut().for_each(|id| *id = final_ids[*id as usize]);
            Ok(ids)
        };
        Ok((ranked, runtime.map(tickets, redeem)?))
    }

    /// Adds some words' counts, and returns a *ticket* for each word: its place in the table of
    /// final ids that [`finish`](Self::finish) gives.
    pub(crate) fn add(&self, words: Vocabulary, counts: &[u64]) -> Result<Vec<u32>> {
        let ranges = words.spellings.iter().map(|spelling| spelling.hash_range().into());
        let by_range = Ragged::grouped(RANGES, ranges.zip(0u32..));
        let (mut tickets, mut found) = (vec![0; words.len()], Vec::new());
        // Threads start far apart, so that they seldom wait for one another.
        let first = self.additions.fetch_add(157, Ordering::Relaxed) % RANGES;
        for range in (first..RANGES).chain(0..first) {
            let (ids, sum) = (by_range.row(range), &mut *self.ranges[range].lock().unwrap());
            if sum.words.len() == 0 && !ids.is_empty() {
                sum.words = VocabularyBuilder::with_capacity(ids.len() + ids.len() / 2);
            }
            ids.clone_into(&mut found);
            sum.words.intern_from(words, &mut found).map_err(|_| too_many())?;
            if sum.words.len() > 2 * MAX_WORDS / RANGES {
                return Err(too_many());
            }
            let is_dated = self.order == Order::Arrival;
            sum.counts.resize(sum.words.len(), if is_dated { u64::MAX } else { 0 });
            for (&id, &found) in ids.iter().zip(&found) {
                let (count, own) = (&mut sum.counts[found as usize], counts.get(id as usize));
                let own = own.copied().unwrap_or(0);
                *count = if is_dated { own.min(*count) } else { own.saturating_add(*count) };
                tickets[id as usize] = found * RANGES as u32 + range as u32;
            }
        }
        Ok(tickets)
    }

    /// All the words, and the final id for each ticket.
    pub(crate) fn finish(self, runtime: &Runtime) -> Result<(Ranked, Vec<u32>)> {
        let ranges = self.ranges.into_iter().map(|range| range.into_inner().unwrap());
        Ranked::of(ranges.collect(), self.order, runtime)
    }
}

pub(super) fn too_many() -> crate::Error {
    TokenProblem::VocabularyTooLarge(MAX_WORDS).in_file("the input".as_ref())
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;
    use std::collections::BTreeMap;

    use rand::prelude::*;

    use super::*;

    #[test]
    fn words_arrive_as_they_would_on_one_thread() {
        let mut own = vec![WordCounts::default(); 2];
        for (task, (thread, text)) in (0..).zip([(1, "z y z"), (0, "c y b"), (1, "b a")]) {
            text.split(' ').for_each(|word| _ = own[thread].words.intern(word.as_bytes()));
            own[thread].date(task);
        }
        let (ranked, _) = Counter::merge(own, Order::Arrival, &Runtime::default()).unwrap();
        assert_eq!(String::from_iter(ranked.words.texts()), "zycba");
    }

    #[test]
    fn merges_as_a_map_and_a_plain_sort_do() {
        let mut rng = StdRng::seed_from_u64(6);
        let orders = [Order::Spelling, Order::Frequency { after: &["\u{1}", ""] }];
        for (threads, order) in [1, 3].into_iter().flat_map(|n| orders.map(|order| (n, order))) {
            let (mut own, mut naive) = (vec![WordCounts::default(); threads], BTreeMap::new());
            for _ in 0..6 * WORDS_PER_THREAD {
                // Mostly NUL, which is also what pads a word.
                let length = rng.random_range(0..70);
                let word = Vec::from_iter((0..length).map(|_| u8::from(rng.random_ratio(1, 14))));
                let own = own.choose_mut(&mut rng).unwrap();
                let id = own.words.intern(&word).unwrap();
                own.count(&[id]);
                *naive.entry(word).or_insert(0) += 1;
            }
            let mut plain = Vec::from_iter(naive.iter().map(|(word, &count)| (&word[..], count)));
            if order != Order::Spelling {
                plain.sort_by_key(|&(word, count)| (word != [1], !word.is_empty(), Reverse(count)));
            }
            let runtime = Runtime { threads: threads.try_into().ok(), ..Runtime::default() };
            let (Ranked { words, counts }, ids) =
                Counter::merge(own.clone(), order, &runtime).unwrap();
            let words = words.indexed(&runtime).unwrap();
            assert_eq!(Vec::from_iter(words.view().words().zip(counts)), plain);
            for (own, ids) in own.iter().zip(ids) {
                assert_eq!(words.view().find_from(own.words.view(), u32::MAX), ids);
            }
            let all = Vec::from_iter(0..words.len() as u32);
            let one_by_one = VocabularyBuilder::of_chosen(words.view(), all).unwrap();
            assert_eq!((words.index, words.long_words), (one_by_one.index, one_by_one.long_words));
        }
    }
}
