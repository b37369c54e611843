use std::path::PathBuf;

use clap::Args;
use tallygram::align::Aligner;
use tallygram::input::Skipped;
use tallygram::store::Output;
use tallygram::{Result, Runtime};

use super::decoding_args::DecodingArgs;
use super::pair_args::PairArgs;
use super::rows;
use crate::session::Session;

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
    decoding: DecodingArgs,
    #[command(flatten)]
    input: PairArgs,
}

impl Apply {
    pub fn run(self, session: &Session) -> Result<()> {
        let files = self.input.open(&self.pairs, [&*self.model])?;
        let mut output = Output::create("-".as_ref(), files.paths().chain([&*self.model]))?;
        let (runtime, decoding) = (session.runtime_for(&output), self.decoding.get(session));
        let aligner = Aligner::open(&self.model, &runtime)?;
        aligner.options().check(&decoding)?;
        // Reading is the one stage that is shown.
        let (unseen, mut skipped) =
            (Runtime { progress: None, ..runtime.clone() }, Skipped::default());
        files.for_each_batch(aligner.tokenizer(), &runtime, |pairs| {
            skipped += pairs.skipped();
            rows::write_alignments(
                &aligner.align(pairs, &decoding, &unseen)?,
                session.wants_json(),
                &mut output,
            )
        })?;
        session.note_skipped(skipped);
        Ok(())
    }
}
