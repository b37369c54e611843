use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Settings, Vectors};

use super::args::{CollectionArgs, described};
use super::rows::{Rows, Value};
use crate::session::Session;

/// List each document's heaviest terms
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs keywords essays/ --top 5 --weighting tfidf")]
pub struct Keywords {
    /// How many terms for each document
    #[arg(long, default_value = "10", value_name = "K")]
    top: NonZero<usize>,
    /// Write to this file instead of standard output: .csv, .tsv, .xlsx, .jsonl or text
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Keywords {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.collection.open()?;
        let mut rows = Rows::create(&self.output, self.collection.paths(&input), session)?
            .marked_like([&input]);
        let CollectionArgs { vectors, reading, .. } = &self.collection;
        let settings = vectors.over(Settings::for_keywords(), reading, session)?;
        let runtime = session.runtime_for(&rows.output);
        let vectors = Vectors::of(reading.documents(&input), &settings, &runtime)?;
        let records = vectors.records();
        session.note_skipped(records.skipped());
        rows.start(&["id", "rank", "term", "weight"])?;
        for row in 0..records.len() {
            let id = Value::Id(records.id(row));
            for ((term, weight), rank) in vectors.keywords(row, self.top.get()).into_iter().zip(1..)
            {
                rows.push([id, Value::Count(rank), Value::Text(term), Value::Number(weight)])?;
            }
        }
        rows.finish(session)?;
        session.note(described(records, "document"));
        Ok(())
    }
}
