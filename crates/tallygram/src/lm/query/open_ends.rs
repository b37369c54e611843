//! Scoring text that need not be whole sentences.

use super::kept::{Kept, lend};

use super::score::Batch;
use crate::input::{BLOCK_BYTES, InputProblem, MAX_LINE_BYTES};
use crate::lm::{END_ID, MAX_ORDER, Model, START_ID, State, UNKNOWN_ID, WordScore};
use crate::text::{Separators, Split};

/// Which ends of a sentence a text has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ends {
    /// Whether its first word follows `<s>`, or else has no context.
    pub start: bool,
    /// Whether `</s>` is predicted after its last word.
    pub end: bool,
}

impl Ends {
    /// Those of a whole sentence.
    pub const BOTH: Self = Self { start: true, end: true };
}

/// The scores of some tokens.
#[derive(Clone, Copy)]
pub struct WordScores<'a> {
    ids: &'a [u32],
    probs: &'a [f32],
    lengths: &'a [u8],
}

impl WordScores<'_> {
    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = WordScore> {
        let scores = self.ids.iter().zip(self.probs).zip(self.lengths);
        scores.map(|((&id, &log10_prob), &ngram_length)| WordScore {
            log10_prob,
            ngram_length,
            is_oov: id == UNKNOWN_ID,
        })
    }

    /// Their sum.
    pub fn log10_prob(&self) -> f64 {
        self.probs.iter().fold(0.0, |sum, &prob| sum + f64::from(prob))
    }
}

#[derive(Default)]
struct Buffers {
    split: Split,
    words: Vec<u32>,
    ids: Vec<u32>,
    batch: Batch,
}

thread_local!(static BUFFERS: Kept<Buffers> = const { Kept::new(None) });

impl Buffers {
    /// Scores `words` between the given ends.
    fn score(&mut self, model: &Model, ends: Ends) -> WordScores<'_> {
        let Self { words, ids, batch, .. } = self;
        ids.clear();
        ids.extend(ends.start.then_some(START_ID));
        ids.extend_from_slice(words);
        ids.extend(ends.end.then_some(END_ID));
        if words.contains(&START_ID) {
            // To the batch scorer, `<s>` opens another sentence and is not predicted.
            let mut state = State::<{ MAX_ORDER - 1 }>::default();
            let scores = ids.iter().map(|&id| model.advance(&mut state, id));
            (batch.probs, batch.lengths) =
                scores.map(|score| (score.log10_prob, score.ngram_length)).unzip();
        } else {
            batch.run(model, ids);
        }
        let first = usize::from(ends.start);
        WordScores {
            ids: &ids[first..],
            probs: &batch.probs[first..],
            lengths: &batch.lengths[first..],
        }
    }
}

impl Model {
    /// The log10 probability of a text as by [`score`](Self::score), except that it may begin
    /// after its first sentence does, and stop before its last does.
    pub fn score_fragment(&self, text: &str, ends: Ends) -> f64 {
        if let Some(log10_prob) = self.score_plain_line(text.as_bytes(), ends) {
            return log10_prob;
        }
        if ends == Ends::BOTH {
            return self.score(text).log10_prob;
        }
        let ids = self.word_ids(text);
        let mut sentences = ids[..ids.len().saturating_sub(1)].split(|&id| id == END_ID).peekable();
        lend(&BUFFERS, text.len(), |buffers| {
            let (mut sum, mut start) = (0.0, ends.start);
            while let Some(words) = sentences.next() {
                words.clone_into(&mut buffers.words);
                let end = ends.end || sentences.peek().is_some();
                sum += buffers.score(self, Ends { start, end }).log10_prob();
                start = true;
            }
            sum
        })
    }

    /// The short way, for one line that needs no tokeniser and has no markers to drop.
    #[inline]
    fn score_plain_line(&self, text: &[u8], ends: Ends) -> Option<f64> {
        if text.len() > BLOCK_BYTES || self.description().tokenizer != Default::default() {
            return None;
        }
        lend(&BUFFERS, text.len(), |buffers| {
            buffers.split.run(text, Separators::Text);
            if !buffers.split.line_ends().is_empty() {
                return None;
            }
            self.find_all(text, buffers.split.spans(), &mut buffers.words);
            let is_marker = |&id: &u32| (id == START_ID) | (id == END_ID);
            let has_markers = buffers.words.iter().fold(false, |any, id| any | is_marker(id));
            (!has_markers).then(|| buffers.score(self, ends).log10_prob())
        })
    }

    /// The [id](Self::word_id) of one token as it stands in a text: if the model lacks it as it
    /// is, its tokeniser is applied, so that `The` is found in a model of lower-case words.
    #[inline]
    pub fn token_id(&self, token: &str) -> u32 {
        let (id, tokenizer) = (self.word_id(token), &self.description().tokenizer);
        if id != UNKNOWN_ID || *tokenizer == Default::default() {
            return id;
        }
        match &tokenizer.tokenize(token)[..] {
            [only] => self.word_id(only),
            [] if token == " " => self.word_id(crate::text::SPACE),
            _ => UNKNOWN_ID,
        }
    }
}

/// Scores one sentence as KenLM does, and lends the scores to `read`. The words are whatever
/// bytes lie between ASCII white space, newlines included. The model's tokeniser is not
/// applied, and `<s>` and `</s>` are words like any other.
#[inline]
pub fn score_verbatim<T>(
    model: &Model,
    sentence: &[u8],
    ends: Ends,
    read: impl FnOnce(WordScores) -> T,
) -> crate::Result<T> {
    if sentence.len() > MAX_LINE_BYTES {
        return Err(InputProblem::LineTooLong(MAX_LINE_BYTES).in_file("the text".as_ref()));
    }
    Ok(lend(&BUFFERS, sentence.len(), |buffers| {
        buffers.split.run(sentence, Separators::Text);
        model.find_all(sentence, buffers.split.spans(), &mut buffers.words);
        read(buffers.score(model, ends))
    }))
}
