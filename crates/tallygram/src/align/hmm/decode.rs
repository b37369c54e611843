//! Links and scores from a trained model.

use super::pair::{Fit, Workspace};
use super::words::traits_of;
use super::{Estimate, Guess, Hmm};
use crate::align::symmetrize::Combiner;
use crate::align::{Alignments, Decoding, Direction, Link, Pairs, SIDES, SOURCE, TARGET, parallel};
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
        let traits = traits_of(&self.evidence.words, pairs, runtime)?;
        Alignments::of_pairs(pairs, runtime, |decoder: &mut Decoder, pair, aligned| {
            if pairs.cells(pair) == 0 {
                aligned.links.rows.push([]);
                aligned.scores.extend(decoding.scores.then_some(0.0));
                return Ok(());
            }
            decoder.workspace.load(pairs.get(pair), &traits);
            decoder.decode(&self.estimate, direction, decoding, aligned, runtime)
        })
    }

    /// That of each pair. One with an empty side has zeros.
    pub(in crate::align) fn fits(&self, pairs: &Pairs, runtime: &Runtime) -> Result<Vec<Fit>> {
        let traits = traits_of(&self.evidence.words, pairs, runtime)?;
        runtime.start("Judging", Some(pairs.len() as u64), Unit::Items("pairs"));
        let parts = parallel::map_with(runtime, pairs.tasks(), |decoder: &mut Decoder, task| {
            let mut fits = vec![Fit::default(); task.len()];
            for (pair, fit) in task.zip(&mut fits).filter(|(pair, _)| pairs.cells(*pair) > 0) {
                decoder.workspace.load(pairs.get(pair), &traits);
                *fit = decoder.workspace.fit(&self.estimate, &mut decoder.guesses, runtime)?;
            }
            runtime.advance(fits.len() as u64);
            Ok(fits)
        })?;
        Ok(parts.concat())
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
