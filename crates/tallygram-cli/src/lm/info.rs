use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::internal::lm::describe;
use tallygram::lm::{Model, Ngrams};
use tallygram::records::{Cell, Column, Listing, RowFormat, Style};
use tallygram::store::Output;

use crate::args::MemoryArgs;
use crate::session::Session;

/// Describe a model
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram lm info model.tgm --verify")]
pub struct Info {
    /// A .tgm, ARPA or KenLM model
    model: PathBuf,
    /// Check every byte against its checksum, as other commands do first. An ARPA file is always read whole
    #[arg(long)]
    verify: bool,
    /// List the words instead, one a line, in the order of their ids
    #[arg(long)]
    vocabulary: bool,
    /// Write them here: .csv, .tsv, .jsonl, .parquet, .xlsx or text
    #[arg(short, long, value_name = "FILE", requires = "vocabulary")]
    output: Option<PathBuf>,
    #[command(flatten)]
    memory: MemoryArgs,
}

impl Info {
    pub fn run(self, session: &Session) -> Result<()> {
        let runtime = self.memory.runtime(session, None)?;
        if !self.vocabulary {
            return session.print(&describe(&self.model, self.verify, &runtime)?);
        }
        let rows = session.rows(self.output.unwrap_or("-".into()), [&self.model])?;
        let ngrams = Ngrams::read(&self.model, &runtime)?;
        ngrams.as_model().map_or(Ok(()), Model::check_vocabulary)?;
        let words = ngrams.vocabulary();
        if rows.format() == RowFormat::Text && rows.output().is_stdout() {
            // A word may be any bytes, which other programs must get as they are.
            session.clear_progress();
            let lines = Vec::from_iter(words.words().flat_map(|word| [word, b"\n"]));
            return Output::stdout().write(&lines.concat());
        }
        let listing = Listing::new([Column::text("token")], words.len(), |id, rows| {
            let word = String::from_utf8_lossy(words.word(id as u32).unwrap_or_default());
            rows.push([Cell::Text(&word)]);
        });
        session.list(&listing.styled(Style::Bare), rows)
    }
}
