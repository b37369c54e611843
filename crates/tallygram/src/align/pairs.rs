//! Parallel text in memory, as word ids.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::ragged::{Ragged, runs};
use super::{AlignProblem, SIDES, SOURCE, TARGET};
use crate::input::Skipped;
use crate::text::{Separators, Split, Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Problem, Result};

/// The most tokens on one side of a pair.
pub const MAX_SENTENCE_TOKENS: usize = 10_000;

/// How many cells, each a source token with a target token, make a task for a thread.
const TASK_CELLS: usize = 1 << 16;

/// Sentences with their translations, cut into tokens. It takes four bytes a token.
#[derive(Clone, Default)]
pub struct Pairs {
    pub(super) vocabularies: [VocabularyBuilder; 2],
    pub(super) sentences: [Ragged<u32>; 2],
    pub(super) tokenizer: Tokenizer,
    /// The indices of the lines that could not be read.
    pub(super) unread: Vec<usize>,
    pub(super) file: Option<Origin>,
}

/// The file that pairs were read from.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) name: PathBuf,
    pub(super) skips_invalid: bool,
}

impl Pairs {
    /// What messages call pairs that are in no file.
    pub(super) const NAME: &str = "the pairs";

    /// From each source text with its target text.
    pub fn of_texts<'a>(
        texts: impl IntoIterator<Item = (&'a str, &'a str)>,
        tokenizer: &Tokenizer,
    ) -> Result<Self> {
        let mut builder = PairsBuilder::new(tokenizer);
        for (number, texts) in (1..).zip(texts) {
            builder
                .push(texts.into())
                .map_err(|problem| problem.at(Path::new(Self::NAME), number))?;
        }
        Ok(builder.pairs)
    }

    /// How many there are, with the empty ones.
    pub fn len(&self) -> usize {
        self.sentences[SOURCE].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The lines that could not be read, each of which is here as an empty pair.
    pub fn skipped(&self) -> Skipped {
        Skipped { invalid: self.unread.len() as u64, ..Skipped::default() }
    }

    /// What may surprise whoever trains on them.
    pub fn notes(&self) -> Vec<String> {
        let tokens = self.tokens();
        // The tokens of Chinese or Japanese are whole clauses until it is segmented.
        let is_unsegmented = |&side: &usize| {
            let bytes = || self.vocabularies[side].view().words().map(<[u8]>::len).sum::<usize>();
            2 * tokens[side] < tokens[1 - side] && bytes() > 30 * self.types()[side]
        };
        let note = |side: usize| {
            format!(
                "the {} side seems to have no spaces between words, so its links will be poor. \
                 Segment it, or choose the tokens `words`",
                ["source", "target"][side]
            )
        };
        SIDES.into_iter().filter(is_unsegmented).map(note).collect()
    }

    /// What messages call them.
    pub(super) fn name(&self) -> &Path {
        self.file.as_ref().map_or(Path::new(Self::NAME), |file| &file.name)
    }

    /// How many have no tokens on one side or on both, and so no links.
    pub fn with_empty_side(&self) -> usize {
        (0..self.len()).filter(|&pair| self.cells(pair) == 0).count()
    }

    /// How many tokens the source side has, and the target side.
    pub fn tokens(&self) -> [usize; 2] {
        SIDES.map(|side| self.sentences[side].items.len())
    }

    /// How many distinct words the source side has, and the target side.
    pub fn types(&self) -> [usize; 2] {
        SIDES.map(|side| self.vocabularies[side].len())
    }

    /// The source words and the target words of a pair, which must exist.
    pub fn words(&self, pair: usize) -> [Vec<&str>; 2] {
        let spell = |side: usize, id| spelling(self.vocabularies[side].view(), id);
        SIDES.map(|side| self.sentences[side].row(pair).iter().map(|&id| spell(side, id)).collect())
    }

    pub(super) fn get(&self, pair: usize) -> [&[u32]; 2] {
        SIDES.map(|side| self.sentences[side].row(pair))
    }

    pub(super) fn cells(&self, pair: usize) -> usize {
        self.sentences[SOURCE].range(pair).len() * self.sentences[TARGET].range(pair).len()
    }

    /// The pairs in runs of about equal work.
    pub(super) fn tasks(&self) -> Vec<Range<usize>> {
        runs(self.len(), TASK_CELLS, |pair| self.cells(pair))
    }

    /// A side's sentences by the ids of another vocabulary. An unknown word has the id after its last.
    pub(super) fn renumbered(&self, side: usize, known: Vocabulary) -> Ragged<u32> {
        let id = |word| known.id(word).unwrap_or(known.len() as u32);
        let ids = Vec::from_iter(self.vocabularies[side].view().words().map(id));
        self.sentences[side].map(|word| ids[word as usize])
    }
}

/// A word of a vocabulary that was made from text.
pub(super) fn spelling(vocabulary: Vocabulary<'_>, id: u32) -> &str {
    vocabulary.word(id).and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
}

/// Every word of a vocabulary that was made from text.
pub(super) fn spellings(vocabulary: Vocabulary<'_>) -> impl ExactSizeIterator<Item = &str> {
    (0..vocabulary.len() as u32).map(move |id| spelling(vocabulary, id))
}

#[derive(Default)]
pub(super) struct PairsBuilder {
    pub(super) pairs: Pairs,
    spaced: [String; 2],
    splits: [Split; 2],
    ids: Vec<u32>,
}

impl PairsBuilder {
    pub(super) fn new(tokenizer: &Tokenizer) -> Self {
        Self {
            pairs: Pairs { tokenizer: tokenizer.clone(), ..Pairs::default() },
            ..Self::default()
        }
    }

    /// Adds a pair. One that is too long is not added.
    pub(super) fn push(&mut self, texts: [&str; 2]) -> Result<(), Problem> {
        let Pairs { vocabularies, sentences, tokenizer, .. } = &mut self.pairs;
        let [source, target] = &mut self.spaced;
        let texts =
            [tokenizer.spaced(texts[SOURCE], source), tokenizer.spaced(texts[TARGET], target)];
        for (split, text) in self.splits.iter_mut().zip(texts) {
            split.run(text.as_bytes(), Separators::Text);
            if split.spans().len() > MAX_SENTENCE_TOKENS {
                return Err(AlignProblem::SentenceTooLong(MAX_SENTENCE_TOKENS).into());
            }
        }
        for side in SIDES {
            let spans = self.splits[side].spans();
            vocabularies[side].intern_all(texts[side].as_bytes(), spans, &mut self.ids)?;
            sentences[side].push(self.ids.iter().copied());
        }
        Ok(())
    }

    /// Holds the place of a line that could not be read.
    pub(super) fn skip(&mut self) {
        self.pairs.unread.push(self.pairs.len());
        self.pairs.sentences.iter_mut().for_each(|side| side.push([]));
    }
}
