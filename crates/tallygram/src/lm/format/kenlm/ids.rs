//! Between a binary's word ids and ours, in which `<s>` and `</s>` are always 1 and 2.

use std::hint::select_unpredictable;

use crate::lm::ngrams::shard::Shards;
use crate::lm::{END_ID, START_ID, UNKNOWN_ID};
use crate::text::Span;

/// The hash by which a binary knows a word.
#[inline(always)]
pub(super) fn hash_of(word: &[u8]) -> u64 {
    murmur2::murmur64a(word, 0)
}

/// [`hash_of`] a span. Words differ in length at random, so for short ones this does not branch on it.
#[inline(always)]
pub(super) fn hash_of_span(text: &[u8], span: Span) -> u64 {
    let length = (span.end - span.start) as usize;
    let Some(&bytes) = text[span.start as usize..].first_chunk::<16>().filter(|_| length < 16)
    else {
        return hash_of(span.of(text));
    };
    let times = |number: u64| number.wrapping_mul(0xc6a4_a793_5bd1_e995);
    let fold = |number: u64| number ^ number >> 47;
    let [first, second]: [u64; 2] = bytemuck::cast(bytes);
    let (hash, has_block) = (times(length as u64), length >= 8);
    let hash = select_unpredictable(has_block, times(hash ^ times(fold(times(first)))), hash);
    let tail = select_unpredictable(has_block, second, first) & ((1 << (8 * (length % 8))) - 1);
    fold(times(fold(select_unpredictable(length.is_multiple_of(8), hash, times(hash ^ tail)))))
}

/// A model's words in the order of their ids in a probing binary: `<unk>`, and then as they were
/// listed.
pub(super) fn probing_order(model: &Shards) -> Vec<u32> {
    let count = model.words.view().len();
    let Some(listing) = &model.listing else { return Vec::from_iter(0..count as u32) };
    let mut is_new = vec![true; count];
    let words = [UNKNOWN_ID].into_iter().chain(listing.ids.iter().copied());
    words.filter(|&word| std::mem::take(&mut is_new[word as usize])).collect()
}

/// The markers move to the front, and the other words keep their order.
#[derive(Clone, Copy)]
pub(crate) struct Ids {
    /// The file's ids for our first three. A marker that it lacks is `<unk>`.
    markers: [u32; 3],
    /// The ids that `<s>` and `</s>` vacate, in order; `u32::MAX` for one that is lacking.
    vacated: [u32; 2],
    /// Whether the file has the markers where we do, as `lmplz` lists them.
    are_ours: bool,
    /// How many ids the file has.
    theirs: u32,
    /// How many we have.
    pub(crate) ours: u32,
}

impl Ids {
    /// Unless the markers' ids cannot be right.
    pub(super) fn new(words: u32, start: Option<u32>, end: Option<u32>) -> Option<Self> {
        let mut vacated = [start, end].map(|id| id.unwrap_or(u32::MAX));
        vacated.sort_unstable();
        let present = || start.into_iter().chain(end);
        let is_sound =
            present().all(|id| (1..words).contains(&id)) && (start != end || start.is_none());
        is_sound.then(|| Self {
            markers: [None, start, end].map(|id| id.unwrap_or(UNKNOWN_ID)),
            vacated,
            are_ours: (start, end) == (Some(START_ID), Some(END_ID)),
            theirs: words,
            ours: words + 2 - present().count() as u32,
        })
    }

    /// An id that is not the model's is an unknown word.
    #[inline(always)]
    pub(crate) fn to_file(self, id: u32) -> u32 {
        let id = select_unpredictable(id < self.ours, id, UNKNOWN_ID);
        if self.are_ours {
            return id;
        }
        let skip = |id: u32, vacated: u32| id.wrapping_add((id >= vacated).into());
        let word = self.vacated.into_iter().fold(id.wrapping_sub(2), skip);
        select_unpredictable(id <= END_ID, self.markers[id.min(END_ID) as usize], word)
    }

    #[inline(always)]
    pub(crate) fn of_file(self, id: u32) -> u32 {
        if self.are_ours {
            return select_unpredictable(id < self.theirs, id, UNKNOWN_ID);
        }
        let [first, second] = self.vacated.map(|vacated| u32::from(id > vacated));
        let word = id.wrapping_add(2).wrapping_sub(first + second);
        let word = select_unpredictable(id == self.markers[START_ID as usize], START_ID, word);
        let word = select_unpredictable(id == self.markers[END_ID as usize], END_ID, word);
        select_unpredictable((id == UNKNOWN_ID) | (id >= self.theirs), UNKNOWN_ID, word)
    }

    #[inline(always)]
    pub(crate) fn is_known(self, id: u32) -> bool {
        (START_ID..self.ours).contains(&id)
    }

    pub(super) fn lacks_a_marker(self) -> bool {
        self.ours > self.theirs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_has_the_hash_of_its_word() {
        let text = Vec::from_iter((0..40u8).map(|at| at.wrapping_mul(151)));
        for (start, end) in (0..=40).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            let span = Span { start, end };
            assert_eq!(hash_of_span(&text, span), hash_of(span.of(&text)));
        }
    }

    #[test]
    fn every_placing_of_the_markers_numbers_each_word_once() {
        let places = || (1..6).map(Some).chain([None]);
        for (start, end) in places().flat_map(|start| places().map(move |end| (start, end))) {
            let Some(ids) = Ids::new(6, start, end) else {
                assert!(start == end && start.is_some());
                continue;
            };
            let others = (1..6).filter(|&id| ![start, end].contains(&Some(id)));
            let expected = [0, start.unwrap_or(0), end.unwrap_or(0)].into_iter().chain(others);
            assert!((0..ids.ours).map(|id| ids.to_file(id)).eq(expected));
            assert!((0..6).all(|id| ids.to_file(ids.of_file(id)) == id));
            assert_eq!((ids.to_file(ids.ours), ids.of_file(u32::MAX)), (0, 0));
        }
    }
}
