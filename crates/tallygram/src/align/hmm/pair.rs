//! Both directions' posteriors for one pair, and the links that are drawn from them.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::chain::{Chain, Trellis};
use super::emission::Emission;
use super::matrix::{LANES, Matrix, check_row};
use super::words::{EDGE, Traits};
use super::{Estimate, Guess};
use crate::align::{Link, SIDES, SOURCE, TARGET};
use crate::{Result, Runtime};

/// No guess comes of a posterior below this, whatever the other direction's.
const LEAST_POSTERIOR: f32 = 0.005;

/// How well the sides of a pair explain each other.
#[derive(Clone, Copy, Default)]
pub(in crate::align) struct Fit {
    /// The natural log of how many times likelier than chance each side is, given the other.
    pub(in crate::align) log_odds: f32,
    /// The most that that would gain if the start or the end of a side were left to chance.
    pub(in crate::align) untranslated: f32,
    /// What it would gain if a word's link were as likely to be anywhere.
    pub(in crate::align) disorder: f32,
}

#[derive(Default)]
pub(super) struct Workspace {
    words: [Vec<Traits>; 2],
    /// Those of each side's words, with both ends.
    contexts: [Vec<u16>; 2],
    emission: Emission,
    chains: [Chain; 2],
    /// By the side that is given, which has the columns.
    odds: [Matrix; 2],
    posteriors: [Matrix; 2],
}

impl Workspace {
    /// Turns to a pair, whose words have the given traits.
    pub(super) fn load(&mut self, sentences: [&[u32]; 2], traits: &[Vec<Traits>; 2]) {
        for side in SIDES {
            let (words, contexts) = (&mut self.words[side], &mut self.contexts[side]);
            words.clear();
            contexts.clear();
            words.extend(sentences[side].iter().map(|&word| traits[side][word as usize]));
            contexts.extend(
                [EDGE].into_iter().chain(words.iter().map(|word| word.context)).chain([EDGE]),
            );
        }
    }

    /// The word, in lower case, at each end of a guess.
    pub(super) fn words_of(&self, guess: Guess) -> [u32; 2] {
        SIDES.map(|side| self.words[side][usize::from(guess.positions[side])].classes[0])
    }

    /// Works out the posteriors, as if the pair's `own` guesses had not been counted.
    pub(super) fn infer(
        &mut self,
        estimate: &Estimate,
        own: &[Guess],
        runtime: &Runtime,
    ) -> Result<()> {
        dispatch!(Level::new(), simd => infer(simd, self, estimate, own, runtime))
    }

    /// Replaces `guesses` by the links that both directions believe in, by source position.
    pub(super) fn agreed(&self, guesses: &mut Vec<Guess>) {
        guesses.clear();
        dispatch!(Level::new(), simd => agreed(simd, self, guesses));
    }

    /// The log odds that the pair is a translation. It replaces the posteriors.
    ///
    /// Training lends some credit to the links of any pair that it saw, so those are left out.
    pub(super) fn log_odds(
        &mut self,
        estimate: &Estimate,
        own: &mut Vec<Guess>,
        runtime: &Runtime,
    ) -> Result<f32> {
        self.agreed(own);
        self.infer(estimate, own, runtime)?;
        Ok(self.chains.iter().map(|chain| chain.log_odds().sum::<f32>()).sum())
    }

    pub(super) fn tokens(&self) -> usize {
        self.words[SOURCE].len() + self.words[TARGET].len()
    }

    /// Those odds, beside the odds of other accounts of the pair.
    pub(super) fn fit(
        &mut self,
        estimate: &Estimate,
        own: &mut Vec<Guess>,
        runtime: &Runtime,
    ) -> Result<Fit> {
        self.infer(estimate, &[], runtime)?;
        let log_odds = self.log_odds(estimate, own, runtime)?;
        let (mut untranslated, mut unordered) = (0.0f32, 0.0);
        for given in SIDES {
            let (mut start, mut end) = (0.0f32, 0.0f32);
            for step in self.chains[given].log_odds() {
                (start, end) = (start - step, (end - step).max(0.0));
                untranslated = untranslated.max(start);
            }
            untranslated = untranslated.max(end);
            let (positions, nulls) = (self.words[given].len(), self.emission.nulls(1 - given));
            for (step, null) in nulls[..nulls.len() - 1].iter().enumerate().skip(1) {
                check_row(step, runtime)?;
                let linked = self.odds[given].cells(step)[1..=positions].iter().sum::<f32>();
                unordered += libm::logf(null + linked / positions as f32);
            }
        }
        Ok(Fit { log_odds, untranslated, disorder: unordered - log_odds })
    }

    /// Adds the links whose mean posterior reaches the threshold.
    pub(super) fn add_likely_links(
        &self,
        threshold: f32,
        links: &mut Vec<Link>,
        runtime: &Runtime,
    ) -> Result<()> {
        let [forward, reverse] = &self.posteriors;
        for source in 0..self.words[SOURCE].len() {
            check_row(source, runtime)?;
            let row = &reverse.cells(source + 1)[1..=self.words[TARGET].len()];
            let all = row.iter().enumerate().map(|(target, posterior)| {
                let mean = 0.5 * (posterior + forward.cells(target + 1)[source + 1]);
                Link { source: source as u16, target: target as u16, probability: mean.min(1.0) }
            });
            links.extend(all.filter(|link| link.probability >= threshold));
        }
        Ok(())
    }

    /// Adds each generated token's likeliest link, unless it is likelier to have none.
    pub(super) fn add_best_links(
        &self,
        given: usize,
        links: &mut Vec<Link>,
        runtime: &Runtime,
    ) -> Result<()> {
        for generated in 0..self.words[1 - given].len() {
            check_row(generated, runtime)?;
            let row = &self.posteriors[given].cells(generated + 1)[1..=self.words[given].len()];
            let best =
                (1..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best });
            if row[best] > 1.0 - row.iter().sum::<f32>() {
                let posterior = row[best].min(1.0);
                links.push(Link::directed(given, best as u16, generated as u16, posterior));
            }
        }
        Ok(())
    }
}

#[simd]
fn infer<S: Simd>(
    simd: S,
    workspace: &mut Workspace,
    estimate: &Estimate,
    own: &[Guess],
    runtime: &Runtime,
) -> Result<()> {
    let Workspace { words, contexts, emission, chains, odds, posteriors } = workspace;
    let [by_target, by_source] = odds;
    emission.fill(simd, words, &estimate.translations, own, by_source, runtime)?;
    by_target.transpose_from(simd, by_source, runtime)?;
    for given in SIDES {
        let trellis = Trellis {
            odds: &odds[given],
            nulls: emission.nulls(1 - given),
            contexts: [&contexts[given], &contexts[1 - given]],
            jumps: &estimate.jumps[given],
            runtime,
        };
        chains[given].run(simd, &trellis, &mut posteriors[given])?;
    }
    Ok(())
}

#[simd]
fn agreed<S: Simd>(simd: S, workspace: &Workspace, guesses: &mut Vec<Guess>) {
    let [forward, reverse] = &workspace.posteriors;
    for row in 1..reverse.rows() - 1 {
        for (index, block) in reverse.row(row).iter().enumerate() {
            let mut likely =
                f32x16::from_slice(simd, &block.0).simd_ge(LEAST_POSTERIOR).to_bitmask();
            while likely != 0 {
                let lane = likely.trailing_zeros() as usize % LANES;
                let column = index * LANES + lane;
                // The product itself undercounts a link that both are fairly sure of.
                let root = (block.0[lane] * forward.cells(column)[row]).sqrt();
                guesses.extend(Guess::new([row as u16 - 1, column as u16 - 1], root * root.sqrt()));
                likely &= likely - 1;
            }
        }
    }
}
