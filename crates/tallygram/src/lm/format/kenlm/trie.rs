//! The trie structure: the words' hashes in order, the unigrams, and then each higher order as
//! bit-packed records. An n-gram's children add a word on its left, and are in the order of that.

use std::cmp::Ordering;

use prefetch_index::prefetch_index;

use super::bits::{f32_at, u64_at, width_of};
use super::header::{Header, Quantization, Structure};
use super::records::{Records, Siblings, entry};
use super::search::{Entry, Search};
use super::sorted::Sorted;
use crate::lm::ModelProblem;
use crate::store::FileProblem;

/// The first byte of the eight that come before the quantiser's tables.
pub(super) const QUANTIZER_VERSION: u8 = 2;
/// The first byte of those before an array of pointers.
pub(super) const ARRAY_VERSION: u8 = 0;
/// A probability, a back-off weight and a pointer.
const UNIGRAM_BYTES: usize = 16;

pub(crate) struct Trie {
    /// Of the words other than `<unk>`. A word's id is its place here, from 1.
    hashes: Sorted,
    unigrams: usize,
    pub(super) levels: Vec<Records>,
    /// Where the spellings start.
    pub(super) end: usize,
}

impl Trie {
    pub(super) fn lay_out(
        header: &Header,
        quantization: Option<Quantization>,
        array_bits: Option<u8>,
    ) -> Self {
        let (order, words) = (header.order(), header.count(1));
        let hashes = Sorted::new(header.size() + 8, words);
        let mut end = Self::quantizer_start(header) + quantization.map_or(0, |_| 8);
        let mut bins_of = |bits: Quantization, has_backoffs| {
            let (probs, backoffs) = (end, end + (4 << bits.prob_bits));
            end = backoffs + if has_backoffs { 4 << bits.backoff_bits } else { 0 };
            (probs, backoffs)
        };
        let bins: Vec<_> =
            (2..=order).map(|n| quantization.map(|bits| bins_of(bits, n < order))).collect();
        let unigrams = end;
        // One more for an `<unk>` that the counts may lack, and one for the last pointer.
        end += (words + 2) * UNIGRAM_BYTES;

        let (prob_bits, backoff_bits) =
            quantization.map_or((31, 32), |bits| (bits.prob_bits.into(), bits.backoff_bits.into()));
        let level = |(n, bins)| {
            let (start, count, is_top) = (end, header.count(n), n == order);
            let children = if is_top { 0 } else { header.count(n + 1) };
            let array_bits = array_bits.filter(|_| !is_top);
            let pointer_bits = inline_bits(count + 1, children, array_bits.unwrap_or(0));
            let leading = array_bits.map(|_| {
                Sorted::new(start.next_multiple_of(8) + 8, (children >> pointer_bits) + 1)
            });
            // Room is left to align the array, whether or not it is needed.
            end += leading.as_ref().map_or(0, |array| 8 + 8 * array.len + 7);
            let (first_bit, word_bits) = (8 * end, width_of(words));
            let backoff_bits = if is_top { 0 } else { backoff_bits };
            let record_bits = (word_bits + prob_bits + backoff_bits + pointer_bits) as usize;
            end += ((count + 1) * record_bits).div_ceil(8) + 8;
            Records {
                count,
                start,
                first_bit,
                record_bits,
                word_bound: words as u32,
                word_bits,
                prob_bits,
                backoff_bits,
                pointer_bits,
                bins,
                leading,
                children,
            }
        };
        let levels = (2..).zip(bins).map(level).collect();
        Self { hashes, unigrams, levels, end }
    }

    fn quantizer_start(header: &Header) -> usize {
        header.size() + 8 + 8 * header.count(1)
    }

    /// Also completes the header's structure with the numbers of bits that the file states.
    pub(super) fn open(
        file: &[u8],
        header: &mut Header,
        mut quantization: Option<Quantization>,
        mut pointer_bits: Option<u8>,
    ) -> Result<Self, crate::Problem> {
        let settings = |start: usize, version: u8| match file.get(start..) {
            Some(&[found, first, second, ..]) if found == version => Ok((first, second)),
            Some([_, _, _, ..]) => Err(ModelProblem::KenlmVersion.into()),
            _ => Err(crate::Problem::from(FileProblem::Truncated)),
        };
        if let Some(bits) = &mut quantization {
            (bits.prob_bits, bits.backoff_bits) =
                settings(Self::quantizer_start(header), QUANTIZER_VERSION)?;
            if !bits.is_readable() {
                return Err(FileProblem::Damaged("its quantiser makes no sense").into());
            }
        }
        if let Some(bits) = pointer_bits.as_mut().filter(|_| header.order() > 2) {
            let bigrams = Self::lay_out(header, quantization, None).levels[0].start;
            *bits = settings(bigrams, ARRAY_VERSION)?.0;
        }
        header.structure = Structure::Trie { quantization, pointer_bits };

        let mut trie = Self::lay_out(header, quantization, pointer_bits);
        if file.len() < trie.end {
            return Err(FileProblem::Truncated.into());
        }
        let is_indexable = |array: &Sorted| u32::try_from(array.len).is_ok();
        if u64_at(file, header.size()) >= header.counts[0]
            || !trie.levels.iter().flat_map(|level| &level.leading).all(is_indexable)
        {
            return Err(FileProblem::Damaged("its counts do not agree").into());
        }
        trie.hashes.len = u64_at(file, header.size()) as usize;
        trie.hashes.index(file, u64::MAX);
        for level in &mut trie.levels {
            level.leading.iter_mut().for_each(|array| array.index(file, level.count as u64));
        }
        Ok(trie)
    }

    /// With `<unk>`.
    pub(super) fn word_count(&self) -> u64 {
        self.hashes.len as u64 + 1
    }

    /// The id under which the word with this id is found: the same, unless the word is repeated.
    pub(super) fn word_found_for(&self, file: &[u8], id: u32) -> u32 {
        let place = (id as usize).checked_sub(1).filter(|&place| place < self.hashes.len);
        place.and_then(|place| self.word(file, self.hashes.get(file, place))).unwrap_or(id)
    }

    /// Of the ids of a repeated word, KenLM uses the first that its interpolation search meets.
    #[cold]
    fn repeated_word(&self, file: &[u8], hash: u64) -> Option<u32> {
        let (mut places, mut low, mut high) = (0..self.hashes.len, 0, u64::MAX);
        while !places.is_empty() {
            let share = hash.wrapping_sub(low) as f32 / high.wrapping_sub(low) as f32;
            let place =
                places.start + ((share * places.len() as f32) as usize).min(places.len() - 1);
            let seen = self.hashes.get(file, place);
            match seen.cmp(&hash) {
                Ordering::Less => (places.start, low) = (place + 1, seen),
                Ordering::Greater => (places.end, high) = (place, seen),
                Ordering::Equal => return Some(place as u32 + 1),
            }
        }
        None
    }

    /// The index of the first child of an n-gram. One past the last n-gram has a pointer too.
    pub(super) fn pointer(&self, file: &[u8], order: usize, index: usize) -> usize {
        match order {
            1 => u64_at(file, self.unigrams + index * UNIGRAM_BYTES + 8) as usize,
            _ => self.levels[order - 2].pointer(file, index),
        }
    }
}

/// How many bits of each pointer stay in its record, for the least size in all.
fn inline_bits(pointers: usize, most: usize, most_array_bits: u8) -> u32 {
    let width = width_of(most);
    let size = |&inline: &u32| 64 * (most >> inline) + pointers * inline as usize;
    (width.saturating_sub(most_array_bits.into())..=width).rev().min_by_key(size).unwrap_or(width)
}

impl Search for Trie {
    type Level = Records;

    #[inline(always)]
    fn levels(&self) -> &[Records] {
        &self.levels
    }

    #[inline(always)]
    fn unigram(&self, file: &[u8], word: u32) -> Entry<Siblings> {
        let offset = self.unigrams + word as usize * UNIGRAM_BYTES;
        let pointers = [0, 1].map(|next| self.pointer(file, 1, word as usize + next));
        entry((f32_at(file, offset), f32_at(file, offset + 4)), pointers, self.levels[0].count)
    }

    #[inline(always)]
    fn prefetch_unigram(&self, file: &[u8], word: u32) {
        let offset = self.unigrams + word as usize * UNIGRAM_BYTES;
        prefetch_index(file, offset);
        prefetch_index(file, offset + UNIGRAM_BYTES + 8);
    }

    #[inline(always)]
    fn prefetch(&self, file: &[u8], word: u32, _: impl Iterator<Item = u32>) {
        self.prefetch_unigram(file, word);
    }

    #[inline(always)]
    fn word(&self, file: &[u8], hash: u64) -> Option<u32> {
        let rank = self.hashes.rank(file, hash);
        if rank > 1 && self.hashes.get(file, rank - 2) == hash {
            return self.repeated_word(file, hash);
        }
        (self.hashes.get(file, rank.checked_sub(1)?) == hash).then_some(rank as u32)
    }

    #[inline(always)]
    fn prefetch_word(&self, file: &[u8], hash: u64) {
        self.hashes.prefetch(file, hash);
    }
}
