//! The third stage: from the sorted windows of a shard, the n-grams of every order.
//!
//! One sort is enough (Pibiri and Venturini 2019). Dropping the oldest word of each n-gram merges
//! neighbouring contexts, and a table of where each word was last seen finds the n-grams that
//! merge with them.

use std::hint::select_unpredictable;

use super::TrainOptions;
use super::counts::{CountLevel, Counted, OPENS_CONTEXT, PRUNED, Totals};
use super::pairs;
use super::sort::Sorter;
use crate::lm::START_ID;
use crate::lm::plan::Plan;
use crate::lm::row::{Packing, Row};
use crate::lm::sentences::MARKERS;
use crate::store::{Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// An n-gram of the order that is being worked on. Its context may be padded.
#[derive(Clone, Copy, Default)]
struct Entry {
    occurrences: u64,
    /// A sorted window that ends with it.
    row: u32,
    last_word: u32,
    /// How many distinct words are seen before it.
    extensions: u32,
    /// How many of the newest words of its context it shares with the entry before it.
    shared: u32,
}

#[derive(Default)]
struct Worker<R> {
    sorter: Sorter<R>,
    occurrences: Vec<u64>,
    entries: Vec<Entry>,
    shorter: Vec<Entry>,
    /// For each entry, its suffix among `shorter`.
    suffixes: Vec<u32>,
    /// For each word, `stamp` plus the index of the latest shorter entry that ends in it.
    last_seen: Vec<u32>,
    stamp: u32,
    /// From order 2 up.
    levels: Vec<CountLevel>,
    spare: Vec<u32>,
    totals: Totals,
}

pub(super) fn count<R: Row>(
    windows: Vec<Tape>,
    plan: &Plan,
    packing: Packing,
    word_counts: &[u64],
    options: &TrainOptions,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<Counted> {
    let order = options.order;
    let window_count = |tape: &Tape| tape.len() / packing.bytes() as u64;
    runtime.start("Counting", Some(windows.iter().map(window_count).sum()), Unit::Items("tokens"));
    let (bigrams, higher) =
        (scratch.shared_tapes(plan.blocks.len()), scratch.shared_tapes(windows.len()));
    let work = |worker: &mut Worker<R>, (shard, windows): (usize, Tape)| {
        let (block, tokens) = (plan.block_index(shard), window_count(&windows));
        let is_split = plan.blocks[block].is_split();
        worker.totals.make_room(order, word_counts.len());
        worker.last_seen.resize(word_counts.len(), 0);
        worker.sorter.run(windows, packing, &mut worker.occurrences)?;
        worker.count_all_orders(packing, is_split, options);

        let Worker { levels, entries, spare, totals, .. } = worker;
        totals.largest_shard =
            totals.largest_shard.max(levels.iter().map(|level| level.len() as u64).sum());
        let mut tape = bigrams[block].lock().unwrap();
        if is_split {
            let occurrences: Vec<_> = entries.iter().map(|entry| entry.occurrences).collect();
            pairs::put_share(&levels[0], &occurrences, &mut tape, spare)?;
        } else {
            totals.add_bigrams(&levels[0]);
            levels[0].put(&mut tape, spare)?;
        }
        tape.close()?;
        tape = higher[shard].lock().unwrap();
        for (level, tally) in levels[1..].iter().zip(&mut totals.orders[2..]) {
            tally.add_level(level);
            level.put(&mut tape, spare)?;
        }
        runtime.advance(tokens);
        tape.close()
    };
    let workers = runtime.unordered(windows.into_iter().enumerate(), work)?;

    let mut totals = Totals::default();
    totals.make_room(order, word_counts.len());
    workers.into_iter().for_each(|worker| totals.add(&worker.totals));
    let mut bigrams = Tape::close_all(bigrams)?;
    pairs::merge_shares(&mut bigrams, plan, options, &mut totals, scratch, runtime)?;
    let unigrams = unigrams(word_counts, std::mem::take(&mut totals.left_neighbours), options);
    totals.orders[0].add_level(&unigrams);
    Ok(Counted { unigrams, bigrams, higher: Tape::close_all(higher)?, totals })
}

fn unigrams(word_counts: &[u64], left_neighbours: Vec<u32>, options: &TrainOptions) -> CountLevel {
    let mut counts = match options.order {
        1 => word_counts.to_vec(),
        _ => left_neighbours.into_iter().map(u64::from).collect(),
    };
    counts[START_ID as usize] = 0;
    let threshold = options.prune_threshold(1);
    let is_pruned =
        |word: usize| word >= MARKERS.len() && threshold > 0 && word_counts[word] <= threshold;
    let mut flags: Vec<_> =
        (0..counts.len()).map(|word| if is_pruned(word) { PRUNED } else { 0 }).collect();
    flags[0] |= OPENS_CONTEXT;
    CountLevel { counts, flags, ..CountLevel::default() }
}

impl<R: Row> Worker<R> {
    /// Fills `levels`, and leaves the bigrams in `entries`.
    fn count_all_orders(&mut self, packing: Packing, is_split: bool, options: &TrainOptions) {
        self.levels.resize_with(options.order - 1, CountLevel::default);
        self.start_from_windows(packing);
        for order in (3..=options.order).rev() {
            self.find_suffixes(order);
            if order == 3 && is_split {
                self.suffixes
                    .iter_mut()
                    .zip(&self.entries)
                    .for_each(|(suffix, entry)| *suffix = entry.last_word);
            } else if order > 3 {
                self.renumber_suffixes_without_padding(order - 1, packing);
            }
            self.fill_level(order, packing, options);
            std::mem::swap(&mut self.entries, &mut self.shorter);
        }
        self.suffixes.clear();
        self.suffixes.extend(self.entries.iter().map(|entry| entry.last_word));
        self.fill_level(2, packing, options);
        let bigrams = &mut self.levels[0];
        std::mem::swap(&mut bigrams.words, &mut bigrams.parents);
    }

    fn start_from_windows(&mut self, packing: Packing) {
        let words_in = |bits: usize| (bits as u32).div_ceil(packing.word_bits) as u8;
        let differing_words: Vec<u8> = (0..=packing.bits() as usize).map(words_in).collect();
        let rows = &self.sorter.rows;
        let mut before = rows.first().copied().unwrap_or_default();
        self.entries.clear();
        self.entries.extend(rows.iter().zip(&self.occurrences).zip(0..).map(
            |((&row, &occurrences), index)| {
                let differing = differing_words
                    [row.differing_bits(std::mem::replace(&mut before, row)) as usize];
                let shared = packing.words as u32 - u32::from(differing);
                Entry {
                    occurrences,
                    row: index,
                    last_word: packing.word(row, 0),
                    extensions: 0,
                    shared,
                }
            },
        ));
        if let Some(first) = self.entries.first_mut() {
            first.shared = 0;
        }
    }

    /// Fills `shorter` and `suffixes` from the entries of `order`.
    fn find_suffixes(&mut self, order: usize) {
        let Self { entries, shorter, suffixes, last_seen, stamp, .. } = self;
        if *stamp == 0 || stamp.checked_add(entries.len() as u32).is_none() {
            last_seen.fill(0);
            *stamp = 1;
        }
        shorter.resize(entries.len(), Entry::default());
        suffixes.resize(entries.len(), 0);
        let (base, context_length) = (*stamp, order as u32 - 2);
        let (mut next, mut context_start) = (base, base);
        // Nothing here branches on the data, which is as good as random.
        for (entry, suffix) in entries.iter().zip(suffixes) {
            context_start =
                select_unpredictable(entry.shared < context_length, next, context_start);
            let seen = &mut last_seen[entry.last_word as usize];
            let is_new = *seen < context_start;
            *seen = select_unpredictable(is_new, next, *seen);
            *suffix = *seen - base;
            shorter[(next - base) as usize] = Entry { occurrences: 0, extensions: 0, ..*entry };
            next += u32::from(is_new);
            let merged = &mut shorter[*suffix as usize];
            merged.occurrences += entry.occurrences;
            merged.extensions += 1;
        }
        shorter.truncate((next - base) as usize);
        *stamp = next;
    }

    fn renumber_suffixes_without_padding(&mut self, order: usize, packing: Packing) {
        let mut real = 0;
        self.spare.clear();
        self.spare.extend(self.shorter.iter().map(|entry| {
            let index = real;
            real += u32::from(!is_padded(self.sorter.rows[entry.row as usize], order, packing));
            index
        }));
        self.suffixes.iter_mut().for_each(|suffix| *suffix = self.spare[*suffix as usize]);
    }

    /// Writes the entries that are real n-grams.
    fn fill_level(&mut self, order: usize, packing: Packing, options: &TrainOptions) {
        let level = &mut self.levels[order - 2];
        level.resize(self.entries.len());
        let (threshold, is_top) = (options.prune_threshold(order), order == packing.words);
        let mut real = 0;
        for (entry, &suffix) in self.entries.iter().zip(&self.suffixes) {
            let row = self.sorter.rows[entry.row as usize];
            let oldest = packing.word(row, packing.words + 1 - order);
            // Nothing can be seen to the left of `<s>`, so there the count stays as it is.
            let is_raw = is_top | (oldest == START_ID);
            level.words[real] = oldest;
            level.parents[real] = suffix;
            level.counts[real] =
                select_unpredictable(is_raw, entry.occurrences, entry.extensions.into());
            level.flags[real] = OPENS_CONTEXT * u32::from(entry.shared < order as u32 - 1)
                + PRUNED * u32::from(entry.occurrences <= threshold);
            real += usize::from(order == 2 || !is_padded(row, order, packing));
        }
        level.resize(real);
    }
}

/// Whether the window's last `order` words, at least three, have `<s>` after their oldest.
#[inline(always)]
fn is_padded<R: Row>(row: R, order: usize, packing: Packing) -> bool {
    packing.word(row, packing.words + 2 - order) == START_ID
}
