use std::ffi::OsString;

use clap::Args;
use tallygram::stats::{Categorical, Estimator, Multinomial, Polya, name_outcomes};
use tallygram::{Error, Result};

use super::data::CountArgs;
use super::estimate::or_note;
use super::prior::PriorArgs;
use crate::listing::{Cell, Listing};
use crate::session::Session;

/// Give the probability of future counts: by the whole posterior, and by one estimate plugged in
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram stats predict heads=4 tails=6 --alpha 2 --next heads=2 tails=1"
)]
pub struct Predict {
    /// The future counts, in any order of arrival
    #[arg(long, required = true, num_args = 1.., value_name = "COUNTS")]
    next: Vec<OsString>,
    #[command(flatten)]
    prior: PriorArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Predict {
    pub fn run(self, session: &Session) -> Result<()> {
        let mut counts = self.counts.read(&self.next, session)?;
        let known = counts.labels().len();
        let next = self.counts.source.counts_of(counts.labels(), &self.next, session)?;
        let next = counts.align(&next);
        let labels = counts.labels();
        if let Some(count) = next.iter().find(|count| count.fract() != 0.0) {
            return Err(Error::option("next", format!("{count} is not a whole number of draws")));
        }
        if let Some(new) = labels.get(known) {
            let more = labels.len() - known;
            session.note(format!(
                "--next adds to the outcomes: {more} with a count of 0, such as {new:?}"
            ));
        }
        let prior = self.prior.over(labels)?;

        let bayesian = Polya::from(prior.posterior(counts.values())?).log_prob(&next)?;
        let plugged_in = [Estimator::Mle, Estimator::Map].map(|estimator| {
            let theta =
                estimator.estimate(counts.values(), &prior, None).and_then(Categorical::new);
            let log = theta.and_then(|theta| Multinomial::from(theta).log_prob(&next));
            (estimator.name(), or_note(log.map_err(name_outcomes(labels)), session))
        });
        let rows =
            [("bayesian", Some(bayesian))].into_iter().chain(plugged_in).map(|(method, log)| {
                let [probability, log] =
                    [log.map(f64::exp), log].map(|x| x.map_or(Cell::Missing, Cell::Number));
                [Cell::Text(method), probability, log]
            });
        Listing::new(["method", "probability", "log prob"], rows).print(session)
    }
}
