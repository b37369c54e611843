//! One thread's way from text to scores.

use std::convert::Infallible;
use std::ops::Range;

use super::batch::Batch;
use super::{Score, WordScore};
use crate::lm::sentences::Sentences;
use crate::lm::{END_ID, Model, START_ID, UNKNOWN_ID};
use crate::text::{SENTENCE_END, SENTENCE_START};

#[derive(Default)]
pub(in crate::lm) struct Scorer {
    sentences: Sentences,
    batch: Batch,
    spaced: String,
}

impl Scorer {
    /// Scores whole lines.
    pub(in crate::lm) fn run<'a>(&'a mut self, model: &Model, text: &'a str) -> Scored<'a> {
        let spaced = model.description().tokenizer.spaced(text, &mut self.spaced);
        read_known(&mut self.sentences, model, spaced);
        // A text without words is scored as this, the empty sentence.
        self.sentences.ids.extend([START_ID, END_ID]);
        self.batch.run(model, &self.sentences.ids);
        Scored { sentences: &self.sentences, batch: &self.batch, spaced }
    }

    /// The ids that scoring whole lines would predict.
    pub(super) fn ids(&mut self, model: &Model, text: &str) -> Vec<u32> {
        read_known(
            &mut self.sentences,
            model,
            model.description().tokenizer.spaced(text, &mut self.spaced),
        );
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
pub(in crate::lm) struct Scored<'a> {
    pub(super) sentences: &'a Sentences,
    batch: &'a Batch,
    spaced: &'a str,
}

impl<'a> Scored<'a> {
    /// The score of each sentence in turn.
    pub(super) fn by_sentence(self) -> impl Iterator<Item = Score> {
        self.predicted(0..self.sentences.line_ends.len()).map(move |ids| self.sum(ids))
    }

    /// The score of every token of every sentence.
    pub(in crate::lm) fn by_token(self) -> impl Iterator<Item = WordScore> {
        self.predicted(0..self.sentences.line_ends.len())
            .flatten()
            .map(move |index| self.word_score(index))
    }

    /// Takes the lines as texts, one after another.
    pub(in crate::lm) fn texts(self) -> Texts<'a> {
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
        for (&id, &prob) in self.sentences.ids[ids.clone()].iter().zip(&self.batch.probs[ids]) {
            let is_oov = id == UNKNOWN_ID;
            score.log10_prob += f64::from(prob);
            score.known_log10_prob +=
                f64::from(f32::from_bits(prob.to_bits() * u32::from(!is_oov)));
            score.oov += u64::from(is_oov);
            score.impossible += u64::from(prob == f32::NEG_INFINITY);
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

pub(in crate::lm) struct Texts<'a> {
    scored: Scored<'a>,
    next_line: usize,
    rest: &'a str,
}

impl<'a> Texts<'a> {
    /// The next text, which has so many lines.
    pub(in crate::lm) fn take(&mut self, lines: usize) -> ScoredText<'a> {
        let newline = memchr::memchr_iter(b'\n', self.rest.as_bytes()).nth(lines - 1);
        let (spaced, rest) = self.rest.split_at(newline.map_or(0, |at| at + 1));
        let lines = self.next_line..self.next_line + lines;
        (self.next_line, self.rest) = (lines.end, rest);
        ScoredText { scored: self.scored, lines, spaced }
    }
}

/// A scored text, each of whose lines is a sentence. Lines without words do not count, but a text
/// with no words at all is scored as one empty sentence.
pub struct ScoredText<'a> {
    scored: Scored<'a>,
    lines: Range<usize>,
    spaced: &'a str,
}

impl<'a> ScoredText<'a> {
    /// The score of the whole text.
    pub fn score(&self) -> Score {
        let mut total = Score::default();
        self.predicted().for_each(|ids| total += self.scored.sum(ids));
        total
    }

    /// Each token that was predicted, as the text spells it, with its score.
    pub fn tokens(&self) -> impl Iterator<Item = (&'a str, WordScore)> {
        let is_word = |token: &&str| !matches!(*token, SENTENCE_START | SENTENCE_END);
        let (scored, mut words) = (self.scored, crate::text::chunks(self.spaced).filter(is_word));
        self.predicted().flatten().map(move |index| {
            let is_end = scored.sentences.ids[index] == END_ID;
            (
                if is_end { SENTENCE_END } else { words.next().unwrap_or_default() },
                scored.word_score(index),
            )
        })
    }

    fn predicted(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let mut sentences = self.scored.predicted(self.lines.clone());
        let first = sentences.next().unwrap_or_else(|| self.scored.empty_sentence());
        std::iter::once(first).chain(sentences)
    }
}
