//! The third stage: from the sorted windows of a shard, the n-grams of every order.
//!
//! One sort is enough (Pibiri and Venturini 2019). Dropping the oldest word of each n-gram merges
//! neighbouring contexts, and a table of where each word was last seen finds the n-grams that
//! merge with them.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::TrainOptions;
use super::counts::{CountLevel, ShardCounts, Totals};
use super::sort::Sorter;
use super::windows::Layout;
use crate::lm::ngrams::packed::{Packed, Packing};
use crate::lm::{END_ID, Length, ModelProblem, START_ID, UNKNOWN_ID};
use crate::store::{Scratch, Tape};
use crate::{Result, Runtime, Unit};

/// Distinct ones in a shard. Their indices, and their slots in a table, are `u32`s.
const MOST_WINDOWS: usize = 3_000_000_000;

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
    /// For each sorted window, how many of its newest words come after any `<unk>`. Empty if
    /// `<unk>` is counted.
    known_words: Vec<u8>,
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

/// Counts some of the shards, given a tape for each that the plan has.
pub(super) fn count<R: Packed>(
    windows: Vec<Tape>,
    shards: Range<usize>,
    layout: &Layout,
    options: &TrainOptions,
    scratch: &Scratch,
    runtime: &Runtime,
) -> Result<ShardCounts> {
    let (plan, order, words) = (&layout.plan, layout.packing.words, layout.plan.word_count());
    let window_count = |tape: &Tape| layout.windows_on(tape) as u64;
    runtime.start("Counting", Some(windows.iter().map(window_count).sum()), Unit::Items("tokens"));
    let (bigrams, higher) =
        (scratch.shared_tapes(plan.blocks.len()), scratch.shared_tapes(windows.len()));
    let left_neighbours = Vec::from_iter((0..words).map(|_| AtomicU32::new(0)));
    let work = |worker: &mut Worker<R>, (shard, windows): (usize, Tape)| {
        let (block, tokens) = (plan.block_index(shard), window_count(&windows));
        let is_split = plan.blocks[block].is_split();
        worker.totals.orders.resize(order, Default::default());
        worker.last_seen.resize(words, 0);
        worker.sorter.run(windows, layout, &mut worker.occurrences)?;
        if worker.sorter.rows.len() > MOST_WINDOWS {
            return Err(ModelProblem::ShardTooLarge(MOST_WINDOWS).in_file("the input".as_ref()));
        }
        if options.skips_unknown() {
            worker.find_unknown_words(layout.packing);
        }
        worker.count_all_orders(layout.packing, is_split, options.length);

        let Worker { levels, spare, totals, .. } = worker;
        totals.largest_shard =
            totals.largest_shard.max(levels.iter().map(|level| level.len() as u64).sum());
        if !is_split {
            totals.orders[1].add_level(&levels[0]);
            for &word in &levels[0].words {
                left_neighbours[word as usize].fetch_add(1, Ordering::Relaxed);
            }
        }
        let mut tape = bigrams[block].lock().unwrap();
        levels[0].put(&mut tape, spare)?;
        tape.close()?;
        tape = higher[shard].lock().unwrap();
        for (level, counts) in levels[1..].iter().zip(&mut totals.orders[2..]) {
            counts.add_level(level);
            level.put(&mut tape, spare)?;
        }
        runtime.advance(tokens);
        tape.close()
    };
    let chosen = windows.into_iter().enumerate().filter(|(shard, _)| shards.contains(shard));
    let (workers, mut totals) = (runtime.unordered(chosen, work)?, Totals::new(order, 0));
    workers.iter().for_each(|worker| totals.add(&worker.totals));
    runtime.free(workers)?;
    totals.left_neighbours = left_neighbours.into_iter().map(AtomicU32::into_inner).collect();
    Ok(ShardCounts { bigrams: Tape::close_all(bigrams)?, higher: Tape::close_all(higher)?, totals })
}

/// The words as a level. It completes the totals of all shards, and uses their neighbours up.
pub(super) fn unigrams(
    word_counts: &[u64],
    totals: &mut Totals,
    options: &TrainOptions,
) -> CountLevel {
    let neighbours = std::mem::take(&mut totals.left_neighbours).into_iter().map(u64::from);
    let (mut raw, mut adjusted) = (word_counts.to_vec(), Vec::from_iter(neighbours));
    adjusted.resize(raw.len(), 0);
    raw[START_ID as usize] = 0;
    if options.length == Length::Direct {
        (raw[END_ID as usize], adjusted[END_ID as usize]) = (0, 0);
    }
    if options.skips_unknown() {
        (raw[UNKNOWN_ID as usize], adjusted[UNKNOWN_ID as usize]) = (0, 0);
    }
    let opens = (0..raw.len()).map(|word| (word == 0).into()).collect();
    let level = CountLevel { raw, adjusted, opens, ..CountLevel::default() };
    totals.orders[0].add_level(&level);
    level
}

impl<R: Packed> Worker<R> {
    /// Fills `known_words`.
    fn find_unknown_words(&mut self, packing: Packing) {
        self.known_words.clear();
        self.known_words.extend(self.sorter.rows.iter().map(|&row| {
            let is_unknown = |position| packing.word(row, position) == UNKNOWN_ID;
            // The token lies last in its window, and the words before it from the newest back.
            let in_context = (1..packing.words).fold(packing.words, |known, position| {
                select_unpredictable(is_unknown(position), packing.words - position, known)
            });
            select_unpredictable(is_unknown(0), 0, in_context as u8)
        }));
    }

    /// Fills `levels`.
    fn count_all_orders(&mut self, packing: Packing, is_split: bool, length: Length) {
        self.levels.resize_with(packing.words - 1, CountLevel::default);
        self.start_from_windows(packing);
        for order in (3..=packing.words).rev() {
            self.find_suffixes(order);
            if order == 3 && is_split {
                self.suffixes.clear();
                self.suffixes.extend(self.entries.iter().map(|entry| entry.last_word));
            } else if order > 3 {
                self.renumber_suffixes_without_padding(order - 1, packing);
            }
            self.fill_level(order, packing, length);
            std::mem::swap(&mut self.entries, &mut self.shorter);
        }
        self.suffixes.clear();
        self.suffixes.extend(self.entries.iter().map(|entry| entry.last_word));
        self.fill_level(2, packing, length);
        let bigrams = &mut self.levels[0];
        std::mem::swap(&mut bigrams.words, &mut bigrams.parents);
    }

    fn start_from_windows(&mut self, packing: Packing) {
        let words_in = |bits: usize| (bits as u32).div_ceil(packing.word_bits) as u8;
        let differing_words: Vec<u8> = (0..=packing.bits() as usize).map(words_in).collect();
        let rows = &self.sorter.rows;
        let mut before = rows.first().copied().unwrap_or_default();
        self.entries.clear();
        let entry = |((&row, &occurrences), index): ((&R, &u64), u32)| {
            let bits = row.differing_bits(std::mem::replace(&mut before, row));
            let shared = packing.words as u32 - u32::from(differing_words[bits as usize]);
            Entry {
                occurrences,
                row: index,
                last_word: packing.word(row, 0),
                extensions: 0,
                shared,
            }
        };
        self.entries.extend(rows.iter().zip(&self.occurrences).zip(0..).map(entry));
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
    fn fill_level(&mut self, order: usize, packing: Packing, length: Length) {
        let level = &mut self.levels[order - 2];
        level.resize(self.entries.len());
        let unpredicted = if length == Length::Direct { END_ID } else { START_ID };
        let mut real = 0;
        for (entry, &suffix) in self.entries.iter().zip(&self.suffixes) {
            let row = self.sorter.rows[entry.row as usize];
            let oldest = packing.word(row, packing.words + 1 - order);
            // Nothing can be seen to the left of `<s>`, so there the count stays as it is.
            let Entry { occurrences, extensions, .. } = *entry;
            let adjusted = select_unpredictable(oldest == START_ID, occurrences, extensions.into());
            let known_words = self.known_words.get(entry.row as usize);
            let is_known = known_words.is_none_or(|&known| usize::from(known) >= order);
            let counts = u64::from((entry.last_word != unpredicted) & is_known);
            level.words[real] = oldest;
            level.parents[real] = suffix;
            level.opens[real] = (entry.shared < order as u32 - 1).into();
            (level.raw[real], level.adjusted[real]) = (occurrences * counts, adjusted * counts);
            real += usize::from(order == 2 || !is_padded(row, order, packing));
        }
        level.resize(real);
    }
}

/// Whether the window's last `order` words, at least three, have `<s>` after their oldest.
#[inline(always)]
fn is_padded<R: Packed>(row: R, order: usize, packing: Packing) -> bool {
    packing.word(row, packing.words + 2 - order) == START_ID
}
