//! Scores one word at a time, for decoders.

use std::hash::{Hash, Hasher};

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use prefetch_index::prefetch_index;

use super::WordScore;
use crate::lm::model::address::{hash_of_point, hash_of_word};
use crate::lm::shard::is_context;
use crate::lm::{Model, START_ID, UNKNOWN_ID};
use crate::{Error, Result};

/// What a model needs to remember of the words so far. The default is no context at all.
///
/// It keeps only as many words as can still matter, and two states that are equal score every
/// continuation alike, so a decoder can merge their hypotheses.
///
/// `WORDS` is its capacity, which must be at least the model's order less one. The default serves
/// up to order 8 in 60 bytes; `State<31>` serves any model.
#[derive(Clone, Copy, Debug)]
pub struct State<const WORDS: usize = 7> {
    /// The newest first.
    words: [u32; WORDS],
    /// Of the newest word, of the newest two, and so on.
    backoffs: [f32; WORDS],
    length: u32,
}

impl<const WORDS: usize> State<WORDS> {
    /// The ids of the words that it keeps, the newest first.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.length as usize]
    }
}

impl<const WORDS: usize> Default for State<WORDS> {
    fn default() -> Self {
        Self { words: [0; WORDS], backoffs: [0.0; WORDS], length: 0 }
    }
}

impl<const WORDS: usize> PartialEq for State<WORDS> {
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl<const WORDS: usize> Eq for State<WORDS> {}

impl<const WORDS: usize> Hash for State<WORDS> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.words().hash(hasher);
    }
}

impl Model {
    /// The state at the start of a sentence. It is an error if the state is too small.
    pub fn start<const WORDS: usize>(&self) -> Result<State<WORDS>> {
        if self.order() > WORDS + 1 {
            let reason =
                format!("a model of order {} needs a State<{}>", self.order(), self.order() - 1);
            return Err(Error::option("state", reason));
        }
        Ok(self.step(&State::default(), START_ID).1)
    }

    /// Scores the word with the given [id](Self::word_id), and gives the state after it.
    ///
    /// # Panics
    ///
    /// If the state is too small for the model, which [`start`](Self::start) would have reported.
    #[inline]
    pub fn step<const WORDS: usize>(
        &self,
        state: &State<WORDS>,
        word: u32,
    ) -> (WordScore, State<WORDS>) {
        assert!(self.order() <= WORDS + 1, "the state is too small for the model's order");
        dispatch!(Level::new(), simd => step(simd, self, state, word))
    }
}

#[simd]
fn step<S: Simd, const WORDS: usize>(
    simd: S,
    model: &Model,
    state: &State<WORDS>,
    word: u32,
) -> (WordScore, State<WORDS>) {
    let model = model.view();
    let known = |word: u32| if (word as usize) < model.unigrams.len() { word } else { UNKNOWN_ID };
    let (word, mut next) = (known(word), State::default());
    let unigram = &model.unigrams[word as usize];
    let is_oov = word == UNKNOWN_ID;
    if WORDS == 0 || model.order == 1 {
        return (WordScore { log10_prob: unigram.prob, ngram_length: 1, is_oov }, next);
    }

    // Every order's line follows from the words alone, so their cache misses overlap.
    let (context, last) = ((state.length as usize).min(model.order - 1), known(state.words[0]));
    let shard = model.unigrams[last as usize].route.shard(state.words.get(1).copied().unwrap_or(0));
    let tables = &model.tables[model.table_index(shard, 2)..][..context];
    let mut addresses = [Default::default(); WORDS];
    let mut point = model.circle.point(hash_of_word(last), word);
    for (level, table) in tables.iter().enumerate() {
        if level > 0 {
            point = model.circle.point(hash_of_point(point), state.words[level]);
        }
        addresses[level] = table.address(point);
        let line = table.line_index(addresses[level].home);
        prefetch_index(model.lines, line);
        prefetch_index(model.lines, line + 1);
    }

    next.words[0] = word;
    next.words[1..].copy_from_slice(&state.words[..WORDS - 1]);
    next.backoffs[0] = unigram.backoff;
    next.length = is_context(unigram.backoff).into();
    let (mut log10_prob, mut ngram_length, mut parent) = (unigram.prob, 1, last);
    for (level, (table, &address)) in tables.iter().zip(&addresses).enumerate() {
        let Some((number, index)) =
            table.search(simd, model.lines, address.home, table.key(address, parent))
        else {
            break;
        };
        let line = &model.lines[table.line_index(number)];
        let prob = table.prob(line, index, model.floats);
        if !prob.is_nan() {
            (log10_prob, ngram_length) = (prob, level + 2);
        }
        if level + 2 < model.order {
            let code = table.backoff_code(line, index);
            next.backoffs[level + 1] = table.backoff(code, model.floats);
            next.length = if code == 0 { next.length } else { level as u32 + 2 };
        }
        parent = table.slot(number, index);
    }
    for (level, backoff) in state.backoffs.iter().enumerate() {
        log10_prob += std::hint::select_unpredictable(
            (ngram_length - 1..context).contains(&level),
            *backoff,
            -0.0,
        );
    }
    (WordScore { log10_prob, ngram_length: ngram_length as u8, is_oov }, next)
}
