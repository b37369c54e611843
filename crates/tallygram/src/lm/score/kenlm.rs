//! Scores a KenLM binary in place, in batches or word by word, whichever its structure.
//!
//! Weights are added in the order that KenLM adds them, so scores have the same bits.

use super::batch::AHEAD;
use super::{State, WordScore};
use crate::lm::START_ID;
use crate::lm::kenlm::search::{Entry, Level, Node, Search};
use crate::lm::kenlm::{Binary, Probing, Tables, Trie};
use crate::lm::shard::{NO_CONTEXT, is_context};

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
        self.contexts.resize(ids.len(), 0);
        if self.found.len() <= ids.len() {
            self.found.resize(ids.len() + 1, Default::default());
            self.searching.resize(ids.len() + AHEAD, Default::default());
        }
        self.words.iter().take(AHEAD).for_each(|&word| search.prefetch_unigram(file, word));
        self.matches.clear();
        self.matches.extend((0..).zip(&self.words).map(|(position, &word)| {
            search.prefetch_unigram(file, *self.words.get(position as usize + AHEAD).unwrap_or(&0));
            (search.unigram(file, word), position)
        }));
        self.record(1, probs, lengths);

        for (order, level) in (2..).zip(search.levels()) {
            let count = self.extend(level, order, ids, probs);
            let count = self.search(level, file, count);
            if count == 0 {
                break;
            }
            level.prefetch_entries(file, self.found[..count].iter().map(|probe| probe.0));
            let entry = |(cursor, position): &Probe<L>| (level.entry(file, cursor), *position);
            self.matches.clear();
            self.matches.extend(self.found[..count].iter().map(entry));
            self.record(order, probs, lengths);
        }
    }

    #[inline(always)]
    fn record(&mut self, order: u8, probs: &mut [f32], lengths: &mut [u8]) {
        for &(entry, position) in &self.matches {
            let position = position as usize;
            (probs[position], lengths[position]) = (entry.prob, order);
            self.contexts[position] = order * u8::from(is_context(entry.backoff));
        }
    }

    /// Adds the back-off weights of the matches, which a longer match will overwrite. Begins a
    /// search wherever both the suffix and the context allow one, and returns how many it began.
    #[inline(always)]
    fn extend(&mut self, level: &L, order: u8, ids: &[u32], probs: &mut [f32]) -> usize {
        let mut count = 0;
        for &(entry, position) in &self.matches {
            let at = position as usize;
            if let Some(next) = probs.get_mut(at + 1) {
                *next += entry.backoff;
            }
            let Some(first) = at.checked_sub(usize::from(order) - 1) else { continue };
            self.searching[count] = (level.begin(entry.node, self.words[first]), position);
            let has_context = (self.contexts[at - 1] == order - 1) & (ids[at] != START_ID);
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
