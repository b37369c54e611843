//! Words to ids and back. The same three arrays serve in memory and in a mapped file.

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;
use xxhash_rust::xxh3::xxh3_64;

use super::{Span, push_start};
use crate::Problem;

/// The most words that a vocabulary holds.
pub const MAX_WORDS: usize = 1 << 30;

/// The id of a word that is not there, and of an empty slot.
pub(crate) const MISSING: u32 = u32::MAX;

/// The longest word that a [`Spelling`] holds itself.
const INLINE: usize = 15;
const LONG: u64 = 0xff << 56;
/// Stands for a long word that is being looked up. It equals no stored spelling.
const LONG_QUERY: u64 = 0xfe << 56;
/// Words whose cache misses overlap.
const BATCH: usize = 64;

/// A short word, zero-padded, with its length in the last byte, so that comparing two is one
/// instruction. For a long word: its hash, then [`LONG`] plus its offset among the long words.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Spelling([u64; 2]);

impl Spelling {
    #[inline(always)]
    fn of(text: &[u8], start: usize, end: usize) -> Self {
        const MASKS: [u128; INLINE + 1] = {
            let (mut masks, mut length) = ([0; INLINE + 1], 0);
            while length <= INLINE {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        let length = end - start;
        if length > INLINE {
            return Self([xxh3_64(&text[start..end]), LONG_QUERY]);
        }
        let word = match text[start..].first_chunk() {
            Some(bytes) => u128::from_le_bytes(*bytes) & MASKS[length],
            None => short_number(&text[start..end]),
        };
        Self([word as u64, (word >> 64) as u64 | (length as u64) << 56])
    }

    /// The word padded to 16 bytes, and its length, if it is short.
    #[inline(always)]
    fn inline(&self) -> Option<(&[u8; 16], usize)> {
        let bytes: &[u8; 16] = bytemuck::cast_ref(self);
        Some((bytes, usize::from(bytes[INLINE]))).filter(|&(_, length)| length <= INLINE)
    }

    #[inline(always)]
    fn home(self, slots: usize) -> usize {
        let [low, high] = self.0;
        let high = high.min(LONG_QUERY);
        let product =
            u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x9319_8a2e_0370_7345);
        let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((u128::from(hash) * slots as u128) >> 64) as usize
    }
}

/// Fewer than 16 bytes as a number, by reads that overlap. Copying them to a buffer would stall.
#[inline(always)]
fn short_number(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(first))
            | u128::from(u64::from_le_bytes(last)) << (8 * (length - 8))
    } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(first))
            | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4)))
            .into()
    } else if length > 0 {
        [0, length / 2, length - 1]
            .into_iter()
            .fold(0, |number, at| number | u32::from(bytes[at]) << (8 * at))
            .into()
    } else {
        0
    }
}

/// Words, as byte strings, numbered from 0.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    /// By id. Frequent words have low ids, so the part that is used stays in cache.
    pub(crate) spellings: &'a [Spelling],
    /// Ids by the hash of their word, with linear probing.
    pub(crate) index: &'a [u32],
    /// Each long word after its length as a `u32`.
    pub(crate) long_words: &'a [u8],
}

impl<'a> Vocabulary<'a> {
    /// How many words there are.
    pub fn len(&self) -> usize {
        self.spellings.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    pub(crate) fn bytes(&self) -> u64 {
        (size_of_val(self.spellings) + size_of_val(self.index) + self.long_words.len()) as u64
    }

    /// The word with the given id.
    pub fn word(&self, id: u32) -> Option<&'a [u8]> {
        let spelling = self.spellings.get(id as usize)?;
        if let Some((bytes, length)) = spelling.inline() {
            return Some(&bytes[..length]);
        }
        let stored = self.long_words.get((spelling.0[1] & !LONG) as usize..)?;
        let (length, word) = stored.split_first_chunk()?;
        word.get(..u32::from_le_bytes(*length) as usize)
    }

    /// Appends a word, which must exist, and a space.
    #[inline(always)]
    pub(crate) fn append_with_space(&self, id: u32, text: &mut Vec<u8>) {
        if let Some((padded, length)) = self.spellings[id as usize].inline() {
            push_start(text, padded, length);
        } else {
            text.extend_from_slice(self.word(id).unwrap_or_default());
        }
        text.push(b' ');
    }

    /// Every word, in the order of the ids.
    pub fn words(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        (0..self.len() as u32).map(move |id| self.word(id).unwrap_or_default())
    }

    /// A number that sorts as the word does, as far as its first eight bytes tell.
    pub(crate) fn sort_key(&self, id: u32) -> u64 {
        let word = self.word(id).unwrap_or_default();
        Spelling::of(word, 0, word.len().min(8)).0[0].swap_bytes()
    }

    /// The id of a word.
    #[inline]
    pub fn id(&self, word: impl AsRef<[u8]>) -> Option<u32> {
        let word = word.as_ref();
        self.probe(word, Spelling::of(word, 0, word.len())).ok()
    }

    /// The word's id, or else the empty slot where it belongs.
    #[inline]
    fn probe(&self, word: &[u8], spelling: Spelling) -> Result<u32, usize> {
        let home = spelling.home(self.index.len());
        for slot in (home..self.index.len()).chain(0..home) {
            let id = self.index[slot];
            let Some(&stored) = self.spellings.get(id as usize) else { return Err(slot) };
            let same = if word.len() <= INLINE {
                stored == spelling
            } else {
                stored.0[0] == spelling.0[0] && self.word(id) == Some(word)
            };
            if same {
                return Ok(id);
            }
        }
        Err(home)
    }

    /// The id of each word of another vocabulary, or `missing`.
    pub(crate) fn find_from(&self, source: Vocabulary, missing: u32) -> Vec<u32> {
        let mut ids = Vec::from_iter(0..source.len() as u32);
        for ids in ids.chunks_mut(BATCH) {
            self.prefetch(source, ids);
            ids.iter_mut().for_each(|id| {
                *id = source.word(*id).and_then(|word| self.id(word)).unwrap_or(missing)
            });
        }
        ids
    }

    /// Fetches what it takes to look some words of another vocabulary up.
    #[inline]
    fn prefetch(&self, source: Vocabulary, ids: &[u32]) {
        let home = |id: &u32| source.spellings[*id as usize].home(self.index.len());
        ids.iter().for_each(|id| prefetch_index(self.index, home(id)));
        ids.iter().for_each(|id| prefetch_index(self.spellings, self.index[home(id)] as usize));
    }

    /// Replaces `ids` by the id of each span of the text, or by `missing`.
    pub(crate) fn find_all(&self, text: &[u8], spans: &[Span], missing: u32, ids: &mut Vec<u32>) {
        ids.resize(spans.len(), 0);
        let mut queries = [(Spelling::zeroed(), 0); BATCH];
        for (spans, ids) in spans.chunks(BATCH).zip(ids.chunks_mut(BATCH)) {
            for (query, span) in queries.iter_mut().zip(spans) {
                let spelling = Spelling::of(text, span.start as usize, span.end as usize);
                *query = (spelling, spelling.home(self.index.len()));
                prefetch_index(self.index, query.1);
            }
            for (id, (_, home)) in ids.iter_mut().zip(&queries) {
                *id = self.index[*home];
                prefetch_index(self.spellings, *id as usize);
            }
            for ((id, (spelling, _)), span) in ids.iter_mut().zip(&queries).zip(spans) {
                if self.spellings.get(*id as usize) != Some(spelling) {
                    *id = self.probe(span.of(text), *spelling).unwrap_or(missing);
                }
            }
        }
    }
}

/// A vocabulary that grows. Ids go by order of arrival.
#[derive(Clone)]
pub(crate) struct VocabularyBuilder {
    spellings: Vec<Spelling>,
    index: Vec<u32>,
    long_words: Vec<u8>,
}

impl Default for VocabularyBuilder {
    fn default() -> Self {
        Self::with_capacity(256)
    }
}

impl VocabularyBuilder {
    /// With room for so many words, and no more.
    pub(crate) fn with_capacity(words: usize) -> Self {
        let index = vec![MISSING; 2 * words + 2];
        Self { spellings: Vec::with_capacity(words), index, long_words: Vec::new() }
    }

    /// Some of the words of another vocabulary, numbered in the order given.
    pub(crate) fn of_chosen(source: Vocabulary, mut ids: Vec<u32>) -> Result<Self, Problem> {
        let mut chosen = Self::with_capacity(ids.len());
        chosen.intern_from(source, &mut ids).map(|()| chosen)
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
    pub(crate) fn intern(&mut self, word: &[u8]) -> Result<u32, Problem> {
        let mut spelling = Spelling::of(word, 0, word.len());
        let slot = match self.view().probe(word, spelling) {
            Ok(id) => return Ok(id),
            Err(_) if self.len() == MAX_WORDS => {
                return Err(Problem::VocabularyTooLarge(MAX_WORDS));
            }
            Err(slot) => slot,
        };
        if word.len() > INLINE {
            spelling.0[1] = LONG | self.long_words.len() as u64;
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
    ) -> Result<(), Problem> {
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
    ) -> Result<(), Problem> {
        for ids in ids.chunks_mut(BATCH) {
            self.view().prefetch(source, ids);
            for id in ids {
                *id = self.intern(source.word(*id).unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn grow(&mut self) {
        let slots = 2 * self.index.len();
        self.index.clear();
        self.index.resize(slots, MISSING);
        for (id, spelling) in self.spellings.iter().enumerate() {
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

    use super::super::{Separators, Split};
    use super::*;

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
