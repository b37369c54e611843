//! `--alpha`

use clap::Args;
use tallygram::stats::{Dirichlet, Estimator, Labels, name_outcomes};
use tallygram::{Error, Result};

use super::data::parse_inline;

#[derive(Args)]
pub struct PriorArgs {
    /// The prior's pseudo-counts: one for all outcomes, or one each, as 2,3 or heads=2,tails=3
    /// [default: 1]
    #[arg(long, value_name = "ALPHA", allow_hyphen_values = true)]
    alpha: Option<String>,
}

impl PriorArgs {
    pub fn is_given(&self) -> bool {
        self.alpha.is_some()
    }

    pub fn over(&self, labels: &Labels) -> Result<Dirichlet> {
        let text = self.alpha.as_deref().unwrap_or("1");
        let alpha = match *numbers("alpha", text)? {
            [(None, alpha)] => vec![alpha; labels.len()],
            _ => one_each("alpha", text, labels)?,
        };
        Dirichlet::new(alpha).map_err(name_outcomes(labels)).map_err(blame("alpha"))
    }
}

/// Refuses `--alpha` and `--held-out` where none of the estimators would use them.
pub fn check_used(estimators: &[Estimator], has_alpha: bool, has_held_out: bool) -> Result<()> {
    let has = |estimator| estimators.contains(&estimator);
    if has_alpha && !has(Estimator::PosteriorMean) && !has(Estimator::Map) {
        return Err(Error::option("alpha", "it goes with --smoothing posterior-mean or map"));
    }
    if has_held_out && !has(Estimator::HeldOut) {
        return Err(Error::option("held-out", "it goes with --smoothing held-out"));
    }
    Ok(())
}

/// An option's number for each outcome, given in their order or by their labels.
pub fn one_each(option: &'static str, text: &str, labels: &Labels) -> Result<Vec<f64>> {
    let given = numbers(option, text)?;
    let mut values = vec![None; labels.len()];
    for (place, &(label, value)) in given.iter().enumerate() {
        let outcome =
            label.map_or(Ok(place), |label| labels.position(label)).map_err(blame(option))?;
        match values.get_mut(outcome) {
            Some(empty @ None) => *empty = Some(value),
            _ => {
                return Err(Error::option(
                    option,
                    format!("{} numbers for {} outcomes", given.len(), labels.len()),
                ));
            }
        }
    }
    let filled = |(value, label): (Option<f64>, &str)| {
        value.ok_or_else(|| {
            Error::option(option, format!("no number for {label:?}. Give one for every outcome"))
        })
    };
    values.into_iter().zip(labels.iter()).map(filled).collect()
}

fn numbers<'a>(option: &'static str, text: &'a str) -> Result<Vec<(Option<&'a str>, f64)>> {
    parse_inline(text).ok_or_else(|| {
        Error::option(option, format!("{text:?} is not like 2,3 or heads=2,tails=3"))
    })
}

/// For `map_err`: lays a refused value at the door of the option that gave it.
pub fn blame(option: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Value(invalid) => Error::option(option, invalid.to_string()),
        other => other,
    }
}
