use std::ffi::OsString;

use clap::Args;
use tallygram::Summary;
use tallygram::stats::{Categorical, Counts, Estimator, name_outcomes};
use tallygram::{Error, Result};

use super::data::CountArgs;
use super::prior::{PriorArgs, check_used};
use crate::args::parse;
use crate::listing::Cell;
use crate::listing::WithCells;
use crate::session::Session;

/// Measure entropy in bits, and cross-entropy and KL divergence against a model
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tallygram stats entropy a=0.4 b=0.6 --against a=0.9 b=0.1\n  \
    tallygram stats entropy test.txt --against train.txt --smoothing add-one"
)]
pub struct Entropy {
    /// The model's counts or probabilities
    #[arg(long, num_args = 1.., value_name = "COUNTS")]
    against: Vec<OsString>,
    /// How the model's counts, or else the only counts, become probabilities: mle, add-one,
    /// posterior-mean or map [default: mle, or with --alpha posterior-mean]
    #[arg(long, value_name = "NAME", value_parser = parse::<Estimator>)]
    smoothing: Option<Estimator>,
    #[command(flatten)]
    prior: PriorArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Entropy {
    pub fn run(self, session: &Session) -> Result<()> {
        if let Some(estimator) = self.smoothing {
            check_used(&[estimator], self.prior.is_given(), false)?;
        }
        let (counts, model) = self.counts.read_with(&self.against, session)?;
        let model = model.map(|model| counts.with_values(model)).transpose()?;
        let data = if model.is_some() { counts.distribution()? } else { self.smoothed(&counts)? };
        let entropy = data.entropy_bits();
        let mut report = Summary::default();
        report
            .count("outcomes", data.outcomes() as u64)
            .cell("entropy_bits", Cell::Number(entropy))
            .cell("perplexity", Cell::Number(entropy.exp2()));
        if let Some(model) = model {
            let model = self.smoothed(&model)?;
            let cross_entropy = data.cross_entropy_bits(&model)?;
            if cross_entropy.is_infinite() {
                session
                    .note("the model gives 0 to an outcome that occurs. Smooth its counts, as by --smoothing add-one");
            }
            report
                .cell("cross_entropy_bits", Cell::Number(cross_entropy))
                .cell("kl_divergence_bits", Cell::Number(data.divergence_bits(&model)?));
        }
        session.print(&report)
    }

    fn smoothed(&self, counts: &Counts) -> Result<Categorical> {
        match self.smoothing.or(self.prior.is_given().then_some(Estimator::PosteriorMean)) {
            None | Some(Estimator::Mle) => counts.distribution(),
            Some(Estimator::HeldOut) => {
                Err(Error::option("smoothing", "choose mle, add-one, posterior-mean or map"))
            }
            Some(_) if counts.total() > 0.0 && counts.values().iter().all(|&n| n < 1.0) => {
                Err(Error::option("smoothing", "it is for counts, and these are probabilities"))
            }
            Some(estimator) => {
                let estimate =
                    estimator.estimate(counts.values(), &self.prior.over(counts.labels())?, None);
                Categorical::new(estimate.map_err(name_outcomes(counts.labels()))?)
            }
        }
    }
}
