use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{Aligner, Flaw, Judge, PairFilter, Standards};
use tallygram::store::Output;

use super::pair_args::PairArgs;
use crate::args::{TokenArgs, parse};
use crate::session::Session;

/// Keep the pairs that are good translations
///
/// They are written unchanged and in order. A pair is dropped if it is empty, garbled, copied,
/// swapped, in another language, unrelated, partial, shuffled or repeated, or if its sides have
/// other numbers. The text is cut into words by default, so it may be raw, and have markup.
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram align filter pairs.txt -o kept.txt\n  \
    tallygram align filter all.en --target all.ja -o kept.en -o kept.ja\n  \
    tallygram align filter sheet.tsv --columns en,ru -o kept.tsv --rejected dropped.tsv --add-scores")]
pub struct Filter {
    /// Lines of `source ||| target` or of TSV; records, with --columns; or - for standard input
    pairs: PathBuf,
    /// Write here instead of to standard output: a file of the input's format, or .csv, .jsonl,
    /// .parquet or .xlsx. With --target, give it twice
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: Vec<PathBuf>,
    /// Write the pairs that are dropped here. With --target, give it twice
    #[arg(long, value_name = "OUT")]
    rejected: Vec<PathBuf>,
    /// Judge by a model that `align train -o` saved, instead of learning from these pairs
    #[arg(long, conflicts_with_all = ["tokens", "lowercase", "normalize"])]
    model: Option<PathBuf>,
    /// A pair that scores less is unrelated. A translation typically scores 2 to 4 [default: 0.05 or less, by
    /// the corpus and the length]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    min_score: Option<f64>,
    /// Overlook these: any of empty, garbled, copied, swapped, language, unrelated, numbers,
    /// partial, shuffled and repeated
    #[arg(long, value_name = "FLAWS", value_delimiter = ',', value_parser = parse::<Flaw>)]
    allow: Vec<Flaw>,
    /// Add each pair's score and flaw
    #[arg(long)]
    add_scores: bool,
    /// Put this before the names of the fields that are added
    #[arg(long, default_value = "", hide_default_value = true)]
    prefix: String,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Filter {
    pub fn run(self, session: &Session) -> Result<()> {
        let files = self.input.open(&self.pairs, self.model.as_deref().as_slice(), session)?;
        let (paths, runtime) = ([&*self.output, &*self.rejected], session.runtime());
        let filter = PairFilter::create(&files, paths, session.outputs(), &self.prefix, &runtime)?;
        let saved = self.model.as_ref().map(|path| Aligner::open(path, &runtime)).transpose()?;
        let words = self.tokens.over(&Judge::tokenizer());
        let judge = saved.as_ref().map_or(Judge::Corpus(&words), Judge::Model);
        let standards = Standards { min_score: self.min_score, allowed: self.allow };
        if session.outputs().has_stdout() {
            session.runtime_for(&Output::stdout());
        }
        let filtered = filter.run(judge, &standards, self.add_scores, &runtime)?;
        session.print(&filtered.summary())
    }
}
