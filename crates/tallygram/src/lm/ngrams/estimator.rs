//! The estimators by name, and their settings.

use serde::{Deserialize, Serialize};

use super::description::Rule;
use crate::names::named;
use crate::{Error, Result, Summary};

/// How counts become probabilities. c(h w) is the count of the word w after the context h, c(h)
/// the sum of those, and V the number of outcomes.
///
/// The first five choose one context. The others hand what they do not give to seen words on to
/// the shorter context, down to 1 / V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Smoothing {
    /// c(h w) / c(h). What was not seen has probability 0.
    Mle,
    /// (c(h w) + 1) / (c(h) + V)
    AddOne,
    /// (c(h w) + α) / (c(h) + α V)
    PosteriorMean,
    /// (c(h w) + α − 1) / (c(h) + α V − V)
    Map,
    /// What the n-grams of the same count got in other text, normalised within the context.
    HeldOut,
    /// Interpolated modified Kneser-Ney (Chen and Goodman 1998).
    #[default]
    KneserNey,
    /// The posterior mean under a prior of strength A that is centred on the shorter context.
    Dirichlet,
    /// The same, with A the number of distinct words seen after the context.
    WittenBell,
    /// Good-Turing discounts on counts up to 7, and back-off for unseen words (Katz 1987).
    Katz,
    /// c(h w) / c(h), else 0.4 times the shorter context's score. These are not probabilities.
    StupidBackoff,
}

impl Smoothing {
    /// Whether it applies a formula to the counts of a single context.
    pub fn uses_one_context(self) -> bool {
        matches!(self, Self::Mle | Self::AddOne | Self::PosteriorMean | Self::Map | Self::HeldOut)
    }

    /// Whether it has an α.
    pub fn uses_alpha(self) -> bool {
        matches!(self, Self::PosteriorMean | Self::Map)
    }
}

named!(Smoothing, "smoothing", [
    Mle: "mle",
    AddOne: "add-one",
    PosteriorMean: "posterior-mean",
    Map: "map",
    HeldOut: "held-out",
    KneserNey: "kneser-ney",
    Dirichlet: "dirichlet",
    WittenBell: "witten-bell",
    Katz: "katz",
    StupidBackoff: "stupid-backoff",
]);

/// A way of smoothing with its settings. A setting that it does not have is an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimator {
    /// The formula.
    pub smoothing: Smoothing,
    /// The pseudo-count of `PosteriorMean` and `Map`. Without one, it is tuned.
    pub alpha: Option<f64>,
    /// The A of `Dirichlet`: one for all orders, or one for each from 1 up. Without any, they are
    /// tuned.
    pub strength: Vec<f64>,
    /// Makes a one-context estimator use the longest context that was seen this often. At 0 it
    /// uses the whole context: one that was not seen gives the prior alone, or, if there is no
    /// prior, the longest that was.
    pub min_context_count: u64,
}

impl From<Smoothing> for Estimator {
    fn from(smoothing: Smoothing) -> Self {
        Self { smoothing, ..Self::default() }
    }
}

impl Estimator {
    /// Whether it needs a second text: to tune a setting on, or as its held-out data.
    pub fn needs_tuning(&self) -> bool {
        match self.smoothing {
            Smoothing::Dirichlet => self.strength.is_empty(),
            smoothing => {
                smoothing == Smoothing::HeldOut || (smoothing.uses_alpha() && self.alpha.is_none())
            }
        }
    }

    /// The settings of an estimator that may not be known. Those that it lacks get no line.
    pub(crate) fn summary(known: Option<&Self>) -> Summary {
        let (mut summary, name) = (Summary::default(), known.map(|it| it.smoothing.name()));
        let Self { alpha, strength, min_context_count, .. } = known.cloned().unwrap_or_default();
        summary.add("smoothing", name, name.unwrap_or("not recorded"));
        summary.fact("alpha", alpha).fact("strength", &*strength);
        for (label, values) in [("alpha", alpha.as_slice()), ("strength", &strength)] {
            if !values.is_empty() {
                summary.line(label, listed(values));
            }
        }
        summary.rare_count("min_context_count", min_context_count);
        summary
    }

    /// What its model does with words that it does not list. It is the same before and after tuning.
    pub(crate) fn rule(&self, order: usize) -> Rule {
        let has_prior = match self.smoothing {
            Smoothing::StupidBackoff => return Rule::Stupid,
            smoothing if !smoothing.uses_one_context() => return Rule::BackOff,
            Smoothing::Mle => return Rule::Flat,
            Smoothing::Map if self.alpha == Some(1.0) => return Rule::Flat,
            smoothing => smoothing != Smoothing::HeldOut,
        };
        if order == 1 || (has_prior && self.min_context_count == 0) {
            Rule::BackOff
        } else {
            Rule::Flat
        }
    }

    /// Estimators to compare: each smoothing, or else all that give
    /// probabilities, with each α that suits it, and with those of these settings that it has.
    /// A setting that none of them has is an error.
    pub fn variants(&self, smoothings: &[Smoothing], alphas: &[Option<f64>]) -> Result<Vec<Self>> {
        let mut all = Smoothing::ALL.to_vec();
        all.retain(|&smoothing| smoothing != Smoothing::StupidBackoff);
        let mut variants = Vec::new();
        for &smoothing in if smoothings.is_empty() { &all } else { smoothings } {
            let alphas = if smoothing.uses_alpha() { alphas } else { &[None] };
            let has_mode = |alpha: &&Option<f64>| {
                smoothing != Smoothing::Map || alpha.is_none_or(|alpha| alpha >= 1.0)
            };
            let strength = if smoothing == Smoothing::Dirichlet { &self.strength[..] } else { &[] };
            let min_context_count =
                if smoothing.uses_one_context() { self.min_context_count } else { 0 };
            variants.extend(alphas.iter().filter(has_mode).map(|&alpha| Self {
                smoothing,
                alpha,
                strength: strength.to_vec(),
                min_context_count,
            }));
        }
        let any = |has: &dyn Fn(&Self) -> bool| variants.iter().any(has);
        let takes =
            |alpha: &f64| any(&|each| each.alpha.is_some_and(|own| own.total_cmp(alpha).is_eq()));
        let uses = [
            ("alpha", alphas.iter().flatten().all(takes)),
            ("strength", self.strength.is_empty() || any(&|each| each.strength == self.strength)),
            ("min context count", any(&|each| each.min_context_count == self.min_context_count)),
        ];
        let refused =
            |option| Error::option(option, "none of the chosen estimators takes that value");
        uses.iter().find(|it| !it.1).map_or(Ok(variants), |it| Err(refused(it.0)))
    }

    pub(crate) fn check(&self, order: usize) -> Result<()> {
        let Self { smoothing, alpha, strength, min_context_count } = self;
        let refuse = |option, reason: String| Err(Error::option(option, reason));
        let unused =
            |option, users| refuse(option, format!("it is for {users}, not for {smoothing}"));
        if alpha.is_some() && !smoothing.uses_alpha() {
            return unused("alpha", "posterior-mean and map");
        }
        if !strength.is_empty() && *smoothing != Smoothing::Dirichlet {
            return unused("strength", "dirichlet");
        }
        if *min_context_count > 0 && !smoothing.uses_one_context() {
            return unused("min context count", "mle, add-one, posterior-mean, map and held-out");
        }
        for (option, values) in [("alpha", alpha.as_slice()), ("strength", strength)] {
            if let Some(value) = values.iter().find(|value| !(1e-30..=1e30).contains(*value)) {
                return refuse(option, format!("{value} is not a number from 1e-30 to 1e30"));
            }
        }
        if *smoothing == Smoothing::Map && alpha.is_some_and(|alpha| alpha < 1.0) {
            return refuse("alpha", "below 1 the posterior has no mode. Use posterior-mean".into());
        }
        let given = strength.len();
        if given > 1 && given != order {
            let reason =
                format!("give one for all orders or one for each of the {order}, not {given}");
            return refuse("strength", reason);
        }
        Ok(())
    }
}

/// With commas between them, as an option takes them.
pub(crate) fn listed(values: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.to_string())).join(",")
}
