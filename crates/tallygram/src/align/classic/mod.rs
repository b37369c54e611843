//! Model 1 and the diagonal model, in which each token picks its link whatever the others pick.
//!
//! So the corpus can be gone through by word instead of by sentence. All the occurrences of a
//! generated word need the same row of the table, which is spread out once in an array that stays
//! in cache. No cell is ever hashed, and as one thread has each row, no sum depends on the threads.

mod occurrences;
mod pass;
mod positions;

use bytemuck::{Pod, Zeroable};
pub(super) use occurrences::Corpus;
use occurrences::Occurrences;
pub(super) use positions::Positions;
use serde::{Deserialize, Serialize};

use super::{Algorithm, AlignOptions, MStep, Tally};
use crate::stats::estimate;
use crate::{Result, Runtime, Unit};

/// What fast_align gives a pair of words that never met in training.
const UNSEEN: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Settings {
    pub(super) step: MStep,
    pub(super) alpha: f64,
    /// Whether it keeps to fast_align's ways: a variational prior covers only the words that a word
    /// has met, and any other gets [`UNSEEN`].
    pub(super) as_fast_align: bool,
    pub(super) positions: Positions,
    pub(super) fits_tension: bool,
}

impl Settings {
    /// From options that have been resolved.
    pub(super) fn of(options: &AlignOptions) -> Self {
        let (step, is_diagonal) =
            (options.smoothing.unwrap_or(MStep::Mle), options.algorithm == Algorithm::Diagonal);
        Self {
            step,
            alpha: options.alpha.unwrap_or_default(),
            as_fast_align: is_diagonal && step != MStep::PosteriorMean,
            positions: if is_diagonal { Positions::DIAGONAL } else { Positions::UNIFORM },
            fits_tension: is_diagonal,
        }
    }

    /// A translation's probability is the weight of its count over that of its row's total.
    #[inline]
    fn weight(&self, count: f64, outcomes: f64) -> f64 {
        match self.step {
            MStep::Mle => count,
            MStep::PosteriorMean => count + outcomes * self.alpha,
            MStep::Variational => estimate::exp_digamma(count + outcomes * self.alpha),
        }
    }
}

/// A token's likeliest link.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Choice {
    /// From 1 up, or 0 for none.
    position: u16,
    /// Its posterior, of 65,535.
    share: u16,
}

impl Choice {
    fn new(position: usize, posterior: f64) -> Self {
        Self { position: position as u16, share: (posterior * f64::from(u16::MAX) + 0.5) as u16 }
    }

    /// The position from 0 up and its posterior, unless the token is best left unlinked.
    pub(super) fn link(self) -> Option<(u16, f32)> {
        Some((self.position.checked_sub(1)?, f32::from(self.share) / f32::from(u16::MAX)))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Decision {
    pub(super) choice: Choice,
    /// The natural log of the token's probability.
    pub(super) log_prob: f32,
}

/// A model of one side given the other.
pub(super) struct OneWay {
    pub(super) settings: Settings,
    /// For each generated word, its expected counts with the given words that it has met.
    pub(super) rows: Vec<Vec<Tally>>,
    /// For each given word, then for an unknown one, then for NULL: the weight of its total.
    /// There are none before the first iteration.
    totals: Vec<f64>,
    given_words: usize,
    /// For each generated word, the natural log of its share of the tokens.
    log_shares: Vec<f32>,
}

impl OneWay {
    pub(super) fn new(settings: Settings, rows: Vec<Vec<Tally>>, given_words: usize) -> Self {
        let mut model =
            Self { settings, rows, totals: Vec::new(), given_words, log_shares: Vec::new() };
        model.sum_totals();
        model
    }

    /// From a table whose counts are probabilities already, and need not sum to 1.
    pub(super) fn of_probabilities(
        positions: Positions,
        rows: Vec<Vec<Tally>>,
        given_words: usize,
    ) -> Self {
        let settings =
            Settings { positions, as_fast_align: true, ..Settings::of(&AlignOptions::default()) };
        Self {
            settings,
            rows,
            totals: vec![1.0; given_words + 2],
            given_words,
            log_shares: Vec::new(),
        }
    }

    /// `words` are the sizes of the given side's vocabulary and of the generated side's.
    pub(super) fn train(
        corpus: Corpus,
        words: [usize; 2],
        settings: Settings,
        iterations: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let occurrences = Occurrences::of(corpus, words[1]);
        let mut model = Self {
            settings,
            rows: vec![Vec::new(); words[1]],
            totals: Vec::new(),
            given_words: words[0],
            log_shares: Vec::new(),
        };
        runtime.start(
            "Training",
            Some(occurrences.len().saturating_mul(iterations as u64)),
            Unit::Items("tokens"),
        );
        for iteration in 0..iterations {
            let distance = model.count(&occurrences, runtime)?;
            model.sum_totals();
            // The first counts come from the prior alone, and say nothing about it.
            if settings.fits_tension && iteration > 0 {
                model.settings.positions.fit_tension(distance, &occurrences.sizes, runtime)?;
            }
        }
        Ok(model)
    }

    /// Each generated token's best link. The first of equals wins, and NULL comes first.
    pub(super) fn decide(&self, corpus: Corpus, runtime: &Runtime) -> Result<Vec<Decision>> {
        self.map_tokens(corpus, runtime, |weights, total| {
            let best = (1..weights.len())
                .fold(0, |best, at| if weights[at] > weights[best] { at } else { best });
            Decision {
                choice: Choice::new(best, weights[best] / total),
                log_prob: libm::log(total) as f32,
            }
        })
    }

    /// Each generated token's two best links.
    pub(super) fn shortlist(&self, corpus: Corpus, runtime: &Runtime) -> Result<Vec<[Choice; 2]>> {
        self.map_tokens(corpus, runtime, |weights, total| {
            // Positive numbers sort as their bits do, which leaves room for a position.
            let (mut first, mut second) = (0, 0);
            for (position, weight) in weights.iter().enumerate().skip(1) {
                let key = weight.to_bits() & !0xffff | position as u64;
                (first, second) = (first.max(key), second.max(first.min(key)));
            }
            [first, second]
                .map(|key| Choice::new(key as usize & 0xffff, f64::from_bits(key) / total))
        })
    }

    /// The natural log of how many times likelier than chance a token is. An unknown word has 0.
    pub(super) fn log_odds(&self, word: u32, decision: &Decision) -> f32 {
        let share = self.log_shares.get(word as usize).filter(|share| share.is_finite());
        share.map_or(0.0, |share| decision.log_prob - share)
    }

    /// The id that stands for NULL among the given words.
    pub(super) fn null(&self) -> u32 {
        self.given_words as u32 + 1
    }

    /// t(the row's word | the tally's word)
    #[inline]
    pub(super) fn probability(&self, tally: Tally) -> f64 {
        let total = self.totals[tally.word as usize];
        if total > 0.0 {
            estimate::mle(self.settings.weight(tally.count.into(), 1.0), total)
        } else {
            0.0
        }
    }

    /// t(a word | the given one), where the two never met.
    fn unseen(&self, given: u32) -> f64 {
        match self.settings.as_fast_align {
            _ if self.totals.is_empty() => 1.0 / self.rows.len() as f64,
            true => UNSEEN,
            false => self.probability(Tally { word: given, count: 0.0 }),
        }
    }

    fn sum_totals(&mut self) {
        let mut sums = vec![(0.0, 0.0); self.given_words + 2];
        let mut tokens = vec![0.0; self.rows.len()];
        for (row, tokens) in self.rows.iter().zip(&mut tokens) {
            for tally in row {
                let (total, seen) = &mut sums[tally.word as usize];
                (*total, *seen) = (*total + f64::from(tally.count), *seen + 1.0);
                *tokens += f64::from(tally.count);
            }
        }
        let all = tokens.iter().sum();
        self.log_shares =
            tokens.into_iter().map(|count| libm::log(estimate::mle(count, all)) as f32).collect();
        let outcomes =
            |seen| if self.settings.as_fast_align { seen } else { self.rows.len() as f64 };
        self.totals = sums
            .into_iter()
            .map(|(total, seen)| self.settings.weight(total, outcomes(seen)))
            .collect();
    }
}
