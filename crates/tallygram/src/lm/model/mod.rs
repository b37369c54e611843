//! Our model file, which is queried in place.

pub(super) mod address;
mod build;
mod codes;
mod decode;
pub(super) mod locate;
mod quantize;
pub(super) mod table;
mod write;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use address::Circle;
use bytemuck::{Pod, Zeroable};
use table::Table;
pub(super) use write::write;

use super::description::Rule;
use super::plan::{Plan, Route};
use super::sentences::MARKERS;
use super::shard::is_context;
use super::{Description, MAX_ORDER, ModelFormat, Ngrams, TrainOptions, UNKNOWN_ID};
use crate::input::Input;
use crate::store::{Container, Kind, Output};
use crate::text::{MAX_WORDS, Tokenizer, Vocabulary};
use crate::{Error, Problem, Result, Runtime};

const KIND: Kind = Kind { tag: *b"ngramlm\0", name: "language model", version: 1 };

mod tags {
    use crate::store::Tag;

    pub(super) const SHARD: Tag = *b"shard\0\0\0";
    pub(super) const UNIGRAMS: Tag = *b"unigrams";
    pub(super) const SPELLINGS: Tag = *b"spelling";
    pub(super) const WORD_INDEX: Tag = *b"wordindx";
    pub(super) const LONG_WORDS: Tag = *b"longword";
    pub(super) const BLOCKS: Tag = *b"blocks\0\0";
    pub(super) const TABLES: Tag = *b"tables\0\0";
    pub(super) const DESCRIPTION: Tag = *b"describe";
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Unigram {
    pub(super) prob: f32,
    pub(super) backoff: f32,
    pub(super) route: Route,
}

/// A language model that is ready for queries.
///
/// Any number of threads can share one, and its clones share its file.
#[derive(Clone)]
pub struct Model {
    file: Arc<OpenFile>,
    description: Description,
    plan: Plan,
}

self_cell::self_cell!(
    struct OpenFile {
        owner: Container,
        #[covariant]
        dependent: View,
    }
);

/// The parts of a model that look-ups use.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) order: usize,
    /// Whether its rule is [`Rule::Flat`].
    pub(super) is_flat: bool,
    pub(super) circle: Circle,
    pub(super) unigrams: &'a [Unigram],
    /// For each shard, from order 2 up.
    pub(super) tables: &'a [Table],
    pub(super) vocabulary: Vocabulary<'a>,
    pub(super) file: &'a [u8],
    /// The file again, for its dictionaries.
    pub(super) floats: &'a [f32],
}

const MISMATCH: &str = "its parts do not fit together";

impl<'a> View<'a> {
    fn of(container: &'a Container, description: &Description) -> Result<Self> {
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
    pub(super) fn back_off(&self, shorter: f32, weight: f32) -> f32 {
        if self.is_flat && is_context(weight) { weight } else { shorter + weight }
    }

    /// Routes are not checked on opening, so a damaged one must still lead to some table.
    #[inline(always)]
    pub(super) fn table_index(&self, shard: usize, order: usize) -> usize {
        let levels = self.order - 1;
        (shard * levels).min(self.tables.len() - levels) + order - 2
    }

    #[inline(always)]
    pub(super) fn table(&self, shard: usize, order: usize) -> &'a Table {
        &self.tables[self.table_index(shard, order)]
    }
}

impl Model {
    /// Opens a model. A `.tgm` file is mapped, which takes the same short time at any size; ARPA,
    /// plain or compressed, is read and indexed. The content tells which it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let runtime = Runtime::default();
        Ngrams::read(path, &runtime)?.to_model(&runtime)
    }

    /// Estimates a model from text. To write it straight to a file, use [`Ngrams::train`].
    pub fn train(text: &Input, options: &TrainOptions, runtime: &Runtime) -> Result<Self> {
        Ngrams::train(text, options, runtime)?.0.to_model(runtime)
    }

    /// Saves the model in the format that the name says; see [`ModelFormat::of_path`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let unknown = || Error::option("output", "the name must end in .tgm, .arpa or .lm");
        let format = ModelFormat::of_path(path.as_ref()).ok_or_else(unknown)?;
        Ngrams::from(self.clone()).save(
            Output::create(path.as_ref(), [])?,
            format,
            &Runtime::default(),
        )
    }

    pub(super) fn map(file: &File, path: &Path) -> Result<Self> {
        Self::of(Container::map(file, path, &KIND)?)
    }

    pub(super) fn of_bytes(bytes: Vec<u8>, name: &Path) -> Result<Self> {
        Self::of(Container::of_bytes(bytes, name, &KIND)?)
    }

    fn of(file: Container) -> Result<Self> {
        let description: Description = serde_json::from_slice(file.read(tags::DESCRIPTION)?)
            .map_err(|_| file.damaged("its description is unreadable"))?;
        let file = OpenFile::try_new(file, |file| View::of(file, &description))?;
        let (container, view) = (file.borrow_owner(), file.borrow_dependent());
        let is_plausible = |&count: &u64| count <= view.file.len() as u64;
        let plan = Plan::checked(container.read(tags::BLOCKS)?, view.unigrams.len(), view.order)
            .filter(|plan| view.tables.len() == plan.shard_count() * (view.order - 1))
            .filter(|_| description.gaps.len() == view.order)
            .filter(|_| description.ngrams.iter().chain(&description.gaps).all(is_plausible))
            .ok_or_else(|| container.damaged(MISMATCH))?;
        Ok(Self { file: Arc::new(file), description, plan })
    }

    /// Its order, sizes and settings.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The length of its longest n-grams.
    pub fn order(&self) -> usize {
        self.description.order()
    }

    /// The size of its file, or of what it takes in memory.
    pub fn size_in_bytes(&self) -> u64 {
        self.view().file.len() as u64
    }

    /// The same model, cutting text into words in another way.
    pub fn with_tokenizer(mut self, tokenizer: Tokenizer) -> Self {
        self.description.tokenizer = tokenizer;
        self
    }

    /// Its words: `<unk>`, `<s>`, `</s>`, and then the others, the most frequent first.
    #[inline]
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        self.view().vocabulary
    }

    /// The id of a word, which is [`UNKNOWN_ID`] for one that the model lacks.
    #[inline]
    pub fn word_id(&self, word: impl AsRef<[u8]>) -> u32 {
        self.vocabulary().id(word).unwrap_or(UNKNOWN_ID)
    }

    /// This model in our own format, whose n-grams can be listed.
    pub(super) fn indexed(&self, _: &Runtime) -> Result<Self> {
        Ok(self.clone())
    }

    /// The error for a problem with this model.
    pub(super) fn error(&self, problem: Problem) -> Error {
        problem.in_file(self.name())
    }

    /// What messages call it.
    pub(super) fn name(&self) -> &Path {
        self.file.borrow_owner().path()
    }

    /// Checks every byte of the file against its checksums. Opening checks only its outline.
    pub fn verify(&self, runtime: &Runtime) -> Result<()> {
        self.file.borrow_owner().verify(runtime)
    }

    #[inline(always)]
    pub(super) fn view(&self) -> &View<'_> {
        self.file.borrow_dependent()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("path", &self.file.borrow_owner().path())
            .field("description", &self.description)
            .finish()
    }
}
