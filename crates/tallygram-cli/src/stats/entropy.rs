use std::ffi::OsString;

use clap::Args;
use tallygram::Result;
use tallygram::stats::{Estimator, reports};

use super::data::CountArgs;
use super::prior::PriorArgs;
use crate::args::parse;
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
        let smoothing =
            self.smoothing.unwrap_or(Estimator::suggested(self.prior.is_given(), false));
        Estimator::check_used(&[smoothing], self.prior.is_given(), false)?;
        let (counts, model) = self.counts.read_with(&self.against, session)?;
        let model = model.map(|model| counts.with_values(model)).transpose()?;
        let (prior, runtime) = (self.prior.over(&counts)?, session.runtime());
        session.print(&reports::entropy(&counts, model.as_ref(), smoothing, &prior, &runtime)?)
    }
}
