//! Words with their counts, and the order of their final ids.

use std::cmp::Reverse;

use crate::lm::ngrams::sentences::{MARKERS, marker_vocabulary};
use crate::text::{Vocabulary, VocabularyBuilder};
use crate::{Problem, Result, Runtime};

/// The fewest words that are worth a thread's sorting.
const WORDS_PER_THREAD: u64 = 1 << 15;
/// Words that agree in so many bytes, or are no more than so many, are compared whole.
const KEYED_BYTES: usize = 32;
const FEW_WORDS: usize = 4;

/// A vocabulary, in memory or in a file.
pub(super) trait Words: Send + Sync {
    fn view(&self) -> Vocabulary<'_>;
}

impl Words for VocabularyBuilder {
    fn view(&self) -> Vocabulary<'_> {
        self.view()
    }
}

pub(super) struct WordCounts {
    pub(super) words: VocabularyBuilder,
    pub(super) counts: Vec<u64>,
}

impl Default for WordCounts {
    fn default() -> Self {
        Self { words: marker_vocabulary(1 << 10), counts: vec![0; MARKERS.len()] }
    }
}

impl WordCounts {
    /// Adds the counts of other words, and returns the id that each has here.
    pub(super) fn add(&mut self, words: Vocabulary, counts: &[u64]) -> Result<Vec<u32>, Problem> {
        let mut ids = Vec::from_iter(0..words.len() as u32);
        self.words.intern_from(words, &mut ids)?;
        self.counts.resize(self.words.len(), 0);
        for (&id, &count) in ids.iter().zip(counts) {
            self.counts[id as usize] = self.counts[id as usize].saturating_add(count);
        }
        Ok(ids)
    }
}

/// The ids of the words that may be in the model, the markers first. A listed word that was not
/// seen is added.
pub(super) fn candidates(
    seen: &mut WordCounts,
    listed: Option<VocabularyBuilder>,
) -> Result<Vec<u32>, Problem> {
    let mut ids = Vec::from_iter(0..listed.as_ref().unwrap_or(&seen.words).len() as u32);
    if let Some(listed) = listed {
        seen.words.intern_from(listed.view(), &mut ids)?;
        seen.counts.resize(seen.words.len(), 0);
    }
    Ok(ids)
}

/// A word's count, eight bytes of it as a number, and its id.
type Ranked = (Reverse<u64>, u64, u32);

/// Sorts ids by falling count and then by spelling.
pub(super) fn rank(ids: &mut [u32], seen: &WordCounts, runtime: &Runtime) -> Result<()> {
    let words = seen.words.view();
    let keyed = |&id: &u32| (Reverse(seen.counts[id as usize]), words.sort_key(id), id);
    let mut ranked = Vec::from_iter(ids.iter().map(keyed));
    let runtime = runtime.fitting(ids.len() as u64, WORDS_PER_THREAD);
    let mut parts = vec![&mut ranked[..]];
    while parts.len() < runtime.thread_count() {
        let part = parts.remove(0);
        part.select_nth_unstable_by(part.len() / 2, |a, b| {
            (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| words.word(a.2).cmp(&words.word(b.2)))
        });
        parts.extend(<[_; 2]>::from(part.split_at_mut(part.len() / 2)));
    }
    runtime.unordered(parts, |(): &mut (), part| {
        sort_by_keys(part, words, 0);
        Ok(())
    })?;
    ids.iter_mut().zip(ranked).for_each(|(id, ranked)| *id = ranked.2);
    Ok(())
}

/// The words agree in their first `skipped` bytes, and their keys are the next eight. Comparing
/// words themselves would miss the cache each time.
fn sort_by_keys(ranked: &mut [Ranked], words: Vocabulary, skipped: usize) {
    let key = |&(Reverse(count), key, _): &Ranked| u128::from(!count) << 64 | u128::from(key);
    ranked.sort_unstable_by_key(key);
    for tied in ranked.chunk_by_mut(|a, b| key(a) == key(b)) {
        if tied.len() <= FEW_WORDS || skipped == KEYED_BYTES {
            tied.sort_unstable_by_key(|&(.., id)| words.word(id));
        } else {
            tied.iter_mut().for_each(|(_, key, id)| *key = words.sort_key_after(*id, skipped + 8));
            sort_by_keys(tied, words, skipped + 8);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn ranks_as_a_plain_sort_does() {
        let (mut rng, mut seen) = (StdRng::seed_from_u64(6), WordCounts::default());
        while seen.words.len() < 3 * WORDS_PER_THREAD as usize {
            // Mostly NUL, which keys do not tell from the end of a word.
            let length = rng.random_range(0..60);
            let word = Vec::from_iter((0..length).map(|_| u8::from(rng.random_ratio(1, 12))));
            seen.words.intern(&word).unwrap();
        }
        seen.counts.resize_with(seen.words.len(), || rng.random_range(1..4));
        let mut ids = Vec::from_iter(0..seen.words.len() as u32);
        let mut plain = ids.clone();
        plain.sort_by_key(|&id| (Reverse(seen.counts[id as usize]), seen.words.view().word(id)));
        rank(&mut ids, &seen, &Runtime { threads: 3.try_into().ok(), ..Runtime::default() })
            .unwrap();
        assert_eq!(ids, plain);
    }
}
