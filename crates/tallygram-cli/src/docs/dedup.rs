use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Duplicates, Join, Pair, Remainder, Settings};
use tallygram::internal::figures::counted;

use super::args::{CollectionArgs, described};
use super::rows::{Rows, Value};
use crate::args::check_outputs_differ;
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
    #[arg(long, default_value_t = 0.8, value_name = "X")]
    min_similarity: f64,
    /// List every pair that is similar enough, whether or not the earlier one is kept
    #[arg(long)]
    pairs: bool,
    /// Write the input less its duplicates here, unchanged: to a file, or for files to a folder
    #[arg(short, long, value_name = "KEPT")]
    output: Option<PathBuf>,
    /// Write the list to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl or text
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Dedup {
    pub fn run(self, session: &Session) -> Result<()> {
        Join::check_threshold(self.min_similarity, false)?;
        let CollectionArgs { vectors, reading, .. } = &self.collection;
        let input = self.collection.open()?;
        check_outputs_differ(self.output.iter().chain(&self.report))?;
        let report = self.report.as_deref().unwrap_or("-".as_ref());
        let rows =
            Rows::create(report, self.collection.paths(&input), session)?.marked_like([&input]);
        let settings = vectors.over(Settings::for_duplicates(), reading, session)?;
        let runtime = session.runtime_for(&rows.output);
        let protected = Vec::from_iter(vectors.stop_words.as_deref());
        let create = |path| Remainder::create(&input, reading.per, path, &protected, &runtime);
        let remainder = self.output.as_deref().map(create).transpose()?;
        // The records and the list cannot share standard output.
        let is_taken = remainder.as_ref().is_some_and(Remainder::is_stdout);
        let mut rows = Some(rows).filter(|rows| !(is_taken && rows.output.is_stdout()));

        let input = remainder.as_ref().map_or(&input, Remainder::input);
        let documents = reading.documents(input);
        let copies = Duplicates::among(documents, &settings, self.min_similarity, &runtime)?;
        let (records, mut found) = (copies.records(), 0);
        session.note_skipped(records.skipped());
        let mut duplicates = Vec::new();
        if remainder.is_some() || !self.pairs {
            duplicates = copies.find(&runtime)?;
        }
        // Before the list, whose reader may close its pipe and so end the run.
        remainder.map(|remainder| remainder.write(&duplicates, &runtime)).transpose()?;
        rows.iter_mut().try_for_each(|rows| rows.start(&["kept", "duplicate", "similarity"]))?;
        let mut list = |pairs: &[Pair]| {
            found += pairs.len() as u64;
            let Some(rows) = &mut rows else { return Ok(()) };
            pairs.iter().try_for_each(|&Pair { left, right, similarity }| {
                let [kept, duplicate] = [left, right].map(|row| Value::Id(records.id(row)));
                rows.push([kept, duplicate, Value::Number(similarity)])
            })
        };
        if self.pairs {
            copies.pairs(&runtime, &mut list)?;
        } else {
            list(&duplicates)?;
        }
        rows.map(|rows| rows.finish(session)).transpose()?;
        let found = counted(found, if self.pairs { "pair" } else { "duplicate" });
        session.note(format!("{found} among {}", described(records, "document")));
        Ok(())
    }
}
