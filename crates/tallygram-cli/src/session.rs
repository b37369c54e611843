//! What every command shares: its threads, its progress bar and its way of speaking.

use std::io::Write;
use std::num::NonZero;
use std::sync::Arc;

use clap::Args;
use tallygram::input::Skipped;
use tallygram::store::Output;
use tallygram::{Result, Runtime};

use crate::progress::Terminal;
use crate::report::{Report, counted};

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

pub struct Session {
    args: SessionArgs,
    terminal: Arc<Terminal>,
}

impl Session {
    pub fn new(args: SessionArgs) -> Self {
        Self { terminal: Arc::new(Terminal::new(!args.quiet)), args }
    }

    pub fn wants_json(&self) -> bool {
        self.args.json
    }

    pub fn runtime(&self) -> Runtime {
        Runtime {
            threads: self.args.threads,
            progress: Some(self.terminal.clone()),
            ..Runtime::default()
        }
    }

    pub fn clear_progress(&self) {
        self.terminal.clear();
    }

    /// Prints a command's result.
    pub fn print(&self, report: &Report) -> Result<()> {
        self.clear_progress();
        Output::stdout().write(report.render(self.args.json).as_bytes())
    }

    /// Prints a summary when standard output is taken by something else.
    pub fn print_aside(&self, report: &Report) {
        self.clear_progress();
        if !self.args.quiet {
            let _ = std::io::stderr().write_all(report.render(self.args.json).as_bytes());
        }
    }

    /// Tells the user of something that did not stop the run.
    pub fn note(&self, message: impl std::fmt::Display) {
        self.clear_progress();
        if !self.args.quiet {
            let _ = writeln!(std::io::stderr(), "note: {message}");
        }
    }

    pub fn note_skipped(&self, skipped: Skipped) {
        if skipped.invalid > 0 {
            self.note(format!("skipped {}", counted(skipped.invalid, "invalid line")));
        }
        if skipped.without_text > 0 {
            self.note(format!("{} had no text", counted(skipped.without_text, "record")));
        }
    }
}
