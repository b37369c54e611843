//! What the Dirichlet prior's α does to accuracy.

use super::{Accuracy, Algorithm, AlignOptions, Aligner, Decoding, Gold, MStep, Pairs, Placement};
use crate::plot::{Axis, Chart, Figure, Mark, Series};
use crate::{Error, Result, Runtime};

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
    /// Trains a model with `options` for each α. The gold pairs must be among `pairs`.
    pub fn run(
        pairs: &Pairs,
        (gold, placement): (&Gold, Placement),
        alphas: &[f64],
        options: &AlignOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        if options.algorithm == Algorithm::Hmm {
            return Err(Error::option(
                "algorithm",
                "hmm has no α to vary. Choose model1 or diagonal",
            ));
        }
        let mle = AlignOptions { smoothing: Some(MStep::Mle), alpha: None, ..*options };
        let with_prior =
            alphas.iter().map(|&alpha| AlignOptions { alpha: Some(alpha), ..*options });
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
