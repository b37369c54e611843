//! Scores thousands of tokens at once, an order at a time, so that their cache misses overlap.
//!
//! An n-gram is looked up only where both its suffix and its context were found.

use std::hint::select_unpredictable;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use prefetch_index::prefetch_index;

use super::kenlm;
use crate::lm::format::tgm::address::{hash_of_point, hash_of_word};
use crate::lm::format::tgm::table::{Table, Window, owned_slots, window};
use crate::lm::format::tgm::{Unigram, View};
use crate::lm::ngrams::plan::Route;
use crate::lm::ngrams::shard::{NO_CONTEXT, is_context};
use crate::lm::{Model, START_ID, UNKNOWN_ID, WordScore};

/// Tokens in one pass. Their probes should stay in a core's own cache.
const PASS: usize = 2048;
/// How many probes ahead a line is fetched.
pub(super) const AHEAD: usize = 48;

/// An n-gram to be looked up.
#[derive(Clone, Copy, Default)]
struct Probe {
    point: u64,
    key: u64,
    /// Of its home line in the file.
    offset: usize,
    table: u32,
    /// Of its last word in the pass.
    position: u32,
}

#[derive(Clone, Copy, Default)]
struct Outcome {
    /// `NOT_FOUND`, or the slot in the table.
    slot: u32,
    /// 0 if it is no context, or was not found.
    backoff_code: u32,
}

/// Stands between sequences that are scored without any context. Only our own format takes it.
pub(crate) const BREAK: u32 = u32::MAX;

const NOT_FOUND: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Batch {
    /// For each id, its log10 probability after those before it. Meaningless for `<s>`.
    pub(crate) probs: Vec<f32>,
    /// For each id, the length of the longest n-gram that was found.
    pub(crate) lengths: Vec<u8>,
    pass: Box<Pass>,
    kenlm: kenlm::Passes,
}

struct Pass {
    probs: [f32; PASS + 1],
    lengths: [u8; PASS + 1],
    probes: [Probe; PASS + AHEAD],
    outcomes: [Outcome; PASS],
    /// The probes that need a second look, and then those that go on to the next order.
    chosen: [u16; PASS],
    contexts: [u16; PASS],
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            probs: [0.0; _],
            lengths: [0; _],
            probes: [Probe::default(); _],
            outcomes: [Outcome::default(); _],
            chosen: [0; _],
            contexts: [0; _],
        }
    }
}

impl Batch {
    /// Scores ids of the model's, in sentences that each open with `<s>`.
    pub(crate) fn run(&mut self, model: &Model, ids: &[u32]) {
        if let Some(binary) = model.binary() {
            let mut passes = std::mem::take(&mut self.kenlm);
            self.in_passes(model.order(), ids, |Pass { probs, lengths, .. }, ids| {
                passes.run(binary, ids, (probs, lengths));
            });
            self.kenlm = passes;
            return;
        }
        model.assert_unchanged();
        self.look_up(model.view(), ids);
        if model.description().uses_position() {
            let mut position = 0;
            for (index, &id) in ids.iter().enumerate() {
                let (prob, length) = (self.probs[index], self.lengths[index]);
                self.probs[index] =
                    model.description().at_position(&mut position, id, prob, length);
            }
        }
    }

    /// The score of the id at an index.
    pub(super) fn word_score(&self, index: usize, id: u32) -> WordScore {
        WordScore {
            log10_prob: self.probs[index],
            ngram_length: self.lengths[index],
            is_oov: id == UNKNOWN_ID,
        }
    }

    /// Scores by the n-grams alone. A sequence opens with `<s>`, or follows a [`BREAK`].
    pub(crate) fn look_up(&mut self, model: &View, ids: &[u32]) {
        self.in_passes(model.order, ids, |pass, ids| {
            dispatch!(Level::new(), simd => run_pass(simd, pass, model, ids));
        });
    }

    /// `run` leaves the scores of some of the ids in the pass.
    #[inline(always)]
    fn in_passes(&mut self, order: usize, ids: &[u32], mut run: impl FnMut(&mut Pass, &[u32])) {
        self.probs.clear();
        self.lengths.clear();
        while self.probs.len() < ids.len() {
            // A pass starts early enough to have the context of the first id that it is for.
            let done = self.probs.len();
            let start = done.saturating_sub(order - 1);
            let ids = &ids[start..ids.len().min(start + PASS)];
            run(&mut self.pass, ids);
            self.probs.extend_from_slice(&self.pass.probs[done - start..ids.len()]);
            self.lengths.extend_from_slice(&self.pass.lengths[done - start..ids.len()]);
        }
    }
}

#[simd]
fn run_pass<S: Simd>(simd: S, pass: &mut Pass, model: &View, ids: &[u32]) {
    let model = *model;
    let mut count = pass.score_unigrams(&model, ids);
    if count <= AHEAD && model.order > 2 {
        pass.fetch_trigrams(&model, ids, count);
    }
    for order in 2..=model.order {
        if count == 0 {
            break;
        }
        pass.look_up(simd, &model, count, order as u8);
        if order < model.order {
            count = pass.extend(&model, ids, count, order);
        }
    }
}

impl Pass {
    /// Also lists the bigrams to look up, and returns how many there are.
    #[inline(always)]
    fn score_unigrams(&mut self, model: &View, ids: &[u32]) -> usize {
        let nothing = Unigram { prob: 0.0, backoff: NO_CONTEXT, route: Route::default() };
        let unigram = |id: u32| *model.unigrams.get(id as usize).unwrap_or(&nothing);
        self.lengths[..ids.len()].fill(1);
        if model.order == 1 {
            self.probs.iter_mut().zip(ids).for_each(|(prob, &id)| *prob = unigram(id).prob);
            return 0;
        }
        let mut last = unigram(ids[0]);
        self.probs[0] = last.prob;
        let (mut count, mut before_last) = (0, START_ID);
        for (position, &[last_id, id]) in (1..).zip(ids.array_windows()) {
            prefetch_index(model.unigrams, ids.get(position + AHEAD).map_or(0, |&id| id as usize));
            let unigram = unigram(id);
            self.probs[position] = model.back_off(unigram.prob, last.backoff);
            let table = model.table_index(last.route.shard(before_last), 2);
            self.probes[count] =
                Probe::new(model, table, (last_id, hash_of_word(last_id)), id, position as u32);
            count += usize::from((id != START_ID) & (id != BREAK) & is_context(last.backoff));
            (last, before_last) = (unigram, last_id);
        }
        count
    }

    /// A lone sentence has too few probes to hide an order's cache misses behind its own work. So
    /// the lines of all its trigrams, needed or not, are fetched along with those of its bigrams.
    #[inline(always)]
    fn fetch_trigrams(&self, model: &View, ids: &[u32], count: usize) {
        for probe in &self.probes[..count] {
            prefetch_index(model.file, probe.offset);
            let oldest = ids[(probe.position as usize).saturating_sub(2)];
            let table = &model.tables[probe.table as usize + 1];
            let address = table.address(model.circle.point(hash_of_point(probe.point), oldest));
            prefetch_index(model.file, table.offset(address.home));
        }
    }

    #[inline(always)]
    fn look_up<S: Simd>(&mut self, simd: S, model: &View, count: usize, order: u8) {
        self.probes[..AHEAD.min(count)]
            .iter()
            .for_each(|probe| prefetch_index(model.file, probe.offset));
        let mut unsure = 0;
        for number in 0..count.min(PASS) {
            prefetch_index(model.file, self.probes[number + AHEAD].offset);
            let probe = self.probes[number];
            let (table, line) =
                (&model.tables[probe.table as usize], window(model.file, probe.offset));
            let tagged = table.tagged(simd, line, probe.key);
            // Without a tag this is slot 0, so that nothing is read from the next line.
            let index = tagged.trailing_zeros() % 32;
            let is_found = (tagged != 0) & table.holds(line, index, probe.key);
            self.record(model, number, order, is_found, (table, line), (probe.home(table), index));
            self.chosen[unsure % PASS] = number as u16;
            unsure += usize::from(!is_found & ((tagged != 0) | table.overflows(line)));
        }

        for &number in &self.chosen[..unsure] {
            let probe = &self.probes[usize::from(number)];
            let last_slot = owned_slots(window(model.file, probe.offset)).end.saturating_sub(1);
            let lines_on = (last_slot / model.tables[probe.table as usize].slot(1, 0)) as usize;
            prefetch_index(model.file, probe.offset + 64 * lines_on);
            prefetch_index(model.file, probe.offset + 64 * lines_on.saturating_sub(1));
        }
        for index in 0..unsure {
            let number = usize::from(self.chosen[index]);
            let probe = self.probes[number];
            let table = &model.tables[probe.table as usize];
            if let Some(place) = table.search(simd, model.file, probe.home(table), probe.key) {
                self.record(
                    model,
                    number,
                    order,
                    true,
                    (table, window(model.file, table.offset(place.0))),
                    place,
                );
            }
        }
    }

    /// Notes what a probe found at a line and a slot in it, which mean nothing unless `is_found`.
    #[inline(always)]
    fn record(
        &mut self,
        model: &View,
        number: usize,
        order: u8,
        is_found: bool,
        (table, line): (&Table, &Window),
        place: (u32, u32),
    ) {
        let position = self.probes[number].position as usize % PASS;
        let prob = table.prob(line, place.1, model.floats);
        // An unlisted n-gram is written to a place that no one reads.
        let target = select_unpredictable(is_found & !prob.is_nan(), position, PASS);
        (self.probs[target], self.lengths[target]) = (prob, order);
        self.outcomes[number % PASS] = Outcome {
            slot: select_unpredictable(is_found, table.slot(place.0, place.1), NOT_FOUND),
            backoff_code: select_unpredictable(is_found, table.backoff_code(line, place.1), 0),
        };
    }

    /// Adds the back-off weights of the contexts that were found, which a longer match will
    /// overwrite. Lists the n-grams of the next order to look up, and returns how many there are.
    #[inline(always)]
    fn extend(&mut self, model: &View, ids: &[u32], count: usize, order: usize) -> usize {
        let (mut contexts, mut longer, mut after_context) = (0, 0, u32::MAX);
        for (number, (probe, outcome)) in
            self.probes[..count].iter().zip(&self.outcomes).enumerate()
        {
            self.chosen[longer % PASS] = number as u16;
            longer += usize::from((outcome.slot != NOT_FOUND) & (probe.position == after_context));
            self.contexts[contexts % PASS] = number as u16;
            contexts += usize::from(outcome.backoff_code != 0);
            after_context =
                select_unpredictable(outcome.backoff_code != 0, probe.position + 1, u32::MAX);
        }
        for &number in &self.contexts[..contexts] {
            let (probe, outcome) =
                (&self.probes[usize::from(number)], self.outcomes[usize::from(number)]);
            let backoff =
                model.tables[probe.table as usize].backoff(outcome.backoff_code, model.floats);
            let prob = &mut self.probs[probe.position as usize + 1];
            *prob = model.back_off(*prob, backoff);
        }
        for index in 0..longer {
            let number = usize::from(self.chosen[index]);
            let Probe { point, table, position, .. } = self.probes[number];
            let parent = (self.outcomes[number].slot, hash_of_point(point));
            self.probes[index] = Probe::new(
                model,
                table as usize + 1,
                parent,
                ids[position as usize - order],
                position,
            );
        }
        longer
    }
}

impl Probe {
    /// `parent` is as a key takes it, with its hash.
    #[inline(always)]
    fn new(model: &View, table_index: usize, parent: (u32, u64), word: u32, position: u32) -> Self {
        let (table, point) = (&model.tables[table_index], model.circle.point(parent.1, word));
        let address = table.address(point);
        let (key, offset) = (table.key(address, parent.0), table.offset(address.home));
        Self { point, key, offset, table: table_index as u32, position }
    }

    /// Its home among the table's lines.
    #[inline(always)]
    fn home(&self, table: &Table) -> u32 {
        ((self.offset - table.offset(0)) / 64) as u32
    }
}
