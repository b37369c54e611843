//! The values that a calculation refuses, and the checks that find them.

use std::fmt;

use super::Labels;
use super::math::Sum;
use crate::error::problems;
use crate::{Error, Setting};

/// The largest count or α. Products of two such values stay finite.
pub const MAX_VALUE: f64 = 1e100;
/// The smallest α.
pub const MIN_ALPHA: f64 = 1e-100;
/// How far from 1 probabilities may sum, which lets those in single precision pass. They are then
/// divided by their sum.
pub const SUM_TOLERANCE: f64 = 1e-6;

problems! {
    /// Why counts, probabilities or a prior cannot be used.
    #[derive(Clone, PartialEq)]
    Invalid {
        Count { outcome: Outcome, value: f64 } =>
            "the count of {outcome} is {value:?}. Counts are numbers from 0 to 1e100";
        Alpha { outcome: Outcome, value: f64 } =>
            "the α of {outcome} is {value:?}. α is a positive number, from 1e-100 to 1e100";
        Probability { outcome: Outcome, value: f64 } =>
            "the probability of {outcome} is {value:?}. Probabilities are numbers from 0 to 1";
        Sum(sum: f64) =>
            "the probabilities sum to {sum:?}, not 1. Correct them, or divide each by their sum";
        Length { what: &'static str, expected: usize, found: usize } =>
            "expected {expected} {what}, found {found}";
        Ragged { values: usize, outcomes: usize } =>
            "{values} values do not make whole rows of {outcomes} outcomes";
        NoOutcomes => "there are no outcomes. Give at least one";
        NoSuchOutcome { outcome: Outcome, outcomes: usize } =>
            "there is no {outcome} among the {outcomes} outcomes";
        LoneOutcome => "a lone outcome always has probability 1. Give at least two";
        Unsorted(outcome: Outcome) =>
            "{outcome} is repeated or out of order. Sort a sparse row, and add up its duplicates";
        RowStart(start: usize) =>
            "a sparse row starts at {start}. Starts must rise from 0 to the number of counts";
        InRow { row: usize, problem: Box<Invalid> } => "row {row} (from 0): {problem}";
        InNamedRow { row: String, problem: Box<Invalid> } => "row {row:?}: {problem}";
        Level(level: f64) => "{level:?} is not a level. Give one between 0 and 1, such as 0.95";
        AllZero => "every count is 0, which leaves 0 / 0. Use posterior-mean, which has the prior";
        NoMode { outcome: Outcome, value: f64 } =>
            "there is no MAP estimate: count + α is {value:?} for {outcome}, and below 1 the \
             density has no mode. Use posterior-mean";
        Flat =>
            "there is no MAP estimate: the density is flat, and has no mode. Use posterior-mean";
        NoHeldOut =>
            "the held-out estimate needs held-out counts above 0. Give them with {}",
            Setting::any("held_out");
        EmptyRow(row: String) =>
            "the row {row:?} has no counts to estimate from, yet the prior gives it weight. Use \
             posterior-mean, or a prior without it";
        NeverSeen(outcome: Outcome) =>
            "{outcome} never occurs, so its best α is 0. Leave it out, or fit with {}",
            Setting::on("symmetric");
        ZeroProbability(outcome: Outcome) =>
            "{outcome} has probability 0, which no Dirichlet gives. Fit the counts, or smooth \
             them";
        AlphaUnbounded =>
            "the rows vary no more than draws from one distribution would, so the best α is \
             infinite. Pool them, and estimate that distribution";
        AlphaVanishes =>
            "no row holds two different outcomes, so no α above 0 is best. Give rows of more \
             draws";
    }
}

/// An outcome in a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// By its position, from 0.
    Index(usize),
    /// By its name.
    Label(String),
}

impl From<usize> for Outcome {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "outcome {index}"),
            Self::Label(label) => write!(f, "{label:?}"),
        }
    }
}

impl Invalid {
    pub(super) fn in_row(self, row: usize) -> Self {
        Self::InRow { row, problem: Box::new(self) }
    }

    fn outcome_mut(&mut self) -> Option<&mut Outcome> {
        match self {
            Self::Count { outcome, .. }
            | Self::Alpha { outcome, .. }
            | Self::Probability { outcome, .. }
            | Self::NoMode { outcome, .. }
            | Self::NeverSeen(outcome)
            | Self::ZeroProbability(outcome) => Some(outcome),
            Self::InRow { problem, .. } => problem.outcome_mut(),
            _ => None,
        }
    }
}

/// For `map_err`: makes an error call an outcome by its label instead of its position.
pub fn name_outcomes(labels: &Labels) -> impl Fn(Error) -> Error {
    move |mut error| {
        if let Error::Value(invalid) = &mut error
            && let Some(outcome) = invalid.outcome_mut()
            && let Outcome::Index(index) = *outcome
            && let Some(label) = labels.get(index)
        {
            *outcome = Outcome::Label(label.to_owned());
        }
        error
    }
}

/// For `map_err`: lays a refused value at the door of the setting that gave it.
pub(super) fn blame(option: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Value(invalid) => Error::option(option, invalid.message()),
        other => other,
    }
}

/// As [`name_outcomes`], for the row of a table.
pub(super) fn name_rows(labels: &Labels) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Value(Invalid::InRow { row, problem }) => {
            Invalid::InNamedRow { row: labels[row].to_owned(), problem }.into()
        }
        other => other,
    }
}

#[inline]
pub(super) fn check_count(outcome: usize, value: f64) -> Result<f64, Invalid> {
    if (0.0..=MAX_VALUE).contains(&value) {
        Ok(value)
    } else {
        Err(Invalid::Count { outcome: outcome.into(), value })
    }
}

/// Returns their total.
pub(super) fn check_counts(counts: &[f64]) -> Result<f64, Invalid> {
    let checked = counts.iter().enumerate().map(|(outcome, &count)| check_count(outcome, count));
    checked.sum::<Result<Sum, _>>().map(Sum::value)
}

pub(super) fn check_alpha(outcome: usize, value: f64) -> Result<f64, Invalid> {
    if (MIN_ALPHA..=MAX_VALUE).contains(&value) {
        Ok(value)
    } else {
        Err(Invalid::Alpha { outcome: outcome.into(), value })
    }
}

/// Returns their sum.
pub(super) fn check_probabilities(values: impl Iterator<Item = f64>) -> Result<Sum, Invalid> {
    let mut sum = Sum::default();
    for (outcome, value) in values.enumerate() {
        if !(0.0..=1.0 + SUM_TOLERANCE).contains(&value) {
            return Err(Invalid::Probability { outcome: outcome.into(), value });
        }
        sum += value;
    }
    if is_one(sum.value()) { Ok(sum) } else { Err(Invalid::Sum(sum.value())) }
}

#[inline]
pub(super) fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= SUM_TOLERANCE
}

#[inline]
pub(super) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), Invalid> {
    if expected == found { Ok(()) } else { Err(Invalid::Length { what, expected, found }) }
}

#[inline]
pub(super) fn check_outcome(outcome: usize, outcomes: usize) -> Result<usize, Invalid> {
    if outcome < outcomes {
        Ok(outcome)
    } else {
        Err(Invalid::NoSuchOutcome { outcome: outcome.into(), outcomes })
    }
}
