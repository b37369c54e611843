//! Words with their counts, and the order of their final ids.

use std::cmp::Reverse;

use crate::lm::sentences::{MARKERS, marker_vocabulary};
use crate::text::{Vocabulary, VocabularyBuilder};
use crate::{Problem, Result};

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

/// The model's words in the order of their final ids, by their ids among those that were seen.
pub(super) fn rank_words(
    seen: &mut WordCounts,
    listed: Option<VocabularyBuilder>,
    size: Option<usize>,
) -> Result<Vec<u32>, Problem> {
    let mut candidates = Vec::from_iter(0..listed.as_ref().unwrap_or(&seen.words).len() as u32);
    if let Some(listed) = listed {
        seen.words.intern_from(listed.view(), &mut candidates)?;
        seen.counts.resize(seen.words.len(), 0);
    }
    let words = seen.words.view();
    let (markers, others) = candidates.split_at(MARKERS.len());
    let mut ranked: Vec<_> = others
        .iter()
        .map(|&id| (Reverse(seen.counts[id as usize]), words.sort_key(id), id))
        .collect();
    ranked.sort_unstable_by(|a, b| {
        (a.0, a.1).cmp(&(b.0, b.1)).then_with(|| words.word(a.2).cmp(&words.word(b.2)))
    });
    ranked.truncate(size.unwrap_or(usize::MAX));
    Ok(markers.iter().copied().chain(ranked.into_iter().map(|(.., id)| id)).collect())
}
