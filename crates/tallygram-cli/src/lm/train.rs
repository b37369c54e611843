use std::path::PathBuf;

use clap::Args;
use indicatif::DecimalBytes;
use tallygram::Summary;
use tallygram::lm::{Description, ModelFormat, Ngrams, Smoothing, TrainSummary};
use tallygram::{Error, Result};

use super::model_args::SaveArgs;
use super::train_args::{self, Auto, CorpusArgs, EstimationArgs, parse_auto};
use crate::args::{check_stdin_once, parse};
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
    #[arg(long, default_value_t = 5, value_name = "N")]
    order: usize,
    /// Evaluate the finished model on this text
    #[arg(long, value_name = "TEXT")]
    test: Option<PathBuf>,
    #[command(flatten)]
    corpus: CorpusArgs,
    /// mle, add-one, posterior-mean, map, held-out, kneser-ney, dirichlet, witten-bell, katz or
    /// stupid-backoff
    #[arg(long, default_value = "kneser-ney", value_name = "NAME", value_parser = parse::<Smoothing>, help_heading = "Estimation")]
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
            return Err(Error::option(
                "test",
                "stupid-backoff gives scores, not probabilities, so it has no perplexity",
            ));
        }
        let inputs = train_args::paths([&text].into_iter().chain(&test), &options);
        check_stdin_once(inputs.iter().copied())?;
        let destination = self.save.create(inputs)?;
        if let ModelFormat::Arpa(_) = destination.format {
            options
                .check_arpa_form()
                .map_err(|problem| problem.in_file(destination.output.name()))?;
        }
        let runtime = self.corpus.memory.runtime(session, Some(&destination.output))?;
        if options.dev.is_some() && !options.estimator.needs_tuning() {
            session.note("--dev is not used: there is nothing to tune");
        }

        let (ngrams, summary) = Ngrams::train(&text, &options, &runtime)?;
        let mut report = report(&summary, ngrams.description());
        let saved = destination.save(ngrams, &runtime, &mut report)?;
        note_surprises(session, &summary);
        let tested = test.map_or(Ok(()), |test| {
            let model = saved.open(&runtime)?;
            report.section("test", super::eval::evaluate(&model, &test, &runtime, session)?);
            Ok(())
        });
        // The model is written by now, which the summary must say even if the test has failed.
        session.print(&report).and(tested)
    }
}

pub fn note_surprises(session: &Session, summary: &TrainSummary) {
    session.note_skipped(summary.skipped);
    if let Some(note) = summary.fallback_note() {
        session.note(note);
    }
}

fn report(summary: &TrainSummary, description: &Description) -> Summary {
    let mut report = train_args::report_text(summary);
    if let Some(estimator) = &description.estimator {
        train_args::report_estimator(&mut report, estimator);
    }
    report.rare_count("tuning_tokens", summary.tuning_tokens);
    train_args::report_ngrams(&mut report, &description.ngrams, &summary.pruned);
    report.fact(
        "discounts",
        Vec::from_iter(summary.discounts.iter().map(|discounts| discounts.amounts.to_vec())),
    );
    report.fact("scratch_bytes", summary.scratch_bytes);
    if summary.scratch_bytes > 0 {
        report.line("scratch space", DecimalBytes(summary.scratch_bytes));
    }
    report
}
