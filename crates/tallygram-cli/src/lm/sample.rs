use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::lm::{Predictor, SampleOptions};
use tallygram::records::{Cell, Column, Style};

use super::model_args::OpenArgs;

use crate::session::{RowArgs, Session};

/// Draw sentences from a model
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram lm sample model.tgm --count 5 --prompt 'the cat' --seed 1"
)]
pub struct Sample {
    /// A .tgm or ARPA model, or a KenLM trie
    model: PathBuf,
    /// How many sentences
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: u64,
    /// The words that each begins with
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    prompt: String,
    /// The same seed gives the same sentences
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// Below 1 favours probable tokens, and above 1 evens them out
    #[arg(long, default_value_t = 1.0, value_name = "T", allow_negative_numbers = true)]
    temperature: f64,
    /// Draw each token from only the K most probable
    #[arg(long, value_name = "K")]
    top_k: Option<NonZero<usize>>,
    /// Cut a sentence off after so many drawn tokens
    #[arg(long, default_value_t = SampleOptions::default().max_tokens, value_name = "N")]
    max_tokens: usize,
    #[command(flatten)]
    output: RowArgs,
    #[command(flatten)]
    open: OpenArgs,
}

impl Sample {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { model, count, prompt, seed, temperature, top_k, max_tokens, output, open } =
            self;
        session.outputs().protect([&model])?;
        let mut rows = output.open(session)?;
        let runtime = open.runtime(session, Some(rows.output()))?;
        let predictor = Predictor::new(&open.open(&model, &runtime)?, temperature, &runtime)?;
        rows.start(&[Column::text("text")], Style::Bare)?;
        let options = SampleOptions { count, prompt, seed, top_k, max_tokens };
        predictor.sample(&options, &runtime, |lines| {
            lines.split_terminator('\n').try_for_each(|line| rows.push([Cell::Text(line)]))
        })?;
        rows.finish()
    }
}
