use std::path::PathBuf;

use clap::Args;
use tallygram::docs::Index;
use tallygram::store::Output;
use tallygram::{Error, Result};

use super::args::CollectionArgs;
use super::info::report_on_index;
use crate::session::Session;

/// Build an index to search, or add documents to one
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tallygram docs index notes/ -o notes.tgi --weighting bm25\n  \
    tallygram docs index new-notes/ -o notes.tgi --add"
)]
pub struct Build {
    /// The index
    #[arg(short, long, value_name = "INDEX")]
    output: PathBuf,
    /// Add to the index that is there, under its settings
    #[arg(long)]
    add: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Build {
    pub fn run(self, session: &Session) -> Result<()> {
        let CollectionArgs { vectors, reading, .. } = &self.collection;
        let input = self.collection.open()?;
        let output = Output::create(&self.output, self.collection.paths(&input))?;
        let (documents, runtime) = (reading.documents(&input), session.runtime_for(&output));
        let index = if self.add {
            if output.file_path().is_none() {
                return Err(Error::option("output", "only an index in a file can be added to"));
            }
            let old = Index::open(&self.output)?;
            if vectors.over(old.settings().clone(), reading, session)? != *old.settings() {
                let reason = "the index has other settings. Leave them out, or build it afresh";
                return Err(Error::option("add", reason));
            }
            old.extended(documents, &runtime)?
        } else {
            Index::build(documents, &self.collection.settings(session)?, &runtime)?
        };
        session.note_skipped(index.records().skipped());
        index.save(output)?;
        session.print(&report_on_index(&index))
    }
}
