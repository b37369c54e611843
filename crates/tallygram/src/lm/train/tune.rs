//! Chooses an estimator's settings to make a held-out text as probable as can be.

use std::collections::BTreeMap;

use super::evidence::{Evidence, Seen};
use super::formulas::Classes;
use crate::lm::{Estimator, Smoothing};
use crate::stats::estimate::with_prior;

/// The powers of ten between which settings are sought.
const RANGE: std::ops::RangeInclusive<i32> = -9..=7;
/// How often the strengths of all orders are tuned in turn.
const ROUNDS: usize = 3;

/// An estimator at an order, with nothing left to choose.
pub(super) struct Tuned {
    pub(super) estimator: Estimator,
    pub(super) order: usize,
    /// For `held-out`, at each order.
    pub(super) classes: Vec<Classes>,
}

/// There must be evidence if the estimator [needs it](Estimator::needs_tuning).
pub(super) fn tune(estimator: &Estimator, order: usize, evidence: Option<&Evidence>) -> Tuned {
    let mut tuned = Tuned { estimator: estimator.clone(), order, classes: Vec::new() };
    tuned.estimator.strength.truncate(order);
    if let Some(evidence) = evidence.filter(|_| estimator.needs_tuning()) {
        match estimator.smoothing {
            Smoothing::HeldOut => {
                tuned.classes = (1..=order).map(|order| classes(evidence, order)).collect()
            }
            Smoothing::Dirichlet => tuned.estimator.strength = strengths(evidence, order),
            smoothing => {
                let pseudo_count = pseudo_count(evidence, order, estimator.min_context_count);
                tuned.estimator.alpha = Some(pseudo_count + f64::from(smoothing == Smoothing::Map));
            }
        }
    }
    tuned
}

/// A token's probability is `fixed + scale × (count + x × prior) / (total + x)` for the setting x.
struct Term {
    seen: Seen,
    prior: f64,
    scale: f64,
    fixed: f64,
}

fn pseudo_count(evidence: &Evidence, order: usize, min_context_count: u64) -> f64 {
    let terms = evidence.tokens(order).map(|contexts| {
        let longest = contexts.iter().rfind(|seen| seen.total >= min_context_count as f32);
        let seen = *longest.unwrap_or(&contexts[0]);
        Term { seen, prior: 1.0 / evidence.outcomes, scale: 1.0, fixed: 0.0 }
    });
    best(&Vec::from_iter(terms.filter(|term| term.seen.total > 0.0)), evidence.outcomes)
}

fn strengths(evidence: &Evidence, order: usize) -> Vec<f64> {
    let mut strengths = vec![1.0; order];
    let mixed = |shorter: f64, (seen, &strength): (&Seen, &f64)| {
        with_prior(seen.count.into(), seen.total.into(), strength * shorter, strength)
    };
    for level in (0..order).rev().cycle().take(ROUNDS * order) {
        let terms = evidence
            .tokens(order)
            .filter(|contexts| contexts.get(level).is_some_and(|seen| seen.total > 0.0));
        let terms = terms.map(|contexts| {
            // The longer contexts turn this one's probability into the token's by a straight line.
            let longer = |prob| contexts.iter().zip(&strengths).skip(level + 1).fold(prob, mixed);
            let prior =
                contexts[..level].iter().zip(&strengths).fold(1.0 / evidence.outcomes, mixed);
            let fixed = longer(0.0);
            Term { seen: contexts[level], prior, scale: longer(1.0) - fixed, fixed }
        });
        strengths[level] = best(&Vec::from_iter(terms), 1.0);
    }
    strengths
}

/// The value, to three digits, whose product with `unit` is the best setting. It is 1 if there is
/// nothing to go by.
fn best(terms: &[Term], unit: f64) -> f64 {
    if terms.is_empty() {
        return 1.0;
    }
    let likelihood = |power: f64| {
        let setting = libm::exp10(power) * unit;
        let prob = |Term { seen, prior, scale, fixed }: &Term| {
            fixed
                + scale * with_prior(seen.count.into(), seen.total.into(), setting * prior, setting)
        };
        // One logarithm serves several tokens.
        let product = |terms: &[Term]| terms.iter().map(prob).product::<f64>();
        terms.chunks(4).map(|terms| libm::log(product(terms).max(f64::MIN_POSITIVE))).sum::<f64>()
    };
    let scored = |power: f64| (power, likelihood(power));
    let better = |a: (f64, f64), b: (f64, f64)| if b.1 > a.1 { b } else { a };
    let mut best =
        RANGE.step_by(2).map(|power| scored(power.into())).fold((0.0, f64::NEG_INFINITY), better);
    for step in (0..10).map(|halvings| libm::ldexp(1.0, -halvings)) {
        let sides = [best.0 - step, best.0 + step]
            .map(|power| power.clamp((*RANGE.start()).into(), (*RANGE.end()).into()));
        best = sides.into_iter().map(scored).fold(best, better);
    }
    format!("{:.2e}", libm::exp10(best.0)).parse().expect("a formatted number parses")
}

/// Class 0 is the unseen words after seen contexts. N-grams with an unseen context are left out.
fn classes(evidence: &Evidence, order: usize) -> Classes {
    let census = &evidence.census[order - 1];
    let mut by_count: BTreeMap<_, _> =
        census.by_count.iter().map(|(&count, &ngrams)| (count, (ngrams as f64, 0.0))).collect();
    let unseen =
        census.contexts as f64 * evidence.outcomes - census.by_count.values().sum::<u64>() as f64;
    by_count.insert(0, (unseen, 0.0));
    let at_order = evidence.tokens(order).filter_map(|contexts| contexts.get(order - 1));
    for seen in at_order.filter(|seen| seen.total > 0.0) {
        by_count.entry(seen.count as u64).or_default().1 += 1.0;
    }
    Classes::pool(&by_count)
}
