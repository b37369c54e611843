//! The five estimates by name, for a whole vector of counts.

use std::collections::BTreeMap;

use super::invalid::{check_counts, check_length};
use super::{Categorical, Dirichlet, Invalid, estimate};
use crate::names::named;
use crate::{Error, Result, Setting, message};

/// A way from counts to probabilities. The formulas are in [`estimate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimator {
    /// Maximum likelihood: the counts in proportion.
    Mle,
    /// Laplace's rule.
    AddOne,
    /// The mean of the posterior.
    PosteriorMean,
    /// The mode of the posterior.
    Map,
    /// What outcomes of the same count got in other data.
    HeldOut,
}

impl Estimator {
    /// The one that is meant by someone who names none, but may give an α or held-out counts.
    pub fn suggested(has_alpha: bool, has_held_out: bool) -> Self {
        match (has_alpha, has_held_out) {
            (_, true) => Self::HeldOut,
            (true, false) => Self::PosteriorMean,
            (false, false) => Self::Mle,
        }
    }

    /// Refuses an α or held-out counts that none of the estimators would use.
    pub fn check_used(estimators: &[Self], has_alpha: bool, has_held_out: bool) -> Result<()> {
        let has = |estimator| estimators.contains(&estimator);
        if has_alpha && !has(Self::PosteriorMean) && !has(Self::Map) {
            let smoothing = Setting::to("smoothing", "posterior-mean");
            return Err(Error::option("alpha", message!("it goes with {} or map", smoothing)));
        }
        if has_held_out && !has(Self::HeldOut) {
            let smoothing = Setting::to("smoothing", "held-out");
            return Err(Error::option("held-out", message!("it goes with {}", smoothing)));
        }
        Ok(())
    }

    /// Each outcome's probability. Only the posterior's mean and mode use `prior`, and only the
    /// held-out estimate uses `held_out`.
    pub fn estimate(
        self,
        counts: &[f64],
        prior: &Dirichlet,
        held_out: Option<&[f64]>,
    ) -> Result<Vec<f64>> {
        check_length("counts", prior.outcomes(), counts.len())?;
        let (total, outcomes) = (check_counts(counts)?, counts.len() as f64);
        let with_alpha = counts.iter().zip(prior.alpha());
        Ok(match self {
            Self::Mle => Categorical::from_counts(counts)?.probabilities().to_vec(),
            Self::AddOne => counts.iter().map(|&n| estimate::add_one(n, total, outcomes)).collect(),
            Self::PosteriorMean => with_alpha
                .map(|(&n, &alpha)| estimate::with_prior(n, total, alpha, prior.concentration()))
                .collect(),
            Self::Map => {
                let above_one =
                    with_alpha.enumerate().map(|(k, (&n, &alpha))| above_one(k, n, alpha));
                let above_one = above_one.collect::<Result<Vec<_>, _>>()?;
                match check_counts(&above_one)? {
                    0.0 if counts.len() == 1 => vec![1.0],
                    0.0 => return Err(Invalid::Flat.into()),
                    total => above_one.iter().map(|&n| estimate::mle(n, total)).collect(),
                }
            }
            Self::HeldOut => {
                let classes = CountClass::group(counts, held_out.ok_or(Invalid::NoHeldOut)?)?;
                counts.iter().map(|&count| CountClass::probability_of(&classes, count)).collect()
            }
        })
    }
}

/// n + α − 1, which must not be negative for the posterior to have a mode.
pub(super) fn above_one(outcome: usize, count: f64, alpha: f64) -> Result<f64, Invalid> {
    if count + alpha < 1.0 {
        return Err(Invalid::NoMode { outcome: outcome.into(), value: count + alpha });
    }
    Ok((count.max(alpha) - 1.0 + count.min(alpha)).max(0.0))
}

named!(Estimator, "smoothing", [
    Mle: "mle",
    AddOne: "add-one",
    PosteriorMean: "posterior-mean",
    Map: "map",
    HeldOut: "held-out",
]);

/// The outcomes that share a training count, and so a held-out estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CountClass {
    /// The training count.
    pub count: f64,
    /// How many outcomes have it.
    pub outcomes: usize,
    /// The sum of their held-out counts.
    pub held_out: f64,
    /// The held-out estimate for each of them.
    pub probability: f64,
}

impl CountClass {
    /// The classes of the outcomes, by rising count.
    pub fn group(counts: &[f64], held_out: &[f64]) -> Result<Vec<Self>> {
        check_length("held-out counts", counts.len(), held_out.len())?;
        check_counts(counts)?;
        check_counts(held_out)?;
        let parts = counts.iter().zip(held_out).map(|(&count, &held_out)| (count, 1, held_out));
        Ok(Self::gather(parts).ok_or(Invalid::NoHeldOut)?)
    }

    /// From parts of classes: a count, a number of outcomes, and a held-out sum. There are none
    /// without held-out counts.
    pub(super) fn gather(parts: impl Iterator<Item = (f64, usize, f64)>) -> Option<Vec<Self>> {
        let (mut classes, mut total) = (BTreeMap::new(), 0.0);
        for (count, outcomes, held_out) in parts {
            // The bits of numbers from 0 up sort as the numbers do.
            let class =
                classes.entry(count.abs().to_bits()).or_insert(Self { count, ..Self::default() });
            class.outcomes += outcomes;
            class.held_out += held_out;
            total += held_out;
        }
        let estimated = |class: Self| Self {
            probability: estimate::held_out(class.held_out, class.outcomes as f64, total),
            ..class
        };
        let filled = classes.into_values().filter(|class| class.outcomes > 0);
        (total > 0.0).then(|| filled.map(estimated).collect())
    }

    pub(super) fn probability_of(classes: &[Self], count: f64) -> f64 {
        let class = classes.get(classes.partition_point(|class| class.count < count));
        class.filter(|class| class.count == count).map_or(0.0, |class| class.probability)
    }
}
