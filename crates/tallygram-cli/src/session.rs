//! What every command shares: its threads, its progress bar and its way of speaking.

use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use clap::Args;
use tallygram::Summary;
use tallygram::input::Input;
use tallygram::records::{Listing, RowWriter};
use tallygram::store::{Output, Outputs, printable_lines};
use tallygram::{Message, Progress, Result, Runtime};

use crate::progress::Terminal;

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct SessionArgs {
    /// Print JSON: one object for a summary, one a line for rows
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
    /// How many threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

#[derive(Args)]
pub struct RowArgs {
    /// Write the rows here instead of to standard output: .csv, .tsv, .jsonl, .parquet, .xlsx or text
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,
}

impl RowArgs {
    /// The command's inputs must be named to the session too, before or after.
    pub fn open(&self, session: &Session) -> Result<RowWriter> {
        session.rows(&self.output, [""; 0])
    }
}

pub struct Session {
    args: SessionArgs,
    terminal: Arc<Terminal>,
    outputs: Outputs,
    inputs: Mutex<Vec<Input>>,
}

impl Session {
    pub fn new(args: SessionArgs) -> Self {
        let (outputs, inputs) = Default::default();
        Self { terminal: Arc::new(Terminal::new(args.quiet)), args, outputs, inputs }
    }

    pub fn wants_json(&self) -> bool {
        self.args.json
    }

    /// The files that the command reads and writes. They are put in place when it has succeeded.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Names an input, which no output may replace, and whose byte-order mark the rows take.
    pub fn reads(&self, input: &Input) -> Result<()> {
        self.inputs.lock().unwrap().push(input.clone());
        self.outputs.protect(input.paths()).map(drop)
    }

    fn marked(&self, rows: RowWriter) -> RowWriter {
        rows.marked_like(&*self.inputs.lock().unwrap())
    }

    /// Opens an output, which must be none of these inputs, nor of those named before or after.
    pub fn create(
        &self,
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Output> {
        self.outputs.protect(inputs)?.create(path)
    }

    /// The same, for rows in the format that its name or --json says.
    pub fn rows(
        &self,
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<RowWriter> {
        Ok(self.marked(RowWriter::new(self.create(path, inputs)?)?.json(self.args.json)))
    }

    /// Writes a command's rows.
    pub fn list(&self, listing: &Listing, rows: RowWriter) -> Result<()> {
        self.clear_progress();
        // Inputs may have been named since the rows were opened.
        self.marked(rows).write(listing, &self.runtime())
    }

    /// Prints a summary with its rows, which in JSON are its array `key`, unless they go to a file.
    pub fn list_under(
        &self,
        summary: &Summary,
        key: &str,
        listing: &Listing,
        rows: RowWriter,
    ) -> Result<()> {
        if rows.output().is_stdout() {
            return self.list(listing, rows.under(summary, key));
        }
        self.list(listing, rows).and_then(|()| self.print(summary))
    }

    pub fn runtime(&self) -> Runtime {
        Runtime {
            threads: self.args.threads,
            progress: Some(self.terminal.clone()),
            ..Runtime::default()
        }
    }

    /// The runtime for a job that writes to `output` as it goes.
    pub fn runtime_for(&self, output: &Output) -> Runtime {
        if output.is_stdout() && std::io::stdout().is_terminal() {
            // The rows themselves show progress, and a bar would be drawn over them.
            self.terminal.hide();
        }
        self.runtime()
    }

    pub fn clear_progress(&self) {
        self.terminal.clear();
    }

    /// Prints a command's summary: on standard error if its data went to standard output.
    pub fn print(&self, report: &Summary) -> Result<()> {
        self.clear_progress();
        let text = if self.args.json { json_line(report) } else { report.to_string() };
        let text = if self.args.json { (&text).into() } else { printable_lines(&text) };
        if self.outputs.has_stdout() {
            self.say(text.trim_end());
            return Ok(());
        }
        Output::stdout().write(text.as_bytes())
    }

    /// Prints a line on standard error.
    pub fn say(&self, message: impl std::fmt::Display) {
        self.clear_progress();
        if !self.args.quiet {
            let _ = writeln!(std::io::stderr(), "{}", printable_lines(&message.to_string()));
        }
    }

    /// Tells the user of something that did not stop the run.
    pub fn note(&self, note: impl Into<Message>) {
        self.terminal.note(note.into());
    }
}

pub fn json_line(summary: &Summary) -> String {
    serde_json::to_string(summary).expect("a summary is plain data") + "\n"
}
