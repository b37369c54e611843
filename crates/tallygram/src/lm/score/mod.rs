//! Scoring text with a model: one text, many, or whole files.

mod batch;
mod kenlm;
mod scorer;
mod step;
mod totals;

use std::cell::RefCell;

pub(super) use batch::{BREAK, Batch};
pub use scorer::ScoredText;
pub(super) use scorer::Scorer;
pub use step::State;
pub use totals::{Evaluation, Score, WordScore};

use super::Model;
use crate::input::{BLOCK_BYTES, Block, Input, Reader, Skipped, count_lines};
use crate::{Problem, Result, Runtime};

/// A line of a text file, or a record of any other format, and its score.
pub struct ScoredRecord<'a> {
    /// The record's own fields as a JSON object, if it has any and they were asked for.
    pub fields: Option<&'a str>,
    /// Its text, unless that is missing, null, or was skipped as invalid.
    pub text: Option<ScoredText<'a>>,
}

impl Model {
    /// Scores a text, each of whose lines is a sentence.
    pub fn score(&self, text: &str) -> Score {
        self.with_scored(text, |scored| scored.score())
    }

    /// Each token of a text with its score, and `</s>` after each sentence.
    pub fn score_tokens(&self, text: &str) -> Vec<(String, WordScore)> {
        self.with_scored(text, |scored| {
            scored.tokens().map(|(token, score)| (token.to_owned(), score)).collect()
        })
    }

    /// The ids of a text's tokens, with that of `</s>` after each sentence, for scoring
    /// [word by word](Self::step).
    pub fn word_ids(&self, text: &str) -> Vec<u32> {
        with_scorer(text, |scorer, lines| scorer.ids(self, lines))
    }

    fn with_scored<T>(&self, text: &str, read: impl FnOnce(ScoredText) -> T) -> T {
        with_scorer(text, |scorer, lines| {
            read(scorer.run(self, lines).texts().take(count_lines(lines.as_bytes()) as usize))
        })
    }

    /// Scores many texts on all the runtime's threads. This is faster than [`score`](Self::score)
    /// even on one, because the texts' look-ups overlap.
    pub fn score_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<Score>> {
        let mut rest = texts;
        let groups = std::iter::from_fn(|| {
            let mut bytes = 0;
            let fits = |text: &&_| {
                let has_room = bytes < BLOCK_BYTES / 16;
                bytes += AsRef::<str>::as_ref(*text).len() + 1;
                has_room
            };
            rest.split_off(..rest.iter().take_while(fits).count()).filter(|group| !group.is_empty())
        });
        let groups = Vec::from_iter(groups);
        let mut all = Vec::with_capacity(texts.len());
        runtime.fitting(groups.len() as u64, 1).for_each(
            groups,
            |(lines, scorer): &mut (String, Scorer), group, scores: &mut Vec<Score>| {
                lines.clear();
                group.iter().for_each(|text| lines.extend([text.as_ref(), "\n"]));
                let mut scored = scorer.run(self, lines).texts();
                let line_counts =
                    group.iter().map(|text| count_lines(text.as_ref().as_bytes()) + 1);
                scores.clear();
                scores.extend(line_counts.map(|lines| scored.take(lines as usize).score()));
                Ok(())
            },
            |scores| {
                all.append(scores);
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// Scores all the sentences of an input together. An input without any is an error, and so
    /// is a model whose scores are not probabilities.
    pub fn evaluate(&self, input: &Input, runtime: &Runtime) -> Result<Evaluation> {
        self.description().check_probabilities().map_err(|problem| self.error(problem))?;
        let mut reader = Reader::new(input, runtime, "Scoring");
        let (request, mut total) = (reader.request(), Evaluation::default());
        runtime.pipeline(
            |(block, _): &mut (Block, Scorer)| reader.read(block),
            |(block, scorer),
             (),
             (scores, stray_markers, skipped): &mut (Vec<Score>, u64, Skipped)| {
                let decoded = block.decode(&request)?;
                let scored = scorer.run(self, decoded.text());
                scores.clear();
                scores.extend(scored.by_sentence());
                (*stray_markers, *skipped) = (scored.sentences.stray_markers, decoded.skipped);
                Ok(())
            },
            // Adding sentence by sentence makes the sum the same however the input is cut.
            |(scores, stray_markers, skipped)| {
                scores.iter().for_each(|&score| total.score += score);
                total.sentences += scores.len() as u64;
                total.stray_markers += *stray_markers;
                total.skipped += *skipped;
                Ok(())
            },
        )?;
        if total.sentences == 0 { Err(input.error(Problem::NoSentences)) } else { Ok(total) }
    }

    /// Scores every line or record of an input, in constant memory. `render` turns records into
    /// bytes on any thread, and `write` gets those in the order of the input.
    ///
    /// If `added_fields` names the fields that `render` will add, records come with their own, and
    /// a record that already has one of those names is an error.
    pub fn score_records(
        &self,
        input: &Input,
        added_fields: &[String],
        runtime: &Runtime,
        render: impl Fn(ScoredRecord, &mut Vec<u8>) + Sync,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<Skipped> {
        let mut reader = Reader::new(input, runtime, "Scoring").with_records(added_fields);
        let (request, mut total) = (reader.request(), Skipped::default());
        runtime.pipeline(
            |(block, _): &mut (Block, Scorer)| reader.read(block),
            |(block, scorer), (), (bytes, skipped): &mut (Vec<u8>, Skipped)| {
                let decoded = block.decode(&request)?;
                let mut scored = scorer.run(self, decoded.text()).texts();
                bytes.clear();
                for record in decoded.records() {
                    let text =
                        record.text.map(|text| scored.take(count_lines(text.as_bytes()) as usize));
                    render(ScoredRecord { fields: record.fields, text }, bytes);
                }
                *skipped = decoded.skipped;
                Ok(())
            },
            |(bytes, skipped)| {
                total += *skipped;
                write(bytes)
            },
        )?;
        Ok(total)
    }
}

/// Lends a scorer, and the text as whole lines.
fn with_scorer<T>(text: &str, work: impl FnOnce(&mut Scorer, &str) -> T) -> T {
    thread_local!(static BUFFERS: RefCell<(String, Scorer)> = RefCell::default());
    let run = |(lines, scorer): &mut (String, Scorer)| {
        lines.clear();
        lines.extend([text, "\n"]);
        work(scorer, lines)
    };
    // Buffers are kept for the next call, unless this text would make them large.
    if text.len() <= BLOCK_BYTES {
        BUFFERS.with_borrow_mut(run)
    } else {
        run(&mut Default::default())
    }
}
