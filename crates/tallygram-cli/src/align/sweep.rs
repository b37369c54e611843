use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{self, Algorithm, AlignOptions, Direction, MStep};

use super::pair_args::{PairArgs, PlacementArgs, read_gold, read_pairs};
use crate::args::{TokenArgs, parse};
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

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
    /// The pseudo-counts to try
    #[arg(
        long,
        default_value = "0.0001,0.001,0.01,0.1,1",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    alpha: Vec<f64>,
    /// model1 or diagonal
    #[arg(long, default_value = "model1", value_name = "NAME", value_parser = parse::<Algorithm>)]
    algorithm: Algorithm,
    /// forward, reverse, or both combined by grow-diag-final-and
    #[arg(long, default_value = "forward", value_parser = parse::<Direction>)]
    direction: Direction,
    /// posterior-mean or variational [default: the first for model1, the second for diagonal]
    #[arg(long, value_name = "NAME", value_parser = parse::<MStep>)]
    smoothing: Option<MStep>,
    /// How many times each model is estimated [default: 5 for model1, 4 for diagonal]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    #[command(flatten)]
    placement: PlacementArgs,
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
        let options = AlignOptions { algorithm, direction, smoothing, alpha: None, iterations };
        let (files, runtime) = (self.input.open(&self.pairs, [&*self.gold])?, session.runtime());
        let plot = self.plot.create(files.paths().chain([&*self.gold]))?;
        let (gold, pairs) =
            (read_gold(&self.gold, &runtime)?, read_pairs(&files, &self.tokens, session)?);
        let sweep = align::Sweep::run(
            &pairs,
            (&gold, self.placement.get()),
            &self.alpha,
            &options,
            &runtime,
        )?;
        let rows = sweep.rows.iter().map(|row| {
            let settings =
                [Cell::Text(row.smoothing.name()), row.alpha.map_or(Cell::Missing, Cell::Count)];
            [&settings[..], &super::eval::cells(&row.accuracy), &[Cell::Number(row.log_likelihood)]]
                .concat()
        });
        Listing::new(["smoothing", "alpha", "precision", "recall", "aer", "log likelihood"], rows)
            .print(session)?;
        plot.draw(|| sweep.figure())
    }
}
