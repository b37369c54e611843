//! Divides the n-grams of a model into shards that fit in a core's cache.
//!
//! An n-gram's shard depends on the last word of its context, so a shard holds every suffix and
//! every sibling of its n-grams, down to the bigrams. A *block* is a run of word ids. Most blocks
//! are one shard. A very frequent word is a block of its own, split into several shards by the
//! word before it; those shards share the block's bigrams.
//!
//! The plan follows from the words' weights alone, never from threads or memory.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::lm::START_ID;

/// The weight of a shard, in tokens or n-grams, unless that would make too many.
const SHARD_WEIGHT: u64 = 1 << 16;
/// About how many shards a large text gets. Each needs a page of memory while they are filled.
const MANY_SHARDS: u64 = 1 << 11;
/// A thread must hold a whole shard, so rather than pass this weight they grow in number again.
const HEAVY_SHARD: u64 = 1 << 24;
/// A plan has up to three times as many, and each needs a `u16`.
const MOST_SHARDS: u64 = 1 << 14;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) first_word: u32,
    pub(crate) word_count: u32,
    pub(crate) first_shard: u32,
    /// A power of two.
    pub(crate) shard_count: u32,
}

impl Block {
    pub(crate) fn shards(&self) -> Range<usize> {
        self.first_shard as usize..self.first_shard as usize + self.shard_count as usize
    }

    pub(crate) fn is_split(&self) -> bool {
        self.shard_count > 1
    }
}

/// Where the n-grams go whose context ends in a certain word.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Route {
    first_shard: u16,
    mask: u16,
}

impl Route {
    /// The shard, given the word before that one.
    #[inline(always)]
    pub(crate) fn shard(self, word_before: u32) -> usize {
        usize::from(self.first_shard) + (word_before & u32::from(self.mask)) as usize
    }

    /// The first shard of the block, which answers for its bigrams.
    #[inline(always)]
    pub(crate) fn first_shard(self) -> usize {
        self.first_shard.into()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub(crate) blocks: Vec<Block>,
}

impl Plan {
    /// `weights` says, for each word, how much work the contexts that end in it will be.
    pub(crate) fn new(weights: &[u64], order: usize) -> Self {
        let total: u64 = weights.iter().sum();
        let target =
            (total / MANY_SHARDS).clamp(SHARD_WEIGHT, HEAVY_SHARD).max(total / MOST_SHARDS);
        let (mut blocks, mut room) = (Vec::<Block>::new(), 0);
        if order == 1 {
            return Self { blocks };
        }
        for (first_word, &weight) in (0..).zip(weights) {
            match blocks.last_mut() {
                Some(block) if !block.is_split() && weight <= room => {
                    block.word_count += 1;
                    room -= weight;
                }
                last => {
                    let first_shard = last.map_or(0, |block| block.shards().end as u32);
                    let can_split = order > 2 && first_word != START_ID;
                    let parts =
                        if can_split { (weight / target).min(weights.len() as u64) } else { 1 };
                    let shard_count = parts.next_power_of_two() as u32;
                    blocks.push(Block { first_word, word_count: 1, first_shard, shard_count });
                    room = target.saturating_sub(weight);
                }
            }
        }
        Self { blocks }
    }

    /// A stored plan, if it covers the words and the shards in order.
    pub(crate) fn checked(blocks: &[Block], words: usize, order: usize) -> Option<Self> {
        let (mut word, mut shard) = (0, 0);
        for block in blocks {
            if (u64::from(block.first_word), block.first_shard as usize) != (word, shard)
                || !block.shard_count.is_power_of_two()
            {
                return None;
            }
            (word, shard) = (word + u64::from(block.word_count), block.shards().end);
        }
        let covered = if order == 1 { 0 } else { words as u64 };
        (word == covered && shard <= u16::MAX.into()).then(|| Self { blocks: blocks.to_vec() })
    }

    /// The plan for the first `words` words alone.
    pub(crate) fn truncated(mut self, words: u32) -> Self {
        self.blocks.retain(|block| block.first_word < words);
        if let Some(last) = self.blocks.last_mut() {
            last.word_count = words - last.first_word;
        }
        self
    }

    pub(crate) fn shard_count(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.shards().end)
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words_of(0..self.blocks.len()).end
    }

    pub(crate) fn words_of(&self, blocks: Range<usize>) -> Range<usize> {
        let words_before = |index: usize| {
            self.blocks[..index].last().map_or(0, |last| last.first_word + last.word_count) as usize
        };
        words_before(blocks.start)..words_before(blocks.end)
    }

    /// The indices of the blocks whose bigrams some shards answer for.
    pub(crate) fn blocks_held_by(&self, shards: Range<usize>) -> Range<usize> {
        let before = |shard| self.blocks.partition_point(|block| block.shards().start < shard);
        before(shards.start)..before(shards.end)
    }

    /// The index of the block that a shard belongs to.
    pub(crate) fn block_index(&self, shard: usize) -> usize {
        self.blocks.partition_point(|block| block.shards().end <= shard)
    }

    pub(crate) fn block_of(&self, shard: usize) -> &Block {
        &self.blocks[self.block_index(shard)]
    }

    /// The shards that between them hold each n-gram of an order once.
    pub(crate) fn holders(&self, order: usize) -> impl Iterator<Item = usize> {
        let holders =
            move |block: &Block| block.shards().take(if order == 2 { 1 } else { usize::MAX });
        self.blocks.iter().flat_map(holders)
    }

    /// The shard that answers for the bigrams which this one shares: the first of its block.
    pub(crate) fn bigram_holder(&self, shard: usize) -> usize {
        self.block_of(shard).shards().start
    }

    pub(crate) fn holds_bigrams(&self, shard: usize) -> bool {
        shard == self.bigram_holder(shard)
    }

    /// The route of each word in turn.
    pub(crate) fn routes(&self) -> impl Iterator<Item = Route> {
        self.blocks.iter().flat_map(|block| {
            let route = Route {
                first_shard: block.first_shard as u16,
                mask: (block.shard_count - 1) as u16,
            };
            std::iter::repeat_n(route, block.word_count as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trillion_tokens_get_more_shards_but_not_too_many() {
        let zipf = (1..1_000_000).map(|rank| 70_000_000_000 / rank).collect();
        // Just over half a shard, and just enough to be split in four, waste the most.
        let (half, triple) = (vec![(1 << 25) + 1; 1 << 15], [3 << 26, 1].repeat(5460));
        for weights in [zipf, half, triple] {
            let shards = Plan::new(&weights, 5).shard_count() as u64;
            assert!((MOST_SHARDS..=3 * MOST_SHARDS).contains(&shards), "{shards}");
        }
    }
}
