//! The options and the output of commands that answer record by record.

use std::path::{Path, PathBuf};

use clap::Args;
use tallygram::input::{Format, Input};
use tallygram::store::Output;
use tallygram::{Error, Result};

use crate::args::{InputArgs, check_stdin_once};
use crate::session::Session;

#[derive(Args)]
pub struct RecordArgs {
    /// Files or folders of text or records, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write to this file instead of standard output. A .jsonl name implies --json
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Put this before the names of the fields that are added to JSON
    #[arg(long, default_value = "", hide_default_value = true)]
    prefix: String,
    #[command(flatten)]
    reading: InputArgs,
}

impl RecordArgs {
    /// `fields` are the names of what is added to each record.
    pub fn open<'a>(
        &self,
        models: impl IntoIterator<Item = &'a Path>,
        fields: &[&str],
        session: &Session,
    ) -> Result<(Input, Output, Fields)> {
        let as_json = match Format::of_path(&self.output) {
            Format::Text | Format::Tsv => session.wants_json(),
            Format::JsonLines => true,
            _ => {
                return Err(Error::option(
                    "output",
                    "rows are written as tab-separated text or as .jsonl",
                ));
            }
        };
        let input = self.reading.open(&self.input)?;
        let mut inputs = Vec::from_iter(input.paths());
        models.into_iter().for_each(|model| inputs.push(model));
        check_stdin_once(inputs.iter().copied())?;
        let output = Output::create_compressed(&self.output, inputs)?;
        let names = Vec::from_iter(
            fields.iter().filter(|_| as_json).map(|name| self.prefix.clone() + name),
        );
        let keys =
            names.iter().map(|name| format!("{}:", serde_json::Value::from(&**name))).collect();
        Ok((input, output, Fields { names, keys }))
    }
}

/// The fields that are added to JSON. There are none if the output is text.
pub struct Fields {
    pub names: Vec<String>,
    keys: Vec<String>,
}

impl Fields {
    pub fn is_json(&self) -> bool {
        !self.names.is_empty()
    }

    /// Copies a record's own fields as they were written. `value` then appends each added one.
    pub fn push_row(
        &self,
        own: Option<&str>,
        row: &mut Vec<u8>,
        mut value: impl FnMut(usize, &mut Vec<u8>),
    ) {
        let own = own.and_then(|object| object.strip_suffix('}')).map_or("{", str::trim_end);
        row.extend_from_slice(own.as_bytes());
        for (index, key) in self.keys.iter().enumerate() {
            if index > 0 || own != "{" {
                row.push(b',');
            }
            row.extend_from_slice(key.as_bytes());
            value(index, row);
        }
        row.extend_from_slice(b"}\n");
    }
}
