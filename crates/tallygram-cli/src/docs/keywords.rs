use std::num::NonZero;

use clap::Args;
use tallygram::Result;
use tallygram::docs::{Settings, Vectors};

use super::args::CollectionArgs;
use crate::session::{RowArgs, Session};

/// List each document's heaviest terms
#[derive(Args)]
#[command(after_help = "Example:\n  tallygram docs keywords essays/ --top 5 --weighting tfidf")]
pub struct Keywords {
    /// How many terms for each document
    #[arg(long, default_value = "10", value_name = "K")]
    top: NonZero<usize>,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Keywords {
    pub fn run(self, session: &Session) -> Result<()> {
        let input = self.collection.open(session)?;
        let rows = self.rows.open(session)?;
        let settings = self.collection.settings(Settings::for_keywords(), session)?;
        let runtime = session.runtime_for(rows.output());
        let vectors = Vectors::of(self.collection.reading.documents(&input), &settings, &runtime)?;
        session.list(&vectors.keyword_listing(self.top.get()), rows)?;
        session.note(vectors.records().described());
        Ok(())
    }
}
