//! Guess the links, count them, and guess again.

use std::ops::Range;

use super::counts::{LinkCounts, Pending};
use super::pair::Workspace;
use super::words::Traits;
use super::{Estimate, Evidence, Guess, Hmm, JumpCounts, TUNED, Words, prior_share};
use crate::align::classic::{Choice, Corpus, OneWay, Positions, Settings};
use crate::align::ragged::Ragged;
use crate::align::{MStep, Pairs, SIDES, SOURCE, TARGET};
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
    jumps: Option<[JumpCounts; 2]>,
    guesses: Vec<Guess>,
    task_guesses: Ragged<Guess>,
    trail: Vec<(usize, f32)>,
}

impl Hmm {
    pub(in crate::align) fn train(
        pairs: &Pairs,
        iterations: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let [source, target] = SIDES
            .map(|side| Words::of(pairs, side).map_err(|problem| problem.in_file(pairs.name())));
        let mut evidence = Evidence {
            words: [source?, target?],
            links: Ragged::default(),
            jumps: Default::default(),
        };
        let mut trainer = Trainer {
            pairs,
            traits: SIDES
                .map(|side| evidence.words[side].traits_of_all(pairs.vocabularies[side].view())),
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
        trainer.recount(&mut evidence, |pair, _, _, guesses| {
            first_guesses(pairs, pair, &shortlists, guesses);
            Ok(())
        })?;
        drop(shortlists);
        evidence.jumps.iter_mut().for_each(JumpCounts::pool);
        for _ in 0..iterations {
            let estimate = Estimate::of(&evidence, runtime)?;
            trainer.recount(&mut evidence, |_, workspace, own, guesses| {
                workspace.infer(&estimate, own, runtime)?;
                workspace.agreed(guesses);
                Ok(())
            })?;
        }
        drop(trainer);
        // The order within a row has been that of a hash table, which a file must not depend on.
        evidence.links.for_each_row_mut(|row| row.sort_unstable_by_key(|tally| tally.word));
        Self::new(evidence, runtime)
    }
}

impl Trainer<'_> {
    /// For each direction and generated token, its best links under a diagonal model of prefixes.
    fn shortlists(&self, words: &[Words; 2]) -> Result<[Vec<[Choice; 2]>; 2]> {
        let (level, iterations) = (1, if prior_share(words) < 1.0 { 5 } else { 2 });
        let prefixes = SIDES.map(|side| {
            self.pairs.sentences[side].map(|word| self.traits[side][word as usize].classes[level])
        });
        let settings = Settings {
            step: MStep::Variational,
            alpha: 0.1,
            as_fast_align: true,
            positions: Positions::DIAGONAL,
            fits_tension: false,
        };
        let of = |given: usize| {
            let (corpus, sizes) = (
                Corpus::of(&prefixes, given),
                [given, 1 - given].map(|side| words[side].classes(level)),
            );
            OneWay::train(corpus, sizes, settings, iterations, self.runtime)?
                .shortlist(corpus, self.runtime)
        };
        Ok([of(SOURCE)?, of(TARGET)?])
    }

    /// Replaces each pair's guesses by those that `guess` makes of it and of them, and counts them.
    fn recount(
        &mut self,
        evidence: &mut Evidence,
        guess: impl Fn(usize, &mut Workspace, &[Guess], &mut Vec<Guess>) -> Result<()> + Sync,
    ) -> Result<()> {
        let Self { pairs, traits, tasks, counts, runtime } = self;
        let no_jumps = || {
            SIDES.map(|given| {
                JumpCounts::new([given, 1 - given].map(|side| evidence.words[side].contexts.len()))
            })
        };
        let stride = pairs.len().div_ceil(JUMP_PAIRS);
        let workers = runtime.unordered(tasks, |worker: &mut Worker, (task, stored)| {
            let Worker { workspace, pending, jumps, guesses, task_guesses, trail } = worker;
            let jumps = jumps.get_or_insert_with(no_jumps);
            task_guesses.clear();
            for (index, pair) in task.clone().enumerate() {
                if pairs.cells(pair) == 0 {
                    task_guesses.push([]);
                    continue;
                }
                workspace.load(pairs.get(pair), traits);
                guess(
                    pair,
                    workspace,
                    if index < stored.len() { stored.row(index) } else { &[] },
                    guesses,
                )?;
                task_guesses.push(guesses.iter().copied());
                guesses
                    .iter()
                    .for_each(|&guess| counts.add(workspace.words_of(guess), guess, pending));
                if pair % stride > 0 {
                    continue;
                }
                guesses.retain(|guess| guess.share() >= TUNED.least_jump_weight);
                let [source, target] = &workspace.contexts;
                jumps[TARGET].add(TARGET, [target, source], guesses, trail);
                guesses.sort_by_key(|guess| guess.positions[TARGET]);
                jumps[SOURCE].add(SOURCE, [source, target], guesses, trail);
            }
            *stored = task_guesses.clone();
            runtime.advance(task.len() as u64);
            Ok(())
        })?;
        let mut jumps = no_jumps();
        for mut worker in workers {
            counts.flush(&mut worker.pending);
            jumps
                .iter_mut()
                .zip(worker.jumps.iter().flatten())
                .for_each(|(all, part)| all.merge(part));
        }
        (evidence.links, evidence.jumps) =
            (counts.take(evidence.words[SOURCE].traits.len()), jumps);
        Ok(())
    }
}

/// Replaces `guesses` by the links on either direction's shortlist, with their mean posterior.
fn first_guesses(
    pairs: &Pairs,
    pair: usize,
    shortlists: &[Vec<[Choice; 2]>; 2],
    guesses: &mut Vec<Guess>,
) {
    guesses.clear();
    for given in SIDES {
        for (generated, choices) in
            (0..).zip(&shortlists[given][pairs.sentences[1 - given].range(pair)])
        {
            for (position, posterior) in choices.iter().filter_map(|choice| choice.link()) {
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
