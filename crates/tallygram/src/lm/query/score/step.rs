//! Scores one word at a time, for decoders.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use prefetch_index::prefetch_index;

use super::{WordScore, kenlm};
use crate::lm::format::kenlm::with_search;
use crate::lm::format::tgm::View;
use crate::lm::format::tgm::address::{hash_of_point, hash_of_word};
use crate::lm::format::tgm::table::{Address, Table, window};
use crate::lm::ngrams::shard::{NO_CONTEXT, is_context};
use crate::lm::{Model, START_ID, UNKNOWN_ID};
use crate::{Error, Result};

/// What a model needs to remember of the words so far. The default is no context at all.
///
/// It keeps only as many words as can still matter, and two states that are equal score every
/// continuation alike, so a decoder can merge their hypotheses.
///
/// `WORDS` is its capacity, which must be at least the model's order less one. The default serves
/// up to order 8 in 64 bytes; `State<31>` serves any model.
#[derive(Clone, Copy, Debug)]
pub struct State<const WORDS: usize = 7> {
    /// The newest first. Only `length` of them matter.
    pub(super) words: [u32; WORDS],
    /// Of the newest word, of the newest two, and so on. Past `length` they are zero.
    pub(super) backoffs: [f32; WORDS],
    pub(super) length: u32,
    /// The tokens so far, for the models whose scores depend on that, and otherwise 0.
    position: u32,
}

impl<const WORDS: usize> State<WORDS> {
    /// The ids of the words that it keeps, the newest first.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.length as usize]
    }

    /// The same with only its newest `length` words.
    pub(crate) fn truncated(mut self, length: usize) -> Self {
        self.backoffs[length..].fill(NO_CONTEXT);
        Self { length: self.length.min(length as u32), ..self }
    }

    /// The weight of each context among them, the shortest first.
    pub(crate) fn backoffs(&self) -> &[f32] {
        &self.backoffs[..self.length as usize]
    }
}

/// All that a state holds, for [`state_of`] in another process.
pub fn numbers_of<const WORDS: usize>(state: &State<WORDS>) -> Vec<u32> {
    [&[state.length, state.position][..], &state.words, &state.backoffs.map(f32::to_bits)].concat()
}

/// Unless they are not those of a state of this size.
pub fn state_of<const WORDS: usize>(numbers: &[u32]) -> Option<State<WORDS>> {
    let (&[length, position], rest) = numbers.split_first_chunk()?;
    let (&words, backoffs) = rest.split_first_chunk()?;
    let backoffs = <[u32; WORDS]>::try_from(backoffs).ok()?.map(f32::from_bits);
    (length as usize <= WORDS).then_some(State { words, backoffs, length, position })
}

impl<const WORDS: usize> Default for State<WORDS> {
    fn default() -> Self {
        Self { words: [0; WORDS], backoffs: [NO_CONTEXT; WORDS], length: 0, position: 0 }
    }
}

impl<const WORDS: usize> PartialEq for State<WORDS> {
    fn eq(&self, other: &Self) -> bool {
        (self.words(), self.position) == (other.words(), other.position)
    }
}

impl<const WORDS: usize> Eq for State<WORDS> {}

/// Shorter states come first. Beyond that the order means nothing, but is good for sorting.
impl<const WORDS: usize> Ord for State<WORDS> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.length, self.words(), self.position).cmp(&(
            other.length,
            other.words(),
            other.position,
        ))
    }
}

impl<const WORDS: usize> PartialOrd for State<WORDS> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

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
        self.assert_unchanged();
        let mut state = self.step(&State::default(), START_ID).1;
        // As in KenLM, it differs from the empty context even if `<s>` starts no n-gram.
        state.length = (self.order() > 1).into();
        Ok(state)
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
        let mut next = *state;
        (self.advance(&mut next, word), next)
    }

    /// [`step`](Self::step) in place.
    #[inline]
    pub fn advance<const WORDS: usize>(&self, state: &mut State<WORDS>, word: u32) -> WordScore {
        assert!(self.order() <= WORDS + 1, "the state is too small for the model's order");
        if let Some(binary) = self.binary() {
            return with_search!(&binary.tables, search => kenlm::advance(binary, search, state, word));
        }
        let mut score = dispatch!(Level::new(), simd => advance(simd, self.view(), state, word));
        if self.description().uses_position() {
            let (prob, length) = (score.log10_prob, score.ngram_length);
            score.log10_prob =
                self.description().at_position(&mut state.position, word, prob, length);
        }
        score
    }

    /// Starts to fetch what a [`step`](Self::step) will need. A step in a large model mostly waits
    /// for memory, so a decoder gains by calling this for all its hypotheses before it steps them.
    #[inline]
    pub fn prefetch<const WORDS: usize>(&self, state: &State<WORDS>, word: u32) {
        if let Some(binary) = self.binary() {
            return with_search!(&binary.tables, search => kenlm::prefetch(binary, search, state, word));
        }
        let model = self.view();
        prefetch_index(model.unigrams, word as usize);
        if WORDS > 0 && model.order > 1 {
            let tables = tables_after(model, state);
            let context = (state.length as usize).min(tables.len());
            fetch_lines(model, &tables[..context], word, state.words.iter().copied(), |_, _| {});
        }
    }
}

/// An id that is not the model's is an unknown word.
#[inline(always)]
fn known(model: &View, word: u32) -> u32 {
    if (word as usize) < model.unigrams.len() { word } else { UNKNOWN_ID }
}

/// The tables of the n-grams that can follow a state, from the bigrams up.
#[inline(always)]
fn tables_after<'a, const WORDS: usize>(model: &View<'a>, state: &State<WORDS>) -> &'a [Table] {
    let route = model.unigrams[known(model, state.words[0]) as usize].route;
    let shard = route.shard(state.words.get(1).copied().unwrap_or(0));
    &model.tables[model.table_index(shard, 2)..][..model.order - 1]
}

/// Starts to fetch, from each table, the line of the n-gram of `word` after `context`, whose newest
/// word comes first. The lines follow from the words alone, so their cache misses overlap.
#[inline(always)]
fn fetch_lines(
    model: &View,
    tables: &[Table],
    word: u32,
    context: impl Iterator<Item = u32>,
    mut note: impl FnMut(usize, Address),
) {
    let mut point = 0;
    for (level, (table, older)) in tables.iter().zip(context).enumerate() {
        point = match level {
            0 => model.circle.point(hash_of_word(older), word),
            _ => model.circle.point(hash_of_point(point), older),
        };
        let address = table.address(point);
        prefetch_index(model.file, table.offset(address.home));
        note(level, address);
    }
}

#[simd]
fn advance<S: Simd, const WORDS: usize>(
    simd: S,
    model: &View,
    state: &mut State<WORDS>,
    word: u32,
) -> WordScore {
    let word = known(model, word);
    let (unigram, is_oov) = (&model.unigrams[word as usize], word == UNKNOWN_ID);
    if WORDS == 0 || model.order == 1 {
        return WordScore { log10_prob: unigram.prob, ngram_length: 1, is_oov };
    }

    // Every order is fetched, so that this need not wait for the last step to find its length.
    let (tables, last) = (tables_after(model, state), state.words[0]);
    let (mut addresses, mut newer) = ([Address::default(); WORDS], word);
    let shifting = state.words.iter_mut().map(|kept| {
        std::mem::swap(kept, &mut newer);
        newer
    });
    fetch_lines(model, tables, word, shifting, |level, address| addresses[level] = address);

    let context = (state.length as usize).min(tables.len());
    let (mut log10_prob, mut ngram_length) = (unigram.prob, 1);
    let (mut backoff, mut parent, mut level) = (unigram.backoff, last, 0);
    state.length = 0;
    let mut extends = is_context(backoff);
    // `backoff` is for the n-gram of `level + 1` words that ends in `word`, which has been found.
    while let Some(table) = tables.get(level) {
        log10_prob =
            model.back_off(log10_prob, std::mem::replace(&mut state.backoffs[level], backoff));
        state.length += u32::from(extends);
        let address = addresses[level];
        level += 1;
        if level > context {
            break;
        }
        let (key, mut line) =
            (table.key(address, parent), window(model.file, table.offset(address.home)));
        let tagged = table.tagged(simd, line, key);
        if tagged == 0 && !table.overflows(line) {
            break;
        }
        let (mut number, mut index) = (address.home, tagged.trailing_zeros());
        if tagged == 0 || !table.holds(line, index, key) {
            let Some(place) = search(table, model.file, number, key) else { break };
            (number, index) = place;
            line = window(model.file, table.offset(number));
        }
        let prob = table.prob(line, index, model.floats);
        if !prob.is_nan() {
            (log10_prob, ngram_length) = (prob, level as u8 + 1);
        }
        let code = table.backoff_code(line, index);
        (backoff, extends) = (table.backoff(code, model.floats), code != 0);
        parent = table.slot(number, index);
    }
    for unmatched in &mut state.backoffs[level..tables.len()] {
        log10_prob = model.back_off(log10_prob, std::mem::replace(unmatched, NO_CONTEXT));
    }
    WordScore { log10_prob, ngram_length, is_oov }
}

/// Kept out of line, so that the processor can see past a step that waits for memory to the next.
#[cold]
#[inline(never)]
fn search(table: &Table, file: &[u8], home: u32, key: u64) -> Option<(u32, u32)> {
    dispatch!(Level::new(), simd => table.search(simd, file, home, key))
}
