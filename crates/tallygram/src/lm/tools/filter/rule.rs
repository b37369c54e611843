//! What a filter keeps.

use std::str::FromStr;

use crate::{Error, Result};

/// The names of the three buckets, from the best.
pub const BUCKETS: [&str; 3] = ["head", "middle", "tail"];

/// How records are chosen. They rank by [perplexity](super::Measure::perplexity), or against
/// another model by [difference](super::Measure::difference). Ties go in the order of the input.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Those within all the limits, ends included.
    Range {
        /// The lowest perplexity.
        min_perplexity: Option<f64>,
        /// The highest perplexity.
        max_perplexity: Option<f64>,
        /// The highest difference. Against another model it is 0 unless it is given.
        max_difference: Option<f64>,
    },
    /// The best share of all the records that have words or a flaw.
    Keep(Share),
    /// All, labelled by [bucket](BUCKETS). The head ends at the first share, and the middle at
    /// the second.
    Buckets([Share; 2]),
}

/// A part of a whole, parsed from `30%` or `0.3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    /// A whole number, so that a count does not depend on how a decimal is rounded.
    trillionths: u64,
}

const TRILLION: u64 = 1_000_000_000_000;

impl Rule {
    /// CCNet's buckets, which are cut at 30% and 60%.
    pub const CCNET_BUCKETS: Self = Self::Buckets([
        Share { trillionths: TRILLION / 10 * 3 },
        Share { trillionths: TRILLION / 10 * 6 },
    ]);

    pub(super) fn shares(&self) -> &[Share] {
        match self {
            Self::Range { .. } => &[],
            Self::Keep(share) => std::slice::from_ref(share),
            Self::Buckets(shares) => shares,
        }
    }

    /// Refuses a rule that makes no sense, whatever the models.
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::Range { min_perplexity: least, max_perplexity: most, max_difference } => {
                if [least, most].iter().flatten().any(|limit| limit.is_nan() || *limit < 0.0) {
                    Err(Error::option("perplexity", "a limit must be a number from 0 up"))
                } else if max_difference.is_some_and(f64::is_nan) {
                    Err(Error::option("max-difference", "it must be a number"))
                } else if least.zip(most).is_some_and(|(least, most)| least > most) {
                    Err(Error::option("perplexity", "the lowest is above the highest"))
                } else {
                    Ok(())
                }
            }
            Self::Buckets([head, middle]) if head > middle => {
                Err(Error::option("buckets", "give two rising shares, such as 30%,60%"))
            }
            _ => Ok(()),
        }
    }
}

impl Share {
    /// From a number between 0 and 1.
    pub fn new(fraction: f64) -> Result<Self> {
        let trillionths = (fraction * TRILLION as f64).round() as u64;
        (0.0..=1.0).contains(&fraction).then_some(Self { trillionths }).ok_or_else(not_a_share)
    }

    /// Whether so few texts would all be kept, or all be dropped, whatever their figures.
    pub(super) fn is_too_fine_for(self, count: u64) -> bool {
        let is_part = (1..TRILLION).contains(&self.trillionths);
        is_part && (count == 1 || (count > 0 && self.of(count) == 0))
    }

    /// That share of a count, to the nearest whole number. A half rounds up.
    pub(super) fn of(self, count: u64) -> u64 {
        let (exact, whole) =
            (u128::from(count) * u128::from(self.trillionths), u128::from(TRILLION));
        ((exact + whole / 2) / whole) as u64
    }
}

impl FromStr for Share {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
        Self::new(number.trim().parse::<f64>().map_err(|_| not_a_share())? / whole)
    }
}

fn not_a_share() -> Error {
    Error::option("share", "give one from 0% to 100%, such as 30% or 0.3")
}
