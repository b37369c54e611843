use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallygram::Result;
use tallygram::lm::kenlm::{self, QueryOptions};
use tallygram::lm::{Model, Ngrams};
use tallygram::store::Output;

use crate::args::check_stdin_once;
use crate::session::Session;

/// Score standard input, with the flags and output of KenLM's query
///
/// Prints each word as `word=id length log10_probability`, where id 0 is an unknown word and
/// length is that of the n-gram that matched; then each line's total; and last a summary.
#[derive(Args)]
#[command(
    args_override_self = true,
    after_help = "Example:\n  tallygram query -v summary model.bin <held-out.txt"
)]
pub struct Query {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Do not put <s> and </s> around each line
    #[arg(short = 'n')]
    no_markers: bool,
    /// Answer even the first line at once. The text must then not be compressed
    #[arg(short = 'b')]
    unbuffered: bool,
    /// What to print; may be repeated [default: all three]
    #[arg(short = 'v', value_name = "LEVEL")]
    levels: Vec<Level>,
    /// Has no effect: a binary is always mapped
    #[arg(short = 'l', value_name = "METHOD", value_parser = ["lazy", "populate", "read", "parallel"])]
    _loading: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Summary,
    Sentence,
    Word,
    #[value(name = "0", hide = true)]
    SummaryAlone,
    #[value(name = "1", hide = true)]
    AllButWords,
    #[value(name = "2", hide = true)]
    All,
}

impl Query {
    pub fn run(self, session: &Session) -> Result<()> {
        super::refuse_json(session)?;
        check_stdin_once([&*self.model, "-".as_ref()])?;
        let (output, options) = (Output::stdout(), self.options());
        let runtime = session.runtime_for(&output);
        let ngrams = Ngrams::read(&self.model, &runtime)?;
        if let Some(structure) = ngrams.as_model().and_then(Model::kenlm_structure) {
            session.say(format_args!("This binary file contains {}.", structure.name()));
        }

        kenlm::query(ngrams, "-".as_ref(), options, output, &runtime)
    }

    fn options(&self) -> QueryOptions {
        let mut shown = [self.levels.is_empty(); 3];
        for level in &self.levels {
            match level {
                Level::Word => shown[0] = true,
                Level::Sentence => shown[1] = true,
                Level::Summary => shown[2] = true,
                Level::SummaryAlone => shown = [false, false, true],
                Level::AllButWords => shown = [false, true, true],
                Level::All => shown = [true; 3],
            }
        }
        let [words, sentences, summary] = shown;
        let decompress = !self.unbuffered && !std::io::stdin().is_terminal();
        QueryOptions { add_markers: !self.no_markers, decompress, words, sentences, summary }
    }
}
