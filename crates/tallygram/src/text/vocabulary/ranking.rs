//! Puts counted words in their final order, by a sample sort on all threads.

use std::sync::atomic::{AtomicU32, Ordering};

use super::counter::{WORDS_PER_THREAD, too_many};
use super::spelling::INLINE;
use super::{MAX_WORDS, Spelling, Vocabulary, WordCounts, WordList};
use crate::ragged::{Ragged, cut};
use crate::{Result, Runtime};

const MOST_BUCKETS: usize = 1024;
const SAMPLES_PER_BUCKET: usize = 4;
/// Words that agree in so many bytes, or are no more than so many, are compared whole.
const KEYED_BYTES: usize = 4 * INLINE;
const FEW_WORDS: usize = 4;

/// The order of final ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// By bytes, and so by code points.
    Spelling,
    /// Some given words, and then the others by falling count and by spelling.
    Frequency { after: &'static [&'static str] },
    /// By first appearance, which [`WordCounts::date`] has put in place of counts.
    Arrival,
}

/// Words in an [`Order`], and their counts.
#[derive(Default)]
pub(crate) struct Ranked {
    pub(crate) words: WordList,
    pub(crate) counts: Vec<u64>,
}

/// A word, with numbers that mostly settle its order. Comparing words would miss the cache.
#[derive(Clone, Copy)]
struct Keyed {
    rank: u64,
    start: [u64; 2],
    list: u32,
    id: u32,
}

impl Keyed {
    #[inline(always)]
    fn key(&self) -> (u64, u128) {
        (self.rank, u128::from(self.start[0]) << 64 | u128::from(self.start[1]))
    }

    fn is_whole(&self) -> bool {
        usize::from(self.start[1] as u8) <= INLINE
    }
}

/// The first bytes, and then a length that only tells whether there are more.
#[inline(always)]
fn start_of(word: &[u8]) -> [u64; 2] {
    let spelling = Spelling::of(word, 0, word.len().min(INLINE));
    let [high, low] = bytemuck::cast::<_, [u64; 2]>(spelling).map(u64::swap_bytes);
    [high, low + u64::from(word.len() > INLINE)]
}

/// Lists that have no word in common.
struct Lists<'a> {
    lists: Vec<(Vocabulary<'a>, &'a [u64])>,
    /// The list and the id of each word that [`Order::Frequency`] puts first.
    leaders: Vec<(u32, u32)>,
    order: Order,
}

impl Ranked {
    /// Of lists that have no word in common. Also gives each word's final id, at its own id times
    /// the number of lists, plus the number of its list.
    pub(super) fn of(
        lists: Vec<WordCounts>,
        order: Order,
        runtime: &Runtime,
    ) -> Result<(Self, Vec<u32>)> {
        let lengths = || lists.iter().map(|list| list.words.len());
        let (total, longest) = (lengths().sum::<usize>(), lengths().max().unwrap_or(0));
        if total > MAX_WORDS {
            return Err(too_many());
        }
        let (all, runtime) =
            (Lists::of(&lists, order), runtime.fitting(total as u64, WORDS_PER_THREAD));
        let edges = all.edges((total / WORDS_PER_THREAD as usize).min(MOST_BUCKETS), total);
        let parts = runtime.map(0..lists.len() as u32, |list| Ok(all.by_bucket(list, &edges)))?;

        let buckets = 0..=edges.len();
        let size = |bucket| parts.iter().map(|(ids, _)| ids.range(bucket).len()).sum::<usize>();
        let long_size = |bucket: usize| parts.iter().map(|(_, bytes)| bytes[bucket]).sum::<usize>();
        let sizes = Vec::from_iter(buckets.clone().map(size));
        let long_sizes = Vec::from_iter(buckets.map(long_size));
        let (mut spellings, mut counts) = (bytemuck::zeroed_vec(total), vec![0; total]);
        let mut long_words = vec![0; long_sizes.iter().sum()];
        let final_ids = Vec::from_iter((0..longest * lists.len()).map(|_| AtomicU32::new(0)));
        let outputs = (cut(&mut spellings, sizes.iter().copied()).into_iter())
            .zip(cut(&mut counts, sizes.iter().copied()))
            .zip(cut(&mut long_words, long_sizes.iter().copied()));
        let work = |keyed: &mut Vec<Keyed>, (bucket, outputs)| {
            let ((spellings, counts), long_words): ((&mut [Spelling], &mut [u64]), &mut [u8]) =
                outputs;
            keyed.clear();
            for (list, (ids, _)) in (0..).zip(&parts) {
                all.lists[list as usize].0.fetch(ids.row(bucket));
                keyed.extend(ids.row(bucket).iter().map(|&id| all.keyed(list, id)));
            }
            all.sort(keyed, 0);
            let first: usize = sizes[..bucket].iter().sum();
            let (offset, mut written) = (long_sizes[..bucket].iter().sum::<usize>(), 0);
            for (place, word) in keyed.iter().enumerate() {
                let (list, id) = (word.list as usize, word.id as usize);
                final_ids[id * lists.len() + list].store((first + place) as u32, Ordering::Relaxed);
                (spellings[place], counts[place]) =
                    (all.lists[list].0.spellings[id], all.count(word.list, word.id));
                if spellings[place].is_long() {
                    let stored = all.lists[list].0.stored_long_word(word.id);
                    spellings[place] = spellings[place].at(offset + written);
                    long_words[written..][..stored.len()].copy_from_slice(stored);
                    written += stored.len();
                }
            }
            Ok(())
        };
        runtime.unordered(outputs.enumerate(), work)?;
        let final_ids = final_ids.into_iter().map(AtomicU32::into_inner).collect();
        Ok((Self { words: WordList { spellings, long_words }, counts }, final_ids))
    }
}

impl<'a> Lists<'a> {
    fn of(lists: &'a [WordCounts], order: Order) -> Self {
        let lists = Vec::from_iter(lists.iter().map(|list| (list.words.view(), &list.counts[..])));
        let find = |word| (0..).zip(&lists).find_map(|(at, list)| Some((at, list.0.id(word)?)));
        let leaders = if let Order::Frequency { after } = order { after } else { &[] };
        Self { leaders: leaders.iter().filter_map(find).collect(), lists, order }
    }

    #[inline(always)]
    fn count(&self, list: u32, id: u32) -> u64 {
        self.lists[list as usize].1.get(id as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn word(&self, list: u32, id: u32) -> &'a [u8] {
        self.lists[list as usize].0.word(id).unwrap_or_default()
    }

    #[inline(always)]
    fn keyed(&self, list: u32, id: u32) -> Keyed {
        let leader = self.leaders.iter().position(|&leader| leader == (list, id));
        let rank = match (self.order, leader) {
            (_, Some(place)) => place as u64,
            (Order::Spelling, _) => 0,
            (Order::Frequency { .. }, _) => (!self.count(list, id)).max(self.leaders.len() as u64),
            (Order::Arrival, _) => self.count(list, id),
        };
        Keyed { rank, start: start_of(self.word(list, id)), list, id }
    }

    /// The words at which all but the first of about so many buckets begin.
    fn edges(&self, buckets: usize, total: usize) -> Vec<Keyed> {
        let step = total / (SAMPLES_PER_BUCKET * buckets).max(1) + 1;
        let mut sample = Vec::new();
        let mut next = step / 2;
        for (list, (words, _)) in (0..).zip(&self.lists) {
            while next < words.len() {
                sample.push(self.keyed(list, next as u32));
                next += step;
            }
            next -= words.len();
        }
        sample.sort_unstable_by_key(|word| (word.key(), self.word(word.list, word.id)));
        sample.into_iter().step_by(SAMPLES_PER_BUCKET).skip(1).collect()
    }

    /// A list's ids by their bucket, and how many bytes of long words each bucket gets.
    fn by_bucket(&self, list: u32, edges: &[Keyed]) -> (Ragged<u32>, Vec<usize>) {
        let (words, mut long_bytes) = (self.lists[list as usize].0, vec![0; edges.len() + 1]);
        let buckets = Vec::from_iter((0..words.len() as u32).map(|id| {
            let word = self.keyed(list, id);
            let mut bucket = edges.partition_point(|edge| edge.key() < word.key());
            if !word.is_whole() {
                bucket += edges[bucket..].partition_point(|edge| {
                    edge.key() == word.key() && self.word(edge.list, edge.id) < self.word(list, id)
                });
                long_bytes[bucket] += words.stored_long_word(id).len();
            }
            bucket as u32
        }));
        (Ragged::grouped(edges.len() + 1, buckets.iter().copied().zip(0..)), long_bytes)
    }

    /// The words agree in their first `skipped` bytes, and are keyed by the next ones.
    fn sort(&self, words: &mut [Keyed], skipped: usize) {
        words.sort_unstable_by_key(Keyed::key);
        for tied in words.chunk_by_mut(|a, b| a.key() == b.key()).filter(|tied| tied.len() > 1) {
            if tied.len() <= FEW_WORDS || skipped == KEYED_BYTES {
                tied.sort_unstable_by_key(|word| self.word(word.list, word.id));
                continue;
            }
            for word in &mut *tied {
                word.start = start_of(&self.word(word.list, word.id)[skipped + INLINE..]);
            }
            self.sort(tied, skipped + INLINE);
        }
    }
}
