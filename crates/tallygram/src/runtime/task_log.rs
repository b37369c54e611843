//! Logs the CPU time of every task, so that `bench/replay.py` can simulate a run on more cores.
//!
//! `$TALLYGRAM_TASK_LOG` names a file, which gets a line of JSON for each pipeline. A pipeline within
//! a task of another has none: all its threads' time counts as that one task's.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::panic::Location;
use std::sync::Mutex;

use super::Memo;
use super::schedule::{Overlap, Step};

thread_local! {
    /// In a pipeline's thread: the time of the threads that it has started in turn.
    static DELEGATED: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Its part, its piece, its weight and its times.
type LoggedStep = (usize, u32, u64, [u64; 4]);

/// The log of one pipeline. Times are in nanoseconds.
#[derive(serde::Serialize)]
pub(super) struct TaskLog {
    site: String,
    threads: usize,
    window: usize,
    #[serde(flatten)]
    overlap: Overlap,
    /// The CPU time of the process when the pipeline began and ended.
    began: u64,
    ended: u64,
    steps: Mutex<Vec<LoggedStep>>,
}

impl TaskLog {
    /// Starts the log of the caller's pipeline, if one is wanted. One thread's work is serial anyway.
    #[track_caller]
    pub(super) fn begin(threads: usize, window: usize, overlap: Overlap) -> Option<Self> {
        file().filter(|_| threads > 1)?;
        let (site, began) = (Location::caller().to_string(), cpu_time(false));
        Some(Self { site, threads, window, overlap, began, ended: 0, steps: Mutex::default() })
    }

    /// Runs a thread's share of the pipeline, and returns the time that it took.
    pub(super) fn watch(log: Option<&Self>, worker: &dyn Fn()) -> u64 {
        let is_outermost = log.is_some() && DELEGATED.get().is_none();
        if is_outermost {
            DELEGATED.set(Some(0));
        }
        let mut lap = stopwatch(log);
        worker();
        let time = lap();
        if is_outermost {
            DELEGATED.set(None);
        }
        time
    }

    pub(super) fn add<R>(&self, step: &Step<R>) {
        let ((part, piece), _) = step.place;
        self.steps.lock().unwrap().push((part, piece, step.weight.unwrap_or(0), step.times));
    }

    /// Ends it, given the time of the threads that the pipeline started.
    pub(super) fn end(mut self, delegated: u64) {
        if let Some(earlier) = DELEGATED.get() {
            return DELEGATED.set(Some(earlier + delegated));
        }
        self.ended = cpu_time(false);
        let line = serde_json::to_string(&self).expect("a log is plain data") + "\n";
        // What is missing from the log counts as serial, so a failure cannot flatter.
        let _ = file().map(|mut file| file.write_all(line.as_bytes()));
    }
}

/// Each call gives the thread's CPU time since the last, or 0 if there is no log.
pub(super) fn stopwatch(log: Option<&TaskLog>) -> impl FnMut() -> u64 {
    let now = move || log.map_or(0, |_| cpu_time(true) + DELEGATED.get().unwrap_or(0));
    let mut last = now();
    move || {
        let before = std::mem::replace(&mut last, now());
        last - before
    }
}

fn file() -> Option<&'static File> {
    static FILE: Memo<Option<File>> = Memo::new();
    let open = || {
        let path = std::env::var_os("TALLYGRAM_TASK_LOG").filter(|_| cfg!(target_os = "linux"))?;
        File::options().append(true).create(true).open(path).ok()
    };
    FILE.get_or_init(open).as_ref()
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
