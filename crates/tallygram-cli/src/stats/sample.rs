use clap::Args;
use tallygram::Result;
use tallygram::stats::{Distribution, Draws};

use super::data::CountArgs;
use super::prior::PriorArgs;
use crate::args::parse;
use crate::session::{RowArgs, Session};

/// Draw outcomes, counts or probabilities at random
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram stats sample heads=0.4 tails=0.6 --count 5\n  \
    tallygram stats sample heads=4 tails=6 --from dirichlet --alpha 2 --seed 1")]
pub struct Sample {
    /// categorical for one outcome, or multinomial for counts, in proportion to those given; from the
    /// posterior, dirichlet for probabilities or polya for counts [default: categorical, or with
    /// --trials multinomial]
    #[arg(long, value_name = "NAME", value_parser = parse::<Distribution>)]
    from: Option<Distribution>,
    /// How many draws to make
    #[arg(long, default_value_t = 10, value_name = "N")]
    count: u64,
    /// What the counts of one multinomial or polya draw sum to
    #[arg(long, value_name = "N")]
    trials: Option<u64>,
    /// The same seed gives the same draws
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// Give a dirichlet draw as natural logarithms, which no tiny α rounds to 0
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    prior: PriorArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Sample {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { from, count, trials, seed, log, .. } = self;
        let (rows, counts) = (self.output.open(session)?, self.counts.read(&[], session)?);
        let prior = self.prior.is_given().then(|| self.prior.over(&counts)).transpose()?;
        session.clear_progress();
        Draws { from, count, trials, seed, log }.write(&counts, prior, rows, &session.runtime())
    }
}
