//! Guess the links, count them, and guess again.

use std::ops::Range;
use std::sync::Mutex;

use super::counts::{LinkCounts, Pending};
use super::pair::Workspace;
use super::words::{EDGE, Traits, traits_of};
use super::{Estimate, Evidence, Guess, Hmm, JumpCounts, TUNED, Words, prior_share};
use crate::align::classic::{Corpus, Occurrences, OneWay, Positions, Settings, Shortlist};
use crate::align::{MStep, Pairs, SIDES, SOURCE, TARGET, parallel};
use crate::ragged::Ragged;
use crate::{Result, Runtime, Unit};

/// Jumps have few parameters, and are counted in at most so many pairs, evenly spread.
const JUMP_PAIRS: usize = 40_000;

struct Trainer<'a> {
    pairs: &'a Pairs,
    /// For each side, those of the words as the pairs spell them.
    traits: [Vec<Traits>; 2],
    /// Runs of pairs, each with the latest guesses for them.
    tasks: Vec<(Range<usize>, Ragged<Guess>)>,
    counts: LinkCounts,
    runtime: &'a Runtime,
}

#[derive(Default)]
struct Worker {
    workspace: Workspace,
    pending: Pending,
    guesses: Vec<Guess>,
    task_guesses: Ragged<Guess>,
    contexts: [Vec<u16>; 2],
    trail: Vec<(usize, f32)>,
}

impl Hmm {
    pub(in crate::align) fn train(
        pairs: &Pairs,
        iterations: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let words = parallel::each_side(runtime, |side| {
            Words::of(pairs, side).map_err(|problem| problem.in_file(pairs.name()))
        })?;
        let mut evidence = Evidence { words, links: Ragged::default(), jumps: Default::default() };
        let mut trainer = Trainer {
            pairs,
            traits: traits_of(&evidence.words, pairs, runtime)?,
            tasks: pairs.tasks().into_iter().map(|task| (task, Ragged::default())).collect(),
            counts: LinkCounts::default(),
            runtime,
        };
        let shortlists = trainer.shortlists(&evidence.words)?;
        runtime.start(
            "Training",
            Some((pairs.len() as u64).saturating_mul(iterations as u64 + 1)),
            Unit::Items("pairs"),
        );
        // The first guesses are too rough for any word to have jumps of its own.
        trainer.recount(&mut evidence, false, |pair, _, _, guesses| {
            first_guesses(pairs, pair, &shortlists, guesses);
            Ok(())
        })?;
        drop(shortlists);
        for _ in 0..iterations {
            let estimate = Estimate::of(&evidence, runtime)?;
            trainer.recount(&mut evidence, true, |_, workspace, own, guesses| {
                workspace.infer(&estimate, own, runtime)?;
                workspace.agreed(guesses);
                Ok(())
            })?;
        }
        drop(trainer);
        Self::new(evidence, runtime)
    }
}

impl Trainer<'_> {
    /// For each direction and generated token, its best links under a diagonal model of prefixes.
    fn shortlists(&self, words: &[Words; 2]) -> Result<[Vec<Shortlist>; 2]> {
        let (level, iterations) = (1, if prior_share(words) < 1.0 { 5 } else { 2 });
        let prefixes = parallel::each_side(self.runtime, |side| {
            let traits = &self.traits[side];
            Ok(self.pairs.sentences[side].map(|word| traits[word as usize].classes[level]))
        })?;
        let settings = Settings {
            step: MStep::Variational,
            alpha: 0.1,
            as_fast_align: true,
            positions: Positions::DIAGONAL,
            fits_tension: false,
        };
        let of = |given: usize| {
            let sizes = [given, 1 - given].map(|side| words[side].classes(level));
            let occurrences =
                Occurrences::of(Corpus::of(&prefixes, given), sizes[1], self.runtime)?;
            OneWay::train(&occurrences, sizes, settings, iterations, self.runtime)?
                .shortlist(&occurrences, self.runtime)
        };
        Ok([of(SOURCE)?, of(TARGET)?])
    }

    /// Replaces each pair's guesses by those that `guess` makes of it and of them, and counts them.
    fn recount(
        &mut self,
        evidence: &mut Evidence,
        has_own_jumps: bool,
        guess: impl Fn(usize, &mut Workspace, &[Guess], &mut Vec<Guess>) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self { pairs, traits, tasks, counts, runtime } = self;
        let all_contexts = evidence.words.each_ref().map(|words| words.contexts.len());
        let contexts = if has_own_jumps { all_contexts } else { [usize::from(EDGE) + 1; 2] };
        let no_jumps = |[source, target]: [usize; 2]| {
            [[source, target], [target, source]].map(JumpCounts::new)
        };
        // These are large and briefly needed, so threads borrow them instead of each having its own.
        let jump_pool = Mutex::new(Vec::new());
        let stride = pairs.len().div_ceil(JUMP_PAIRS);
        let workers = runtime.unordered(tasks, |worker: &mut Worker, (task, stored)| {
            let Worker { workspace, pending, guesses, task_guesses, .. } = worker;
            task_guesses.clear();
            for (index, pair) in task.clone().enumerate() {
                guesses.clear();
                if pairs.cells(pair) > 0 {
                    workspace.load(pairs.get(pair), traits);
                    let own = if index < stored.len() { stored.row(index) } else { &[] };
                    guess(pair, workspace, own, guesses)?;
                }
                task_guesses.push(guesses.iter().copied());
                for &guess in &*guesses {
                    counts.add(workspace.words_of(guess), guess, pending);
                }
            }
            *stored = task_guesses.clone();
            let spare = jump_pool.lock().unwrap().pop();
            let mut jumps = spare.unwrap_or_else(|| no_jumps(contexts));
            for (pair, guesses) in task.clone().zip(stored.rows()) {
                if pair % stride == 0 && pairs.cells(pair) > 0 {
                    let context = |side: usize, word: u32| match has_own_jumps {
                        true => traits[side][word as usize].context,
                        false => EDGE,
                    };
                    worker.count_jumps(pairs.get(pair), context, guesses, &mut jumps);
                }
            }
            jump_pool.lock().unwrap().push(jumps);
            runtime.advance(task.len() as u64);
            Ok(())
        })?;
        evidence.jumps = no_jumps(all_contexts);
        for part in jump_pool.into_inner().unwrap() {
            evidence.jumps.iter_mut().zip(&part).for_each(|(all, part)| all.merge(part));
        }
        let pending = Vec::from_iter(workers.into_iter().map(|worker| worker.pending));
        evidence.links = counts.take(&pending, evidence.words[SOURCE].traits.len(), runtime)?;
        Ok(())
    }
}

impl Worker {
    /// Adds a pair's jumps in each direction. `context` gives that of a side's word.
    fn count_jumps(
        &mut self,
        sentences: [&[u32]; 2],
        context: impl Fn(usize, u32) -> u16,
        all: &[Guess],
        jumps: &mut [JumpCounts; 2],
    ) {
        let Self { guesses, contexts, trail, .. } = self;
        for (side, contexts) in contexts.iter_mut().enumerate() {
            let own = sentences[side].iter().map(|&word| context(side, word));
            contexts.clear();
            contexts.extend([EDGE].into_iter().chain(own).chain([EDGE]));
        }
        let [source, target] = contexts;
        guesses.clear();
        guesses.extend(all.iter().filter(|guess| guess.share() >= TUNED.least_jump_weight));
        jumps[TARGET].add(TARGET, [target, source], guesses, trail);
        guesses.sort_by_key(|guess| guess.positions[TARGET]);
        jumps[SOURCE].add(SOURCE, [source, target], guesses, trail);
    }
}

/// Replaces `guesses` by the links on either direction's shortlist, with their mean posterior.
fn first_guesses(
    pairs: &Pairs,
    pair: usize,
    shortlists: &[Vec<Shortlist>; 2],
    guesses: &mut Vec<Guess>,
) {
    guesses.clear();
    for given in SIDES {
        for (generated, choices) in
            (0..).zip(&shortlists[given][pairs.sentences[1 - given].range(pair)])
        {
            for (position, posterior) in choices.0.iter().filter_map(|choice| choice.link()) {
                let positions =
                    if given == SOURCE { [position, generated] } else { [generated, position] };
                guesses.extend(Guess::new(positions, posterior / 2.0));
            }
        }
    }
    guesses.sort_unstable_by_key(|guess| guess.positions);
    guesses.dedup_by(|second, first| {
        first.weight += if first.positions == second.positions { second.weight } else { 0 };
        first.positions == second.positions
    });
}
