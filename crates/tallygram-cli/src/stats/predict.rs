use std::ffi::OsString;

use clap::Args;
use tallygram::Result;
use tallygram::stats::reports;

use super::data::CountArgs;
use super::prior::PriorArgs;
use crate::session::{RowArgs, Session};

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
    output: RowArgs,
    #[command(flatten)]
    prior: PriorArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Predict {
    pub fn run(self, session: &Session) -> Result<()> {
        let (rows, counts) = (self.output.open(session)?, self.counts.read(&self.next, session)?);
        let next = self.counts.source.counts_of(counts.labels(), &self.next, session)?;
        let prior = |all: &_| self.prior.over(all);
        session.list(&reports::predictions(counts, &next, prior, &session.runtime())?, rows)
    }
}
