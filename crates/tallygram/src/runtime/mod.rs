//! What a job may use: threads, memory and scratch space, and someone to tell of its progress.

mod memo;
mod memory;
mod pipeline;
mod schedule;
mod size;
mod task_log;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use memo::Memo;
pub(crate) use schedule::{Overlap, Place};
pub use size::parse_size;

use crate::Message;

const MOST_THREADS: usize = 1024;

/// The resources for long jobs. They change how long a job takes, never its result.
///
/// Threads live only as long as a call, so a runtime is safe to keep across `fork`.
#[derive(Clone, Default)]
pub struct Runtime {
    /// How many threads work at once. By default, one for each core. A low `ulimit -v` allows fewer.
    pub threads: Option<NonZero<usize>>,
    /// The bytes of memory past which a job spills to disk. By default, half of what the
    /// machine, the cgroup and `ulimit` allow.
    pub memory: Option<u64>,
    /// Where a job spills to. By default, the system's temporary folder.
    pub temp_dir: Option<PathBuf>,
    /// Who hears of the job's progress, and may interrupt it.
    pub progress: Option<Arc<dyn Progress>>,
}

/// Receives a job's progress, from any of its threads.
pub trait Progress: Send + Sync {
    /// A stage begins, and the one before it has ended. `total` is unknown for a pipe.
    fn start(&self, stage: &'static str, total: Option<u64>, unit: Unit);

    /// The current stage has done `amount` more.
    fn advance(&self, amount: u64);

    /// Something that did not stop the job, but that its user should know. A job that reads its
    /// input twice may say the same twice.
    fn note(&self, _note: Message) {}

    /// Asked often. Once true, the job ends with [`Error::Interrupted`](crate::Error).
    fn interrupted(&self) -> bool {
        false
    }

    /// Whether an interruption must also end a wait for a stalled pipe. Each pipe is then read by
    /// a thread of its own, which an interrupted job leaves behind until the pipe moves or closes.
    fn watches_pipes(&self) -> bool {
        false
    }
}

/// What a stage's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Bytes of a file, as stored.
    Bytes,
    /// Things of the given name, in the plural.
    Items(&'static str),
}

impl Runtime {
    /// The least of the machine's memory, the cgroup's limit and the `ulimit`s, in bytes.
    pub fn allowed_memory() -> u64 {
        memory::allowed()
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        match self.threads.or_else(cores).map_or(1, NonZero::get).min(MOST_THREADS) {
            1 => 1,
            wanted => memory::most_threads().map_or(wanted, |most| wanted.min(most)),
        }
    }

    pub(crate) fn memory_limit(&self) -> u64 {
        self.memory.unwrap_or_else(|| memory::allowed() / 2)
    }

    pub(crate) fn scratch_dir(&self) -> PathBuf {
        self.temp_dir.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// This runtime with only as many threads as fit in `bytes`, each taking `per_thread`.
    pub(crate) fn fitting(&self, bytes: u64, per_thread: u64) -> Self {
        let threads = (bytes / per_thread.max(1)).clamp(1, self.thread_count() as u64);
        Self { threads: NonZero::new(threads as usize), ..self.clone() }
    }

    pub(crate) fn start(&self, stage: &'static str, total: Option<u64>, unit: Unit) {
        if let Some(progress) = &self.progress {
            progress.start(stage, total, unit);
        }
    }

    /// Tells the user of something that does not stop the job.
    pub fn note(&self, note: impl Into<Message>) {
        if let Some(progress) = &self.progress {
            progress.note(note.into());
        }
    }

    pub(crate) fn check_interrupted(&self) -> crate::Result<()> {
        let is_interrupted = self.progress.as_ref().is_some_and(|progress| progress.interrupted());
        if is_interrupted { Err(crate::Error::Interrupted) } else { Ok(()) }
    }

    pub(crate) fn watches_pipes(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.watches_pipes())
    }

    pub(crate) fn advance(&self, amount: u64) {
        if let Some(progress) = &self.progress {
            progress.advance(amount);
        }
    }
}
