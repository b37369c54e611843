//! Model 1 and the diagonal model, in which each token picks its link whatever the others pick.
//!
//! So the corpus can be gone through by word instead of by sentence. All the occurrences of a
//! generated word need the same row of the table, which is spread out once in an array that stays
//! in cache. No cell is ever hashed, and as the corpus alone says how rows are shared out, no sum depends
//! on the threads.

mod both;
mod occurrences;
mod pass;
mod positions;
mod tension;

pub(super) use both::Classic;
use bytemuck::{Pod, Zeroable};
pub(super) use occurrences::{Corpus, Occurrences};
pub(super) use positions::Positions;
use serde::{Deserialize, Serialize};

use super::{Algorithm, AlignOptions, MStep, WordCount};
use crate::ragged::runs;
use crate::stats::estimate;
use crate::{Result, Runtime, Unit};

/// What fast_align gives a pair of words that never met in training.
const UNSEEN: f64 = 1e-9;
/// The table is summed in about so many parts, each of at least so many entries.
const SUM_PARTS: usize = 16;
const LEAST_SUM_PART: usize = 1 << 17;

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

/// A token's two likeliest links.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(super) struct Shortlist(pub(super) [Choice; 2]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub(super) struct Decision {
    pub(super) choice: Choice,
    /// The natural log of the token's probability.
    pub(super) log_prob: f32,
}

/// A model of one side given the other.
pub(super) struct OneWay {
    pub(super) settings: Settings,
    /// For each generated word, its expected counts with the given words that it has met.
    pub(super) rows: Vec<Vec<WordCount>>,
    /// For each given word, then for an unknown one, then for NULL: the weight of its total.
    /// There are none before the first iteration.
    totals: Vec<f64>,
    given_words: usize,
    /// For each generated word, its share of the tokens.
    shares: Vec<f64>,
}

impl OneWay {
    pub(super) fn new(
        settings: Settings,
        rows: Vec<Vec<WordCount>>,
        given_words: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut model = Self::untrained(settings, rows, given_words);
        model.sum_totals(runtime).map(|()| model)
    }

    fn untrained(settings: Settings, rows: Vec<Vec<WordCount>>, given_words: usize) -> Self {
        Self { settings, rows, totals: Vec::new(), given_words, shares: Vec::new() }
    }

    fn is_untrained(&self) -> bool {
        self.totals.is_empty()
    }

    /// From a table whose counts are probabilities already, and need not sum to 1.
    pub(super) fn of_probabilities(
        positions: Positions,
        rows: Vec<Vec<WordCount>>,
        given_words: usize,
    ) -> Self {
        let settings =
            Settings { positions, as_fast_align: true, ..Settings::of(&AlignOptions::default()) };
        Self { totals: vec![1.0; given_words + 2], ..Self::untrained(settings, rows, given_words) }
    }

    /// `words` are the sizes of the given side's vocabulary and of the generated side's.
    pub(super) fn train(
        occurrences: &Occurrences,
        words: [usize; 2],
        settings: Settings,
        iterations: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut model = Self::untrained(settings, vec![Vec::new(); words[1]], words[0]);
        runtime.start(
            "Training",
            Some(occurrences.len().saturating_mul(iterations as u64)),
            Unit::Items("tokens"),
        );
        let is_fitted = settings.fits_tension && iterations > 1;
        for iteration in 0..iterations {
            let distance = model.count(occurrences, runtime)?;
            model.sum_totals(runtime)?;
            // The first counts come from the prior alone, and say nothing about it.
            if is_fitted
                && iteration > 0
                && let Positions::Diagonal { tension, .. } = &mut model.settings.positions
            {
                *tension = tension::fitted(*tension, distance, &occurrences.sizes, runtime)?;
            }
        }
        Ok(model)
    }

    /// Each generated token's best link. The first of equals wins, and NULL comes first.
    pub(super) fn decide(&self, corpus: Corpus, runtime: &Runtime) -> Result<Vec<Decision>> {
        let occurrences = Occurrences::of(corpus, self.rows.len() + 1, runtime)?;
        self.map_tokens(&occurrences, runtime, |weights, total| {
            let best = (1..weights.len())
                .fold(0, |best, at| if weights[at] > weights[best] { at } else { best });
            Decision {
                choice: Choice::new(best, weights[best] / total),
                log_prob: libm::log(total) as f32,
            }
        })
    }

    /// Each generated token's two best links.
    pub(super) fn shortlist(
        &self,
        occurrences: &Occurrences,
        runtime: &Runtime,
    ) -> Result<Vec<Shortlist>> {
        self.map_tokens(occurrences, runtime, |weights, total| {
            // Positive numbers sort as their bits do, which leaves room for a position.
            let (mut first, mut second) = (0, 0);
            for (position, weight) in weights.iter().enumerate().skip(1) {
                let key = weight.to_bits() & !0xffff | position as u64;
                (first, second) = (first.max(key), second.max(first.min(key)));
            }
            let choice = |key| Choice::new(key as usize & 0xffff, f64::from_bits(key) / total);
            Shortlist([first, second].map(choice))
        })
    }

    /// The natural log of how many times likelier than chance a token is. An unknown word has 0.
    pub(super) fn log_odds(&self, word: u32, decision: &Decision) -> f32 {
        let share = self.shares.get(word as usize).filter(|&&share| share > 0.0);
        share.map_or(0.0, |&share| decision.log_prob - libm::log(share) as f32)
    }

    /// The id that stands for NULL among the given words.
    pub(super) fn null(&self) -> u32 {
        self.given_words as u32 + 1
    }

    /// t(the row's word | the entry's word)
    #[inline]
    pub(super) fn probability(&self, entry: WordCount) -> f64 {
        let total = self.totals[entry.word as usize];
        if total > 0.0 {
            estimate::mle(self.settings.weight(entry.count.into(), 1.0), total)
        } else {
            0.0
        }
    }

    /// t(a word | the given one), where the two never met.
    fn unseen(&self, given: u32) -> f64 {
        match self.settings.as_fast_align {
            _ if self.is_untrained() => 1.0 / self.rows.len() as f64,
            true => UNSEEN,
            false => self.probability(WordCount { word: given, count: 0.0 }),
        }
    }

    fn sum_totals(&mut self, runtime: &Runtime) -> Result<()> {
        let entries = self.rows.iter().map(Vec::len).sum::<usize>();
        let budget = LEAST_SUM_PART.max(entries / SUM_PARTS);
        let parts = runs(self.rows.len(), budget, |word| self.rows[word].len());
        // For each given word, its total and how many words it has met.
        let (mut sums, mut tokens) = (vec![(0.0, 0.0); self.given_words + 2], Vec::new());
        runtime.for_each(
            parts,
            |(), words, (sums, tokens): &mut (Vec<(f64, f64)>, Vec<f64>)| {
                sums.resize(self.given_words + 2, (0.0, 0.0));
                for row in &self.rows[words] {
                    let mut own = 0.0;
                    for entry in row {
                        let (total, seen) = &mut sums[entry.word as usize];
                        (*total, *seen) = (*total + f64::from(entry.count), *seen + 1.0);
                        own += f64::from(entry.count);
                    }
                    tokens.push(own);
                }
                Ok(())
            },
            |part| {
                for (sum, (total, seen)) in sums.iter_mut().zip(part.0.drain(..)) {
                    *sum = (sum.0 + total, sum.1 + seen);
                }
                tokens.append(&mut part.1);
                Ok(())
            },
        )?;
        let all = tokens.iter().sum();
        self.shares = tokens.into_iter().map(|count| estimate::mle(count, all)).collect();
        let weight = |&(total, seen): &(f64, f64)| {
            let outcomes = if self.settings.as_fast_align { seen } else { self.rows.len() as f64 };
            self.settings.weight(total, outcomes)
        };
        self.totals = sums.iter().map(weight).collect();
        Ok(())
    }
}
