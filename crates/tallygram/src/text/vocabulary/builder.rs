//! A vocabulary that grows.

use prefetch_index::prefetch_index;

use super::{BATCH, MAX_WORDS, MISSING, Spelling, Vocabulary};
use crate::text::Span;
use crate::text::TokenProblem;

/// Ids go by order of arrival.
#[derive(Clone)]
pub(crate) struct VocabularyBuilder {
    pub(super) spellings: Vec<Spelling>,
    pub(super) index: Vec<u32>,
    pub(super) long_words: Vec<u8>,
}

impl Default for VocabularyBuilder {
    fn default() -> Self {
        Self::with_capacity(256)
    }
}

impl VocabularyBuilder {
    /// With room for so many words, and no more.
    pub(crate) fn with_capacity(words: usize) -> Self {
        let index = vec![MISSING; Self::slots_for(words)];
        Self { spellings: Vec::with_capacity(words), index, long_words: Vec::new() }
    }

    pub(super) fn slots_for(words: usize) -> usize {
        2 * words + 2
    }

    /// Some of the words of another vocabulary, numbered in the order given.
    pub(crate) fn of_chosen(source: Vocabulary, mut ids: Vec<u32>) -> Result<Self, TokenProblem> {
        let mut chosen = Self::with_capacity(ids.len());
        chosen.intern_from(source, &mut ids).map(|()| chosen)
    }

    /// Its spellings, its index and its long words.
    pub(crate) fn into_parts(self) -> (Vec<Spelling>, Vec<u32>, Vec<u8>) {
        (self.spellings, self.index, self.long_words)
    }

    pub(crate) fn view(&self) -> Vocabulary<'_> {
        Vocabulary { spellings: &self.spellings, index: &self.index, long_words: &self.long_words }
    }

    pub(crate) fn len(&self) -> usize {
        self.spellings.len()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.view().bytes()
    }

    /// The word's id, which is a new one if the word is.
    pub(crate) fn intern(&mut self, word: &[u8]) -> Result<u32, TokenProblem> {
        self.intern_spelled(word, Spelling::of(word, 0, word.len()))
    }

    #[inline(always)]
    fn intern_spelled(&mut self, word: &[u8], mut spelling: Spelling) -> Result<u32, TokenProblem> {
        let slot = match self.view().probe(word, spelling) {
            Ok(id) => return Ok(id),
            Err(_) if self.len() == MAX_WORDS => {
                return Err(TokenProblem::VocabularyTooLarge(MAX_WORDS));
            }
            Err(slot) => slot,
        };
        if spelling.is_long() {
            spelling = spelling.at(self.long_words.len());
            self.long_words.extend((word.len() as u32).to_le_bytes());
            self.long_words.extend(word);
        }
        let id = self.len() as u32;
        self.index[slot] = id;
        self.spellings.push(spelling);
        if 2 * self.len() > self.index.len() {
            self.grow();
        }
        Ok(id)
    }

    /// Replaces `ids` by the id of each span of the text, adding the words that are new.
    pub(crate) fn intern_all(
        &mut self,
        text: &[u8],
        spans: &[Span],
        ids: &mut Vec<u32>,
    ) -> Result<(), TokenProblem> {
        self.view().find_all(text, spans, MISSING, ids);
        for (id, span) in ids.iter_mut().zip(spans).filter(|(id, _)| **id == MISSING) {
            *id = self.intern(span.of(text))?;
        }
        Ok(())
    }

    /// Turns ids of another vocabulary into ids of this one, adding the words that are new.
    pub(crate) fn intern_from(
        &mut self,
        source: Vocabulary,
        ids: &mut [u32],
    ) -> Result<(), TokenProblem> {
        for ids in ids.chunks_mut(BATCH) {
            source.fetch(ids);
            self.view().fetch_places(ids.iter().map(|&id| source.spellings[id as usize]));
            for id in ids {
                let word = source.word(*id).unwrap_or_default();
                *id = self.intern_spelled(word, source.spellings[*id as usize].as_query())?;
            }
        }
        Ok(())
    }

    fn grow(&mut self) {
        let slots = 2 * self.index.len();
        self.index.clear();
        self.index.resize(slots, MISSING);
        for (id, spelling) in self.spellings.iter().enumerate() {
            if let Some(later) = self.spellings.get(id + BATCH) {
                prefetch_index(&self.index, later.home(slots));
            }
            let mut slot = spelling.home(slots);
            while self.index[slot] != MISSING {
                slot = if slot + 1 == slots { 0 } else { slot + 1 };
            }
            self.index[slot] = id as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::prelude::*;

    use super::*;
    use crate::text::{Separators, Split};

    #[test]
    fn agrees_with_a_hash_map() {
        let mut rng = StdRng::seed_from_u64(2);
        let (mut builder, mut naive) = (VocabularyBuilder::default(), HashMap::new());
        let (mut split, mut ids) = (Split::default(), Vec::new());
        for _ in 0..40 {
            // NUL must differ from padding, and lengths must straddle the inline limit.
            let text: Vec<u8> =
                (0..3000).map(|_| b"\0\0\0\0\0\0\0\0\0\0\xff "[rng.random_range(0..12)]).collect();
            split.run(&text, Separators::Text);
            builder.intern_all(&text, split.spans(), &mut ids).unwrap();
            for (span, &id) in split.spans().iter().zip(&ids) {
                let next = naive.len() as u32;
                assert_eq!(id, *naive.entry(span.of(&text).to_vec()).or_insert(next));
            }
        }
        assert!(naive.len() > 1000);
        for (word, &id) in &naive {
            assert_eq!(builder.view().word(id), Some(&word[..]));
            assert_eq!(builder.view().id(word), Some(id));
        }
        assert_eq!(builder.view().id("absent"), None);
    }
}
