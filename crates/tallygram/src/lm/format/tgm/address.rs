//! Where an n-gram lies in its table, and what is stored there to recognise it.
//!
//! An n-gram is its parent and one more word. Its *point* on a circle of 2^64 is a hash of the
//! parent's words plus a multiple of the word, so all orders can be fetched at once, before any
//! parent is found. The multiples of all words are evenly spaced. A table cuts the circle into
//! lines, and a line into cells no wider than that spacing. So parent, line and cell name the word
//! exactly, and only the parent's slot and the cell need be stored.

use strength_reduce::StrengthReducedU64;

use crate::lm::ngrams::packed::mix;

/// The hash of a bigram's parent, which is a word.
#[inline(always)]
pub(crate) fn hash_of_word(word: u32) -> u64 {
    mix(word.into())
}

/// The hash of an n-gram, for its children.
#[inline(always)]
pub(crate) fn hash_of_point(point: u64) -> u64 {
    mix(point)
}

/// Spreads the words of a vocabulary around the circle.
#[derive(Clone, Copy)]
pub(crate) struct Circle {
    words: u64,
    /// `stride / words` of a turn, for a stride that is prime to `words`.
    step: u64,
    inverse_stride: u64,
}

impl Circle {
    pub(super) fn new(words: usize) -> Self {
        let words = words as u64;
        // Near the golden section, so that neighbouring ids land far apart.
        let (stride, inverse_stride) = (words * 618_034 / 1_000_000..)
            .find_map(|stride| Some((stride, inverse(stride, words)?)))
            .expect("some number is prime to any other");
        let step = ((u128::from(stride) << 64) / u128::from(words)) as u64;
        Self { words, step, inverse_stride }
    }

    #[inline(always)]
    pub(crate) fn point(&self, parent_hash: u64, word: u32) -> u64 {
        parent_hash.wrapping_add(self.step.wrapping_mul(word.into()))
    }

    /// How many cells each of `lines` lines needs so that no two words share one.
    pub(super) fn cells_per_line(&self, lines: u32) -> u32 {
        // `step` is rounded down, which moves a word's point back by less than `words`.
        let spacing = u64::MAX / self.words - self.words;
        (u64::MAX / spacing + 1).div_ceil(lines.into()) as u32
    }

    /// Cuts it into cells, of which a table has fewer than 2^32.
    pub(super) fn cut(self, cells: u64) -> Cells {
        let (count, words) = (StrengthReducedU64::new(cells), StrengthReducedU64::new(self.words));
        let (width, left_over) = (u64::MAX / cells, u64::MAX % cells + 1);
        Cells { count, words, width, left_over, inverse_stride: self.inverse_stride }
    }
}

/// Finds words from their cells without dividing.
pub(super) struct Cells {
    count: StrengthReducedU64,
    words: StrengthReducedU64,
    /// A whole turn is `count * width + left_over`.
    width: u64,
    left_over: u64,
    inverse_stride: u64,
}

impl Cells {
    /// The word whose point lies in a cell.
    #[inline(always)]
    pub(super) fn word_in(&self, parent_hash: u64, cell: u64) -> u32 {
        let share = cell.wrapping_mul(self.left_over).wrapping_add(self.count.get() - 1);
        let start = cell.wrapping_mul(self.width).wrapping_add(share / self.count);
        let turn = u128::from(start.wrapping_sub(parent_hash));
        let rank = (turn * u128::from(self.words.get())).div_ceil(1 << 64) as u64;
        (rank * self.inverse_stride % self.words) as u32
    }
}

/// The number that gives 1 when multiplied by `number` modulo `modulus`, by Euclid's algorithm.
fn inverse(number: u64, modulus: u64) -> Option<u64> {
    let (mut old, mut new) = ((modulus as i64, 0), (number as i64, 1));
    while new.0 != 0 {
        let quotient = old.0 / new.0;
        (old, new) = (new, (old.0 - quotient * new.0, old.1 - quotient * new.1));
    }
    (old.0 == 1).then(|| old.1.rem_euclid(modulus as i64) as u64)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::text::MAX_WORDS;

    #[test]
    fn a_cell_gives_back_its_word() {
        let mut rng = StdRng::seed_from_u64(5);
        for words in [3, 4, 6, 100, 65_536, 534_328, 30_030_000, MAX_WORDS - 1, MAX_WORDS] {
            let circle = Circle::new(words);
            for _ in 0..20_000 {
                let lines = 1 + (rng.random::<u32>() >> rng.random_range(4..32));
                let cells = u64::from(lines) * u64::from(circle.cells_per_line(lines));
                let (hash, word) = (rng.random(), rng.random_range(0..words as u32));
                let cell =
                    ((u128::from(circle.point(hash, word)) * u128::from(cells)) >> 64) as u64;
                assert_eq!(circle.cut(cells).word_in(hash, cell), word);
            }
        }
    }
}
