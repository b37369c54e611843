//! The default model: a hidden Markov model in each direction (Vogel, Ney and Tillmann 1996), trained
//! to agree (Liang, Taskar and Klein 2006).
//!
//! Between iterations, all that is kept is each pair's few links that both directions believe in.
//! Every table is counted from those, so memory grows with the tokens, and not with the cells. And
//! a pair's own links can be left out when it is aligned again, so that a rare word gains nothing
//! from having been linked to it before.

mod chain;
mod counts;
mod decode;
mod emission;
mod jumps;
mod lookup;
mod matrix;
mod pair;
mod sentence;
mod spelling;
mod train;
mod translations;
mod words;

pub(super) use jumps::JumpCounts;
use jumps::Jumps;
pub(super) use pair::Fit;
use translations::Translations;
pub(super) use words::Words;

use super::{Pairs, SIDES, WordCount};
use crate::ragged::Ragged;
use crate::{Result, Runtime};

/// The word, and two prefixes of it. Each is the centre of the prior of the one before.
const LEVELS: usize = 3;

/// Settings that were chosen on development sets in five languages.
struct Tuned {
    /// The lengths of the prefixes, in Latin letters.
    prefixes: [usize; LEVELS - 1],
    /// The strength of each level's prior, in links.
    strengths: [f32; LEVELS],
    /// Those are for a corpus of at least so many tokens. In less, they would drown its counts.
    full_tokens: f64,
    /// That of the prior on which shapes of words translate which.
    shape_strength: f32,
    /// The likeness of two spellings above which it counts, and how steeply.
    likeness_floor: f32,
    likeness_gain: f32,
    /// Scales the chance that a word is left unlinked.
    null_weight: f32,
    /// The strength of the prior that this chance is that of the word's shape.
    null_strength: f32,
    /// A word this frequent has jumps of its own. A rarer one shares those of its ending.
    own_jumps: u64,
    /// The strength of the prior that a word's jumps are like any other's.
    jump_strength: f32,
    /// Flattens the jumps, which agreed links make too sharp.
    jump_power: f32,
    /// Scales the longest jumps, which agreed links make too rare.
    far_weight: f32,
    /// A link that is less sure is not counted.
    least_weight: f32,
    /// Nor, for jumps, is one that is less sure than this.
    least_jump_weight: f32,
}

const TUNED: Tuned = Tuned {
    prefixes: [5, 3],
    strengths: [64.0, 48.0, 32.0],
    full_tokens: 20_000.0,
    shape_strength: 50.0,
    likeness_floor: 0.3,
    likeness_gain: 16.0,
    null_weight: 0.7,
    null_strength: 2.0,
    own_jumps: 20,
    jump_strength: 20.0,
    jump_power: 0.7,
    far_weight: 1.5,
    least_weight: 0.02,
    least_jump_weight: 0.05,
};

/// How much of its full strength the prior on translations has, from near 0 for a few words up to 1.
fn prior_share(words: &[Words; 2]) -> f64 {
    let tokens = words.iter().map(Words::tokens).sum::<f64>().max(1.0);
    libm::pow(tokens / TUNED.full_tokens, 0.75).min(1.0)
}

/// A link that both directions believe in, more or less.
#[derive(Clone, Copy)]
struct Guess {
    /// The source's and the target's.
    positions: [u16; 2],
    /// Of [`Guess::WHOLE`]. Whole numbers add up the same in any order.
    weight: u16,
}

impl Guess {
    const WHOLE: f32 = 32768.0;

    fn new(positions: [u16; 2], weight: f32) -> Option<Self> {
        (weight >= TUNED.least_weight)
            .then_some(Self { positions, weight: (weight.min(1.0) * Self::WHOLE) as u16 })
    }

    fn share(self) -> f32 {
        f32::from(self.weight) / Self::WHOLE
    }
}

/// What training has counted, and all that a model's file holds.
pub(super) struct Evidence {
    pub(super) words: [Words; 2],
    /// For each source word, its links to target words.
    pub(super) links: Ragged<WordCount>,
    /// For each direction.
    pub(super) jumps: [JumpCounts; 2],
}

/// What is estimated from the [`Evidence`].
struct Estimate {
    translations: Translations,
    jumps: [Jumps; 2],
}

impl Estimate {
    fn of(evidence: &Evidence, runtime: &Runtime) -> Result<Self> {
        let translations = Translations::of(&evidence.words, &evidence.links, runtime)?;
        Ok(Self { translations, jumps: evidence.jumps.each_ref().map(Jumps::of) })
    }
}

pub(super) struct Hmm {
    pub(super) evidence: Evidence,
    estimate: Estimate,
}

impl Hmm {
    pub(super) fn new(evidence: Evidence, runtime: &Runtime) -> Result<Self> {
        Ok(Self { estimate: Estimate::of(&evidence, runtime)?, evidence })
    }

    /// Whether it was trained on these pairs, as far as the counts of their words tell.
    pub(super) fn is_of(&self, pairs: &Pairs) -> bool {
        SIDES.into_iter().all(|side| self.evidence.words[side].are_of(pairs, side))
    }
}
