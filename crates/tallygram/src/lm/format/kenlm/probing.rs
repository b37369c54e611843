//! The probing structure: a hash table for the words, an array of unigrams, and a hash table for
//! each higher order.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;
use strength_reduce::StrengthReducedU64;

use super::bits::{f32_at, u32_at, u64_at};
use super::header::Header;
use super::search::{Entry, Level, Search, Step};
use crate::lm::ngrams::shard::NO_CONTEXT;

/// Probabilities are never positive, so their sign bit is free. It is clear in an n-gram that is
/// the suffix of another.
pub(super) const SIGN: u32 = 1 << 31;
/// The key of an empty bucket.
const EMPTY: u64 = 0;
/// A version and the number of words come before the table of words.
const WORDS_HEADER: usize = 8;
/// A key and one value: a word's id, or a probability of the top order.
const SHORT_ENTRY: usize = 12;
/// The buckets that one step compares, which is enough for most searches.
const WINDOW: usize = 4;
/// A key, two weights and a rest cost.
const LONGEST_ENTRY: usize = 20;

/// The key of the n-gram that is `word` and then the one with `key`. A word's key is its id.
#[inline(always)]
pub(super) fn extended(key: u64, word: u32) -> u64 {
    key.wrapping_mul(8_978_948_897_894_561_157)
        ^ (u64::from(word) + 1).wrapping_mul(17_894_857_484_156_487_943)
}

pub(crate) struct Probing {
    pub(super) words: Table,
    unigrams: usize,
    unigram_bytes: usize,
    pub(super) tables: Vec<Table>,
    /// Where the spellings start.
    pub(super) end: usize,
}

impl Probing {
    pub(super) fn lay_out(header: &Header, rest_costs: bool) -> Self {
        let unigram_bytes = if rest_costs { 12 } else { 8 };
        let words = Table::new(header.size() + WORDS_HEADER, header, 1, SHORT_ENTRY);
        // One more, for an `<unk>` that the counts may lack.
        let mut end = words.end + (header.count(1) + 1) * unigram_bytes;
        let table = |order| {
            let entry_bytes = if order == header.order() { SHORT_ENTRY } else { 8 + unigram_bytes };
            let table = Table::new(end, header, order, entry_bytes);
            end = table.end;
            table
        };
        let tables = (2..=header.order()).map(table).collect();
        Self { unigrams: words.end, words, unigram_bytes, tables, end }
    }

    /// With `<unk>`.
    pub(super) fn word_count(&self, file: &[u8]) -> u64 {
        u32_at(file, self.words.start - 4).into()
    }
}

impl Search for Probing {
    type Level = Table;

    #[inline(always)]
    fn levels(&self) -> &[Table] {
        &self.tables
    }

    #[inline(always)]
    fn unigram(&self, file: &[u8], word: u32) -> Entry<u64> {
        weights_at(file, self.unigrams + word as usize * self.unigram_bytes, word.into())
    }

    #[inline(always)]
    fn prefetch_unigram(&self, file: &[u8], word: u32) {
        prefetch_index(file, self.unigrams + word as usize * self.unigram_bytes);
    }

    #[inline(always)]
    fn prefetch(&self, file: &[u8], word: u32, context: impl Iterator<Item = u32>) {
        self.prefetch_unigram(file, word);
        let mut key = word.into();
        for (table, older) in self.tables.iter().zip(context) {
            key = extended(key, older);
            let cursor = table.cursor(key);
            table.prefetch(file, &cursor);
            // A third of the searches that fail go on to a second window.
            prefetch_index(file, cursor.offset + 2 * WINDOW * table.entry_bytes - 1);
        }
    }

    #[inline(always)]
    fn word(&self, file: &[u8], hash: u64) -> Option<u32> {
        let cursor = self.words.finish(file, self.words.cursor(hash))?;
        Some(u32_at(file, cursor.offset + 8))
    }

    #[inline(always)]
    fn prefetch_word(&self, file: &[u8], hash: u64) {
        self.words.prefetch(file, &self.words.cursor(hash));
    }
}

#[inline(always)]
fn weights_at(file: &[u8], offset: usize, key: u64) -> Entry<u64> {
    let flagged = u32_at(file, offset);
    Entry {
        prob: f32::from_bits(flagged | SIGN),
        backoff: f32_at(file, offset + 4),
        node: key,
        extends_left: flagged & SIGN == 0,
    }
}

/// Entries that start with a key, each in the first bucket that was free from `key % buckets` on.
pub(crate) struct Table {
    start: usize,
    end: usize,
    count: usize,
    pub(super) buckets: usize,
    pub(super) entry_bytes: usize,
    divisor: StrengthReducedU64,
    /// A search gives up after so many, since damage can leave no bucket empty.
    most_steps: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    key: u64,
    offset: usize,
    steps: u32,
}

impl Table {
    fn new(start: usize, header: &Header, order: usize, entry_bytes: usize) -> Self {
        let count = header.count(order);
        let buckets = (count + 1).max((header.multiplier * count as f32) as usize);
        // Runs of full buckets grow with this square. One of 64 times it has no real chance.
        let crowding = (buckets / (buckets - count) + 1).saturating_pow(2);
        let longest_run = crowding.saturating_mul(64).max(1 << 16).min(buckets);
        let most_steps = longest_run.try_into().unwrap_or(u32::MAX);
        let divisor = StrengthReducedU64::new(buckets as u64);
        let end = start + buckets * entry_bytes;
        Self { start, end, count, buckets, entry_bytes, divisor, most_steps }
    }

    /// Whether under a tenth of its buckets are free.
    pub(super) fn is_crowded(&self) -> bool {
        self.buckets - self.count < self.buckets / 10
    }

    #[inline(always)]
    pub(super) fn home(&self, key: u64) -> usize {
        (key % self.divisor) as usize
    }

    #[inline(always)]
    fn cursor(&self, key: u64) -> Cursor {
        Cursor { key, offset: self.start + self.home(key) * self.entry_bytes, steps: 0 }
    }

    /// Steps by one bucket, where a whole window does not fit.
    #[cold]
    fn step_near_end(&self, file: &[u8], cursor: Cursor) -> (Cursor, Step) {
        let (key, next) = (u64_at(file, cursor.offset), cursor.offset + self.entry_bytes);
        let is_found = key == cursor.key;
        let next = if next == self.end { self.start } else { next };
        let offset = if is_found { cursor.offset } else { next };
        let goes_on = !is_found && key != EMPTY && cursor.steps < self.most_steps;
        (Cursor { offset, ..cursor }, Step { is_found, goes_on })
    }
}

impl Level for Table {
    type Node = u64;
    type Cursor = Cursor;

    #[inline(always)]
    fn begin(&self, key: u64, word: u32) -> Cursor {
        self.cursor(extended(key, word))
    }

    #[inline(always)]
    fn prefetch(&self, file: &[u8], cursor: &Cursor) {
        prefetch_index(file, cursor.offset);
        prefetch_index(file, cursor.offset + WINDOW * self.entry_bytes - 1);
    }

    /// Compares a window of buckets, without a branch on what they hold.
    #[inline(always)]
    fn step(&self, file: &[u8], cursor: &mut Cursor) -> Step {
        // The limit spares the checks of bounds within the window.
        let stride = self.entry_bytes.min(LONGEST_ENTRY);
        let mut next = cursor.offset + WINDOW * stride;
        cursor.steps += 1;
        let window = file.get(cursor.offset..cursor.offset + WINDOW * LONGEST_ENTRY);
        let Some(window) = window.filter(|_| next < self.end) else {
            let step;
            (*cursor, step) = self.step_near_end(file, *cursor);
            return step;
        };
        let (past, mut least) = (next, u64::MAX);
        for index in (0..WINDOW).rev() {
            let key = u64_at(window, index * stride);
            next = select_unpredictable(key == cursor.key, cursor.offset + index * stride, next);
            least = least.min(key);
        }
        cursor.offset = next;
        let goes_on = (next == past) & (least != EMPTY) & (cursor.steps < self.most_steps);
        Step { is_found: next != past, goes_on }
    }

    #[inline(always)]
    fn entry(&self, file: &[u8], cursor: &Cursor) -> Entry<u64> {
        let entry = weights_at(file, cursor.offset + 8, cursor.key);
        if self.entry_bytes == SHORT_ENTRY {
            Entry { backoff: NO_CONTEXT, extends_left: false, ..entry }
        } else {
            entry
        }
    }
}
