//! Parallel text in memory, as word ids.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use super::line::Splitter;
use super::parallel::shrinking_runs;
use super::{Columns, SIDES, SOURCE, TARGET};
use crate::ragged::Ragged;
use crate::text::{Tokenizer, Vocabulary, VocabularyBuilder};
use crate::{Error, Result, Runtime, Setting, message};

/// The most tokens on one side of a pair.
pub const MAX_SENTENCE_TOKENS: usize = 10_000;

/// How many cells, each a source token with a target token, make a task for a thread.
const TASK_CELLS: RangeInclusive<usize> = 1 << 16..=1 << 19;

/// Sentences with their translations, cut into tokens. It takes four bytes a token.
#[derive(Clone, Default)]
pub struct Pairs {
    pub(super) vocabularies: [VocabularyBuilder; 2],
    pub(super) sentences: [Ragged<u32>; 2],
    pub(super) tokenizer: Tokenizer,
    /// The indices of the lines that could not be read.
    pub(super) unread: Vec<usize>,
    /// That which they were read from.
    pub(super) file: Option<PathBuf>,
    /// Whether a pair that is too long is left unread, and is no error.
    pub(super) skips_invalid: bool,
}

impl Pairs {
    /// What messages call pairs that are in no file.
    const NAME: &str = "the pairs";

    /// From each source text with its target text.
    pub fn of_texts<'a>(
        texts: impl IntoIterator<Item = (&'a str, &'a str)>,
        tokenizer: &Tokenizer,
    ) -> Result<Self> {
        let texts = Vec::from_iter(texts.into_iter().map(<[_; 2]>::from));
        pairs_of_sides(&texts, tokenizer, &Runtime::default())
    }

    pub(super) fn empty(tokenizer: &Tokenizer) -> Self {
        Self { tokenizer: tokenizer.clone(), ..Self::default() }
    }

    /// How many there are, with the empty ones.
    pub fn len(&self) -> usize {
        self.sentences[SOURCE].len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn note_unsegmented(&self, runtime: &Runtime) {
        let tokens = self.tokens();
        // The tokens of Chinese or Japanese are whole clauses until it is segmented.
        let is_unsegmented = |&side: &usize| {
            let bytes = || self.vocabularies[side].view().words().map(<[u8]>::len).sum::<usize>();
            2 * tokens[side] < tokens[1 - side] && bytes() > 30 * self.types()[side]
        };
        for side in SIDES.into_iter().filter(is_unsegmented) {
            runtime.note(message!(
                "the {} side seems to have no spaces between words, so its links will be poor. \
                 Segment it, or use {}",
                ["source", "target"][side],
                Setting::to("tokens", "words")
            ));
        }
    }

    /// What messages call them.
    pub(super) fn name(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new(Self::NAME))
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

    /// The pairs in runs, for threads.
    pub(super) fn tasks(&self) -> Vec<Range<usize>> {
        shrinking_runs(self.len(), TASK_CELLS, |pair| self.cells(pair))
    }

    /// Whether nothing but white space has been lost from their text.
    pub(super) fn is_raw(&self) -> bool {
        self.tokenizer == Tokenizer::default()
    }

    /// The two sides of a pair, with a space between tokens.
    pub(super) fn texts(&self, pair: usize) -> [String; 2] {
        self.words(pair).map(|words| words.join(" "))
    }

    /// For each side of each pair, whether it has a word of some kind.
    pub(super) fn having(&self, is_of_kind: impl Fn(&str) -> bool) -> Vec<[bool; 2]> {
        self.marked(
            SIDES.map(|side| spellings(self.vocabularies[side].view()).map(&is_of_kind).collect()),
        )
    }

    /// The same, from each side's mark for each of its words.
    pub(super) fn marked(&self, marks: [Vec<bool>; 2]) -> Vec<[bool; 2]> {
        let has = |pair, side: usize| {
            self.sentences[side].row(pair).iter().any(|&word| marks[side][word as usize])
        };
        (0..self.len()).map(|pair| SIDES.map(|side| has(pair, side))).collect()
    }
}

/// [`Pairs::of_texts`], with a runtime.
pub fn pairs_of_sides(
    texts: &[[impl AsRef<str> + Sync; 2]],
    tokenizer: &Tokenizer,
    runtime: &Runtime,
) -> Result<Pairs> {
    let texts = texts.iter().map(|sides| Some(sides.each_ref()));
    Pairs::empty(tokenizer).filled_from(texts.enumerate(), runtime)
}

/// From lines of `source ||| target`, or with a tab between the two.
pub fn pairs_of_lines(
    lines: &[&str],
    columns: &Columns,
    tokenizer: &Tokenizer,
    runtime: &Runtime,
) -> Result<Pairs> {
    if let Columns::Named(_) = columns {
        return Err(Error::option("columns", "lines have no names. Give numbers"));
    }
    let mut splitter = Splitter::new(columns);
    let sides = (1..).zip(lines).map(|(number, line)| {
        splitter.sides(line, false).map_err(|problem| problem.at(Path::new(Pairs::NAME), number))
    });
    pairs_of_sides(&sides.collect::<Result<Vec<_>>>()?, tokenizer, runtime)
}

/// A word of a vocabulary that was made from text.
pub(super) fn spelling(vocabulary: Vocabulary<'_>, id: u32) -> &str {
    vocabulary.word(id).and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
}

/// Every word of a vocabulary that was made from text.
pub(super) fn spellings(vocabulary: Vocabulary<'_>) -> impl ExactSizeIterator<Item = &str> {
    (0..vocabulary.len() as u32).map(move |id| spelling(vocabulary, id))
}
