//! Links and scores from a trained model.

use super::pair::{Fit, Workspace};
use super::words::traits_of;
use super::{Guess, Hmm};
use crate::align::symmetrize::BestLinks;
use crate::align::{Alignments, Decoding, Direction, Pairs, parallel};
use crate::{Result, Runtime, Unit};

const THRESHOLD: f64 = 0.5;

#[derive(Default)]
struct Decoder {
    workspace: Workspace,
    best: BestLinks,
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
            let Decoder { workspace, best, guesses } = decoder;
            if pairs.cells(pair) == 0 {
                aligned.links.rows.push([]);
                aligned.scores.extend(decoding.scores.then_some(0.0));
                return Ok(());
            }
            workspace.load(pairs.get(pair), &traits);
            workspace.infer(&self.estimate, &[], runtime)?;
            if direction == Direction::Both && decoding.method.is_none() {
                let threshold = decoding.threshold.unwrap_or(THRESHOLD) as f32;
                workspace.add_likely_links(threshold, &mut aligned.links.rows.items, runtime)?;
                aligned.links.rows.push([]);
            } else {
                for &given in direction.given() {
                    workspace.add_best_links(given, &mut best.links[given], runtime)?;
                }
                best.move_to(&mut aligned.links, direction, decoding.method.unwrap_or_default());
            }
            if decoding.scores {
                let log_odds = workspace.log_odds(&self.estimate, guesses, runtime)?;
                aligned.scores.push(log_odds / workspace.tokens() as f32);
            }
            Ok(())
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
