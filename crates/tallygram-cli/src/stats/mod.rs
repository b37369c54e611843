//! `tallygram stats`

mod data;
mod entropy;
mod estimate;
mod fit;
mod posterior;
mod predict;
mod prior;
mod sample;
mod table;
mod zipf;

use clap::Subcommand;
use tallygram::Result;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    Estimate(estimate::Estimate),
    Posterior(posterior::Posterior),
    Predict(predict::Predict),
    Sample(sample::Sample),
    Fit(fit::Fit),
    Entropy(entropy::Entropy),
    Table(table::Table),
    Zipf(zipf::Zipf),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Estimate(command) => command.run(session),
            Self::Posterior(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Sample(command) => command.run(session),
            Self::Fit(command) => command.run(session),
            Self::Entropy(command) => command.run(session),
            Self::Table(command) => command.run(session),
            Self::Zipf(command) => command.run(session),
        }
    }
}
