//! Words to ids and back. The same three arrays serve in memory and in a mapped file.

mod builder;
mod counter;
mod list;
mod ranking;
mod spelling;

use std::ops::Range;

pub(crate) use builder::VocabularyBuilder;
use bytemuck::Zeroable;
pub(crate) use counter::{Counter, WordCounts};
pub(crate) use list::WordList;
use prefetch_index::prefetch_index;
pub(crate) use ranking::{Order, Ranked};
pub(crate) use spelling::Spelling;

use super::{Span, push_start};

/// The most words that a vocabulary holds.
pub const MAX_WORDS: usize = 1 << 30;

/// The id of a word that is not there, and of an empty slot.
pub(crate) const MISSING: u32 = u32::MAX;

/// Words whose cache misses overlap.
const BATCH: usize = 64;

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
        let stored = self.long_words.get(spelling.offset()..)?;
        let (length, word) = stored.split_first_chunk()?;
        word.get(..u32::from_le_bytes(*length) as usize)
    }

    /// A long word with the length that comes before it.
    fn stored_long_word(&self, id: u32) -> &'a [u8] {
        let length = size_of::<u32>() + self.word(id).map_or(0, <[u8]>::len);
        &self.long_words[self.spellings[id as usize].offset()..][..length]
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

    /// The id of a word.
    #[inline]
    pub fn id(&self, word: impl AsRef<[u8]>) -> Option<u32> {
        let word = word.as_ref();
        self.probe(word, Spelling::of(word, 0, word.len())).ok()
    }

    /// The word's id, or else the empty slot where it belongs.
    #[inline]
    fn probe(&self, word: &[u8], spelling: Spelling) -> Result<u32, usize> {
        self.probe_by(spelling, |id| !spelling.is_long() || self.word(id) == Some(word))
    }

    /// The same for the first word that is accepted among those with a spelling. Long words can
    /// share one, which is only their hash.
    #[inline(always)]
    fn probe_by(&self, spelling: Spelling, accept: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let home = spelling.home(self.index.len());
        for slot in (home..self.index.len()).chain(0..home) {
            let id = self.index[slot];
            let Some(&stored) = self.spellings.get(id as usize) else { return Err(slot) };
            if stored.as_query() == spelling && accept(id) {
                return Ok(id);
            }
        }
        Err(home)
    }

    /// The id of each word of another vocabulary, or `missing`.
    pub(crate) fn find_from(&self, source: Vocabulary, missing: u32) -> Vec<u32> {
        let mut ids = Vec::from_iter(0..source.len() as u32);
        for (ids, spellings) in ids.chunks_mut(BATCH).zip(source.spellings.chunks(BATCH)) {
            self.fetch_places(spellings.iter().copied());
            ids.iter_mut().for_each(|id| {
                *id = source.word(*id).and_then(|word| self.id(word)).unwrap_or(missing)
            });
        }
        ids
    }

    /// Brings some words into the cache, all at once.
    #[inline(always)]
    pub(crate) fn fetch(&self, ids: &[u32]) {
        ids.iter().for_each(|&id| self.fetch_spelling(id));
        ids.iter().for_each(|&id| self.fetch_long_word(id));
    }

    /// Brings in what it takes to look some words up.
    #[inline(always)]
    fn fetch_places(&self, spellings: impl Iterator<Item = Spelling> + Clone) {
        let homes = spellings.map(|spelling| spelling.home(self.index.len()));
        homes.clone().for_each(|home| prefetch_index(self.index, home));
        homes.clone().for_each(|home| self.fetch_slots(home..home + 2));
        homes.for_each(|home| self.fetch_long_word(self.index[home]));
    }

    #[inline(always)]
    fn fetch_slots(&self, slots: Range<usize>) {
        slots.for_each(|slot| self.fetch_spelling(self.index.get(slot).map_or(0, |&id| id)));
    }

    #[inline(always)]
    fn fetch_spelling(&self, id: u32) {
        // Fetching from where nothing is mapped is slow.
        prefetch_index(self.spellings, self.spellings.len().min(id as usize));
    }

    #[inline(always)]
    fn fetch_long_word(&self, id: u32) {
        let last = self.spellings.len().saturating_sub(1);
        let offset = self.spellings.get(last.min(id as usize)).map_or(0, |word| word.offset());
        prefetch_index(self.long_words, offset);
        prefetch_index(self.long_words, offset + 32);
    }

    /// Replaces `ids` by the id of each span of the text, or by `missing`.
    pub(crate) fn find_all(&self, text: &[u8], spans: &[Span], missing: u32, ids: &mut Vec<u32>) {
        ids.resize(spans.len(), 0);
        let (mut queries, mut unsure) = ([(Spelling::zeroed(), 0); BATCH], [0u8; BATCH]);
        for (spans, ids) in spans.chunks(BATCH).zip(ids.chunks_mut(BATCH)) {
            for (query, span) in queries.iter_mut().zip(spans) {
                let spelling = Spelling::of(text, span.start as usize, span.end as usize);
                *query = (spelling, spelling.home(self.index.len()));
                prefetch_index(self.index, query.1);
            }
            for (id, (_, home)) in ids.iter_mut().zip(&queries) {
                *id = self.index[*home];
                self.fetch_spelling(*id);
            }
            let mut count = 0;
            for (number, (id, (spelling, _))) in (0..).zip(ids.iter().zip(&queries)) {
                unsure[count % BATCH] = number;
                count += usize::from(self.spellings.get(*id as usize) != Some(spelling));
            }

            // What is left is long, displaced or missing. Each loop waits for memory once.
            let unsure = unsure[..count].iter().map(|&number| usize::from(number));
            for number in unsure.clone() {
                self.fetch_slots(queries[number].1 + 1..queries[number].1 + 3);
            }
            for number in unsure.clone() {
                ids[number] = self.probe_by(queries[number].0, |_| true).unwrap_or(missing);
                self.fetch_long_word(ids[number]);
            }
            for number in unsure.filter(|&number| queries[number].0.is_long()) {
                let word = spans[number].of(text);
                if self.word(ids[number]) != Some(word) {
                    ids[number] = self.probe(word, queries[number].0).unwrap_or(missing);
                }
            }
        }
    }
}
