//! Scores a KenLM binary in place, in batches or word by word, whichever its structure.
//!
//! Weights are added in the order that KenLM adds them, so scores have the same bits.

use super::batch::AHEAD;
use super::{State, WordScore};
use crate::lm::format::kenlm::search::{Entry, Level, Node, Search};
use crate::lm::format::kenlm::{Binary, Probing, Tables, Trie};
use crate::lm::ngrams::shard::{NO_CONTEXT, is_context};
use crate::lm::{MAX_ORDER, START_ID};

/// The buffers of a pass over either structure.
#[derive(Default)]
pub(super) struct Passes {
    probing: Pass<<Probing as Search>::Level>,
    trie: Pass<<Trie as Search>::Level>,
}

impl Passes {
    /// Gives each id's log10 probability after those before it, and the length that matched.
    pub(super) fn run(&mut self, model: &Binary, ids: &[u32], out: (&mut [f32], &mut [u8])) {
        match &model.tables {
            Tables::Probing(search) => self.probing.run(model, search, ids, out),
            Tables::Trie(search) => self.trie.run(model, search, ids, out),
        }
    }
}

/// A search, and the position of the last word of its n-gram.
type Probe<L> = (<L as Level>::Cursor, u32);

struct Pass<L: Level> {
    /// The file's id at each position.
    words: Vec<u32>,
    /// At each position, the length of the latest n-gram that ended there and is a context.
    contexts: Vec<u8>,
    searching: Vec<Probe<L>>,
    found: Vec<Probe<L>>,
    /// The n-grams of the latest order, and their positions.
    matches: Vec<(Entry<L::Node>, u32)>,
}

impl<L: Level> Default for Pass<L> {
    fn default() -> Self {
        Self { words: vec![], contexts: vec![], searching: vec![], found: vec![], matches: vec![] }
    }
}

impl<L: Level> Pass<L> {
    fn run(
        &mut self,
        model: &Binary,
        search: &impl Search<Level = L>,
        ids: &[u32],
        (probs, lengths): (&mut [f32], &mut [u8]),
    ) {
        let file = &*model.file;
        self.words.clear();
        self.words.extend(ids.iter().map(|&id| model.ids.to_file(id)));
        if ids.len() <= AHEAD {
            // A lone sentence cannot hide an order's cache misses behind its own work.
            for (at, &word) in self.words.iter().enumerate() {
                search.prefetch(file, word, self.words[..at].iter().rev().copied().take(3));
            }
        }
        self.contexts.clear();
        self.contexts.resize(ids.len(), 0);
        if self.found.len() <= ids.len() {
            self.found.resize(ids.len() + 1, Default::default());
            self.searching.resize(ids.len() + AHEAD, Default::default());
        }
        let (mut count, levels) = (self.score_unigrams(search, file, ids, probs), search.levels());
        lengths[..ids.len()].fill(1);
        for (order, level) in (2..).zip(levels) {
            count = self.search(level, file, count);
            if count == 0 {
                break;
            }
            let found = &self.found[..count];
            level.prefetch_entries(file, found.iter().map(|probe| probe.0));
            let entries = found.iter().map(|&(cursor, position)| {
                let entry = level.entry(file, &cursor);
                (probs[position as usize], lengths[position as usize]) = (entry.prob, order);
                (entry, position)
            });
            let Some(next) = levels.get(usize::from(order) - 1) else {
                return entries.for_each(drop);
            };
            self.matches.clear();
            let mut skips_an_order = false;
            self.matches.extend(entries.inspect(|&(entry, position)| {
                let (context, is_context) =
                    (&mut self.contexts[position as usize], is_context(entry.backoff));
                skips_an_order |= is_context & (order > 2) & (*context == 0);
                *context = order * u8::from(is_context);
            }));
            if skips_an_order {
                return step_through(model, search, ids, (probs, lengths));
            }
            count = self.extend(next, order + 1, probs);
        }
    }

    /// Also begins the searches for bigrams, and returns how many it began.
    #[inline(always)]
    fn score_unigrams(
        &mut self,
        search: &impl Search<Level = L>,
        file: &[u8],
        ids: &[u32],
        probs: &mut [f32],
    ) -> usize {
        let (words, searching, bigrams) = (&*self.words, &mut *self.searching, &search.levels()[0]);
        words.iter().take(AHEAD).for_each(|&word| search.prefetch_unigram(file, word));
        let (mut count, mut last_word, mut backoff) = (0, 0, NO_CONTEXT);
        for (position, ((&word, &id), prob)) in words.iter().zip(ids).zip(probs).enumerate() {
            if let Some(&ahead) = words.get(position + AHEAD) {
                search.prefetch_unigram(file, ahead);
            }
            let entry = search.unigram(file, word);
            *prob = entry.prob + backoff;
            searching[count] = (bigrams.begin(entry.node, last_word), position as u32);
            count += usize::from(entry.extends_left & is_context(backoff) & (id != START_ID));
            (last_word, backoff) = (word, entry.backoff);
        }
        count
    }

    /// Adds the back-off weights of the matches, which a longer match will overwrite. Begins a
    /// search wherever both the suffix and the context allow one, and returns how many it began.
    #[inline(always)]
    fn extend(&mut self, level: &L, order: u8, probs: &mut [f32]) -> usize {
        let (words, contexts, searching) = (&*self.words, &*self.contexts, &mut *self.searching);
        let mut count = 0;
        for &(entry, position) in &self.matches {
            let at = position as usize;
            if let Some(next) = probs.get_mut(at + 1) {
                *next += entry.backoff;
            }
            let oldest = words[at.saturating_sub(usize::from(order) - 1)];
            searching[count] = (level.begin(entry.node, oldest), position);
            let has_context = contexts[at - 1] == order - 1;
            count += usize::from(entry.extends_left & has_context);
        }
        count
    }

    /// Steps all the searches in rounds, and returns how many found their n-gram.
    #[inline(always)]
    fn search(&mut self, level: &L, file: &[u8], mut count: usize) -> usize {
        let (searching, found, mut found_count) = (&mut *self.searching, &mut *self.found, 0);
        while count > 0 {
            searching[..AHEAD.min(count)].iter().for_each(|probe| level.prefetch(file, &probe.0));
            let mut going_on = 0;
            for number in 0..count {
                if number + AHEAD < count {
                    level.prefetch(file, &searching[number + AHEAD].0);
                }
                let mut probe = searching[number];
                let step = level.step(file, &mut probe.0);
                (found[found_count], searching[going_on]) = (probe, probe);
                found_count += usize::from(step.is_found);
                going_on += usize::from(step.goes_on);
            }
            count = going_on;
        }
        found_count
    }
}

/// A pass stops at a suffix that is no context, but KenLM goes on if a longer n-gram is one. That
/// happens in a trie that has the suffix twice, since only one copy is marked.
#[cold]
fn step_through(model: &Binary, search: &impl Search, ids: &[u32], out: (&mut [f32], &mut [u8])) {
    let mut state = State::<{ MAX_ORDER - 1 }>::default();
    for ((&id, prob), length) in ids.iter().zip(out.0).zip(out.1) {
        if id == START_ID {
            state = State::default();
        }
        let score = advance(model, search, &mut state, id);
        (*prob, *length) = (score.log10_prob, score.ngram_length);
    }
}

#[inline(always)]
pub(super) fn prefetch<const WORDS: usize>(
    model: &Binary,
    search: &impl Search,
    state: &State<WORDS>,
    word: u32,
) {
    let context = state.words().iter().map(|&id| model.ids.to_file(id));
    search.prefetch(&model.file, model.ids.to_file(word), context);
}

/// The state must be large enough for the model.
#[inline(never)]
pub(super) fn advance<S: Search, const WORDS: usize>(
    model: &Binary,
    search: &S,
    state: &mut State<WORDS>,
    word: u32,
) -> WordScore {
    prefetch(model, search, state, word);
    let (file, levels, before) = (&*model.file, search.levels(), *state);
    let (is_oov, word) = (!model.ids.is_known(word), model.ids.to_file(word));
    let mut entry: Entry<Node<S>> = search.unigram(file, word);
    let (mut length, mut context) = (1, levels.iter().zip(before.words()));
    (state.backoffs, state.length) = ([NO_CONTEXT; WORDS], 0);
    while length <= levels.len() {
        state.backoffs[length - 1] = entry.backoff;
        if is_context(entry.backoff) {
            state.length = length as u32;
        }
        let Some((level, &older)) = context.next().filter(|_| entry.extends_left) else { break };
        let cursor = level.begin(entry.node, model.ids.to_file(older));
        let Some(found) = level.finish(file, cursor) else { break };
        (entry, length) = (level.entry(file, &found), length + 1);
    }
    state.words = std::array::from_fn(|index| match index {
        0 => model.ids.of_file(word),
        _ => before.words[index - 1],
    });
    let unmatched = before.backoffs().iter().skip(length - 1);
    WordScore {
        log10_prob: unmatched.fold(entry.prob, |prob, backoff| prob + backoff),
        ngram_length: length as u8,
        is_oov,
    }
}
