//! Makes other tokens of pairs that have been read.

use std::borrow::Cow;

use super::pairs::{PairsBuilder, spellings};
use super::ragged::Ragged;
use super::{AlignProblem, MAX_SENTENCE_TOKENS, Pairs, SIDES};
use crate::text::{Tokenizer, Tokens, chunks};
use crate::{Problem, Result, Runtime};

impl Pairs {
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

    /// As if their text had been read with that tokeniser. Pairs that were cut already stay so.
    pub(super) fn cut(&self, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        if !self.is_raw() || *tokenizer == self.tokenizer {
            return Ok(Cow::Borrowed(self));
        }
        let mut builder = self.builder(tokenizer);
        if tokenizer.tokens != Tokens::Words || tokenizer.normalize.is_some() {
            for pair in 0..self.len() {
                let [source, target] = self.texts(pair);
                let pushed = builder.push([&source, &target]);
                builder.settle(pushed, runtime)?;
            }
            return Ok(Cow::Owned(builder.pairs));
        }
        // No word spans white space, so each distinct token is cut only once.
        let mut parts: [Ragged<u32>; 2] = Default::default();
        let sides = SIDES.into_iter().zip(&mut parts).zip(&mut builder.pairs.vocabularies);
        runtime.unordered(sides, |spaced: &mut String, ((side, parts), vocabulary)| {
            for token in spellings(self.vocabularies[side].view()) {
                runtime.check_interrupted()?;
                for word in chunks(tokenizer.spaced(token, spaced)) {
                    let id = vocabulary.intern(word.as_bytes());
                    parts.items.push(id.map_err(|problem| problem.in_file(self.name()))?);
                }
                parts.push([]);
            }
            Ok(())
        })?;
        for pair in 0..self.len() {
            let parts = |side: usize| {
                let parts = &parts[side];
                self.sentences[side].row(pair).iter().map(move |&token| parts.row(token as usize))
            };
            let length = |side| parts(side).map(<[u32]>::len).sum::<usize>();
            if SIDES.into_iter().any(|side| length(side) > MAX_SENTENCE_TOKENS) {
                builder.settle(
                    Err(AlignProblem::SentenceTooLong(MAX_SENTENCE_TOKENS).into()),
                    runtime,
                )?;
                continue;
            }
            SIDES.into_iter().for_each(|side| {
                builder.pairs.sentences[side].push(parts(side).flatten().copied())
            });
        }
        Ok(Cow::Owned(builder.pairs))
    }

    /// With other text for each pair that `text_of` gives any for.
    pub(super) fn rewritten(
        &self,
        text_of: impl Fn(usize) -> Option<[String; 2]>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut builder = self.builder(&self.tokenizer);
        builder.pairs.vocabularies = self.vocabularies.clone();
        for pair in 0..self.len() {
            if let Some([source, target]) = text_of(pair).filter(|_| self.cells(pair) > 0) {
                let pushed = builder.push([&source, &target]);
                builder.settle(pushed, runtime)?;
            } else {
                let sides = builder.pairs.sentences.iter_mut().zip(self.get(pair));
                sides.for_each(|(side, words)| side.push(words.iter().copied()));
            }
        }
        Ok(builder.pairs)
    }

    fn builder(&self, tokenizer: &Tokenizer) -> PairsBuilder {
        let mut builder = PairsBuilder::new(tokenizer);
        (builder.pairs.file, builder.pairs.unread) = (self.file.clone(), self.unread.clone());
        builder
    }
}

impl PairsBuilder {
    /// Deals with a pair that could not be added as reading its file would have.
    fn settle(&mut self, pushed: Result<(), Problem>, runtime: &Runtime) -> Result<()> {
        match (pushed, &self.pairs.file) {
            (Ok(()), _) => {}
            (Err(_), Some(file)) if file.skips_invalid => self.skip(),
            (Err(problem), _) => {
                return Err(problem.at(self.pairs.name(), self.pairs.len() as u64 + 1));
            }
        }
        runtime.check_interrupted()
    }
}
