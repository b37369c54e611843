//! The sections of our model file, as they lie in memory.

use bytemuck::{Pod, Zeroable};

use super::address::Circle;
use super::table::Table;
use crate::Result;
use crate::lm::description::Rule;
use crate::lm::plan::Route;
use crate::lm::sentences::MARKERS;
use crate::lm::shard::is_context;
use crate::lm::{Description, MAX_ORDER};
use crate::store::{Container, Kind};
use crate::text::{MAX_WORDS, Vocabulary};

pub(super) const KIND: Kind = Kind { tag: *b"ngramlm\0", name: "language model", version: 1 };

pub(super) mod tags {
    use crate::store::Tag;

    pub(in crate::lm) const SHARD: Tag = *b"shard\0\0\0";
    pub(in crate::lm) const UNIGRAMS: Tag = *b"unigrams";
    pub(in crate::lm) const SPELLINGS: Tag = *b"spelling";
    pub(in crate::lm) const WORD_INDEX: Tag = *b"wordindx";
    pub(in crate::lm) const LONG_WORDS: Tag = *b"longword";
    pub(in crate::lm) const BLOCKS: Tag = *b"blocks\0\0";
    pub(in crate::lm) const TABLES: Tag = *b"tables\0\0";
    pub(in crate::lm) const DESCRIPTION: Tag = *b"describe";
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::lm) struct Unigram {
    pub(in crate::lm) prob: f32,
    pub(in crate::lm) backoff: f32,
    pub(in crate::lm) route: Route,
}

/// The parts of a model that look-ups use.
#[derive(Clone, Copy)]
pub(in crate::lm) struct View<'a> {
    pub(in crate::lm) order: usize,
    /// Whether its rule is [`Rule::Flat`].
    pub(in crate::lm) is_flat: bool,
    pub(in crate::lm) circle: Circle,
    pub(in crate::lm) unigrams: &'a [Unigram],
    /// For each shard, from order 2 up.
    pub(in crate::lm) tables: &'a [Table],
    pub(in crate::lm) vocabulary: Vocabulary<'a>,
    pub(in crate::lm) file: &'a [u8],
    /// The file again, for its dictionaries.
    pub(in crate::lm) floats: &'a [f32],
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
    pub(in crate::lm) fn back_off(&self, shorter: f32, weight: f32) -> f32 {
        if self.is_flat && is_context(weight) { weight } else { shorter + weight }
    }

    /// Routes are not checked on opening, so a damaged one must still lead to some table.
    #[inline(always)]
    pub(in crate::lm) fn table_index(&self, shard: usize, order: usize) -> usize {
        let levels = self.order - 1;
        (shard * levels).min(self.tables.len() - levels) + order - 2
    }

    #[inline(always)]
    pub(in crate::lm) fn table(&self, shard: usize, order: usize) -> &'a Table {
        &self.tables[self.table_index(shard, order)]
    }
}
