//! Links an ARPA file's n-grams into trees, from the top order down.
//!
//! Scoring needs every suffix and every prefix of an n-gram to be there, and needs to know which
//! n-grams are contexts. Files promise neither, so what is missing is added as a gap. A suffix is in
//! the same shard. A prefix is elsewhere, so it is posted there, to be dealt with at the next order.

use std::sync::Mutex;

use super::entry;
use super::read::Import;
use crate::lm::row::{Packing, Row};
use crate::lm::shard::{GAP, NO_CONTEXT, is_context};
use crate::store::{Scatter, Tape};
use crate::text::MISSING;
use crate::{Problem, Result, Runtime, Unit};

pub(super) struct Closed {
    /// For each order from 2 up and each shard: its words, parents and weights. Bigrams are in the
    /// first shard of their block.
    pub(super) levels: Vec<Vec<Tape>>,
    pub(super) listed: Vec<u64>,
    pub(super) gaps: Vec<u64>,
}

/// The n-grams of one order in one shard, found by their rows.
#[derive(Default)]
struct Set<R> {
    rows: Vec<R>,
    weights: Vec<[f32; 2]>,
    /// Indices by hash, with linear probing.
    index: Vec<u32>,
}

#[derive(Default)]
struct Worker<R> {
    set: Set<R>,
    rows: Vec<R>,
    weights: Vec<[f32; 2]>,
    words: Vec<u32>,
    parents: Vec<u32>,
    shards: Vec<u16>,
    scatter: Scatter,
    listed: u64,
    gaps: u64,
}

/// The tapes of one order's step, each by shard.
struct Step<'a> {
    import: &'a Import<'a>,
    packing: Packing,
    /// Takes the n-grams of this order once they are complete, and turns into a level at the next.
    complete: Vec<Mutex<Tape>>,
    /// Has the complete n-grams of the order above, and is left with their level.
    above: Vec<Mutex<Tape>>,
    /// Takes the prefixes of this order's n-grams.
    prefixes: Vec<Mutex<Tape>>,
    unigrams: Mutex<&'a mut [[f32; 2]]>,
}

pub(super) fn close<R: Row>(
    mut read: Vec<Vec<Tape>>,
    unigrams: &mut [[f32; 2]],
    import: &Import,
    runtime: &Runtime,
) -> Result<Closed> {
    let (top, shard_count) = (read.len() + 1, import.plan.shard_count());
    runtime.start("Linking", Some((read.len() * shard_count) as u64), Unit::Items("shards"));
    let mut closed = Closed { levels: Vec::new(), listed: Vec::new(), gaps: Vec::new() };
    let (mut above, mut prefixes) =
        (Vec::new(), Tape::close_all(import.scratch.shared_tapes(shard_count))?);
    while let Some(listed) = read.pop() {
        let order = read.len() + 2;
        let step = Step {
            import,
            packing: import.packing(order),
            complete: import.scratch.shared_tapes(shard_count),
            above,
            prefixes: import.scratch.shared_tapes(shard_count),
            unigrams: Mutex::new(unigrams),
        };
        let tasks = listed.into_iter().zip(prefixes).enumerate();
        let workers =
            runtime.unordered(tasks, |worker: &mut Worker<R>, (shard, (listed, prefixes))| {
                runtime.advance(1);
                worker.run(&step, shard, listed, prefixes, order == top)
            })?;
        closed.listed.insert(0, workers.iter().map(|worker| worker.listed).sum());
        closed.gaps.insert(0, workers.iter().map(|worker| worker.gaps).sum());
        if order < top {
            closed.levels.insert(0, Tape::close_all(step.above)?);
        }
        (above, prefixes) = (step.complete, Tape::close_all(step.prefixes)?);
    }
    if top > 1 {
        closed.levels.insert(0, Tape::close_all(above)?);
    }
    Ok(closed)
}

impl<R: Row> Worker<R> {
    fn run(
        &mut self,
        step: &Step,
        shard: usize,
        listed: Tape,
        prefixes: Tape,
        is_top: bool,
    ) -> Result<()> {
        let (packing, block) = (step.packing, step.import.plan.block_of(shard).shards());
        let is_bigram = packing.words == 2;
        if is_bigram && shard != block.start {
            return Ok(());
        }
        self.load(step, listed, is_top)?;
        let listed = self.set.rows.len();
        self.mark_contexts(prefixes, packing)?;
        if !is_top {
            let mut children = if is_bigram { block } else { shard..shard + 1 };
            children
                .try_for_each(|child| self.link(step, &mut step.above[child].lock().unwrap()))?;
        }
        self.listed += listed as u64;
        self.gaps += (self.set.rows.len() - listed) as u64;

        let mut tape = step.complete[shard].lock().unwrap();
        if is_bigram {
            self.finish_bigrams(step, &mut tape)?;
        } else {
            self.post_prefixes(step)?;
            tape.put_plain(&self.set.rows)?;
            tape.put_plain(&self.set.weights)?;
        }
        tape.close()
    }

    fn load(&mut self, step: &Step, listed: Tape, is_top: bool) -> Result<()> {
        let (set, mut conflict) = (&mut self.set, None);
        set.reset(entry::count(&listed, step.packing));
        entry::read(&listed, step.packing, |row, [prob, backoff]| {
            let weights = [prob, if is_top { NO_CONTEXT } else { backoff }];
            let index = set.find_or_add(row, weights);
            if set.weights[index] != weights {
                conflict = Some(row);
            }
        })?;
        let Some(row) = conflict else { return Ok(()) };
        let word = |position| {
            step.import.vocabulary.word(step.packing.word(row, position)).unwrap_or_default()
        };
        let words: Vec<_> =
            (0..step.packing.words).rev().map(word).map(String::from_utf8_lossy).collect();
        Err(Problem::ArpaDuplicate(words.join(" ")).in_file(step.import.path))
    }

    fn mark_contexts(&mut self, prefixes: Tape, packing: Packing) -> Result<()> {
        let (set, missing) = (&mut self.set, &mut self.rows);
        missing.clear();
        let count = (prefixes.len() / packing.bytes() as u64) as usize;
        packing.read(&mut prefixes.reader(), count, 0, |row, _| match set.find(row) {
            Ok(index) => mark_context(&mut set.weights[index], true),
            Err(_) => missing.push(row),
        })?;
        // Prefixes arrive in the order in which threads sent them, which must not show.
        missing.sort_unstable();
        for &row in &*missing {
            set.find_or_add(row, [GAP, 0.0]);
        }
        Ok(())
    }

    /// Turns the complete n-grams of the order above into a level, whose parents are in the set.
    fn link(&mut self, step: &Step, tape: &mut Tape) -> Result<()> {
        let mut reader = tape.reader();
        reader.get_plain(&mut self.rows)?;
        reader.get_plain(&mut self.weights)?;
        let suffix_mask = R::mask(step.packing.bits());
        self.words.clear();
        self.words.extend(self.rows.iter().map(|&row| step.packing.word(row, step.packing.words)));
        self.parents.clear();
        self.parents.extend(self.rows.iter().zip(&self.weights).map(|(row, &[_, backoff])| {
            let parent = self.set.find_or_add(row.and(suffix_mask), [GAP, NO_CONTEXT]);
            mark_context(&mut self.set.weights[parent], is_context(backoff));
            parent as u32
        }));
        *tape = step.import.scratch.tape();
        put_level(&self.words, &self.parents, &self.weights, tape)?;
        tape.close()
    }

    fn post_prefixes(&mut self, step: &Step) -> Result<()> {
        self.rows.clear();
        self.rows.extend(self.set.rows.iter().map(|&row| step.packing.pop(row)));
        self.rows.dedup();
        let import = step.import;
        let layout = (import.packing(step.packing.words - 1), import.routes, step.prefixes.len());
        entry::scatter(&self.rows, None, layout, &mut self.shards, &mut self.scatter);
        self.scatter
            .groups()
            .try_for_each(|(shard, bytes)| step.prefixes[shard].lock().unwrap().write(bytes))
    }

    fn finish_bigrams(&mut self, step: &Step, tape: &mut Tape) -> Result<()> {
        for (position, column) in [&mut self.words, &mut self.parents].into_iter().enumerate() {
            column.clear();
            column.extend(self.set.rows.iter().map(|&row| step.packing.word(row, position)));
        }
        let mut unigrams = step.unigrams.lock().unwrap();
        for ((&first, &last), &[_, backoff]) in
            self.parents.iter().zip(&self.words).zip(&self.set.weights)
        {
            mark_context(&mut unigrams[first as usize], true);
            mark_context(&mut unigrams[last as usize], is_context(backoff));
        }
        drop(unigrams);
        put_level(&self.words, &self.parents, &self.set.weights, tape)
    }
}

fn put_level(words: &[u32], parents: &[u32], weights: &[[f32; 2]], tape: &mut Tape) -> Result<()> {
    tape.put_packed(words)?;
    tape.put_packed(parents)?;
    tape.put_plain(weights)
}

/// Adding zero turns [`NO_CONTEXT`] into a weight of 0, and changes no other.
#[inline(always)]
fn mark_context([_, backoff]: &mut [f32; 2], is_context: bool) {
    *backoff += std::hint::select_unpredictable(is_context, 0.0, NO_CONTEXT);
}

impl<R: Row> Set<R> {
    fn reset(&mut self, capacity: usize) {
        self.rows.clear();
        self.weights.clear();
        self.reindex(capacity);
    }

    fn reindex(&mut self, capacity: usize) {
        self.index.clear();
        self.index.resize((3 * capacity + 16).next_power_of_two(), MISSING);
        for index in 0..self.rows.len() {
            if let Err(place) = self.find(self.rows[index]) {
                self.index[place] = index as u32;
            }
        }
    }

    /// The row's index, or else the free place where it belongs.
    #[inline(always)]
    fn find(&self, row: R) -> Result<usize, usize> {
        let mask = self.index.len() - 1;
        let mut place = row.hash() as usize & mask;
        while let Some(&other) = self.rows.get(self.index[place] as usize) {
            if other == row {
                return Ok(self.index[place] as usize);
            }
            place = (place + 1) & mask;
        }
        Err(place)
    }

    #[inline(always)]
    fn find_or_add(&mut self, row: R, weights: [f32; 2]) -> usize {
        self.find(row).unwrap_or_else(|place| {
            self.index[place] = self.rows.len() as u32;
            self.rows.push(row);
            self.weights.push(weights);
            if 2 * self.rows.len() > self.index.len() {
                self.reindex(self.rows.len());
            }
            self.rows.len() - 1
        })
    }
}
