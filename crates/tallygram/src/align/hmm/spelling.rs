//! How alike two words look, in any script. Names, numbers and loan words are their own best clue.

use any_ascii::any_ascii_char;

use super::TUNED;

/// The letters of a word that are compared.
const MOST_LETTERS: usize = 20;

/// A set of hashes of the pairs of letters that are next to each other, or one apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sketch {
    pub(super) bits: [u64; 2],
    pub(super) size: f32,
    /// Added to the size, since short words are often alike by chance. Numbers and signs are not.
    pub(super) doubt: f32,
}

impl Sketch {
    pub(super) fn of(word: &str) -> Self {
        let is_alphabetic = word.chars().any(char::is_alphabetic);
        let mut letters = Vec::from_iter(
            word.chars().take(MOST_LETTERS).flat_map(|c| any_ascii_char(c).bytes()).map(sound),
        );
        if is_alphabetic {
            // Romanisation spells soft signs and glottal stops so.
            letters.retain(|letter| !matches!(letter, b'\'' | b'`'));
            letters.dedup_by(|a, b| a == b && !a.is_ascii_digit());
        }
        letters.truncate(MOST_LETTERS);
        letters.insert(0, 0);
        if !is_alphabetic {
            letters.extend([1, 2]);
        }
        let bit = |first: u8, second: u8| {
            let mixed = (u32::from(first) * 257 + u32::from(second) + 1).wrapping_mul(0x9e37_79b1);
            1u128 << (mixed.rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 25)
        };
        let pairs = (1..=2).flat_map(|gap| letters.iter().zip(letters.iter().skip(gap)));
        let bits = pairs.fold(0, |bits, (&first, &second)| bits | bit(first, second));
        Self {
            bits: [bits as u64, (bits >> 64) as u64],
            size: bits.count_ones() as f32,
            doubt: f32::from(is_alphabetic) * 0.5,
        }
    }
}

/// One letter for those that languages swap in the same word.
fn sound(letter: u8) -> u8 {
    match letter.to_ascii_lowercase() {
        b'k' | b'q' => b'c',
        b'y' | b'j' => b'i',
        b'z' => b's',
        b'w' => b'v',
        other => other,
    }
}

/// The sketches of a sentence, a field at a time, so that a word is set against all in one loop.
#[derive(Default)]
pub(super) struct Sketches {
    bits: [Vec<u64>; 2],
    sizes: Vec<f32>,
    doubts: Vec<f32>,
}

impl Sketches {
    /// Any places from the last sketch up to `length` hold whatever they did.
    pub(super) fn load(&mut self, sketches: impl Iterator<Item = Sketch>, length: usize) {
        let Self { bits: [low, high], sizes, doubts } = self;
        low.resize(length, 0);
        high.resize(length, 0);
        sizes.resize(length, 1.0);
        doubts.resize(length, 0.0);
        for (at, sketch) in sketches.enumerate() {
            ([low[at], high[at]], sizes[at], doubts[at]) = (sketch.bits, sketch.size, sketch.doubt);
        }
    }

    /// Multiplies each word's odds of translating `word` by what their likeness says.
    #[inline(always)]
    pub(super) fn boost(&self, word: Sketch, odds: &mut [f32]) {
        let (floor, gain) = (TUNED.likeness_floor, TUNED.likeness_gain);
        let others =
            self.bits[0].iter().zip(&self.bits[1]).zip(self.sizes.iter().zip(&self.doubts));
        for (odds, ((low, high), (&size, doubt))) in odds.iter_mut().zip(others) {
            let shared =
                ((low & word.bits[0]).count_ones() + (high & word.bits[1]).count_ones()) as f32;
            let (smaller, larger) =
                if size < word.size { (size, word.size) } else { (word.size, size) };
            let excess = shared / (0.3 * smaller + 0.7 * larger + doubt + word.doubt) - floor;
            // (1 + x / 32)³² stands in for eˣ.
            let root = 1.0 + if excess > 0.0 { excess * gain / 32.0 } else { 0.0 };
            *odds *= (0..5).fold(root, |power, _| power * power);
        }
    }
}
