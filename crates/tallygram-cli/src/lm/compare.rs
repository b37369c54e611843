use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{Comparison, MAX_ORDER, Smoothing};

use super::train_args::{self, Auto, CorpusArgs, EstimationArgs, parse_auto};
use crate::args::parse;

use crate::plot_args::PlotArgs;
use crate::session::{RowArgs, Session};

/// Set estimators and orders side by side, from one count of the text
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tallygram lm compare train.txt --dev dev.txt --test test.txt\n  \
    tallygram lm compare train.txt --test test.txt --order 2 --alpha 0.0001,0.001,0.01,0.1,1 --plot alpha.svg"
)]
pub struct Compare {
    /// Files or folders with one sentence a line, or - for standard input
    #[arg(required = true, value_name = "TRAIN")]
    text: Vec<PathBuf>,
    /// The text to evaluate on
    #[arg(long, value_name = "TEXT")]
    test: PathBuf,
    /// The highest order, for every one up to it; or a list of orders
    #[arg(long, default_values_t = [Comparison::DEFAULT_ORDER], value_delimiter = ',', value_name = "N")]
    order: Vec<usize>,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    corpus: CorpusArgs,
    /// The estimators to try [default: all that give probabilities]
    #[arg(long, value_delimiter = ',', value_name = "NAME", value_parser = parse::<Smoothing>, help_heading = "Estimation")]
    smoothing: Vec<Smoothing>,
    /// The pseudo-counts to try for posterior-mean, and for map from 1 up
    #[arg(long, default_value = "auto", value_delimiter = ',', value_parser = parse_auto, allow_negative_numbers = true, help_heading = "Estimation")]
    alpha: Vec<Auto>,
    #[command(flatten)]
    estimation: EstimationArgs,
}

impl Compare {
    pub fn run(self, session: &Session) -> Result<()> {
        let (text, options) = self.corpus.open(&self.text)?;
        let options = self.estimation.apply(options, &self.corpus.input)?;
        let test = self.corpus.input.open_second(&self.test)?;
        session.outputs().protect(train_args::paths([&text, &test], &options)?)?;
        let rows = self.output.open(session)?;
        let plot = self.plot.open(session)?;
        let orders = match self.order[..] {
            [highest @ 1..=MAX_ORDER] => (1..=highest).collect(),
            _ => self.order.clone(),
        };
        let runtime = self.corpus.memory.runtime(session, None)?;
        let alphas = Vec::from_iter(self.alpha.iter().map(|alpha| alpha.0));
        let estimators = options.estimator.variants(&self.smoothing, &alphas)?;
        let comparison = Comparison::run(&text, &test, &estimators, &orders, &options, &runtime)?;
        session.list(&comparison.listing(), rows)?;
        plot.draw(|| comparison.figure())
    }
}
