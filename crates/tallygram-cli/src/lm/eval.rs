use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use tallygram::Summary;
use tallygram::input::Input;
use tallygram::internal::figures::{counted, percent};
use tallygram::lm::{Evaluation, Model};
use tallygram::{Result, Runtime};

use super::model_args::OpenArgs;
use crate::args::{InputArgs, check_stdin_once};
use crate::session::Session;

/// Measure a model's perplexity on text
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm eval model.tgm held-out.txt")]
pub struct Eval {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Files or folders with one sentence a line, or - for standard input
    #[arg(required = true)]
    text: Vec<PathBuf>,
    #[command(flatten)]
    open: OpenArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl Eval {
    pub fn run(self, session: &Session) -> Result<()> {
        let (text, runtime) = (self.input.open(&self.text)?, self.open.runtime(session, None)?);
        check_stdin_once(text.paths().chain([&*self.model]))?;
        let model = self.open.open(&self.model, &runtime)?;
        session.print(&evaluate(&model, &text, &runtime, session)?)
    }
}

pub fn evaluate(
    model: &Model,
    text: &Input,
    runtime: &Runtime,
    session: &Session,
) -> Result<Summary> {
    let Evaluation { sentences, score, stray_markers, skipped, .. } =
        model.evaluate(text, runtime)?;
    session.note_skipped(skipped);
    if stray_markers > 0 {
        session.note(format!(
            "dropped {} (<s> or </s>) inside lines",
            counted(stray_markers, "marker")
        ));
    }
    let mut report = Summary::default();
    report
        .count("sentences", sentences)
        .count("tokens", score.tokens)
        .add(
            "oov",
            score.oov,
            format!("{} ({})", HumanCount(score.oov), percent(score.oov, score.tokens)),
        )
        .number("log10_prob", score.log10_prob)
        .number("cross_entropy_bits", score.cross_entropy_bits())
        .number("perplexity", score.perplexity())
        .number("perplexity_without_oov", score.perplexity_without_oov());
    if score.impossible > 0 {
        report.add(
            "impossible",
            score.impossible,
            format!("{} of probability 0", counted(score.impossible, "token")),
        );
    }
    Ok(report)
}
