use std::path::PathBuf;

use clap::Args;
use tallygram::docs::{Index, Settings};
use tallygram::input::InputOptions;
use tallygram::store::FileProblem;
use tallygram::store::Output;
use tallygram::{Error, Result};

use super::args::CollectionArgs;
use crate::session::Session;

/// Build an index to search, or add documents to one
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tallygram docs index notes/ -o notes.tgi --weighting bm25\n  \
    tallygram docs index new-notes/ -o notes.tgi --add"
)]
// Without a default, a field that was not given can be told from `--field text`.
#[command(mut_arg("field", |field| field.default_value("").hide_default_value(true).help(
    "The field or column of a record that holds its text [default: text; with --add, the index's]"
)))]
pub struct Build {
    /// The index
    #[arg(short, long, value_name = "INDEX")]
    output: PathBuf,
    /// Add to the index that is there, under its settings and with its names of fields
    #[arg(long)]
    add: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Build {
    pub fn run(self, session: &Session) -> Result<()> {
        if self.add && (self.output == *"-" || self.output.metadata().is_ok_and(|m| !m.is_file())) {
            return Err(Error::option("output", "only an index in a file can be added to"));
        }
        let mut output = session.outputs().create(&self.output)?;
        while !self.attempt(output, session)? {
            session.note("another run has changed the index, so adding to it again");
            output = Output::create(&self.output, [])?;
        }
        Ok(())
    }

    /// Whether it is done. It is not if another run was quicker, and the input can be read again.
    fn attempt(&self, output: Output, session: &Session) -> Result<bool> {
        let CollectionArgs { vectors, reading, .. } = &self.collection;
        // Extending verifies it.
        let old = self.add.then(|| Index::open_unverified(&self.output)).transpose()?;
        let mut options = reading.input.options();
        if options.field.is_empty() {
            let remembered = old.as_ref().and_then(|old| old.records().field());
            options.field = remembered.map_or(InputOptions::default().field, str::to_owned);
        }
        let input = self.collection.open_with(options, session)?;
        let mut paths = input.paths().chain(vectors.stop_words.as_deref());
        let (documents, runtime) = (reading.documents(&input), session.runtime_for(&output));
        let index = if let Some(old) = old {
            if vectors.over(old.settings().clone(), reading, session)? != *old.settings() {
                let reason = "the index has other settings. Leave them out, or build it afresh";
                return Err(Error::option("add", reason));
            }
            old.extended(documents, &runtime)?
        } else {
            Index::build(
                documents,
                &self.collection.settings(Settings::default(), session)?,
                &runtime,
            )?
        };
        match index.save(output, &runtime) {
            Err(Error::Data {
                problem: tallygram::Problem::File(FileProblem::Overtaken), ..
            }) if paths.all(|path| path != "-" && path.is_file()) => {
                return Ok(false);
            }
            saved => saved?,
        }
        session.print(&index.summary()).map(|()| true)
    }
}
