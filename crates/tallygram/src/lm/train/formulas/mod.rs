//! The estimators. Each says how one context shares out its mass; [`weights`] does the rest.
//!
//! [`weights`]: super::weights

mod dirichlet;
mod held_out;
mod katz;
mod kneser_ney;
mod prior;

use dirichlet::{Dirichlet, WittenBell};
pub(super) use held_out::Classes;
use held_out::HeldOut;
use katz::Katz;
pub use kneser_ney::Discounts;
use kneser_ney::KneserNey;
use prior::{Prior, RawCounts};

use super::TrainOptions;
use super::counts::CountsOfCounts;
use super::tune::Tuned;
use super::weights::Weigh;
use crate::lm::Smoothing;
use crate::lm::ngrams::description::Rule;

/// What a word outside a limited vocabulary gets of the probability of one inside that was never
/// seen. With as much, it would beat rare words, since no back-off weight is charged after it.
const OUTSIDER: f64 = 0.01;

/// The n-grams that were seen after one context.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The sum of their counts.
    pub(super) total: f64,
    /// How many there are.
    pub(super) types: f64,
    /// The sum of their weights.
    pub(super) weight: f64,
}

/// One estimator at one order.
pub(super) trait Formula: Sync {
    /// Whether counts are of distinct words to the left, instead of occurrences.
    fn uses_adjusted_counts(&self) -> bool {
        false
    }

    /// What a count above 0 is worth, whatever its context.
    fn weight(&self, count: u64) -> f64 {
        count as i64 as f64
    }

    /// What an n-gram of that weight gets from its context.
    fn own(&self, weight: f64, context: &Context) -> f64;

    /// What all those leave over.
    fn unseen(&self, context: &Context) -> f64;

    fn spare(&self) -> Spare;
}

/// Who gets the mass that a context's listed n-grams leave over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spare {
    /// Every word, in proportion to its probability after the shorter context.
    Interpolated,
    /// The words that are not listed, in that proportion.
    BackedOff,
    /// Among the unigrams: `<unk>`, and any other word that was not seen.
    ToUnknown,
    /// The words that are not listed, evenly.
    Even,
    /// The same, where only whole contexts are used. Shorter ones are made uniform, so that backing
    /// off to them is even, and the model has an ARPA form.
    OverUniform { is_top: bool },
    /// No one: the scorer applies stupid back-off.
    Stupid,
    /// These are not probabilities but counts, and the context's total stands as its weight.
    Counts,
}

/// An estimator at every order.
pub(super) struct Formulas {
    /// From order 1 up.
    pub(super) levels: Vec<Box<dyn Weigh>>,
    pub(super) rule: Rule,
    /// V.
    pub(super) outcomes: f64,
    pub(super) min_context_count: u64,
    /// How much of an outcome `<unk>` is.
    pub(super) unknown_share: f64,
    pub(super) discounts: Vec<Discounts>,
}

pub(super) fn of(
    tuned: &Tuned,
    counts_of_counts: &[CountsOfCounts],
    outcomes: usize,
    options: &TrainOptions,
) -> Formulas {
    let (estimator, rule) = (&tuned.estimator, tuned.estimator.rule(tuned.order));
    // A flat model has one weight for all the words that a context does not list.
    let unknown_share = if options.skips_unknown() && rule != Rule::Flat { OUTSIDER } else { 1.0 };
    let outcomes = (outcomes - 1) as f64 + unknown_share;
    let pseudo_count = match estimator.smoothing {
        Smoothing::AddOne => 1.0,
        Smoothing::Map => estimator.alpha.map_or(0.0, |alpha| alpha - 1.0),
        _ => estimator.alpha.unwrap_or(0.0),
    };
    let mut discounts = Vec::new();
    let level = |(order, counts): (usize, &CountsOfCounts)| -> Box<dyn Weigh> {
        let is_top = order == tuned.order;
        match estimator.smoothing {
            Smoothing::KneserNey => {
                let formula = KneserNey::new(counts, order, is_top, options.lmplz.as_ref());
                discounts.push(formula.discounts);
                Box::new(formula)
            }
            Smoothing::Dirichlet => {
                Box::new(Dirichlet(estimator.strength[(order - 1) % estimator.strength.len()]))
            }
            Smoothing::WittenBell => Box::new(WittenBell),
            Smoothing::Katz => Box::new(Katz::new(counts.raw, order, options.skips_unknown())),
            Smoothing::HeldOut => {
                Box::new(HeldOut { classes: tuned.classes[order - 1].clone(), outcomes })
            }
            Smoothing::Mle
            | Smoothing::AddOne
            | Smoothing::PosteriorMean
            | Smoothing::Map
            | Smoothing::StupidBackoff => {
                let spare = match rule {
                    Rule::BackOff => Spare::OverUniform { is_top },
                    Rule::Flat => Spare::Even,
                    Rule::Stupid => Spare::Stupid,
                };
                Box::new(Prior { pseudo_count, outcomes, spare })
            }
        }
    };
    let levels = (1..=tuned.order).zip(counts_of_counts).map(level).collect();
    let min_context_count = estimator.min_context_count;
    Formulas { levels, rule, outcomes, min_context_count, unknown_share, discounts }
}

/// Makes a model whose probabilities are the counts, and whose weights are the contexts' totals.
pub(super) fn counts(order: usize) -> Formulas {
    let levels = (0..order).map(|_| Box::new(RawCounts) as _).collect();
    let (rule, discounts) = (Rule::BackOff, Vec::new());
    Formulas { levels, rule, outcomes: 1.0, min_context_count: 0, unknown_share: 1.0, discounts }
}
