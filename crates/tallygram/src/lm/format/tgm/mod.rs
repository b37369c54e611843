//! A model that is queried in place: our own file, or a KenLM binary.

pub(crate) mod address;
mod build;
mod codes;
mod decode;
pub(crate) mod locate;
mod quantize;
pub(crate) mod table;
mod view;
mod write;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use view::{KIND, MISMATCH, tags};
pub(crate) use view::{Unigram, View};
pub(crate) use write::{ModelWriter, build_shards, write};

use super::kenlm::{Binary, Structure};
use crate::input::Input;
use crate::lm::ngrams::plan::Plan;
use crate::lm::{Description, ModelFormat, ModelProblem, Ngrams, TrainOptions, UNKNOWN_ID};
use crate::store::{Container, Output};
use crate::text::{Span, Tokenizer, Tokens, Vocabulary};
use crate::{Error, Problem, Result, Runtime};

/// A language model that is ready for queries.
///
/// Any number of threads can share one, and its clones share its file.
#[derive(Clone)]
pub struct Model {
    file: Stored,
    description: Description,
    plan: Plan,
}

#[derive(Clone)]
enum Stored {
    Tgm(Arc<OpenFile>),
    Kenlm(Arc<Binary>),
}

self_cell::self_cell!(
    struct OpenFile {
        owner: Container,
        #[covariant]
        dependent: View,
    }
);

impl Model {
    /// Opens a model. A `.tgm` file or a KenLM binary is mapped, and queried in place; ARPA,
    /// plain or compressed, is read and indexed. The content tells which it is. A `.tgm` file is
    /// [verified](Self::verify).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let runtime = Runtime::default();
        Ngrams::read(path, &runtime)?.into_model(&runtime)
    }

    /// Estimates a model from text. To write it straight to a file, use [`Ngrams::train`].
    pub fn train(text: &Input, options: &TrainOptions, runtime: &Runtime) -> Result<Self> {
        Ngrams::train(text, options, runtime)?.0.into_model(runtime)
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

    /// The bytes of its `.tgm` file, for [`from_bytes`](Self::from_bytes) in another process.
    pub fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        Ok(self.indexed(runtime)?.view().file.to_vec())
    }

    /// The model whose `.tgm` file has these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::of_bytes(bytes, Path::new("the model"))?.verified()
    }

    /// The same for bytes that others use too, such as shared memory. They are not copied if
    /// their address is a multiple of 64.
    pub fn from_shared(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        let bytes = bytes::Bytes::from_owner(bytes);
        Self::of(Container::of_shared(bytes, Path::new("the model"), &KIND)?)?.verified()
    }

    fn verified(self) -> Result<Self> {
        self.verify(&Runtime::default()).map(|()| self)
    }

    /// Its `.tgm` file, if it has one and that holds this description.
    pub(crate) fn file_for(&self, description: &Description) -> Option<&[u8]> {
        let Stored::Tgm(file) = &self.file else { return None };
        let container = file.borrow_owner();
        let stored: Description = container.read_json(tags::DESCRIPTION).ok()?;
        (stored == *description).then(|| container.bytes())
    }

    pub(crate) fn map(file: &File, path: &Path) -> Result<Self> {
        Self::of(Container::map(file, path, &KIND)?)
    }

    pub(crate) fn of_bytes(bytes: Vec<u8>, name: &Path) -> Result<Self> {
        Self::of(Container::of_bytes(bytes, name, &KIND)?)
    }

    pub(crate) fn of_kenlm(bytes: bytes::Bytes, path: &Path) -> Result<Self> {
        let binary = Binary::open(bytes, path)?;
        let description = binary.description();
        Ok(Self { file: Stored::Kenlm(Arc::new(binary)), description, plan: Plan::default() })
    }

    fn of(file: Container) -> Result<Self> {
        let description: Description = file.read_json(tags::DESCRIPTION)?;
        let file = OpenFile::try_new(file, |file| View::of(file, &description))?;
        let (container, view) = (file.borrow_owner(), file.borrow_dependent());
        let is_plausible = |&count: &u64| count <= view.file.len() as u64;
        let plan = Plan::checked(container.read(tags::BLOCKS)?, view.unigrams.len(), view.order)
            .filter(|plan| view.tables.len() == plan.shard_count() * (view.order - 1))
            .filter(|_| description.gaps.len() == view.order)
            .filter(|_| description.ngrams.iter().chain(&description.gaps).all(is_plausible))
            .ok_or_else(|| container.damaged(MISMATCH))?;
        Ok(Self { file: Stored::Tgm(Arc::new(file)), description, plan })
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
        self.binary().map_or_else(|| self.view().file.len(), |binary| binary.file.len()) as u64
    }

    /// Tells it from any model that scores differently. This reads the whole file.
    pub(crate) fn fingerprint(&self) -> String {
        let file = self.binary().map_or_else(|| self.view().file, |binary| &binary.file);
        let content = xxhash_rust::xxh3::xxh3_128(file);
        crate::records::fingerprint((content, self.description.tokenizer.to_string()))
    }

    /// The kind of KenLM binary that it is, if it is one.
    pub fn kenlm_structure(&self) -> Option<Structure> {
        self.binary().map(Binary::structure)
    }

    /// The same model, cutting text into words in another way.
    pub fn with_tokenizer(mut self, tokenizer: Tokenizer) -> Self {
        self.description.tokenizer = tokenizer;
        self
    }

    /// Its words: `<unk>`, `<s>`, `</s>`, and then the others, the most frequent first.
    ///
    /// A KenLM binary has the others in its own order, and may not have their spellings at all.
    /// This is then the first three alone, and [`check_vocabulary`](Self::check_vocabulary) says why.
    #[inline]
    pub fn vocabulary(&self) -> Vocabulary<'_> {
        self.binary().map_or_else(|| self.view().vocabulary, Binary::vocabulary)
    }

    /// Whether [`vocabulary`](Self::vocabulary) has all its words. Scoring never needs them.
    pub fn check_vocabulary(&self) -> Result<()> {
        self.binary().map_or(Ok(()), Binary::check_spellings)
    }

    /// The id of a word, which is [`UNKNOWN_ID`] for one that the model lacks.
    #[inline]
    pub fn word_id(&self, word: impl AsRef<[u8]>) -> u32 {
        match self.binary() {
            Some(binary) => binary.word_id(word.as_ref()),
            None => self.view().vocabulary.id(word).unwrap_or(UNKNOWN_ID),
        }
    }

    /// Replaces `ids` by the [id](Self::word_id) of each span of the text.
    pub(crate) fn find_all(&self, text: &[u8], spans: &[Span], ids: &mut Vec<u32>) {
        match self.binary() {
            // Pieces are few, so our own index of them is soon built, and stays in cache.
            Some(binary)
                if matches!(self.description.tokenizer.tokens, Tokens::SentencePiece(_))
                    && binary.has_spellings() =>
            {
                binary.vocabulary().find_all(text, spans, UNKNOWN_ID, ids);
            }
            Some(binary) => binary.find_all(text, spans, ids),
            None => self.view().vocabulary.find_all(text, spans, UNKNOWN_ID, ids),
        }
    }

    /// How many word ids there are, whether or not it has their spellings.
    pub(crate) fn id_count(&self) -> u32 {
        self.binary().map_or_else(|| self.view().unigrams.len() as u32, |binary| binary.ids.ours)
    }

    /// The log10 probability of one of those without any context.
    pub(crate) fn unigram_prob(&self, word: u32) -> f32 {
        match self.binary() {
            Some(_) => self.prob_of(&[word]),
            None => self.view().unigrams[word as usize].prob,
        }
    }

    /// This model in our own format, whose n-grams can be listed. A trie's words get new ids.
    pub(crate) fn indexed(&self, runtime: &Runtime) -> Result<Self> {
        match self.file {
            Stored::Tgm(_) => Ok(self.clone()),
            Stored::Kenlm(_) => Ngrams::from(self.clone()).listed(runtime)?.into_model(runtime),
        }
    }

    /// The error for a problem with this model.
    pub(crate) fn error(&self, problem: impl Into<Problem>) -> Error {
        problem.into().in_file(self.name())
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &Path {
        match &self.file {
            Stored::Tgm(file) => file.borrow_owner().path(),
            Stored::Kenlm(binary) => &binary.path,
        }
    }

    /// Checks every byte of the file against its checksums, as opening does.
    /// A KenLM binary has none, which is an error.
    pub fn verify(&self, runtime: &Runtime) -> Result<()> {
        match &self.file {
            Stored::Tgm(file) => file.borrow_owner().verify(runtime),
            Stored::Kenlm(_) => Err(self.error(ModelProblem::KenlmUnverifiable)),
        }
    }

    #[inline]
    pub(crate) fn assert_unchanged(&self) {
        match &self.file {
            Stored::Tgm(file) => file.borrow_owner().assert_unchanged(),
            Stored::Kenlm(binary) => binary.ends.assert_are_of(&binary.file),
        }
    }

    #[inline(always)]
    pub(crate) fn binary(&self) -> Option<&Binary> {
        match &self.file {
            Stored::Tgm(_) => None,
            Stored::Kenlm(binary) => Some(binary),
        }
    }

    /// The tables of a model that is [`indexed`](Self::indexed). So must one be that serves as
    /// [`Shards`](crate::lm::ngrams::shard::Shards).
    #[inline(always)]
    pub(crate) fn view(&self) -> &View<'_> {
        match &self.file {
            Stored::Tgm(file) => file.borrow_dependent(),
            Stored::Kenlm(_) => {
                unreachable!("a KenLM binary is indexed before its tables are used")
            }
        }
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("path", &self.name())
            .field("description", &self.description)
            .finish()
    }
}
