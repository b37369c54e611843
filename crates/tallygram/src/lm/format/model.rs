//! A model that is queried in place: our own file, or a KenLM binary.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::kenlm::search::Search;
use super::kenlm::{Binary, Structure, with_search};
use super::sink::Sink;
use super::tgm::{KIND, Tgm, TgmWriter, View};
use crate::lm::ngrams::description::Rule;
use crate::lm::ngrams::plan::{Block, Plan};
use crate::lm::ngrams::shard::{Countdown, Load, Orders, Shard, Shards, Words};
use crate::lm::{Description, ModelProblem, UNKNOWN_ID};
use crate::report::figures::size;
use crate::store::{Container, FileProblem};
use crate::text::{Span, Tokenizer, Tokens, Vocabulary};
use crate::{Error, Problem, Result, Runtime, Summary};

/// What messages call a model that has no file.
pub(super) const NAMELESS: &str = "the model";

/// A language model that is ready for queries.
///
/// Any number of threads can share one, and its clones share its file.
#[derive(Clone)]
pub struct Model {
    file: Stored,
    description: Description,
    pub(crate) plan: Plan,
}

#[derive(Clone)]
enum Stored {
    Tgm(Arc<Tgm>),
    Kenlm(Arc<Binary>),
}

impl Model {
    /// The bytes of its `.tgm` file, for [`from_bytes`](Self::from_bytes) in another process.
    pub fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        Ok(self.indexed(runtime)?.view().file.to_vec())
    }

    /// The model whose `.tgm` file has these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::of_bytes(bytes, NAMELESS.as_ref())?.verified()
    }

    /// The same for bytes that others use too, such as shared memory. They are not copied if
    /// their address is a multiple of 64.
    pub fn from_shared(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        let bytes = bytes::Bytes::from_owner(bytes);
        Self::of(Container::of_shared(bytes, NAMELESS.as_ref(), &KIND)?)?.verified()
    }

    fn verified(self) -> Result<Self> {
        self.verify(&Runtime::default()).map(|()| self)
    }

    /// Its `.tgm` file, if it has one and that holds this description.
    pub(crate) fn file_for(&self, description: &Description) -> Option<&[u8]> {
        let Stored::Tgm(file) = &self.file else { return None };
        file.holds(description).then(|| self.view().file)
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
        let (file, description, plan) = Tgm::open(file)?;
        Ok(Self { file: Stored::Tgm(Arc::new(file)), description, plan })
    }

    /// Indexes n-grams: in memory if they fit in the runtime's share, and else in a scratch file.
    pub(super) fn build(source: Shards, runtime: &Runtime) -> Result<Self> {
        const BYTES_PER_NGRAM: u64 = 16;
        let size = BYTES_PER_NGRAM * source.description.ngrams.iter().sum::<u64>();
        let write = |sink: Sink| write_tgm(source, false, sink, runtime);
        if size <= runtime.memory_limit() / 8 {
            let mut bytes = Vec::new();
            write(Sink::Other(&mut |more| {
                bytes.extend_from_slice(more);
                Ok(())
            }))?;
            return Self::of_bytes(bytes, NAMELESS.as_ref());
        }
        let folder = runtime.scratch_dir();
        let failed = Error::io("use scratch space in", &folder);
        let mut file = tempfile::tempfile_in(&folder).map_err(&failed)?;
        write(Sink::Other(&mut |bytes| file.write_all(bytes).map_err(&failed)))?;
        Self::map(&file, NAMELESS.as_ref())
    }

    /// Its format, settings and size.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        match self.kenlm_structure() {
            Some(structure) => summary.text("format", "kenlm").text("structure", structure.name()),
            None => summary.text("format", "tgm"),
        };
        summary.append(with_size(&self.description, Some(self.size_in_bytes())));
        summary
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
        crate::records::fingerprint((content, self.description.tokenizer.to_short_record()))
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
            Some(Binary { tables, file, ids, .. }) => {
                with_search!(tables, search => search.unigram(file, ids.to_file(word)).prob.min(0.0))
            }
            None => self.view().unigrams[word as usize].prob,
        }
    }

    /// This model in our own format, whose n-grams can be listed. A trie's words get new ids.
    pub(crate) fn indexed(&self, runtime: &Runtime) -> Result<Self> {
        if self.binary().is_none() {
            return Ok(self.clone());
        }
        Self::build(self.listed(runtime)?, runtime)
    }

    /// The same for n-grams that are to be copied into another model.
    pub(crate) fn with_sound_tables(&self, runtime: &Runtime) -> Result<Self> {
        self.verify_if_tgm(runtime)?;
        self.indexed(runtime)
    }

    /// Its n-grams. A trie is unpacked. A `.tgm` file is verified, or else its damage would be
    /// copied and would get a fresh checksum.
    pub(super) fn listed(&self, runtime: &Runtime) -> Result<Shards> {
        if let Some(binary) = self.binary() {
            let mut shards = binary.unpack(runtime)?;
            shards.description.tokenizer = self.description.tokenizer.clone();
            return Ok(shards);
        }
        self.verify(runtime)?;
        let unigrams = self.view().unigrams.iter().map(|it| [it.prob, it.backoff]).collect();
        let (description, plan) = (self.description.clone(), self.plan.clone());
        Ok(Shards::new(description, Arc::new(self.clone()), unigrams, plan, self.clone()))
    }

    /// A word's probability and back-off weight, in a model that is [`indexed`](Self::indexed).
    pub(crate) fn unigram(&self, word: u32) -> (f32, f32) {
        let unigram = self.view().unigrams[word as usize];
        (unigram.prob, unigram.backoff)
    }

    /// Replaces `shard` by all of one of such a model's.
    pub(crate) fn load(&self, index: usize, shard: &mut Shard) -> Result<()> {
        Load::load(self, &self.plan, index, 2..=self.order(), shard)
    }

    /// Refuses a model whose scores are not probabilities.
    pub(crate) fn check_probabilities(&self) -> Result<()> {
        match self.description.rule {
            Rule::Stupid => Err(self.error(ModelProblem::NotProbabilities)),
            _ => Ok(()),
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

    pub(super) fn verify_if_tgm(&self, runtime: &Runtime) -> Result<()> {
        if self.binary().is_none() { self.verify(runtime) } else { Ok(()) }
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

    /// The tables of a model that is [`indexed`](Self::indexed).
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

impl Words for Model {
    fn view(&self) -> Vocabulary<'_> {
        self.vocabulary()
    }
}

impl Load for Model {
    fn load(&self, plan: &Plan, index: usize, orders: Orders, shard: &mut Shard) -> Result<()> {
        let decoded = self.view().decode(index, plan.block_of(index), *orders.end(), shard);
        decoded.ok_or_else(|| self.error(FileProblem::Damaged("a table is inconsistent")))
    }
}

/// If no one else holds the shards, their memory is given up as the file takes it over.
pub(super) fn write_tgm(
    shards: Shards,
    compact: bool,
    sink: Sink,
    runtime: &Runtime,
) -> Result<()> {
    let (is_last_use, plan) = (Arc::strong_count(&shards.source) == 1, &shards.plan);
    let writer = TgmWriter::new(&shards, compact);
    let blocks = Countdown::of(plan.blocks.iter().map(Block::shards));
    let shard = |worker: &mut _, index, bytes: &mut _| {
        let tables = writer.build(worker, index, bytes)?;
        if is_last_use && blocks.was_last(plan.block_index(index)) {
            shards.source.discard(plan.block_of(index).shards());
        }
        Ok(tables)
    };
    writer.write(shard, sink, &shards.limit(runtime))
}

/// What a model says about itself, and the size of its file if it has one.
pub(super) fn with_size(description: &Description, bytes: Option<u64>) -> Summary {
    let mut summary = description.summary();
    if let Some(bytes) = bytes {
        let each = bytes as f64 / description.ngrams.iter().sum::<u64>() as f64;
        let shown = format!("{} ({each:.1} bytes an n-gram)", size(bytes));
        summary.fact("bytes", bytes).line("size", shown);
    }
    summary
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("path", &self.name())
            .field("description", &self.description)
            .finish()
    }
}
