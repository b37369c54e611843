//! One order of a trie: its bit-packed records, and the search among an n-gram's children.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

use super::bits::{f32_at, field_at};
use super::probing::SIGN;
use super::search::{Entry, Level, Step};
use super::sorted::Sorted;
use crate::lm::ngrams::shard::NO_CONTEXT;

/// The records of one order: a word, its weights, and below the top order its first child.
pub(crate) struct Records {
    pub(super) count: usize,
    /// Where the order starts, with its array of pointers if it has one.
    pub(super) start: usize,
    pub(super) first_bit: usize,
    pub(super) record_bits: usize,
    /// One more than the highest id.
    pub(super) word_bound: u32,
    pub(super) word_bits: u32,
    pub(super) prob_bits: u32,
    /// 0 at the top order.
    pub(super) backoff_bits: u32,
    pub(super) pointer_bits: u32,
    /// Where the values are that the codes of probabilities and of back-off weights stand for.
    pub(super) bins: Option<(usize, usize)>,
    /// For each value of the bits that pointers leave out, the first record whose pointer has it.
    pub(super) leading: Option<Sorted>,
    /// The number of records in the next order.
    pub(super) children: usize,
}

/// Some consecutive records.
#[derive(Clone, Copy, Default)]
pub(crate) struct Siblings {
    pub(super) first: usize,
    pub(super) count: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    /// The candidates, whose words are from `low` to `high`.
    first: usize,
    count: u32,
    low: u32,
    high: u32,
    word: u32,
    /// The one to look at next.
    pivot: u32,
}

/// The pointers are held within the `bound` records of the next order, whatever the file says.
#[inline(always)]
pub(super) fn entry(
    (prob, backoff): (f32, f32),
    [first, end]: [usize; 2],
    bound: usize,
) -> Entry<Siblings> {
    let count = end.min(bound).saturating_sub(first) as u32;
    Entry {
        prob,
        backoff,
        node: Siblings { first: first.min(bound), count },
        extends_left: count > 0,
    }
}

impl Records {
    #[inline(always)]
    pub(super) fn is_top(&self) -> bool {
        self.backoff_bits == 0
    }

    #[inline(always)]
    fn bit(&self, index: usize) -> usize {
        self.first_bit + index * self.record_bits
    }

    #[inline(always)]
    pub(super) fn word(&self, file: &[u8], index: usize) -> u32 {
        field_at(file, self.bit(index), self.word_bits) as u32
    }

    /// The probability and the back-off weight. Codes lie in the opposite order to numbers.
    #[inline(always)]
    pub(super) fn weights(&self, file: &[u8], index: usize) -> (f32, f32) {
        let bit = self.bit(index) + self.word_bits as usize;
        let field = |skip: u32, width| field_at(file, bit + skip as usize, width);
        let (prob, backoff) = match self.bins {
            Some((probs, backoffs)) => (
                f32_at(file, probs + 4 * field(self.backoff_bits, self.prob_bits) as usize),
                f32_at(file, backoffs + 4 * field(0, self.backoff_bits) as usize),
            ),
            None => {
                (f32::from_bits(field(0, 31) as u32 | SIGN), f32::from_bits(field(31, 32) as u32))
            }
        };
        (prob, if self.is_top() { NO_CONTEXT } else { backoff })
    }

    #[inline(always)]
    pub(super) fn pointer(&self, file: &[u8], index: usize) -> usize {
        self.pointers(file, index)[0]
    }

    /// Of a record and of the next.
    #[inline(always)]
    fn pointers(&self, file: &[u8], index: usize) -> [usize; 2] {
        let (mut rank, mut next_rank) = (1, 1);
        if let Some(array) = &self.leading {
            rank = array.rank(file, index as u64);
            // Seldom do the two differ in their leading bits.
            let differs = (index < self.count) & (array.get(file, rank) <= index as u64 + 1);
            next_rank = if differs { array.rank(file, index as u64 + 1) } else { rank };
        }
        let join = |index: usize, rank: usize| {
            let bit = self.bit(index + 1) - self.pointer_bits as usize;
            let inline = field_at(file, bit, self.pointer_bits) as usize;
            rank.saturating_sub(1) << self.pointer_bits | inline
        };
        [join(index, rank), join(index + 1, next_rank)]
    }
}

impl Cursor {
    /// Ids follow the words' hashes, so siblings are spread evenly and interpolation lands close.
    /// It must land where KenLM's does, for that decides which copy of a repeated n-gram counts.
    #[inline(always)]
    fn aimed(self) -> Self {
        let [before, all] = [self.word, self.high].map(|id| f64::from(id.wrapping_sub(self.low)));
        let pivot = ((before * f64::from(self.count) / (all + 1.0)) as u32)
            .min(self.count.saturating_sub(1));
        Self { pivot, ..self }
    }

    #[inline(always)]
    pub(super) fn index(&self) -> usize {
        self.first + self.pivot as usize
    }
}

impl Level for Records {
    type Node = Siblings;
    type Cursor = Cursor;

    #[inline(always)]
    fn begin(&self, Siblings { first, count }: Siblings, word: u32) -> Cursor {
        Cursor { first, count, low: 0, high: self.word_bound, word, pivot: 0 }.aimed()
    }

    #[inline(always)]
    fn prefetch(&self, file: &[u8], cursor: &Cursor) {
        // A match reads on to the pointer of the next record.
        prefetch_index(file, self.bit(cursor.index()) / 8);
        prefetch_index(file, self.bit(cursor.index() + 2) / 8 + 7);
    }

    #[inline(always)]
    fn step(&self, file: &[u8], cursor: &mut Cursor) -> Step {
        let Cursor { first, count, low, high, word, pivot } = *cursor;
        let seen = self.word(file, cursor.index());
        let (is_found, is_after) = (seen == word, seen < word);
        let rest = Cursor {
            first: select_unpredictable(is_after, cursor.index() + 1, first),
            count: select_unpredictable(is_after, count.wrapping_sub(pivot + 1), pivot),
            low: select_unpredictable(is_after, seen, low),
            high: select_unpredictable(is_after, high, seen),
            ..*cursor
        }
        .aimed();
        *cursor = Cursor { pivot: select_unpredictable(is_found, pivot, rest.pivot), ..rest };
        // Only damage puts a word out of order, and going on could then take very long.
        Step { is_found, goes_on: !is_found & (rest.count > 0) & (low <= seen) & (seen <= high) }
    }

    #[inline(always)]
    fn prefetch_entries(&self, file: &[u8], cursors: impl Iterator<Item = Cursor>) {
        if let Some(array) = &self.leading {
            cursors.for_each(|cursor| array.prefetch(file, cursor.index() as u64));
        }
    }

    #[inline(always)]
    fn entry(&self, file: &[u8], cursor: &Cursor) -> Entry<Siblings> {
        let index = cursor.index();
        let pointers = match self.children {
            0 => [0, 0],
            _ => self.pointers(file, index),
        };
        entry(self.weights(file, index), pointers, self.children)
    }
}
