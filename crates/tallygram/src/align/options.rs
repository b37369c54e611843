//! What can be chosen about training a model and about drawing links from it.

use serde::{Deserialize, Serialize};

use super::{SIDES, SOURCE, Symmetrization, TARGET};
use crate::names::named;
use crate::stats::{MAX_VALUE, MIN_ALPHA};
use crate::{Error, Result};

/// A model of how a sentence becomes its translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// A hidden Markov model in each direction, trained to agree. It is the most accurate.
    #[default]
    Hmm,
    /// Model 2 as Dyer, Chahuneau and Smith (2013) recast it, which is fast_align's.
    Diagonal,
    /// IBM Model 1, in which word order counts for nothing.
    Model1,
}
named!(Algorithm, "algorithm", [Hmm: "hmm", Diagonal: "diagonal", Model1: "model1"]);

/// Which side is generated from which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// Each from the other, with the links combined.
    #[default]
    Both,
    /// The target from the source, so that a target token has at most one link.
    Forward,
    /// The source from the target, so that a source token has at most one link.
    Reverse,
}
named!(Direction, "direction", [Both: "both", Forward: "forward", Reverse: "reverse"]);

impl Direction {
    /// The sides that are given.
    pub(super) fn given(self) -> &'static [usize] {
        match self {
            Self::Both => &SIDES,
            Self::Forward => &[SOURCE],
            Self::Reverse => &[TARGET],
        }
    }
}

/// How expected counts become translation probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MStep {
    /// n / N
    Mle,
    /// (n + α) / (N + α V)
    PosteriorMean,
    /// exp(ψ(n + α) − ψ(N + α V))
    Variational,
}
named!(MStep, "smoothing", [Mle: "mle", PosteriorMean: "posterior-mean", Variational: "variational"]);

/// How to train. Whatever is left out takes the algorithm's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AlignOptions {
    /// The model.
    pub algorithm: Algorithm,
    /// The directions to train. The HMMs need each other, so there it chooses only the links.
    pub direction: Direction,
    /// For Model 1, `Mle`, or `PosteriorMean` if there is an α. For the diagonal model,
    /// `Variational`. The HMMs have a prior of their own.
    pub smoothing: Option<MStep>,
    /// The pseudo-count of each translation, 0.01 by default.
    pub alpha: Option<f64>,
    /// How many times the model is estimated: 5 for Model 1 and 4 for the diagonal model. For the HMMs
    /// it falls from 6 to 3 as the corpus grows.
    pub iterations: Option<usize>,
}

impl AlignOptions {
    /// With the smoothing and α filled in, unless the options do not fit together.
    pub fn resolved(&self) -> Result<Self> {
        let smoothing = match (self.algorithm, self.smoothing, self.alpha) {
            (Algorithm::Hmm, None, None) => None,
            (Algorithm::Hmm, smoothing, _) => {
                let option = if smoothing.is_some() { "smoothing" } else { "alpha" };
                let reason =
                    "it is for the algorithms model1 and diagonal. hmm has a prior of its own";
                return Err(Error::option(option, reason));
            }
            (_, Some(MStep::Mle), Some(_)) => {
                return Err(Error::option(
                    "alpha",
                    "mle has no prior. Choose posterior-mean or variational",
                ));
            }
            (_, Some(smoothing), _) => Some(smoothing),
            (Algorithm::Diagonal, None, _) => Some(MStep::Variational),
            (Algorithm::Model1, None, None) => Some(MStep::Mle),
            (Algorithm::Model1, None, Some(_)) => Some(MStep::PosteriorMean),
        };
        let alpha =
            smoothing.filter(|&step| step != MStep::Mle).map(|_| self.alpha.unwrap_or(0.01));
        if let Some(alpha) = alpha.filter(|alpha| !(MIN_ALPHA..=MAX_VALUE).contains(alpha)) {
            return Err(Error::option("alpha", format!("{alpha:?} is not from 1e-100 to 1e100")));
        }
        if self.iterations == Some(0) {
            return Err(Error::option("iterations", "it takes at least one"));
        }
        Ok(Self { smoothing, alpha, ..*self })
    }

    /// The iterations for so many pairs.
    pub(super) fn iterations_for(&self, pairs: usize) -> usize {
        self.iterations.unwrap_or(match self.algorithm {
            Algorithm::Model1 => 5,
            Algorithm::Diagonal => 4,
            Algorithm::Hmm => (1000 / pairs.max(1).isqrt()).clamp(3, 6),
        })
    }

    /// Checks that a model with these options can give links in that way.
    pub fn check(&self, decoding: &Decoding) -> Result<()> {
        let direction = decoding.direction.unwrap_or(self.direction);
        let (is_hmm, is_both) = (self.algorithm == Algorithm::Hmm, direction == Direction::Both);
        let (option, reason) = match decoding {
            _ if !is_hmm && self.direction != Direction::Both && direction != self.direction => {
                ("direction", format!("the model was trained only in the {} one", self.direction))
            }
            Decoding { method: Some(_), .. } if !is_both => {
                ("method", "it combines two directions, and there is one".to_owned())
            }
            Decoding { threshold: Some(_), method, .. }
                if !is_hmm || !is_both || method.is_some() =>
            {
                ("threshold", "it is for hmm in both directions, without a method".to_owned())
            }
            Decoding { threshold: Some(threshold), .. } if !(0.01..=1.0).contains(threshold) => {
                ("threshold", format!("{threshold:?} is not a probability from 0.01 to 1"))
            }
            _ => return Ok(()),
        };
        Err(Error::option(option, reason))
    }
}

/// How a model's probabilities become links.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decoding {
    /// By default, that of training.
    pub direction: Option<Direction>,
    /// Combines each direction's best links. By default the HMMs use `threshold` instead, and the
    /// other models `GrowDiagFinalAnd`.
    pub method: Option<Symmetrization>,
    /// The HMMs link two tokens where the mean of their posteriors reaches this, 0.5 by default.
    pub threshold: Option<f64>,
    /// Whether to give each pair a score too, which takes the HMMs as long again.
    pub scores: bool,
}
