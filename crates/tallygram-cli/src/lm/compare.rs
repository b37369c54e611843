use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{Candidate, Comparison, Estimator, Smoothing};

use super::train_args::{self, Auto, CorpusArgs, EstimationArgs, listed, parse_auto};
use crate::args::{check_stdin_once, parse};
use crate::listing::{Cell, Listing};
use crate::plot_args::PlotArgs;
use crate::session::Session;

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
    #[arg(long, default_value = "3", value_delimiter = ',', value_name = "N")]
    order: Vec<usize>,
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
        let inputs = train_args::paths([&text, &test], &options);
        check_stdin_once(inputs.iter().copied())?;
        let plot = self.plot.create(inputs)?;
        let orders = match self.order[..] {
            [highest @ 1..=32] => (1..=highest).collect(),
            _ => self.order.clone(),
        };
        let runtime = self.corpus.memory.runtime(session, None)?;
        let alphas = Vec::from_iter(self.alpha.iter().map(|alpha| alpha.0));
        let estimators = options.estimator.variants(&self.smoothing, &alphas)?;
        if options.dev.is_some() && !estimators.iter().any(Estimator::needs_tuning) {
            session.note("--dev is not used: there is nothing to tune");
        }
        let comparison = Comparison::run(&text, &test, &estimators, &orders, &options, &runtime)?;
        print(&comparison, session)?;
        plot.draw(|| comparison.figure())
    }
}

fn print(comparison: &Comparison, session: &Session) -> Result<()> {
    let headings = [
        "smoothing",
        "order",
        "alpha",
        "strength",
        "rank",
        "cross entropy bits without oov",
        "perplexity without oov",
        "impossible",
        "ngrams",
        "bytes",
        "cross entropy bits",
        "perplexity",
    ];
    // The last two would mislead the eye, since they favour whoever gives `<unk>` the most.
    let columns = headings.len() - if session.wants_json() { 0 } else { 2 };
    let candidates = &comparison.candidates;
    let strengths =
        Vec::from_iter(candidates.iter().map(|candidate| listed(&candidate.estimator.strength)));
    let rows = candidates.iter().zip(&strengths).map(|(candidate, strength)| {
        let Candidate { estimator, order, ngrams, bytes, score, .. } = candidate;
        let cells = [
            Cell::Text(estimator.smoothing.name()),
            Cell::Count(*order as f64),
            estimator.alpha.map_or(Cell::Missing, Cell::Count),
            if strength.is_empty() { Cell::Missing } else { Cell::Text(strength) },
            comparison.rank(candidate).map_or(Cell::Missing, |rank| Cell::Count(rank as f64)),
            Cell::Number(candidate.cross_entropy_bits_without_oov()),
            Cell::Number(score.perplexity_without_oov()),
            Cell::Count(score.impossible as f64),
            Cell::Count(*ngrams as f64),
            Cell::Count(*bytes as f64),
            Cell::Number(score.cross_entropy_bits()),
            Cell::Number(score.perplexity()),
        ];
        cells.into_iter().take(columns)
    });
    Listing::new(headings.into_iter().take(columns), rows).print(session)
}
