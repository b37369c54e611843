//! Scoring text with a model: one text, many, or whole files.

mod batch;
mod kenlm;
mod records;
mod scorer;
mod step;
mod totals;

pub(crate) use batch::{BREAK, Batch};
pub(crate) use scorer::{ScoredText, Scorer};
pub use step::{State, numbers_of, state_of};
pub use totals::{Evaluation, Score, WordScore};

use super::kept::{Kept, lend};
use crate::input::{BLOCK_BYTES, Input, InputProblem, Reader};
use crate::lm::Model;
use crate::report::figures::counted;
use crate::{Result, Runtime};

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
        lend(&SCORER, text.len(), |scorer| scorer.ids(self, text))
    }

    fn with_scored<T>(&self, text: &str, read: impl FnOnce(ScoredText) -> T) -> T {
        lend(&SCORER, text.len(), |scorer| read(scorer.run_texts(self, &[text]).texts().take(text)))
    }

    /// Scores many texts on all the runtime's threads. This is faster than [`score`](Self::score)
    /// even on one, because the texts' look-ups overlap.
    pub fn score_batch(
        &self,
        texts: &[impl AsRef<str> + Sync],
        runtime: &Runtime,
    ) -> Result<Vec<Score>> {
        in_groups(texts, runtime, |scorer: &mut Scorer, group, scores| {
            let mut scored = scorer.run_texts(self, group).texts();
            scores.extend(group.iter().map(|text| scored.take(text.as_ref()).score()));
        })
    }

    /// Scores all the sentences of an input together. An input without any is an error, and so
    /// is a model whose scores are not probabilities.
    pub fn evaluate(&self, input: &Input, runtime: &Runtime) -> Result<Evaluation> {
        self.check_probabilities()?;
        let mut total = Evaluation::default();
        total.skipped = Reader::new(input, runtime, "Scoring").for_each_block(
            |scorer: &mut Scorer, block, (scores, stray_markers): &mut (Vec<Score>, u64)| {
                let scored = scorer.run(self, block.decoded());
                scores.clear();
                scores.extend(scored.by_sentence());
                *stray_markers = scored.sentences.stray_markers;
                Ok(())
            },
            // Adding sentence by sentence makes the sum the same however the input is cut.
            |(scores, stray_markers)| {
                scores.iter().for_each(|&score| total.score += score);
                total.sentences += scores.len() as u64;
                total.stray_markers += *stray_markers;
                Ok(())
            },
        )?;
        if total.stray_markers > 0 {
            let markers = counted(total.stray_markers, "marker");
            runtime.note(format!("dropped {markers} (<s> or </s>) inside lines"));
        }
        if total.sentences == 0 { Err(input.error(InputProblem::NoSentences)) } else { Ok(total) }
    }
}

/// Runs of texts that are large enough for their look-ups to overlap.
pub(crate) fn groups<T: AsRef<str>>(texts: &[T]) -> impl Iterator<Item = &[T]> {
    let mut rest = texts;
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fits = |text: &&_| {
            let has_room = bytes < BLOCK_BYTES / 16;
            bytes += AsRef::<str>::as_ref(*text).len() + 1;
            has_room
        };
        rest.split_off(..rest.iter().take_while(fits).count()).filter(|group| !group.is_empty())
    })
}

/// All that `work` appends for each group of the texts, in order. Each thread has a state.
pub(crate) fn in_groups<T: AsRef<str> + Sync, State: Default + Send, Answer: Send>(
    texts: &[T],
    runtime: &Runtime,
    work: impl Fn(&mut State, &[T], &mut Vec<Answer>) + Sync,
) -> Result<Vec<Answer>> {
    let groups = Vec::from_iter(groups(texts));
    let mut all = Vec::with_capacity(texts.len());
    runtime.fitting(groups.len() as u64, 1).for_each(
        groups,
        |state: &mut State, group, answers: &mut Vec<Answer>| {
            answers.clear();
            work(state, group, answers);
            Ok(())
        },
        |answers| {
            all.append(answers);
            Ok(())
        },
    )?;
    Ok(all)
}

thread_local!(static SCORER: Kept<Scorer> = const { Kept::new(None) });
