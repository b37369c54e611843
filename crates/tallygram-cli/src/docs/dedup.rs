use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Duplicates, KeptOutput, Settings};
use tallygram::internal::docs::check_threshold;
use tallygram::internal::figures::counted;

use super::args::CollectionArgs;
use crate::session::Session;

/// Find near-duplicates, and write the input without them
///
/// A record is a duplicate if it shares its wording with an earlier one that is kept. With
/// --tokens, --weighting, --ngrams, --min-df or --max-df, the test is the cosine of their vectors.
#[derive(Args)]
#[command(after_help = "Examples:\n  tallygram docs dedup posts.jsonl -o unique.jsonl\n  \
    tallygram docs dedup firms.csv --field name --pairs --report pairs.csv")]
pub struct Dedup {
    /// The least share of wording that a duplicate has in common, or its least cosine
    #[arg(long, default_value_t = Duplicates::MIN_SIMILARITY, value_name = "X")]
    min_similarity: f64,
    /// List every pair that is similar enough, whether or not the earlier one is kept
    #[arg(long)]
    pairs: bool,
    /// Write the input less its duplicates here, unchanged: to a file, or for files to a folder
    #[arg(short, long, value_name = "KEPT")]
    output: Option<PathBuf>,
    /// Write the list to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl, .parquet or text
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Dedup {
    pub fn run(self, session: &Session) -> Result<()> {
        check_threshold(self.min_similarity, false)?;
        let (input, reading) = (self.collection.open(session)?, &self.collection.reading);
        let settings = self.collection.settings(Settings::for_duplicates(), session)?;
        let create = |path| {
            KeptOutput::create(&input, reading.per, path, session.outputs(), &session.runtime())
        };
        let kept = self.output.as_deref().map(create).transpose()?;
        // The records and the list cannot share standard output.
        let report = self.report.or_else(|| (!session.outputs().has_stdout()).then(|| "-".into()));
        let rows = report.map(|output| session.rows(output, [""; 0])).transpose()?;
        let runtime = rows
            .as_ref()
            .map_or_else(|| session.runtime(), |rows| session.runtime_for(rows.output()));

        let documents = reading.documents(kept.as_ref().map_or(&input, KeptOutput::input));
        let copies = Duplicates::among(documents, &settings, self.min_similarity, &runtime)?;
        let duplicates =
            if kept.is_some() || !self.pairs { copies.find(&runtime)? } else { Vec::new() };
        // Before the list, whose reader may close its pipe and so end the run.
        kept.map(|kept| kept.write(copies.records(), &duplicates, &runtime)).transpose()?;
        let found = match rows {
            Some(rows) if self.pairs => {
                counted(copies.report(None, rows, &runtime)? as u64, "pair")
            }
            rows => {
                rows.map(|rows| copies.report(Some(&duplicates), rows, &runtime)).transpose()?;
                counted(duplicates.len() as u64, "duplicate")
            }
        };
        session.note(format!("{found} among {}", copies.records().described()));
        Ok(())
    }
}
