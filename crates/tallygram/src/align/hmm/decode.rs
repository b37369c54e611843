//! Links and scores from a trained model.

use super::pair::{Fit, Workspace};
use super::words::Traits;
use super::{Estimate, Guess, Hmm};
use crate::align::symmetrize::Combiner;
use crate::align::{Alignments, Decoding, Direction, Link, Pairs, SIDES, SOURCE, TARGET};
use crate::{Result, Runtime, Unit};

const THRESHOLD: f64 = 0.5;

#[derive(Default)]
struct Decoder {
    workspace: Workspace,
    combiner: Combiner,
    best: [Vec<Link>; 2],
    guesses: Vec<Guess>,
}

impl Hmm {
    pub(in crate::align) fn align(
        &self,
        pairs: &Pairs,
        direction: Direction,
        decoding: &Decoding,
        runtime: &Runtime,
    ) -> Result<Alignments> {
        let traits = self.traits_of(pairs);
        let mut all = Alignments::default();
        runtime.start("Aligning", Some(pairs.len() as u64), Unit::Items("pairs"));
        runtime.for_each(
            pairs.tasks(),
            |decoder: &mut Decoder, task, part: &mut Alignments| {
                part.links.rows.clear();
                part.scores.clear();
                for pair in task.clone() {
                    if pairs.cells(pair) == 0 {
                        part.links.rows.push([]);
                        part.scores.extend(decoding.scores.then_some(0.0));
                    } else {
                        decoder.workspace.load(pairs.get(pair), &traits);
                        decoder.decode(&self.estimate, direction, decoding, part, runtime)?;
                    }
                }
                runtime.advance(task.len() as u64);
                Ok(())
            },
            |part| {
                part.links.iter().for_each(|links| all.links.rows.push(links.iter().copied()));
                all.scores.extend(&part.scores);
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// That of each pair. One with an empty side has zeros.
    pub(in crate::align) fn fits(&self, pairs: &Pairs, runtime: &Runtime) -> Result<Vec<Fit>> {
        let (traits, mut all) = (self.traits_of(pairs), Vec::with_capacity(pairs.len()));
        runtime.start("Judging", Some(pairs.len() as u64), Unit::Items("pairs"));
        runtime.for_each(
            pairs.tasks(),
            |Decoder { workspace, guesses, .. }: &mut Decoder, task, fits: &mut Vec<Fit>| {
                fits.clear();
                fits.resize(task.len(), Fit::default());
                for (pair, fit) in task.zip(&mut *fits).filter(|(pair, _)| pairs.cells(*pair) > 0) {
                    workspace.load(pairs.get(pair), &traits);
                    *fit = workspace.fit(&self.estimate, guesses, runtime)?;
                }
                runtime.advance(fits.len() as u64);
                Ok(())
            },
            |fits| {
                all.append(fits);
                Ok(())
            },
        )?;
        Ok(all)
    }

    fn traits_of(&self, pairs: &Pairs) -> [Vec<Traits>; 2] {
        SIDES.map(|side| self.evidence.words[side].traits_of_all(pairs.vocabularies[side].view()))
    }
}

impl Decoder {
    /// Adds the pair that has been loaded.
    fn decode(
        &mut self,
        estimate: &Estimate,
        direction: Direction,
        decoding: &Decoding,
        aligned: &mut Alignments,
        runtime: &Runtime,
    ) -> Result<()> {
        let (Self { workspace, combiner, best, guesses }, links) = (self, &mut aligned.links.rows);
        workspace.infer(estimate, &[], runtime)?;
        match (direction.given(), decoding.method) {
            (&[given], _) => {
                workspace.best_links(given, &mut best[given], runtime)?;
                links.push(best[given].drain(..));
            }
            (_, Some(method)) => {
                SIDES
                    .into_iter()
                    .try_for_each(|given| workspace.best_links(given, &mut best[given], runtime))?;
                links.push(combiner.combine(method, [&best[SOURCE], &best[TARGET]]));
            }
            (_, None) => {
                let threshold = decoding.threshold.unwrap_or(THRESHOLD) as f32;
                workspace.links_from(threshold, &mut best[SOURCE], runtime)?;
                links.push(best[SOURCE].drain(..));
            }
        }
        if decoding.scores {
            aligned
                .scores
                .push(workspace.log_odds(estimate, guesses, runtime)? / workspace.tokens() as f32);
        }
        Ok(())
    }
}
