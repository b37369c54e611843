//! Words by their ids alone, and the making of their index.

use std::sync::atomic::{AtomicU32, Ordering};

use prefetch_index::prefetch_index;

use super::counter::WORDS_PER_THREAD;
use super::{BATCH, MISSING, Spelling, Vocabulary, VocabularyBuilder};
use crate::{Result, Runtime};

/// Distinct words that cannot yet be looked up, which many jobs never need.
#[derive(Clone, Default)]
pub(crate) struct WordList {
    pub(super) spellings: Vec<Spelling>,
    pub(super) long_words: Vec<u8>,
}

impl WordList {
    pub(crate) fn len(&self) -> usize {
        self.spellings.len()
    }

    /// The word with the given id, for words that were cut from text.
    #[inline]
    pub(crate) fn text(&self, id: usize) -> &str {
        let (spellings, long_words) = (&self.spellings, &self.long_words);
        let word = Vocabulary { spellings, index: &[], long_words }.word(id as u32);
        word.and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
    }

    /// Every word, in the order of the ids.
    pub(crate) fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|id| self.text(id))
    }

    /// Makes the index on all threads. Of two ids that want a slot the lower takes it and the
    /// higher moves on, so the index ends as if the words had been added one by one.
    pub(crate) fn indexed(self, runtime: &Runtime) -> Result<VocabularyBuilder> {
        let Self { spellings, long_words } = self;
        let slots = VocabularyBuilder::slots_for(spellings.len());
        let index = Vec::from_iter((0..slots).map(|_| AtomicU32::new(MISSING)));
        let size = WORDS_PER_THREAD as usize;
        runtime.map(spellings.chunks(size).zip((0..).step_by(size)), |(spellings, first)| {
            for (place, spelling) in spellings.iter().enumerate() {
                if let Some(later) = spellings.get(place + BATCH) {
                    prefetch_index(&index, later.home(slots));
                }
                let (mut id, mut slot) = (first + place as u32, spelling.home(slots));
                while id != MISSING {
                    id = id.max(index[slot].fetch_min(id, Ordering::Relaxed));
                    slot = if slot + 1 == slots { 0 } else { slot + 1 };
                }
            }
            Ok(())
        })?;
        let index = index.into_iter().map(AtomicU32::into_inner).collect();
        Ok(VocabularyBuilder { spellings, index, long_words })
    }
}
