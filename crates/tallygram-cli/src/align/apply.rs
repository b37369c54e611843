use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::Aligner;

use super::decoding_args::DecodingArgs;
use super::pair_args::PairArgs;
use crate::session::{RowArgs, Session};

/// Align new text with a saved model, and print a line of links for each pair
///
/// The text is cut into tokens as the model's was, and may have words that the model has never seen.
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram align apply model.tga new.txt --json")]
pub struct Apply {
    /// A model that `align train -o` saved
    model: PathBuf,
    /// Lines of `source ||| target` or of TSV; records, with --columns; or - for standard input
    pairs: PathBuf,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    decoding: DecodingArgs,
    #[command(flatten)]
    input: PairArgs,
}

impl Apply {
    pub fn run(self, session: &Session) -> Result<()> {
        let files = self.input.open(&self.pairs, &[&self.model], session)?;
        let rows = self.rows.open(session)?;
        let (runtime, decoding) = (session.runtime_for(rows.output()), self.decoding.get(&rows));
        Aligner::open(&self.model, &runtime)?.align_files(&files, &decoding, rows, &runtime)
    }
}
