//! What the Dirichlet prior's α does to accuracy.

use super::{
    Accuracy, Algorithm, AlignOptions, Aligner, Decoding, Direction, Gold, MStep, Pairs, Placement,
};
use crate::plot::{Axis, Chart, Figure, Mark, Series};
use crate::records::{Cell, Column, Listing};
use crate::{Error, Result, Runtime};

/// Which models a [`Sweep`] trains.
#[derive(Clone, Debug)]
pub struct SweepOptions {
    /// The pseudo-counts to try.
    pub alphas: Vec<f64>,
    /// All else about each model. By default it is Model 1, forward.
    pub model: AlignOptions,
    /// Which pairs the gold links describe.
    pub placement: Placement,
}

impl Default for SweepOptions {
    fn default() -> Self {
        let (algorithm, direction) = (Algorithm::Model1, Direction::Forward);
        Self {
            alphas: vec![0.0001, 0.001, 0.01, 0.1, 1.0],
            model: AlignOptions { algorithm, direction, ..AlignOptions::default() },
            placement: Placement::default(),
        }
    }
}

/// One model's accuracy for each α, after that of the maximum-likelihood estimate.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// In the order of the α.
    pub rows: Vec<SweepRow>,
}

/// One model of a [`Sweep`].
#[derive(Clone, Copy, Debug)]
pub struct SweepRow {
    /// Its M-step.
    pub smoothing: MStep,
    /// Its α, unless it has no prior.
    pub alpha: Option<f64>,
    /// How well its links match.
    pub accuracy: Accuracy,
    /// The natural log of the probability of the pairs, summed over its directions.
    pub log_likelihood: f64,
}

impl Sweep {
    /// Trains a model for each α. The gold pairs must be among `pairs`.
    pub fn run(
        pairs: &Pairs,
        gold: &Gold,
        options: &SweepOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let &SweepOptions { ref alphas, model: options, placement } = options;
        if options.algorithm == Algorithm::Hmm {
            return Err(Error::option(
                "algorithm",
                "hmm has no α to vary. Choose model1 or diagonal",
            ));
        }
        let mle = AlignOptions { smoothing: Some(MStep::Mle), alpha: None, ..options };
        let with_prior = alphas.iter().map(|&alpha| AlignOptions { alpha: Some(alpha), ..options });
        let settings = [mle].into_iter().chain(with_prior).map(|options| options.resolved());
        let measure = |options: AlignOptions| {
            let aligned = Aligner::train(pairs, &options, runtime)?.align(
                pairs,
                &Decoding::default(),
                runtime,
            )?;
            let comparison = gold.compare(&aligned.links, placement)?;
            comparison.locate(pairs)?;
            Ok(SweepRow {
                smoothing: options.smoothing.unwrap_or(MStep::Mle),
                alpha: options.alpha,
                accuracy: comparison.accuracy(),
                log_likelihood: aligned.log_likelihoods.iter().flatten().flatten().sum(),
            })
        };
        let rows = settings.collect::<Result<Vec<_>>>()?.into_iter().map(measure);
        Ok(Self { rows: rows.collect::<Result<_>>()? })
    }

    /// A row for each model.
    pub fn listing(&self) -> Listing<'_> {
        let numbers = ["alpha"].into_iter().chain(Accuracy::KEYS).chain(["log likelihood"]);
        let columns = [Column::text("smoothing")].into_iter().chain(numbers.map(Column::number));
        Listing::new(columns, self.rows.len(), |row, rows| {
            let SweepRow { smoothing, alpha, accuracy, log_likelihood } = self.rows[row];
            let settings = [Cell::Text(smoothing.name()), alpha.map_or(Cell::Null, Cell::Amount)];
            rows.push(
                settings.into_iter().chain(accuracy.cells()).chain([Cell::Number(log_likelihood)]),
            );
        })
    }

    /// The error rate against α, with that of the maximum-likelihood estimate as a level line.
    pub fn figure(&self) -> Result<Figure> {
        let percent = |row: &SweepRow| 100.0 * row.accuracy.aer();
        let mut points =
            Vec::from_iter(self.rows.iter().filter_map(|row| Some((row.alpha?, percent(row)))));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let series = |row: &SweepRow| match row.alpha {
            None => {
                let level = points.iter().map(|&(alpha, _)| (alpha, percent(row)));
                Series::new(row.smoothing.name(), level.collect(), Mark::Dashed)
            }
            Some(_) if points.len() == 1 => {
                Series::new(row.smoothing.name(), points.clone(), Mark::Points)
            }
            Some(_) => Series::line(row.smoothing.name(), points.clone()),
        };
        Chart {
            title: "Alignment error against the prior".into(),
            x: Axis::log("α"),
            y: Axis::linear("AER (%)"),
            series: self.rows.iter().take(2).map(series).collect(),
        }
        .draw()
    }
}
