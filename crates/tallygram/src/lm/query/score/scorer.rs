//! One thread's way from text to scores.

use std::convert::Infallible;
use std::ops::Range;

use super::batch::Batch;
use super::{Score, WordScore};
use crate::input::{Decoded, count_lines};
use crate::lm::ngrams::sentences::Sentences;
use crate::lm::{END_ID, Model, START_ID, UNKNOWN_ID};
use crate::text::{SENTENCE_END, SENTENCE_START, Steps};

#[derive(Default)]
pub(crate) struct Scorer {
    sentences: Sentences,
    batch: Batch,
    spaced: String,
}

impl Scorer {
    /// Scores the text of a block.
    pub(crate) fn run<'a>(&'a mut self, model: &Model, block: &'a Decoded) -> Scored<'a> {
        let spaced = model.description().tokenizer.spaced_records(block, &mut self.spaced);
        Scored::of(model, spaced, &mut self.sentences, &mut self.batch)
    }

    /// Scores the same tokens with another model, which must have the same tokeniser.
    pub(crate) fn run_again<'a>(&'a mut self, model: &Model, first: Scored<'a>) -> Scored<'a> {
        Scored::of(model, first.spaced, &mut self.sentences, &mut self.batch)
    }

    pub(crate) fn run_texts(&mut self, model: &Model, texts: &[impl AsRef<str>]) -> Scored<'_> {
        let tokenizer = &model.description().tokenizer;
        tokenizer.space_texts(texts.iter().map(AsRef::as_ref), &mut self.spaced);
        Scored::of(model, &self.spaced, &mut self.sentences, &mut self.batch)
    }

    /// The ids that scoring a text would predict.
    pub(super) fn ids(&mut self, model: &Model, text: &str) -> Vec<u32> {
        model.description().tokenizer.space_texts([text], &mut self.spaced);
        read_known(&mut self.sentences, model, &self.spaced);
        let mut ids = self.sentences.ids.clone();
        ids.retain(|&id| id != START_ID);
        ids
    }
}

fn read_known(sentences: &mut Sentences, model: &Model, spaced: &str) {
    let Ok(()) = sentences.read(spaced.as_bytes(), |text, spans, ids| {
        model.find_all(text, spans, ids);
        Ok::<_, Infallible>(())
    });
}

/// The scores of some lines.
#[derive(Clone, Copy)]
pub(crate) struct Scored<'a> {
    pub(super) sentences: &'a Sentences,
    batch: &'a Batch,
    spaced: &'a str,
    normalize: Option<Steps>,
}

impl<'a> Scored<'a> {
    fn of(
        model: &Model,
        spaced: &'a str,
        sentences: &'a mut Sentences,
        batch: &'a mut Batch,
    ) -> Self {
        read_known(sentences, model, spaced);
        // A text without words is scored as this, the empty sentence.
        sentences.ids.extend([START_ID, END_ID]);
        batch.run(model, &sentences.ids);
        Self { sentences, batch, spaced, normalize: model.description().tokenizer.steps() }
    }

    /// The score of each sentence in turn.
    pub(super) fn by_sentence(self) -> impl Iterator<Item = Score> {
        self.predicted(0..self.sentences.line_ends.len()).map(move |ids| self.sum(ids))
    }

    /// The score of every token of every sentence.
    pub(crate) fn by_token(self) -> impl Iterator<Item = WordScore> {
        self.predicted(0..self.sentences.line_ends.len())
            .flatten()
            .map(move |index| self.word_score(index))
    }

    /// Each record in turn of the block that was scored, if it has text.
    pub(crate) fn by_record(
        self,
        block: &'a Decoded,
    ) -> impl Iterator<Item = Option<ScoredText<'a>>> {
        let mut texts = self.texts();
        // A record's text ends in a newline.
        block
            .records()
            .map(move |record| record.text.map(|text| texts.take(&text[..text.len() - 1])))
    }

    /// Takes the lines as texts, one after another.
    pub(crate) fn texts(self) -> Texts<'a> {
        Texts { scored: self, next_line: 0, rest: self.spaced }
    }

    /// For each sentence among the lines, where its ids lie, less the `<s>`.
    fn predicted(self, lines: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let ends = &self.sentences.line_ends;
        let start = |line: usize| line.checked_sub(1).map_or(0, |before| ends[before]);
        lines.map(move |line| start(line) + 1..ends[line]).filter(|ids| !ids.is_empty())
    }

    fn sum(self, ids: Range<usize>) -> Score {
        let mut score = Score { tokens: ids.len() as u64, ..Score::default() };
        let probs = &self.batch.probs[ids.clone()];
        for (&id, &prob) in self.sentences.ids[ids].iter().zip(probs) {
            let is_oov = id == UNKNOWN_ID;
            score.log10_prob += f64::from(prob);
            score.known_log10_prob +=
                f64::from(f32::from_bits(prob.to_bits() * u32::from(!is_oov)));
            score.oov += u64::from(is_oov);
            score.impossible += u64::from(prob == f32::NEG_INFINITY);
        }
        if self.normalize.is_some_and(Steps::are_datatroves) {
            // datatrove's figures have the rounding of KenLM's single-precision sum.
            score.log10_prob = probs.iter().sum::<f32>().into();
        }
        score
    }

    fn word_score(self, index: usize) -> WordScore {
        self.batch.word_score(index, self.sentences.ids[index])
    }

    fn empty_sentence(self) -> Range<usize> {
        self.sentences.ids.len() - 1..self.sentences.ids.len()
    }
}

pub(crate) struct Texts<'a> {
    scored: Scored<'a>,
    next_line: usize,
    rest: &'a str,
}

impl<'a> Texts<'a> {
    /// The scores of the next text, which is this one.
    pub(crate) fn take(&mut self, text: &'a str) -> ScoredText<'a> {
        let is_joined = self.scored.normalize.is_some();
        let lines = if is_joined { 1 } else { count_lines(text.as_bytes()) as usize + 1 };
        let newline = memchr::memchr_iter(b'\n', self.rest.as_bytes()).nth(lines - 1);
        let (spaced, rest) = self.rest.split_at(newline.map_or(0, |at| at + 1));
        let lines = self.next_line..self.next_line + lines;
        (self.next_line, self.rest) = (lines.end, rest);
        ScoredText { scored: self.scored, lines, text, spaced }
    }
}

/// A scored text, each of whose lines is a sentence. Lines without words do not count, but a text
/// with no words at all is scored as one empty sentence.
pub(crate) struct ScoredText<'a> {
    scored: Scored<'a>,
    lines: Range<usize>,
    text: &'a str,
    spaced: &'a str,
}

impl<'a> ScoredText<'a> {
    /// The score of the whole text.
    pub(crate) fn score(&self) -> Score {
        let mut total = Score::default();
        self.predicted().for_each(|ids| total += self.scored.sum(ids));
        total
    }

    /// The text as it was given.
    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    /// The ids of its sentences, with their `<s>` and `</s>`.
    pub(crate) fn ids(&self) -> &'a [u32] {
        let ends = &self.scored.sentences.line_ends;
        let end_of = |lines: usize| lines.checked_sub(1).map_or(0, |last| ends[last]);
        &self.scored.sentences.ids[end_of(self.lines.start)..end_of(self.lines.end)]
    }

    /// Whether a model of this order lists all its n-grams, as one that was trained on it does.
    pub(crate) fn is_listed(&self, order: usize) -> bool {
        self.predicted().all(|ids| {
            let mut lengths = (2..).zip(&self.scored.batch.lengths[ids]);
            lengths.all(|(most, &length)| usize::from(length) >= order.min(most))
        })
    }

    /// Each token that was predicted, as the text spells it, with its score.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = (&'a str, WordScore)> {
        let is_word = |token: &&str| !matches!(*token, SENTENCE_START | SENTENCE_END);
        let (scored, mut words) = (self.scored, crate::text::chunks(self.spaced).filter(is_word));
        self.predicted().flatten().map(move |index| {
            let is_end = scored.sentences.ids[index] == END_ID;
            let token = if is_end { SENTENCE_END } else { words.next().unwrap_or_default() };
            (token, scored.word_score(index))
        })
    }

    fn predicted(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let mut sentences = self.scored.predicted(self.lines.clone());
        let first = sentences.next().unwrap_or_else(|| self.scored.empty_sentence());
        std::iter::once(first).chain(sentences)
    }
}
