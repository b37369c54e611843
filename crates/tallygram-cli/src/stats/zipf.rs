use std::num::NonZero;

use clap::Args;
use tallygram::Result;
use tallygram::Summary;
use tallygram::stats::{self, figures};

use super::data::{CountArgs, paths};
use crate::listing::WithCells;
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

/// Rank outcomes by frequency, and fit Zipf's law
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram stats zipf corpus.txt --tokens words --lowercase --plot zipf.svg"
)]
pub struct Zipf {
    /// How many ranks to list
    #[arg(long, default_value = "20", value_name = "N")]
    top: NonZero<usize>,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    counts: CountArgs,
}

impl Zipf {
    pub fn run(self, session: &Session) -> Result<()> {
        let plot = self.plot.create(paths(&self.counts.data, &[]))?;
        let counts = self.counts.read(&[], session)?;
        let (values, shares) = (counts.values(), counts.distribution()?);
        plot.draw(|| figures::zipf(&counts))?;

        let mut summary = Summary::default();
        summary
            .cell("tokens", Cell::Count(counts.total()))
            .count("types", values.iter().filter(|&&count| count > 0.0).count() as u64)
            .count("seen_once", values.iter().filter(|&&count| count == 1.0).count() as u64)
            .cell(
                "exponent",
                stats::Zipf::fit(&counts).map_or(Cell::Missing, |line| Cell::Number(line.exponent)),
            );
        let seen = counts.ranking().into_iter().take_while(|&outcome| values[outcome] > 0.0);
        let rows = (1..).zip(seen).take(self.top.get()).map(|(rank, outcome): (u32, _)| {
            [
                Cell::Count(rank.into()),
                Cell::Text(&counts.labels()[outcome]),
                Cell::Count(values[outcome]),
                Cell::Number(shares.probabilities()[outcome]),
            ]
        });
        Listing::new(["rank", "outcome", "count", "probability"], rows).print_under(
            &mut summary,
            "ranks",
            session,
        )
    }
}
