//! What a reading left out of each file, and the notes that tell the user of it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{Input, InputProblem, Skipped};
use crate::report::figures::counted;
use crate::{Error, Problem, Runtime};

/// What was left out of one file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Omitted {
    pub(crate) skipped: Skipped,
    /// Why it could not be read to its end. All the rest counts as one invalid line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) damage: Option<String>,
}

/// By the file's index in its input.
#[derive(Default)]
pub(crate) struct Omissions(Mutex<BTreeMap<usize, Omitted>>);

/// Whether the error is a decompressor's or Parquet's, and so of the bytes and not of the system.
pub(super) fn is_damage(error: &Error) -> bool {
    use ErrorKind::{InvalidData, InvalidInput, Other, UnexpectedEof};
    match error {
        Error::Io { source, .. } => {
            source.raw_os_error().is_none()
                && matches!(source.kind(), InvalidData | InvalidInput | Other | UnexpectedEof)
        }
        Error::Data { problem: Problem::Input(problem), .. } => {
            matches!(problem, InputProblem::UnreadableAs { .. })
        }
        _ => false,
    }
}

impl Omissions {
    pub(super) fn add(&self, file: usize, skipped: Skipped) {
        if skipped != Skipped::default() {
            self.0.lock().unwrap().entry(file).or_default().skipped += skipped;
        }
    }

    pub(super) fn add_damage(&self, file: usize, error: &Error) {
        let cause = match error {
            Error::Io { source, .. } => source.to_string(),
            Error::Data { problem, .. } => problem.to_string(),
            _ => error.to_string(),
        };
        self.0.lock().unwrap().entry(file).or_default().damage = Some(cause);
        self.add(file, Skipped { invalid: 1, without_text: 0 });
    }

    pub(crate) fn of(&self, file: usize) -> Omitted {
        self.0.lock().unwrap().get(&file).cloned().unwrap_or_default()
    }

    /// For a file that an earlier run, or another process, has read.
    pub(crate) fn insert(&self, file: usize, omitted: Omitted) {
        self.0.lock().unwrap().insert(file, omitted);
    }

    /// Gives its notes to a runtime, if there is one, and returns the sum.
    pub(super) fn note(&self, input: &Input, runtime: Option<&Runtime>) -> Skipped {
        let silent = Runtime::default();
        let runtime = runtime.unwrap_or(&silent);
        let (files, mut total) = (self.0.lock().unwrap(), Skipped::default());
        let name = |file: usize| input.sources[file].name().display();
        for (&file, omitted) in &*files {
            total += omitted.skipped;
            if let Some(cause) = &omitted.damage {
                let name = name(file);
                runtime
                    .note(format!("skipped the rest of {name}, which is cut or damaged: {cause}"));
            }
        }
        note(total, runtime, |count| {
            let mut having = files.iter().filter(|(_, omitted)| count(omitted.skipped) > 0);
            match (having.next().map_or(0, |(&file, _)| file), having.count() as u64) {
                (first, 0) => name(first).to_string(),
                (first, others) => format!("{} and {}", name(first), counted(others, "other file")),
            }
        });
        total
    }
}

impl Input {
    /// Tells the user of lines that a job has left out itself.
    pub(crate) fn note_skipped(&self, skipped: Skipped, runtime: &Runtime) {
        note(skipped, runtime, |_| self.name().display().to_string());
    }
}

/// `place` names the files that have any of some count.
fn note(skipped: Skipped, runtime: &Runtime, place: impl Fn(fn(Skipped) -> u64) -> String) {
    if skipped.invalid > 0 {
        let lines = counted(skipped.invalid, "invalid line");
        runtime.note(format!("skipped {lines} in {}", place(|skipped| skipped.invalid)));
    }
    if skipped.without_text > 0 {
        let records = counted(skipped.without_text, "record");
        runtime.note(format!("{records} had no text in {}", place(|skipped| skipped.without_text)));
    }
}
