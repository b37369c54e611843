//! Shards that are made by other processes, on any machine that shares the folders.
//!
//! One process runs the job as usual, and keeps its journal. It hands each unfinished shard out as
//! a task, and notes the receipt. The task runs the same job on that shard alone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::journal::{Journal, Receipt};
use super::{Destination, OutputOptions};
use crate::input::{Input, InputOptions};
use crate::{Error, Result};

/// A scheduler, as a [`Destination`] [needs it](Destination::delegated_to).
pub trait Workers: Send + Sync {
    /// Has [`run_shard_task`] called with each task, and gives `done` the task's index and its
    /// receipt as each ends. A task may be killed and run again.
    fn run(
        &self,
        stage: &'static str,
        tasks: Vec<String>,
        done: &mut dyn FnMut(usize, &str) -> Result<()>,
    ) -> Result<()>;
}

/// Who makes a destination's shards.
#[derive(Default)]
pub(super) enum Role {
    #[default]
    Alone,
    Delegating(Box<dyn Workers>),
    /// This process makes its only shard for another.
    Serving {
        part: usize,
        told: Value,
        receipt: Arc<OnceLock<Receipt>>,
    },
}

#[derive(Serialize, Deserialize)]
struct Task {
    version: String,
    input: OsString,
    reading: InputOptions,
    /// The input's path below the folder that holds all inputs.
    name: OsString,
    folders: Vec<OsString>,
    writing: OutputOptions,
    part: usize,
    told: Value,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Does one of the tasks that [`Workers`] are given, and returns its receipt.
///
/// `job` must make the call that the delegating process made, with the same models and settings.
pub fn run_shard_task(task: &str, job: impl FnOnce(Destination) -> Result<()>) -> Result<String> {
    let task = serde_json::from_str(task).ok().filter(|task: &Task| task.version == VERSION);
    let task = task.ok_or_else(|| mismatch("task"))?;
    let folders = Vec::from_iter(task.folders.into_iter().map(PathBuf::from));
    Journal::check_is_shared(folders.first().ok_or_else(|| mismatch("task"))?)?;
    let receipt = Arc::new(OnceLock::new());
    let mut destination = Destination {
        input: Input::files([task.input], task.reading)?,
        folders: folders.into_iter().map(Some).collect(),
        files: Vec::new(),
        shards: Vec::new(),
        options: task.writing,
        record_counts: None,
        columns: Vec::new(),
        own_outputs: None,
        role: Role::Serving { part: task.part, told: task.told, receipt: receipt.clone() },
    };
    destination.shards = destination.plan_shards(vec![task.name.into()], &[])?;
    job(destination)?;
    Ok(serde_json::to_string(receipt.get_or_init(Receipt::default)).expect("it is plain data"))
}

fn mismatch(what: &'static str) -> Error {
    Error::option(what, format!("every process must run the same job with tallygram {VERSION}"))
}

impl Destination {
    /// Has other processes score or filter its shards. Every output must be a folder, and the
    /// folders and the input must have the same paths for all.
    pub fn delegated_to(self, workers: impl Workers + 'static) -> Result<Self> {
        if let Some(file) = self.files().next() {
            let reason = format!("many processes write a folder, not {}", file.name().display());
            return Err(Error::option("output", reason));
        }
        Ok(Self { role: Role::Delegating(Box::new(workers)), ..self })
    }

    /// In a task: the index of its shard in the whole job, and what that job told it.
    pub(crate) fn task<T: for<'a> Deserialize<'a>>(&self) -> Result<Option<(usize, T)>> {
        let Role::Serving { part, told, .. } = &self.role else { return Ok(None) };
        T::deserialize(told).map(|told| Some((*part, told))).map_err(|_| mismatch("task"))
    }

    /// Has the workers, if there are any, run a task for each of some shards. Says whether
    /// there are.
    pub(super) fn delegate(
        &self,
        stage: &'static str,
        parts: &[usize],
        told: &impl Serialize,
        mut done: impl FnMut(usize, Receipt) -> Result<()>,
    ) -> Result<bool> {
        let Role::Delegating(workers) = &self.role else { return Ok(false) };
        let absolute = |path: &Path| {
            std::path::absolute(path).map(OsString::from).map_err(Error::io("find", path))
        };
        let names = self.input.relative_paths()?;
        let task = |&part: &usize| {
            let task = Task {
                version: VERSION.to_owned(),
                input: absolute(self.input.sources()[part].name())?,
                reading: self.input.options().clone(),
                name: names[part].clone().into(),
                folders: self.folders().map(absolute).collect::<Result<_>>()?,
                writing: self.options.clone(),
                part,
                told: serde_json::to_value(told).expect("it is plain data"),
            };
            Ok(serde_json::to_string(&task).expect("it is plain data"))
        };
        workers.run(
            stage,
            parts.iter().map(task).collect::<Result<_>>()?,
            &mut |index, receipt| {
                done(parts[index], serde_json::from_str(receipt).map_err(|_| mismatch("receipt"))?)
            },
        )?;
        Ok(true)
    }
}
