//! The options and the output of commands that answer record by record.

use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::Result;

use tallygram::records::{Destination, OutputOptions};

use crate::args::{InputArgs, check_stdin_once};
use crate::session::Session;

#[derive(Args)]
pub struct RecordArgs {
    /// Files or folders of text or records, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write here instead of to standard output: a file of the input's format or .jsonl, or a
    /// folder, which gets a shard for each input file
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Put this before the names of the fields that are added
    #[arg(long, default_value = "", hide_default_value = true)]
    prefix: String,
    #[command(flatten)]
    reading: InputArgs,
}

impl RecordArgs {
    /// For a command that answers each record, in rows of text unless something else is asked for.
    pub fn answers(&self, models: &[&Path], session: &Session) -> Result<Destination> {
        let (json, prefix) = (session.wants_json(), self.prefix.clone());
        self.open(models, None, OutputOptions { answers: true, json, prefix }, session)
    }

    /// For a command that chooses among records, and may keep the others too.
    pub fn chosen(
        &self,
        models: &[&Path],
        others: Option<&Path>,
        session: &Session,
    ) -> Result<Destination> {
        let options = OutputOptions { prefix: self.prefix.clone(), ..OutputOptions::default() };
        self.open(models, others, options, session)
    }

    fn open(
        &self,
        models: &[&Path],
        others: Option<&Path>,
        options: OutputOptions,
        session: &Session,
    ) -> Result<Destination> {
        let input = self.reading.open(&self.input)?;
        check_stdin_once(input.paths().chain(models.iter().copied()))?;
        let paths = Vec::from_iter([&*self.output].into_iter().chain(others));
        Destination::among(&input, &paths, session.outputs().protect(models)?, options)
    }
}
