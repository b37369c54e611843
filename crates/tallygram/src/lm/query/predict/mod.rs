//! What a model expects next: its most probable tokens, and random sentences.

mod sample;
mod successors;

use std::borrow::Cow;
use std::sync::Mutex;

pub use sample::SampleOptions;
use successors::{Entry, List, LongList, Successors, Tempering};

use crate::lm::ngrams::description::Rule;
use crate::lm::ngrams::shard::{Shard, is_context};
use crate::lm::{END_ID, Length, MAX_ORDER, Model, START_ID};
use crate::runtime::Memo;
use crate::store::FileProblem;
use crate::text::{SENTENCE_END, SENTENCE_START, Tokens};
use crate::{Error, Result, Runtime};

type State = crate::lm::State<{ MAX_ORDER - 1 }>;

/// Predicts with a model. It builds an index as it goes, so keep one for many calls. Threads can
/// share it.
pub struct Predictor {
    model: Model,
    temperature: f64,
    tempering: Tempering,
    unigrams: LongList,
    /// For each shard, unless it is damaged.
    shards: Vec<Memo<Option<Successors>>>,
    /// Never waited for, since `fork` may have left it locked.
    buffers: Mutex<Vec<Shard>>,
}

/// Words that a state's context of one length offers. Each word is taken from exactly one source.
#[derive(Clone, Copy)]
struct Source<'a> {
    list: List<'a>,
    /// Added to the list's log10 probabilities, for the longer contexts that were backed off from.
    shift: f32,
    /// Whether all its words have the log10 probability `shift` instead.
    is_even: bool,
    /// Of its n-grams.
    length: u8,
}

impl Source<'_> {
    /// The log10 probability of a word of the list, if no longer context lists it.
    fn log10_prob(&self, index: usize) -> f32 {
        let entry = self.list.entries.get(index);
        entry.map_or(f32::NEG_INFINITY, |entry| {
            self.shift + if self.is_even { 0.0 } else { entry.log10_prob() }
        })
    }
}

impl Predictor {
    /// Sampling raises probabilities to the power 1 / `temperature`, so at 1 it is true to the
    /// model. The model must give probabilities.
    pub fn new(model: &Model, temperature: f64, runtime: &Runtime) -> Result<Self> {
        if !(1e-30..=1e30).contains(&temperature) {
            let reason =
                "it must be from 1e-30 to 1e30. For the most probable tokens, use a top-k of 1";
            return Err(Error::option("temperature", reason));
        }
        model.check_probabilities()?;
        let (model, tempering) = (model.indexed(runtime)?, Tempering::new(temperature));
        let is_predicted = |&word: &u32| {
            word != START_ID
                && (word != END_ID || model.description().length() == Length::EndMarker)
        };
        let words = (0..model.vocabulary().len() as u32).filter(is_predicted);
        let mut unigrams: Vec<_> = words
            .map(|word| Entry::new(0, word, model.unigram(word).0.max(f32::NEG_INFINITY)))
            .collect();
        unigrams.sort_unstable();
        let shards = (0..model.plan.shard_count()).map(|_| Memo::new()).collect();
        let unigrams = LongList::new(&unigrams, tempering);
        Ok(Self { model, temperature, tempering, unigrams, shards, buffers: Mutex::default() })
    }

    /// The one that it was made with.
    pub fn temperature(&self) -> f64 {
        self.temperature
    }

    /// The most probable tokens after the start of a sentence, with their probabilities.
    pub fn next_tokens(&self, context: &str, top: usize) -> Result<Vec<(String, f64)>> {
        let (state, mut sources) = (self.after(&self.prompt_tokens(context))?, Vec::new());
        self.find_sources(&state, &mut sources)?;
        let mut best: Vec<_> = self.best_first(&state, &sources).take(top).collect();
        // The lists were merged by sums that may differ from the scorer's in the last digit.
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        let spelled =
            |(word, prob): (u32, f32)| (self.spelling(word).into(), libm::exp10(prob.into()));
        Ok(best.into_iter().map(spelled).collect())
    }

    fn spelling(&self, word: u32) -> Cow<'_, str> {
        String::from_utf8_lossy(self.model.vocabulary().word(word).unwrap_or_default())
    }

    fn has_symbols(&self) -> bool {
        matches!(self.model.description().tokenizer.tokens, Tokens::Chars | Tokens::Letters)
    }

    /// Unlike a whole sentence, its beginning may end in a space that matters.
    fn prompt_tokens(&self, prompt: &str) -> Vec<String> {
        // A last letter keeps any space before it, and is then taken off again.
        let closed = prompt.replace('\n', " ") + if self.has_symbols() { "a" } else { "" };
        let mut tokens = self.model.description().tokenizer.tokenize(&closed);
        tokens.truncate(tokens.len() - usize::from(self.has_symbols()));
        tokens.retain(|token| token != SENTENCE_START && token != SENTENCE_END);
        tokens
    }

    fn after(&self, tokens: &[String]) -> Result<State> {
        let mut state = self.model.start()?;
        tokens
            .iter()
            .for_each(|token| _ = self.model.advance(&mut state, self.model.word_id(token)));
        Ok(state)
    }

    fn successors(&self, index: usize) -> Result<&Successors> {
        let build = || {
            let spare = self.buffers.try_lock().ok().and_then(|mut buffers| buffers.pop());
            let mut shard = spare.unwrap_or_default();
            self.model.load(index, &mut shard).ok()?;
            let has_bigrams = self.model.plan.holds_bigrams(index);
            let successors = Successors::new(&mut shard, has_bigrams, self.tempering);
            if let Ok(mut buffers) = self.buffers.try_lock() {
                buffers.push(shard);
            }
            Some(successors)
        };
        let successors = self.shards.get(index).and_then(|shard| shard.get_or_init(build).as_ref());
        successors.ok_or_else(|| self.model.error(FileProblem::Damaged("a table is inconsistent")))
    }

    /// Visits the index and the hash of each of a state's contexts, the shortest first.
    #[inline(always)]
    fn for_each_context<'a>(
        &'a self,
        state: &State,
        mut visit: impl FnMut(&'a Successors, u64),
    ) -> Result<()> {
        let Some((&last, older)) = state.words().split_first() else { return Ok(()) };
        let (route, mut hash) =
            (self.model.view().unigrams[last as usize].route, successors::hash_of(last));
        visit(self.successors(route.first_shard())?, hash);
        for &word in older {
            hash = successors::extended(hash, word);
            visit(self.successors(route.shard(older[0]))?, hash);
        }
        Ok(())
    }

    /// Replaces `sources` by those of a state.
    fn find_sources<'a>(&'a self, state: &State, sources: &mut Vec<Source<'a>>) -> Result<()> {
        let source =
            |list, length: usize| Source { list, shift: 0.0, is_even: false, length: length as u8 };
        sources.clear();
        sources.push(source(self.unigrams.list(), 1));
        self.for_each_context(state, |shard, hash| {
            sources.push(source(shard.list(hash), sources.len() + 1))
        })?;
        let backoffs = state.backoffs();
        let is_flat = self.model.description().rule == Rule::Flat;
        if let Some(&each) = backoffs.last().filter(|&&each| is_flat && is_context(each)) {
            sources.drain(1..backoffs.len());
            (sources[0].shift, sources[0].is_even) = (each, true);
        } else {
            (0..backoffs.len()).rev().for_each(|level| {
                sources[level].shift = sources[level + 1].shift + backoffs[level]
            });
        }
        Ok(())
    }

    /// A word's log10 probability and the state after it, if this is the source it is taken from.
    #[inline(always)]
    fn taken_from(&self, source: &Source, state: &State, word: u32) -> Option<(f32, State)> {
        let (score, next) = self.model.step(state, word);
        let is_taken = match source.is_even {
            true => usize::from(score.ngram_length) <= state.words().len(),
            false => score.ngram_length == source.length,
        };
        (is_taken && word != START_ID).then_some((score.log10_prob, next))
    }

    /// Every word that can follow, with its log10 probability, from the most probable down.
    fn best_first(&self, state: &State, sources: &[Source]) -> impl Iterator<Item = (u32, f32)> {
        let mut cursors = [0; MAX_ORDER];
        std::iter::from_fn(move || {
            loop {
                let heads = sources
                    .iter()
                    .zip(&mut cursors)
                    .map(|(source, cursor)| (source.log10_prob(*cursor), source, cursor));
                let best = heads
                    .filter(|head| head.0 > f32::NEG_INFINITY)
                    .reduce(|best, other| if other.0 > best.0 { other } else { best });
                let (_, source, cursor) = best?;
                let word = source.list.entries[*cursor].word;
                *cursor += 1;
                if let Some((log10_prob, _)) = self.taken_from(source, state, word) {
                    return Some((word, log10_prob));
                }
            }
        })
    }
}
