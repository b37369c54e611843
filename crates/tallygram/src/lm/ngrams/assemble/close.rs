//! Links n-grams into trees, from the top order down.
//!
//! Scoring needs every suffix and every prefix of an n-gram to be there, and needs to know which
//! n-grams are contexts. Sources promise neither, so what is missing is added. A suffix is in the
//! same shard. A prefix is elsewhere, so it is posted there, to be dealt with at the next order.

use std::sync::Mutex;

use super::{Assembly, Backoffs, Grouped, ListedMass, Weights, linear};
use crate::lm::ngrams::packed::{Packed, Packing};
use crate::lm::ngrams::packed_set::PackedSet;
use crate::lm::ngrams::shard::{GAP, NO_CONTEXT, is_context};
use crate::store::Tape;
use crate::{Result, Runtime, Unit};

#[derive(Default)]
pub(super) struct Closed {
    /// For each order from 2 up and each shard: its words, parents and weights. Bigrams are in the
    /// first shard of their block.
    pub(super) levels: Vec<Vec<Tape>>,
    pub(super) listed: Vec<u64>,
    pub(super) gaps: Vec<u64>,
}

#[derive(Default)]
struct Worker<R> {
    /// The n-grams of one order in one shard.
    ngrams: PackedSet<R>,
    weights: Vec<Weights>,
    /// When normalising, each one's probability after the shorter context.
    shorter: Vec<f32>,
    /// Their prefixes, with what is to be added to the back-off weight of each.
    contexts: PackedSet<R>,
    backoffs: Vec<f32>,
    masses: Vec<ListedMass>,
    spare_rows: Vec<R>,
    spare_weights: Vec<Weights>,
    words: Vec<u32>,
    parents: Vec<u32>,
    grouped: Grouped,
    listed: u64,
    gaps: u64,
}

/// The tapes of one order's step, each by shard.
struct Step<'a> {
    assembly: &'a Assembly,
    backoffs: Backoffs<'a>,
    packing: Packing,
    /// Takes the n-grams of this order once they are complete, and turns into a level at the next.
    complete: Vec<Mutex<Tape>>,
    /// Has the complete n-grams of the order above, and is left with their level.
    above: Vec<Mutex<Tape>>,
    /// Takes the prefixes of this order's n-grams.
    prefixes: Vec<Mutex<Tape>>,
    unigrams: Mutex<&'a mut [Weights]>,
}

pub(super) fn close<R: Packed>(
    mut collected: Vec<Vec<Tape>>,
    unigrams: &mut [Weights],
    backoffs: Backoffs,
    assembly: &Assembly,
    runtime: &Runtime,
) -> Result<Closed> {
    let shard_count = assembly.plan.shard_count();
    let tapes = || assembly.budget.scratch.shared_tapes(shard_count);
    runtime.start("Linking", Some((collected.len() * shard_count) as u64), Unit::Items("shards"));
    let (mut closed, mut above, mut prefixes) =
        (Closed::default(), Vec::new(), Tape::close_all(tapes())?);
    while let Some(listed) = collected.pop() {
        let packing = assembly.packing(collected.len() + 2);
        let unigrams = Mutex::new(&mut *unigrams);
        let (complete, sent) = (tapes(), tapes());
        let step = Step { assembly, backoffs, packing, complete, above, prefixes: sent, unigrams };
        let tasks = listed.into_iter().zip(prefixes).enumerate();
        let workers =
            runtime.unordered(tasks, |worker: &mut Worker<R>, (shard, (listed, prefixes))| {
                runtime.advance(1);
                worker.run(&step, shard, listed, prefixes)
            })?;
        closed.listed.insert(0, workers.iter().map(|worker| worker.listed).sum());
        closed.gaps.insert(0, workers.iter().map(|worker| worker.gaps).sum());
        if packing.words < assembly.order {
            closed.levels.insert(0, Tape::close_all(step.above)?);
        }
        (above, prefixes) = (step.complete, Tape::close_all(step.prefixes)?);
    }
    if assembly.order > 1 {
        closed.levels.insert(0, Tape::close_all(above)?);
    }
    Ok(closed)
}

impl<R: Packed> Worker<R> {
    fn run(&mut self, step: &Step, shard: usize, listed: Tape, prefixes: Tape) -> Result<()> {
        let block = step.assembly.plan.block_of(shard).shards();
        let is_bigram = step.packing.words == 2;
        if is_bigram && shard != block.start {
            return Ok(());
        }
        self.load(step, listed)?;
        let mut listed = self.weights.len();
        self.receive_prefixes(prefixes, step.packing)?;
        if step.packing.words < step.assembly.order {
            let mut children = if is_bigram { block } else { shard..shard + 1 };
            children
                .try_for_each(|child| self.link(step, &mut step.above[child].lock().unwrap()))?;
        }
        if let Backoffs::Normalizing(Some(source)) = step.backoffs {
            for (&row, weights) in self.ngrams.rows.iter().zip(&mut self.weights).skip(listed) {
                let words = Vec::from_iter(step.words_of(row));
                weights[0] = source.prob_of(&words);
                self.shorter.push(source.prob_of(&words[1..]));
            }
            listed = self.weights.len();
        }
        self.listed += listed as u64;
        self.gaps += (self.weights.len() - listed) as u64;

        self.find_prefixes(step);
        let mut tape = step.complete[shard].lock().unwrap();
        if is_bigram {
            self.finish_bigrams(step, &mut tape)?;
        } else {
            self.post_prefixes(step)?;
            tape.put_plain(&self.ngrams.rows)?;
            tape.put_plain(&self.weights)?;
        }
        tape.close()
    }

    fn load(&mut self, step: &Step, listed: Tape) -> Result<()> {
        let Self { ngrams, weights, shorter, .. } = self;
        let count = step.assembly.ngrams_on(step.packing.words, &listed) as usize;
        ngrams.reset(count);
        weights.clear();
        // Of an n-gram that comes twice, the first counts, as in KenLM.
        step.packing.read(&mut listed.reader(), count, size_of::<Weights>(), |row, bytes| {
            ngrams.find_or_add(row, weights, bytemuck::pod_read_unaligned(bytes));
        })?;
        let is_given = matches!(step.backoffs, Backoffs::Given);
        shorter.clear();
        if !is_given || step.packing.words == step.assembly.order {
            shorter.extend(
                weights.iter_mut().map(|[_, second]| std::mem::replace(second, NO_CONTEXT)),
            );
        }
        Ok(())
    }

    fn receive_prefixes(&mut self, prefixes: Tape, packing: Packing) -> Result<()> {
        let Self { ngrams, weights, spare_rows: missing, .. } = self;
        missing.clear();
        let count = (prefixes.len() / (packing.bytes() + size_of::<f32>()) as u64) as usize;
        let receive =
            |ngrams: &PackedSet<R>, weights: &mut [Weights], missing: &mut Vec<R>, only_from| {
                packing.read(&mut prefixes.reader(), count, size_of::<f32>(), |row, bytes| {
                    match ngrams.find(row) {
                        Ok(index) if index >= only_from => {
                            weights[index][1] += bytemuck::pod_read_unaligned::<f32>(bytes)
                        }
                        Ok(_) => {}
                        Err(_) => missing.push(row),
                    }
                })
            };
        receive(ngrams, weights, missing, 0)?;
        if missing.is_empty() {
            return Ok(());
        }
        // Prefixes arrive in the order in which threads sent them, which must not show.
        missing.sort_unstable();
        let first_gap = weights.len();
        missing.iter().for_each(|&row| _ = ngrams.find_or_add(row, weights, [GAP, NO_CONTEXT]));
        receive(ngrams, weights, missing, first_gap)
    }

    /// Turns the complete n-grams of the order above into a level, whose parents are in this one.
    fn link(&mut self, step: &Step, tape: &mut Tape) -> Result<()> {
        let Self { ngrams, weights, words, parents, .. } = self;
        let (rows, weights_above) = (&mut self.spare_rows, &mut self.spare_weights);
        let mut reader = tape.reader();
        reader.get_plain(rows)?;
        reader.get_plain(weights_above)?;
        let suffix_mask = R::mask(step.packing.bits());
        words.clear();
        words.extend(rows.iter().map(|&row| step.packing.word(row, step.packing.words)));
        parents.clear();
        parents.extend(rows.iter().zip(&*weights_above).map(|(row, &[_, backoff])| {
            let parent = ngrams.find_or_add(row.and(suffix_mask), weights, [GAP, NO_CONTEXT]);
            mark_context(&mut weights[parent], is_context(backoff));
            parent as u32
        }));
        tape.clear();
        put_level(words, parents, weights_above, tape)?;
        tape.close()
    }

    /// Fills `contexts.rows` and `backoffs`.
    fn find_prefixes(&mut self, step: &Step) {
        let Self { ngrams, weights, shorter, contexts, backoffs, masses, .. } = self;
        let prefixes = ngrams.rows.iter().map(|&row| step.packing.pop(row));
        backoffs.clear();
        if let Backoffs::Given = step.backoffs {
            // A weight of 0 only marks a context, so it does no harm to send one twice.
            contexts.rows.clear();
            contexts.rows.extend(prefixes);
            contexts.rows.dedup();
            return backoffs.resize(contexts.rows.len(), 0.0);
        }
        contexts.reset(weights.len());
        masses.clear();
        for ((prefix, &[prob, _]), &shorter) in prefixes.zip(&*weights).zip(&*shorter) {
            let context = contexts.find_or_add(prefix, masses, ListedMass::default());
            masses[context].own += linear(prob);
            masses[context].shorter += linear(shorter);
        }
        backoffs.extend(masses.iter().zip(&contexts.rows).map(
            |(mass, &context)| match step.backoffs {
                // Nothing that matters was removed, and the old weight is more exact than a new one.
                Backoffs::Normalizing(Some(source)) if mass.is_all_but_rounding() => {
                    source.backoff_of(&Vec::from_iter(step.words_of(context).skip(1)))
                }
                _ => libm::log10(mass.backoff()) as f32,
            },
        ));
    }

    fn post_prefixes(&mut self, step: &Step) -> Result<()> {
        let (rows, packing) = (&self.contexts.rows, step.assembly.packing(step.packing.words - 1));
        let context = |index: usize| (packing.word(rows[index], 1), packing.word(rows[index], 2));
        step.assembly.scatter(packing, &self.backoffs, context, |at| rows[at], &mut self.grouped);
        let mut groups = self.grouped.scatter.groups();
        groups.try_for_each(|(shard, bytes)| step.prefixes[shard].lock().unwrap().write(bytes))
    }

    fn finish_bigrams(&mut self, step: &Step, tape: &mut Tape) -> Result<()> {
        for (position, column) in [&mut self.words, &mut self.parents].into_iter().enumerate() {
            column.clear();
            column.extend(self.ngrams.rows.iter().map(|&row| step.packing.word(row, position)));
        }
        let mut unigrams = step.unigrams.lock().unwrap();
        for (first, backoff) in self.contexts.rows.iter().zip(&self.backoffs) {
            unigrams[first.low() as usize][1] += backoff;
        }
        for (&last, &[_, backoff]) in self.words.iter().zip(&self.weights) {
            mark_context(&mut unigrams[last as usize], is_context(backoff));
        }
        drop(unigrams);
        put_level(&self.words, &self.parents, &self.weights, tape)
    }
}

impl Step<'_> {
    /// Oldest first.
    fn words_of<R: Packed>(&self, row: R) -> impl Iterator<Item = u32> {
        (0..self.packing.words).rev().map(move |position| self.packing.word(row, position))
    }
}

fn put_level(words: &[u32], parents: &[u32], weights: &[Weights], tape: &mut Tape) -> Result<()> {
    tape.put_packed(words)?;
    tape.put_packed(parents)?;
    tape.put_plain(weights)
}

/// Adding zero turns [`NO_CONTEXT`] into a weight of 0, and changes no other.
#[inline(always)]
fn mark_context([_, backoff]: &mut Weights, is_context: bool) {
    *backoff += std::hint::select_unpredictable(is_context, 0.0, NO_CONTEXT);
}
