//! Takes the n-grams of one order out of their shards, and piles them up by their place in the file.

use std::path::Path;

use crate::lm::format::kenlm::Structure;
use crate::lm::format::kenlm::ids::{hash_of, probing_order};
use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::packed::{Packed, Packing};
use crate::lm::ngrams::shard::{Level, Shard, Shards};
use crate::lm::{END_ID, ModelProblem, START_ID, UNKNOWN_ID};
use crate::store::{Scatter, Scratch, Tape};
use crate::text::MISSING;
use crate::{Result, Runtime, Unit};

/// A pile of so many entries is worked on within a core's cache.
const PILE_ENTRIES: usize = 1 << 15;
/// Each takes a page of memory while they are filled.
const MOST_PILES: usize = 1 << 12;

pub(super) fn pile_count(entries: usize) -> usize {
    (entries / PILE_ENTRIES).clamp(1, MOST_PILES)
}

/// An n-gram's weights, and how many n-grams add a word on its left.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    pub(super) prob: f32,
    pub(super) backoff: f32,
    pub(super) children: u32,
}

/// How a structure files the n-grams of one order.
pub(super) trait Filing: Sync {
    type Key: Packed;

    /// What a key takes on a tape.
    fn packing(&self) -> Packing;

    /// The key of the n-gram that is `word` and then the one with `key`. A word's key is its id.
    fn extended(&self, key: Self::Key, word: u32) -> Self::Key;

    fn pile_count(&self) -> usize;

    fn pile(&self, key: Self::Key) -> u16;

    /// How many bytes of its values follow a key.
    fn value_bytes(&self) -> usize;

    fn values(&self, weights: Weights) -> [u32; 3];
}

pub(super) struct Feed<'a> {
    shards: &'a Shards,
    name: &'a Path,
    /// Our id for each of the file's.
    pub(super) words: Vec<u32>,
    /// The places that KenLM leaves empty, one for each further line that `<unk>` has.
    pub(super) spare_words: usize,
    /// The file's id for each of ours.
    ids: Vec<u32>,
    pub(super) scratch: Scratch,
    pub(super) runtime: Runtime,
}

#[derive(Default)]
struct Worker<K> {
    shard: Shard,
    children: Vec<u32>,
    keys: Vec<K>,
    shorter_keys: Vec<K>,
    piles: Vec<u16>,
}

impl<'a> Feed<'a> {
    pub(super) fn new(
        shards: &'a Shards,
        structure: Structure,
        name: &'a Path,
        runtime: &Runtime,
    ) -> Self {
        let vocabulary = shards.words.view();
        let mut words = probing_order(shards);
        if matches!(structure, Structure::Trie { .. }) {
            words[1..].sort_by_cached_key(|&id| hash_of(vocabulary.word(id).unwrap_or_default()));
        }
        let mut ids = vec![MISSING; vocabulary.len()];
        (0..).zip(&words).for_each(|(id, &word)| ids[word as usize] = id);
        let listed = shards.listing.as_ref().map_or(&[][..], |listing| &listing.ids);
        let spare_words = listed.iter().filter(|&&word| word == UNKNOWN_ID).skip(1).count();
        // The pages that reading has freed are still warm.
        let scratch = shards.scratch.clone().unwrap_or_else(|| Budget::new(runtime).scratch);
        Self { shards, name, words, spare_words, ids, scratch, runtime: shards.limit(runtime) }
    }

    /// In the order of the file's ids.
    pub(super) fn spellings(&self) -> impl Iterator<Item = &[u8]> {
        let vocabulary = self.shards.words.view();
        self.words.iter().map(move |&word| vocabulary.word(word).unwrap_or_default())
    }

    /// In the order of the file's ids, and then the spare places.
    pub(super) fn unigrams(&self) -> Result<impl Iterator<Item = Weights>> {
        let mut children = vec![0; self.ids.len()];
        let mut is_first = [false; 3];
        self.for_each_level(2, |level| {
            level.words.iter().for_each(|&last| children[last as usize] += 1);
            for marker in [START_ID, END_ID] {
                is_first[marker as usize] |= level.parents.contains(&marker);
            }
        })?;
        // Every word of an n-gram is also in one of the bigrams.
        let is_used = |id: usize| is_first[id] || children[id] > 0;
        let mut markers = UNKNOWN_ID as usize..=END_ID as usize;
        if let Some(id) = markers.find(|&id| self.ids[id] == MISSING && is_used(id)) {
            let word = self.shards.words.view().word(id as u32).unwrap_or_default();
            let word = String::from_utf8_lossy(word).into();
            return Err(ModelProblem::ArpaUnknownWord(word).in_file(self.name));
        }
        let words = self.words.iter().map(move |&word| {
            let [prob, backoff] = self.shards.unigrams[word as usize];
            Weights { prob, backoff, children: children[word as usize] }
        });
        let empty = Weights { prob: 0.0, backoff: 0.0, children: 0 };
        Ok(words.chain(std::iter::repeat_n(empty, self.spare_words)))
    }

    /// Visits the n-grams of an order, a shard at a time.
    pub(super) fn for_each_level(
        &self,
        order: usize,
        mut visit: impl FnMut(&Level) + Send,
    ) -> Result<()> {
        let load =
            |(): &mut (), index, shard: &mut _| self.shards.load(index, order..=order, shard);
        let finish = |shard: &mut Shard| {
            visit(&shard.levels[order - 2]);
            Ok(())
        };
        self.runtime.for_each(self.shards.plan.holders(order), load, finish).map(drop)
    }

    /// Each pile is in the same order for any number of threads.
    pub(super) fn piles<F: Filing>(&self, order: usize, filing: &F) -> Result<Vec<Tape>> {
        let total = self.shards.description.ngrams[order - 1];
        self.runtime.start("Arranging", Some(total), Unit::Items("n-grams"));
        let key_bytes = filing.packing().bytes();
        let sizes = (key_bytes + filing.value_bytes(), size_of::<(F::Key, [u32; 3])>());
        let work = |worker: &mut Worker<F::Key>, index, scatter: &mut Scatter| {
            self.load(index, order, worker)?;
            self.make_keys(order, filing, worker);
            let Worker { shard, children, keys, piles, .. } = worker;
            piles.clear();
            piles.extend(keys.iter().map(|&key| filing.pile(key)));
            let Level { probs, backoffs, .. } = &shard.levels[order - 2];
            scatter.fill(piles, filing.pile_count(), sizes, |at, place| {
                let weights =
                    Weights { prob: probs[at], backoff: backoffs[at], children: children[at] };
                place[..size_of::<F::Key>()].copy_from_slice(bytemuck::bytes_of(&keys[at]));
                place[key_bytes..][..12]
                    .copy_from_slice(bytemuck::bytes_of(&filing.values(weights)));
            });
            self.runtime.advance(keys.len() as u64);
            Ok(())
        };
        let mut tapes = Vec::from_iter((0..filing.pile_count()).map(|_| self.scratch.tape()));
        self.runtime.for_each(self.shards.plan.holders(order), work, |scatter| {
            scatter.groups().try_for_each(|(pile, bytes)| tapes[pile].write(bytes))
        })?;
        tapes.iter_mut().try_for_each(Tape::close)?;
        Ok(tapes)
    }

    /// Loads a shard, and counts the children of its n-grams. Those of a bigram may be in any
    /// shard of its block.
    fn load<K>(&self, index: usize, order: usize, worker: &mut Worker<K>) -> Result<()> {
        let Worker { shard, children, .. } = worker;
        let above = (order + 1).min(self.shards.description.order());
        let block = self.shards.plan.block_of(index).shards();
        children.clear();
        for index in if order == 2 { block } else { index..index + 1 }.rev() {
            self.shards.load(index, order..=above, shard)?;
            children.resize(shard.levels[order - 2].len(), 0);
            if above > order {
                shard.levels[order - 1].parents.iter().for_each(|&at| children[at as usize] += 1);
            }
        }
        Ok(())
    }

    fn make_keys<F: Filing>(&self, order: usize, filing: &F, worker: &mut Worker<F::Key>) {
        let Worker { shard, keys, shorter_keys, .. } = worker;
        let id = |word: u32| self.ids[word as usize];
        let bigrams = shard.levels[0].words.iter().zip(&shard.levels[0].parents);
        keys.clear();
        keys.extend(
            bigrams.map(|(&last, &first)| filing.extended(Packed::of(id(last)), id(first))),
        );
        for level in &shard.levels[1..order - 1] {
            std::mem::swap(keys, shorter_keys);
            keys.clear();
            let ngrams = level.words.iter().zip(&level.parents);
            keys.extend(
                ngrams.map(|(&word, &at)| filing.extended(shorter_keys[at as usize], id(word))),
            );
        }
    }
}

/// Replaces `entries` by the keys and values of a pile. Values that were not kept are 0.
pub(super) fn read_pile<F: Filing>(
    pile: &Tape,
    filing: &F,
    entries: &mut Vec<(F::Key, [u32; 3])>,
) -> Result<()> {
    let (packing, value_bytes) = (filing.packing(), filing.value_bytes());
    let count = (pile.len() / (packing.bytes() + value_bytes) as u64) as usize;
    entries.clear();
    packing.read(&mut pile.reader(), count, value_bytes, |key, bytes| {
        let value =
            |at: usize| bytes.get(4 * at..4 * at + 4).map_or(0, bytemuck::pod_read_unaligned);
        entries.push((key, [0, 1, 2].map(value)));
    })
}
