use std::path::PathBuf;

use clap::Args;

use tallygram::lm::{ModelFormat, Ngrams, Smoothing, TrainOptions};
use tallygram::{Error, Result};

use super::model_args::SaveArgs;
use super::train_args::{self, Auto, CorpusArgs, EstimationArgs, parse_auto};
use crate::args::parse;
use crate::session::Session;

/// Estimate a model from text
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm train corpus.txt.gz -o model.tgm --test held-out.txt"
)]
pub struct Train {
    /// Files or folders with one sentence a line, or - for standard input
    #[arg(required = true)]
    text: Vec<PathBuf>,
    #[command(flatten)]
    save: SaveArgs,
    /// The length of the longest n-grams, from 1 to 32
    #[arg(long, default_value_t = TrainOptions::default().order, value_name = "N")]
    order: usize,
    /// Evaluate the finished model on this text
    #[arg(long, value_name = "TEXT")]
    test: Option<PathBuf>,
    #[command(flatten)]
    corpus: CorpusArgs,
    /// mle, add-one, posterior-mean, map, held-out, kneser-ney, dirichlet, witten-bell, katz or
    /// stupid-backoff
    #[arg(long, default_value_t = Smoothing::default(), value_name = "NAME", value_parser = parse::<Smoothing>, help_heading = "Estimation")]
    smoothing: Smoothing,
    /// The pseudo-count for posterior-mean and map, or auto
    #[arg(long, default_value = "auto", value_parser = parse_auto, allow_negative_numbers = true, help_heading = "Estimation")]
    alpha: Auto,
    #[command(flatten)]
    estimation: EstimationArgs,
}

impl Train {
    pub fn run(self, session: &Session) -> Result<()> {
        let (text, options) = self.corpus.open(&self.text)?;
        let mut options = self.estimation.apply(options, &self.corpus.input)?;
        (options.order, options.estimator.smoothing, options.estimator.alpha) =
            (self.order, self.smoothing, self.alpha.0);
        let test = self.test.map(|path| self.corpus.input.open_second(&path)).transpose()?;
        if test.is_some() && self.smoothing == Smoothing::StupidBackoff {
            let reason = "stupid-backoff gives scores, not probabilities, so it has no perplexity";
            return Err(Error::option("test", reason));
        }
        let inputs = train_args::paths([&text].into_iter().chain(&test), &options)?;
        let destination = self.save.create(session, inputs)?;
        if let ModelFormat::Arpa(_) = destination.format {
            options.check_arpa_form().map_err(|it| it.in_file(destination.output.name()))?;
        }
        let runtime = self.corpus.memory.runtime(session, Some(&destination.output))?;

        let (ngrams, trained) = Ngrams::train(&text, &options, &runtime)?;
        let mut summary = trained.summary();
        let saved = destination.save(ngrams, &mut summary, session, &runtime)?;
        let tested = test.map_or(Ok(()), |test| {
            summary
                .section("test", saved.into_model(&runtime)?.evaluate(&test, &runtime)?.summary());
            Ok(())
        });
        // The model is written by now, which the summary must say even if the test has failed.
        session.print(&summary).and(tested)
    }
}
