//! Vocabularies in files, and what is settled together with the final one.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Stage;
use super::folder::{Folder, share};

use crate::lm::ngrams::budget::Budget;
use crate::lm::ngrams::packed::Packing;
use crate::lm::ngrams::plan::Plan;
use crate::lm::ngrams::shard::Words;
use crate::lm::train::corpus::Corpus;
use crate::lm::train::trainer::Trainer;
use crate::lm::train::windows::Layout;
use crate::store::{Bundle, BundleWriter, Name};
use crate::text::Vocabulary;
use crate::{Result, Runtime};

const SPELLINGS: Name = *b"spel";
const INDEX: Name = *b"indx";
const LONG_WORDS: Name = *b"long";
pub(super) const WORD_COUNTS: Name = *b"wcnt";
const BLOCKS: Name = *b"blks";
const OUTLINE: Name = *b"outl";

/// A partition has about so many tokens at most, unless that would make too many: every task of
/// one stage opens the file of every task of another.
const PARTITION_TOKENS: u64 = 1 << 24;
const MOST_PARTITIONS_BY_SIZE: u64 = 1 << 11;

pub(super) fn put_words(words: Vocabulary, out: &mut BundleWriter) -> Result<()> {
    out.put(SPELLINGS, words.spellings)?;
    out.put(INDEX, words.index)?;
    out.put(LONG_WORDS, words.long_words)
}

/// What [`put_words`] wrote, where it lies.
pub(super) struct MappedWords([Bytes; 3]);

impl MappedWords {
    pub(super) fn of(file: &Bundle) -> Result<Self> {
        let get = |name| file.get_shared(name);
        Ok(Self([get(SPELLINGS)?, get(INDEX)?, get(LONG_WORDS)?]))
    }
}

impl Words for MappedWords {
    fn view(&self) -> Vocabulary<'_> {
        let [spellings, index, long_words] = &self.0;
        Vocabulary {
            spellings: bytemuck::cast_slice(spellings),
            index: bytemuck::cast_slice(index),
            long_words,
        }
    }
}

/// The few numbers that are settled with the vocabulary.
#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    pub(super) partitions: usize,
    /// The first so many partitions hold the first shards of all split blocks.
    pub(super) split_partitions: usize,
    corpus: Corpus,
}

impl Outline {
    pub(super) fn load(folder: &Folder) -> Result<Self> {
        folder.read(Stage::Vocabulary, 0)?.get_json(OUTLINE)
    }
}

/// What every task after the vocabulary's starts from.
pub(super) struct Settled<'a> {
    pub(super) folder: &'a Folder,
    pub(super) trainer: Trainer<'a>,
    pub(super) layout: Layout,
    pub(super) outline: Outline,
    file: Bundle,
}

impl<'a> Settled<'a> {
    pub(super) fn put(
        folder: &Folder,
        words: Vocabulary,
        word_counts: &[u64],
        corpus: Corpus,
        out: &mut BundleWriter,
    ) -> Result<()> {
        let plan = Layout::new(word_counts, &folder.options).plan;
        let shards = plan.shard_count();
        let by_size =
            (corpus.summary.tokens / PARTITION_TOKENS).min(MOST_PARTITIONS_BY_SIZE) as usize;
        let partitions = folder.settings.least_partitions.max(by_size).min(shards);
        let last_split = plan.blocks.iter().rfind(|block| block.is_split());
        let last_holder = last_split.map(|it| partition_of(it.shards().start, shards, partitions));
        let outline =
            Outline { partitions, split_partitions: last_holder.map_or(0, |it| it + 1), corpus };
        put_words(words, out)?;
        out.put(WORD_COUNTS, word_counts)?;
        out.put(BLOCKS, &plan.blocks)?;
        out.put_json(OUTLINE, &outline)
    }

    pub(super) fn load(folder: &'a Folder, runtime: &'a Runtime) -> Result<Self> {
        let (file, options) = (folder.read(Stage::Vocabulary, 0)?, &folder.options);
        let (words, outline) = (MappedWords::of(&file)?, file.get_json::<Outline>(OUTLINE)?);
        let layout = Layout {
            plan: Plan { blocks: file.get(BLOCKS)?.to_vec() },
            packing: Packing::new(words.view().len(), options.order),
            is_weighted: options.from_counts,
        };
        let (budget, words, corpus) =
            (Budget::new(runtime), Arc::new(words), outline.corpus.clone());
        let trainer = Trainer { text: &folder.text, options, runtime, budget, words, corpus };
        Ok(Self { folder, trainer, layout, outline, file })
    }

    pub(super) fn word_counts(&self) -> Result<&[u64]> {
        self.file.get(WORD_COUNTS)
    }

    /// A partition is a run of shards.
    pub(super) fn shards(&self, partition: usize) -> Range<usize> {
        share(self.layout.plan.shard_count(), partition, self.outline.partitions)
    }

    /// The partitions that have any shard of some blocks.
    pub(super) fn partitions_of(&self, blocks: Range<usize>) -> Range<usize> {
        let (plan, count) = (&self.layout.plan, self.outline.partitions);
        let of = |shard| partition_of(shard, plan.shard_count(), count);
        let ends = plan.blocks[blocks.clone()].first().zip(plan.blocks[blocks].last());
        ends.map_or(0..0, |(first, last)| of(first.shards().start)..of(last.shards().end - 1) + 1)
    }
}

/// The inverse of [`share`].
fn partition_of(shard: usize, shards: usize, partitions: usize) -> usize {
    ((shard + 1) * partitions - 1) / shards
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_in_its_partition() {
        for (shards, count) in (1..40).flat_map(|all| (1..=all).map(move |count| (all, count))) {
            for shard in 0..shards {
                assert!(share(shards, partition_of(shard, shards, count), count).contains(&shard));
            }
        }
    }
}
