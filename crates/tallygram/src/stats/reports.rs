//! What the commands of `tallygram stats` say about counts.
//!
//! ```
//! use tallygram::Runtime;
//! use tallygram::stats::{Counts, Dirichlet, reports};
//!
//! let (coin, prior) = (Counts::new([("heads", 4.0), ("tails", 6.0)])?, Dirichlet::new([2.0; 2])?);
//! let report = reports::posterior(coin, prior, 0.95, None, None, &Runtime::default())?;
//! assert!(report.summary.to_string().contains("evidence            0.122378"));
//! assert!(report.listing.to_string().ends_with("0.315778  0.807768\n"));
//! # Ok::<(), tallygram::Error>(())
//! ```
//!
//! Where there is a `top`, only so many of the most frequent outcomes are listed.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::invalid::blame;
use super::{
    Categorical, CountTable, Counts, Dirichlet, Estimator, Multinomial, Polya, Zipf, name_outcomes,
};
use crate::records::{Cell, Column, Kind, Listing};
use crate::{Error, Result, Runtime, Setting, Summary, message};

/// Some facts, and the rows that go with them.
pub struct Report {
    /// The facts.
    pub summary: Summary,
    /// What the rows are called among them in JSON.
    pub key: &'static str,
    /// The rows.
    pub listing: Listing<'static>,
}

/// Each outcome's probability by the `chosen` estimators, or else by all that exist.
pub fn estimates(
    counts: Counts,
    chosen: &[Estimator],
    prior: &Dirichlet,
    held_out: Option<&[f64]>,
    top: Option<usize>,
    runtime: &Runtime,
) -> Result<Listing<'static>> {
    let with_held_out = counts.values().iter().zip(held_out.unwrap_or_default());
    let mut unseen = with_held_out.filter(|(count, _)| **count == 0.0).peekable();
    if unseen.peek().is_some() && unseen.all(|(_, &held_out)| held_out > 0.0) {
        runtime.note(message!(
            "the only outcomes of count 0 are those in the held-out data, which overrates them. \
             If there are more, add them with {}",
            Setting::any("outcomes")
        ));
    }
    let applies = |&estimator: &_| estimator != Estimator::HeldOut || held_out.is_some();
    let all = Vec::from_iter(Estimator::ALL.into_iter().filter(applies));
    let mut columns = vec![Column::text("outcome"), amounts("count", counts.values())];
    let mut estimates = Vec::new();
    for estimator in if chosen.is_empty() { &all } else { chosen } {
        let estimate = estimator.estimate(counts.values(), prior, held_out);
        let estimate = estimate.map_err(name_outcomes(counts.labels()));
        columns.push(Column::number(estimator.name()));
        estimates.push(if chosen.is_empty() {
            or_note(estimate, runtime)
        } else {
            Some(estimate?)
        });
    }
    let outcomes = counts.listed(top);
    Ok(Listing::new(columns, outcomes.len(), move |row, rows| {
        let at = outcomes[row];
        let estimates = estimates.iter().map(|values| number(values.as_ref().map(|all| all[at])));
        rows.push(counts.cells(at).into_iter().chain(estimates));
    }))
}

/// The posterior with its credible intervals at `level`, the evidence, and the density `at` a point.
pub fn posterior(
    counts: Counts,
    prior: Dirichlet,
    level: f64,
    at: Option<&[f64]>,
    top: Option<usize>,
    runtime: &Runtime,
) -> Result<Report> {
    let (named, values) = (name_outcomes(counts.labels()), counts.values());
    let (posterior, mut summary) = (prior.posterior(values)?, Summary::default());
    add(&mut summary, "total", Cell::Amount(counts.total()));
    add_with_log(&mut summary, "evidence", Polya::from(prior.clone()).log_prob(values)?);
    if let Ok(best) = Categorical::from_counts(values) {
        add_with_log(&mut summary, "max_likelihood", Multinomial::from(best).log_prob(values)?);
    }
    if let Some(at) = at {
        let log = posterior.log_prob(at).map_err(&named).map_err(blame("at"))?;
        add_with_log(&mut summary, "density", log);
    }
    add(&mut summary, "level", Cell::Amount(level));

    // Text has thousands of outcomes of each low count, which share an interval.
    let (outcomes, mut intervals) = (counts.listed(top), HashMap::default());
    for &outcome in &outcomes {
        if let Entry::Vacant(entry) = intervals.entry(posterior.alpha()[outcome].to_bits()) {
            entry.insert(posterior.marginal(outcome)?.interval(level).map_err(blame("level"))?);
        }
    }
    let mode = or_note(posterior.mode().map_err(named), runtime);
    let (mean, variance) = (posterior.mean(), posterior.variance());
    let numbers =
        ["prior", "posterior", "mean", "mode", "sd", "lower", "upper"].map(Column::number);
    let columns = [Column::text("outcome"), amounts("count", values)].into_iter().chain(numbers);
    let listing = Listing::new(columns, outcomes.len(), move |row, rows| {
        let at = outcomes[row];
        let (low, high) = intervals[&posterior.alpha()[at].to_bits()];
        rows.push(counts.cells(at).into_iter().chain([
            Cell::Amount(prior.alpha()[at]),
            Cell::Amount(posterior.alpha()[at]),
            Cell::Number(mean[at]),
            number(mode.as_ref().map(|mode| mode[at])),
            Cell::Number(variance[at].sqrt()),
            Cell::Number(low),
            Cell::Number(high),
        ]));
    });
    Ok(Report { summary, key: "outcomes", listing })
}

/// The probability of the `next` counts: by the whole posterior, and by one estimate plugged in.
/// They may add outcomes, so `prior` is asked for one over them all.
pub fn predictions(
    mut counts: Counts,
    next: &Counts,
    prior: impl FnOnce(&Counts) -> Result<Dirichlet>,
    runtime: &Runtime,
) -> Result<Listing<'static>> {
    let (known, next) = (counts.labels().len(), counts.align(next));
    if let Some(count) = next.iter().find(|count| count.fract() != 0.0) {
        return Err(Error::option("next", format!("{count} is not a whole number of draws")));
    }
    if let Some(new) = counts.labels().get(known) {
        let more = counts.labels().len() - known;
        runtime.note(format!(
            "the next counts add to the outcomes: {more} with a count of 0, such as {new:?}"
        ));
    }
    let prior = prior(&counts)?;
    let bayesian = Polya::from(prior.posterior(counts.values())?).log_prob(&next)?;
    let [mle, map] = [Estimator::Mle, Estimator::Map].map(|estimator| {
        let theta = estimator.estimate(counts.values(), &prior, None).and_then(Categorical::new);
        let log = theta.and_then(|theta| Multinomial::from(theta).log_prob(&next));
        (estimator.name(), or_note(log.map_err(name_outcomes(counts.labels())), runtime))
    });
    let columns =
        [Column::text("method"), Column::number("probability"), Column::number("log prob")];
    Ok(Listing::new(columns, 3, move |row, rows| {
        let (method, log) = [("bayesian", Some(bayesian)), mle, map][row];
        rows.push([Cell::Text(method), number(log.map(f64::exp)), number(log)]);
    }))
}

/// The entropy, and the cross-entropy and divergence against a `model` of the same outcomes.
/// `smoothing` applies to the model, or without one to the counts themselves.
pub fn entropy(
    counts: &Counts,
    model: Option<&Counts>,
    smoothing: Estimator,
    prior: &Dirichlet,
    runtime: &Runtime,
) -> Result<Summary> {
    let smoothed = |counts: &Counts| match smoothing {
        Estimator::Mle => counts.distribution(),
        Estimator::HeldOut => {
            Err(Error::option("smoothing", "choose mle, add-one, posterior-mean or map"))
        }
        _ if super::counts::are_probabilities(counts.values()) => {
            Err(Error::option("smoothing", "it is for counts, and these are probabilities"))
        }
        _ => (smoothing.estimate(counts.values(), prior, None))
            .map_err(name_outcomes(counts.labels()))
            .and_then(Categorical::new),
    };
    let data = if model.is_some() { counts.distribution() } else { smoothed(counts) }?;
    let (entropy, mut summary) = (data.entropy_bits(), Summary::default());
    summary.count("outcomes", data.outcomes() as u64);
    add(&mut summary, "entropy_bits", Cell::Number(entropy));
    add(&mut summary, "perplexity", Cell::Number(entropy.exp2()));
    let Some(model) = model.map(smoothed).transpose()? else { return Ok(summary) };
    let cross_entropy = data.cross_entropy_bits(&model)?;
    if cross_entropy.is_infinite() {
        runtime.note(message!(
            "the model gives 0 to an outcome that occurs. Smooth its counts, as by {}",
            Setting::to("smoothing", "add-one")
        ));
    }
    add(&mut summary, "cross_entropy_bits", Cell::Number(cross_entropy));
    add(&mut summary, "kl_divergence_bits", Cell::Number(data.divergence_bits(&model)?));
    Ok(summary)
}

/// The first `top` ranks, and the exponent of Zipf's law.
pub fn ranks(counts: Counts, top: usize) -> Result<Report> {
    let (values, shares) = (counts.values(), counts.distribution()?);
    let (types, mut summary) = (values.iter().filter(|&&n| n > 0.0).count(), Summary::default());
    add(&mut summary, "tokens", Cell::Amount(counts.total()));
    summary.count("types", types as u64);
    summary.count("seen_once", values.iter().filter(|&&count| count == 1.0).count() as u64);
    add(&mut summary, "exponent", number(Zipf::fit(&counts).map(|line| line.exponent)));
    let (rank, probability) = (Column::count("rank"), Column::number("probability"));
    let columns = [rank, Column::text("outcome"), amounts("count", values), probability];
    let outcomes = counts.listed(Some(top.min(types)));
    let listing = Listing::new(columns, outcomes.len(), move |row, rows| {
        let ([label, count], share) = (counts.cells(outcomes[row]), shares.probabilities());
        rows.push([Cell::Count(row as u64 + 1), label, count, Cell::Number(share[outcomes[row]])]);
    });
    Ok(Report { summary, key: "ranks", listing })
}

/// The prior and the log-likelihood that [`CountTable::fit`] found.
pub fn fitted(table: &CountTable, (prior, log): (Dirichlet, f64), top: Option<usize>) -> Report {
    let mut summary = Summary::default();
    summary.text("fitted_to", if table.holds_probabilities() { "probabilities" } else { "counts" });
    summary.count("rows", table.rows().labels().len() as u64);
    add(&mut summary, "concentration", Cell::Number(prior.concentration()));
    add(&mut summary, "log_likelihood", Cell::Number(log));
    let (outcomes, mean) = (table.columns().listed(top), prior.mean());
    let labels = table.columns().labels().clone();
    let columns = [Column::text("outcome"), Column::number("alpha"), Column::number("mean")];
    let listing = Listing::new(columns, outcomes.len(), move |row, rows| {
        let at = outcomes[row];
        rows.push([
            Cell::Text(&labels[at]),
            Cell::Number(prior.alpha()[at]),
            Cell::Number(mean[at]),
        ]);
    });
    Report { summary, key: "outcomes", listing }
}

impl Counts {
    /// The `top` most frequent outcomes, or else all in their order.
    pub(super) fn listed(&self, top: Option<usize>) -> Vec<usize> {
        match top {
            Some(top) => self.ranking().into_iter().take(top).collect(),
            None => (0..self.values.len()).collect(),
        }
    }

    pub(super) fn cells(&self, outcome: usize) -> [Cell<'_>; 2] {
        [Cell::Text(&self.labels[outcome]), Cell::Amount(self.values[outcome])]
    }
}

/// A column of whole numbers if all these are.
pub(super) fn amounts(heading: &str, values: &[f64]) -> Column {
    let is_whole = |&value: &f64| value == (value as u64 & ((1 << 53) - 1)) as f64;
    Column::new(heading, if values.iter().all(is_whole) { Kind::Count } else { Kind::Number })
}

pub(super) fn number(value: Option<f64>) -> Cell<'static> {
    value.map_or(Cell::Null, Cell::Number)
}

/// One result among several that does not exist is no reason to withhold the others.
fn or_note<T>(result: Result<T>, runtime: &Runtime) -> Option<T> {
    result.inspect_err(|error| runtime.note(error.message())).ok()
}

/// A fact that is shown as it would be in a listing.
fn add(summary: &mut Summary, key: &str, cell: Cell) {
    summary.add(key, cell, cell);
}

/// The logarithm is still there when the value is too small for a number.
fn add_with_log(summary: &mut Summary, key: &str, log: f64) {
    add(summary, key, Cell::Number(log.exp()));
    add(summary, &format!("log_{key}"), Cell::Number(log));
}
