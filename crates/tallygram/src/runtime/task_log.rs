//! Logs the CPU time of every task, so that `bench/replay.py` can simulate a run on more cores.
//!
//! `$TALLYGRAM_TASK_LOG` names a file, which gets a line of JSON for each pipeline. A pipeline within
//! a task of another has none: all its threads' time counts as that one task's.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::panic::Location;
use std::sync::Mutex;

use once_cell::race::OnceBox;
use serde::Serialize;

use super::schedule::{Overlap, Place};

thread_local! {
    static IS_IN_PIPELINE: Cell<bool> = const { Cell::new(false) };
    /// The time of the threads that this one has started from within a task.
    static DELEGATED: Cell<u64> = const { Cell::new(0) };
}

/// What a step took, in nanoseconds, and what its task weighs.
#[derive(Clone, Copy, Default)]
pub(super) struct Times {
    pub(super) take: u64,
    pub(super) work: u64,
    pub(super) weight: u64,
}

/// The log of one pipeline.
#[derive(Serialize)]
pub(super) struct TaskLog {
    site: String,
    threads: usize,
    window_per_thread: usize,
    #[serde(flatten)]
    overlap: Overlap,
    /// The CPU time of the process when the pipeline began and ended.
    began: u64,
    ended: u64,
    /// The part, the piece, whether it splits off a piece, the weight, and the three times.
    steps: Mutex<Vec<(usize, u32, bool, u64, [u64; 3])>>,
    #[serde(skip)]
    is_nested: bool,
}

impl TaskLog {
    /// Starts the log of the caller's pipeline, if one is wanted.
    #[track_caller]
    pub(super) fn begin(
        threads: usize,
        window_per_thread: usize,
        overlap: Overlap,
    ) -> Option<Self> {
        file()?;
        Some(Self {
            site: Location::caller().to_string(),
            threads,
            window_per_thread,
            overlap,
            began: cpu_time(false),
            ended: 0,
            steps: Mutex::default(),
            is_nested: IS_IN_PIPELINE.get(),
        })
    }

    /// Each of the pipeline's threads calls this first.
    pub(super) fn enter(&self) {
        IS_IN_PIPELINE.set(true);
    }

    pub(super) fn add(&self, ((part, piece), _): Place, splits: bool, times: Times, finish: u64) {
        let step = (part, piece, splits, times.weight, [times.take, times.work, finish]);
        self.steps.lock().unwrap().push(step);
    }

    /// Ends it, given the time of the threads that the pipeline started.
    pub(super) fn end(mut self, delegated: u64) {
        if self.is_nested {
            return DELEGATED.set(DELEGATED.get() + delegated);
        }
        IS_IN_PIPELINE.set(false);
        self.ended = cpu_time(false);
        let line = serde_json::to_string(&self).expect("a log is plain data") + "\n";
        // What is missing from the log counts as serial, so a failure cannot flatter.
        let _ = file().map(|mut file| file.write_all(line.as_bytes()));
    }
}

/// The calling thread's CPU time, if there is a log.
pub(super) fn now(log: Option<&TaskLog>) -> u64 {
    log.map_or(0, |_| cpu_time(true) + DELEGATED.get())
}

fn file() -> Option<&'static File> {
    // Unlike a `OnceLock`, this cannot be left locked by `fork`.
    static FILE: OnceBox<Option<File>> = OnceBox::new();
    let open = || {
        let path = std::env::var_os("TALLYGRAM_TASK_LOG").filter(|_| cfg!(target_os = "linux"))?;
        File::options().append(true).create(true).open(path).ok()
    };
    FILE.get_or_init(|| Box::new(open())).as_ref()
}

#[cfg(target_os = "linux")]
fn cpu_time(of_thread: bool) -> u64 {
    use rustix::time::{ClockId, clock_gettime};
    let time =
        clock_gettime(if of_thread { ClockId::ThreadCPUTime } else { ClockId::ProcessCPUTime });
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[cfg(not(target_os = "linux"))]
fn cpu_time(_: bool) -> u64 {
    0
}
