//! The sections of our model file, as they lie in memory.

use bytemuck::{Pod, Zeroable};

use super::address::Circle;
use super::table::Table;
use crate::Result;
use crate::lm::ngrams::description::Rule;
use crate::lm::ngrams::plan::Route;
use crate::lm::ngrams::sentences::MARKERS;
use crate::lm::ngrams::shard::is_context;
use crate::lm::{Description, MAX_ORDER};
use crate::store::{Container, Kind};
use crate::text::{MAX_WORDS, Vocabulary};

pub(crate) const KIND: Kind = Kind { tag: *b"ngramlm\0", name: "language model", version: 1 };

pub(super) mod tags {
    use crate::store::Tag;

    pub(crate) const SHARD: Tag = *b"shard\0\0\0";
    pub(crate) const UNIGRAMS: Tag = *b"unigrams";
    pub(crate) const SPELLINGS: Tag = *b"spelling";
    pub(crate) const WORD_INDEX: Tag = *b"wordindx";
    pub(crate) const LONG_WORDS: Tag = *b"longword";
    pub(crate) const BLOCKS: Tag = *b"blocks\0\0";
    pub(crate) const TABLES: Tag = *b"tables\0\0";
    pub(crate) const DESCRIPTION: Tag = *b"describe";
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Unigram {
    pub(crate) prob: f32,
    pub(crate) backoff: f32,
    pub(crate) route: Route,
}

/// The parts of a model that look-ups use.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) order: usize,
    /// Whether its rule is [`Rule::Flat`].
    pub(crate) is_flat: bool,
    pub(crate) circle: Circle,
    pub(crate) unigrams: &'a [Unigram],
    /// For each shard, from order 2 up.
    pub(crate) tables: &'a [Table],
    pub(crate) vocabulary: Vocabulary<'a>,
    pub(crate) file: &'a [u8],
    /// The file again, for its dictionaries.
    pub(crate) floats: &'a [f32],
}

pub(super) const MISMATCH: &str = "its parts do not fit together";

impl<'a> View<'a> {
    pub(super) fn of(container: &'a Container, description: &Description) -> Result<Self> {
        let (order, is_flat) = (description.order(), description.rule == Rule::Flat);
        let (file, tables) = (container.bytes(), container.read::<Table>(tags::TABLES)?);
        let unigrams = container.locate(tags::UNIGRAMS)?;
        let vocabulary = Vocabulary {
            spellings: container.locate(tags::SPELLINGS)?,
            index: container.locate(tags::WORD_INDEX)?,
            long_words: container.locate(tags::LONG_WORDS)?,
        };
        let is_sound = (1..=MAX_ORDER).contains(&order)
            && (MARKERS.len()..=MAX_WORDS).contains(&unigrams.len())
            && vocabulary.len() == unigrams.len()
            && !vocabulary.index.is_empty()
            && tables.iter().all(|table| table.is_sound(file.len()));
        if !is_sound {
            return Err(container.damaged(MISMATCH));
        }
        let (circle, floats) =
            (Circle::new(unigrams.len()), bytemuck::cast_slice(file.as_chunks::<4>().0));
        Ok(Self { order, is_flat, circle, unigrams, tables, vocabulary, file, floats })
    }

    /// The score of a word that is not listed after a context, from its score after the shorter
    /// one and the context's weight.
    #[inline(always)]
    pub(crate) fn back_off(&self, shorter: f32, weight: f32) -> f32 {
        if self.is_flat && is_context(weight) { weight } else { shorter + weight }
    }

    /// Routes are not checked on opening, so a damaged one must still lead to some table.
    #[inline(always)]
    pub(crate) fn table_index(&self, shard: usize, order: usize) -> usize {
        let levels = self.order - 1;
        (shard * levels).min(self.tables.len() - levels) + order - 2
    }

    #[inline(always)]
    pub(crate) fn table(&self, shard: usize, order: usize) -> &'a Table {
        &self.tables[self.table_index(shard, order)]
    }
}
