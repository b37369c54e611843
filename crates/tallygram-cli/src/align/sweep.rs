use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{self, Algorithm, AlignOptions, Direction, MStep, SweepOptions};

use super::pair_args::{GoldArgs, PairArgs, read_pairs};
use crate::args::{TokenArgs, parse};
use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Show what the Dirichlet prior's α does to the error rate, with no prior as the first row
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram align sweep pairs.txt --gold gold.links --alpha 0.001,0.01,0.1,1 --plot alpha.svg"
)]
pub struct Sweep {
    /// Parallel text, whose last lines are the gold pairs
    pairs: PathBuf,
    /// The gold links
    #[arg(long, value_name = "LINKS")]
    gold: PathBuf,
    #[command(flatten)]
    rows: RowArgs,
    /// The pseudo-counts to try
    #[arg(
        long,
        default_values_t = SweepOptions::default().alphas,
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    alpha: Vec<f64>,
    /// model1 or diagonal
    #[arg(long, default_value_t = SweepOptions::default().model.algorithm, value_name = "NAME", value_parser = parse::<Algorithm>)]
    algorithm: Algorithm,
    /// forward, reverse, or both combined by grow-diag-final-and
    #[arg(long, default_value_t = SweepOptions::default().model.direction, value_parser = parse::<Direction>)]
    direction: Direction,
    /// posterior-mean or variational [default: the first for model1, the second for diagonal]
    #[arg(long, value_name = "NAME", value_parser = parse::<MStep>)]
    smoothing: Option<MStep>,
    /// How many times each model is estimated [default: 5 for model1, 4 for diagonal]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    #[command(flatten)]
    reading: GoldArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Sweep {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { algorithm, direction, smoothing, iterations, .. } = self;
        let options = SweepOptions {
            model: AlignOptions { algorithm, direction, smoothing, alpha: None, iterations },
            placement: self.reading.placement.get(),
            alphas: self.alpha,
        };
        let (files, runtime) =
            (self.input.open(&self.pairs, &[&self.gold], session)?, session.runtime());
        let rows = self.rows.open(session)?;
        let (plot, gold) = (self.plot.open(session)?, self.reading.read(&self.gold, &runtime)?);
        let pairs = read_pairs(&files, &self.tokens, &runtime)?;
        let sweep = align::Sweep::run(&pairs, &gold, &options, &runtime)?;
        session.list(&sweep.listing(), rows)?;
        plot.draw(|| sweep.figure())
    }
}
