//! The words that a model lists after each context of one shard.
//!
//! The model's tables find an n-gram by all its words. This index, which finds a context's
//! n-grams, is built for a shard when it is first needed, so that no one else pays for it.

use prefetch_index::prefetch_index;

use crate::lm::ngrams::packed::mix;
use crate::lm::ngrams::shard::Shard;

/// Lists up to this long are weighed each time that they are drawn from.
const SHORT: usize = 12;

/// The hash of a context of one word.
pub(super) fn hash_of(word: u32) -> u64 {
    mix(word.into())
}

/// The hash of a context with an older word before it.
pub(super) fn extended(hash: u64, older: u32) -> u64 {
    mix(hash.wrapping_add(older.into()))
}

/// Sorts by context, and within one from the most probable down.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    /// The half of the context's hash that its bucket does not use.
    check: u32,
    /// The bits of the log10 probability, made positive. [`LONG`] stands for a whole long list.
    magnitude: u32,
    /// Or the index of that list.
    pub(super) word: u32,
}

const LONG: u32 = u32::MAX;

impl Entry {
    pub(super) fn new(context: u64, word: u32, log10_prob: f32) -> Self {
        Self { check: context as u32, magnitude: log10_prob.abs().to_bits(), word }
    }

    pub(super) fn log10_prob(self) -> f32 {
        -f32::from_bits(self.magnitude)
    }
}

/// Raises probabilities to the power 1 / temperature.
#[derive(Clone, Copy)]
pub(super) struct Tempering {
    /// Turns a log10 into the tempered log2.
    factor: f32,
}

impl Tempering {
    pub(super) fn new(temperature: f64) -> Self {
        Self { factor: (std::f64::consts::LOG2_10 / temperature) as f32 }
    }

    /// The weight of one log10 probability, where a higher one weighs 1.
    #[inline]
    pub(super) fn weight(self, log10_prob: f32, highest: f32) -> f64 {
        if log10_prob == highest {
            1.0
        } else {
            libm::exp2f((log10_prob - highest) * self.factor).into()
        }
    }
}

/// A context's words, from the most probable down.
#[derive(Clone, Copy, Default)]
pub(super) struct List<'a> {
    pub(super) entries: &'a [Entry],
    /// For a long list, the running sum of the weights.
    sums: &'a [f64],
}

impl List<'_> {
    fn weights(&self, tempering: Tempering) -> impl Iterator<Item = f64> {
        self.entries
            .iter()
            .map(move |entry| tempering.weight(entry.log10_prob(), self.entries[0].log10_prob()))
    }

    /// The sum of the weights, where the first is 1.
    pub(super) fn total(&self, tempering: Tempering) -> f64 {
        self.sums.last().copied().unwrap_or_else(|| self.weights(tempering).sum())
    }

    /// The word at so much of the total.
    pub(super) fn word_at(&self, mut point: f64, tempering: Tempering) -> u32 {
        let is_before = |weight: &f64| {
            point -= weight;
            point >= 0.0
        };
        let index = match self.sums {
            [] => {
                self.weights(tempering).take(self.entries.len() - 1).take_while(is_before).count()
            }
            sums => {
                // Most of the mass is near the front, which is more likely to be in cache.
                let (mut start, mut end) = (0, 8);
                while end < sums.len() && sums[end] <= point {
                    (start, end) = (end, 8 * end);
                }
                start + sums[start..end.min(sums.len() - 1)].partition_point(|&sum| sum <= point)
            }
        };
        self.entries[index].word
    }
}

pub(super) struct LongList {
    entries: Box<[Entry]>,
    sums: Box<[f64]>,
}

impl LongList {
    /// The entries must be sorted.
    pub(super) fn new(entries: &[Entry], tempering: Tempering) -> Self {
        let mut sum = 0.0;
        let list = List { entries, sums: &[] };
        let sums = list.weights(tempering).map(|weight| {
            sum += weight;
            sum
        });
        Self { entries: entries.into(), sums: sums.collect() }
    }

    pub(super) fn list(&self) -> List<'_> {
        List { entries: &self.entries, sums: &self.sums }
    }
}

pub(super) struct Successors {
    /// Where each bucket's entries start, and then where the last one's end.
    starts: Vec<u32>,
    entries: Vec<Entry>,
    long_lists: Vec<LongList>,
}

impl Successors {
    /// Only the first shard of a block `has_bigrams`.
    pub(super) fn new(shard: &mut Shard, has_bigrams: bool, tempering: Tempering) -> Self {
        let (Shard { levels, spare }, skipped) = (shard, usize::from(!has_bigrams));
        let ([hashes, _], [last_words, ..]) = (&mut spare.hashes, &mut spare.indices);
        hashes.clear();
        hashes.extend(levels[0].parents.iter().map(|&word| hash_of(word)));
        last_words.clone_from(&levels[0].words);
        let mut below = 0;
        for level in &levels[1..] {
            let start = hashes.len();
            for (&word, &parent) in level.words.iter().zip(&level.parents) {
                hashes.push(extended(hashes[below + parent as usize], word));
                last_words.push(last_words[below + parent as usize]);
            }
            below = start;
        }
        let first = skipped * levels[0].len();
        let (hashes, last_words) = (&hashes[first..], &last_words[first..]);

        let buckets = hashes.len() / 3 + 1;
        let mut starts = vec![0u32; buckets + 1];
        hashes.iter().for_each(|&hash| starts[bucket_of(hash, buckets)] += 1);
        (1..=buckets).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut entries = vec![Entry::default(); hashes.len()];
        let probs = levels[skipped..].iter().flat_map(|level| &level.probs);
        for ((&hash, &word), &prob) in hashes.iter().zip(last_words).zip(probs) {
            let start = &mut starts[bucket_of(hash, buckets)];
            *start -= 1;
            // A gap is never drawn, and is last in its list.
            entries[*start as usize] =
                Entry::new(hash, word, if prob.is_nan() { f32::NEG_INFINITY } else { prob });
        }
        let mut successors = Self { starts, entries, long_lists: Vec::new() };
        successors.sort_and_move_long_lists_out(tempering);
        successors
    }

    fn sort_and_move_long_lists_out(&mut self, tempering: Tempering) {
        let Self { starts, entries, long_lists } = self;
        let (mut kept, mut short) = (0, Vec::new());
        for bucket in 0..starts.len() - 1 {
            let range = std::mem::replace(&mut starts[bucket], kept as u32) as usize
                ..starts[bucket + 1] as usize;
            entries[range.clone()].sort_unstable();
            if range.len() <= SHORT {
                entries.copy_within(range.clone(), kept);
                kept += range.len();
                continue;
            }
            for list in entries[range].chunk_by(|a, b| a.check == b.check) {
                if list.len() > SHORT {
                    short.push(Entry { magnitude: LONG, word: long_lists.len() as u32, ..list[0] });
                    long_lists.push(LongList::new(list, tempering));
                } else {
                    short.extend_from_slice(list);
                }
            }
            entries[kept..][..short.len()].copy_from_slice(&short);
            kept += short.drain(..).len();
        }
        *starts.last_mut().expect("there is a bucket") = kept as u32;
        entries.truncate(kept);
        entries.shrink_to_fit();
    }

    /// Starts to fetch where a context's bucket is.
    pub(super) fn prefetch_start(&self, context: u64) {
        prefetch_index(&self.starts, bucket_of(context, self.starts.len() - 1));
    }

    /// Starts to fetch the bucket itself.
    pub(super) fn prefetch_bucket(&self, context: u64) {
        let start = self.starts[bucket_of(context, self.starts.len() - 1)] as usize;
        prefetch_index(&self.entries, start);
        prefetch_index(&self.entries, start + 4);
    }

    pub(super) fn list(&self, context: u64) -> List<'_> {
        let bucket = bucket_of(context, self.starts.len() - 1);
        let bucket = &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
        let mut lists = bucket.chunk_by(|a, b| a.check == b.check);
        match lists.find(|list| list[0].check == context as u32) {
            Some([Entry { magnitude: LONG, word, .. }]) => self.long_lists[*word as usize].list(),
            entries => List { entries: entries.unwrap_or_default(), sums: &[] },
        }
    }
}

fn bucket_of(hash: u64, buckets: usize) -> usize {
    (((hash >> 32) * buckets as u64) >> 32) as usize
}
