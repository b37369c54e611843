use std::path::PathBuf;

use clap::Args;
use tallygram::Result;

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
        session.print(&model.evaluate(&text, &runtime)?.summary())
    }
}
