//! A job's progress: noted by its threads, and shown by the thread that called it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use pyo3::prelude::*;
use tallygram::{Message, Progress, Runtime, Unit};

use crate::arguments::Object;
use crate::error::OrRaise;
use crate::report::warn;

#[derive(Clone, Copy)]
struct Stage {
    name: &'static str,
    done: u64,
    total: Option<u64>,
    unit: Unit,
    started: Instant,
}

/// What a job's threads share with its caller.
#[derive(Default)]
pub struct Watch {
    /// The current stage, after any that have ended since they were last shown.
    stages: Mutex<Vec<Stage>>,
    notes: Mutex<Vec<Message>>,
    interrupted: AtomicBool,
}

impl Watch {
    /// Starts to hear of the jobs of a runtime.
    pub fn over(runtime: &mut Runtime) -> Arc<Self> {
        let watch = Arc::new(Self::default());
        runtime.progress = Some(watch.clone());
        watch
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// Gives the job's notes as warnings, and then its outcome.
    pub fn conclude<T>(&self, py: Python, outcome: tallygram::Result<T>) -> PyResult<T> {
        let notes = std::mem::take(&mut *self.notes.lock().unwrap());
        let warned = notes.iter().try_for_each(|note| warn(py, note));
        outcome.or_raise().and_then(|result| warned.map(|()| result))
    }

    fn news(&self) -> Vec<Stage> {
        let mut stages = self.stages.lock().unwrap();
        let current = Vec::from_iter(stages.last().copied());
        std::mem::replace(&mut stages, current)
    }
}

impl Progress for Watch {
    fn start(&self, name: &'static str, total: Option<u64>, unit: Unit) {
        let stage = Stage { name, done: 0, total, unit, started: Instant::now() };
        self.stages.lock().unwrap().push(stage);
    }

    fn advance(&self, amount: u64) {
        if let Some(stage) = self.stages.lock().unwrap().last_mut() {
            stage.done += amount;
        }
    }

    fn note(&self, note: Message) {
        let mut notes = self.notes.lock().unwrap();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn watches_pipes(&self) -> bool {
        true
    }
}

/// How the caller asked to hear of progress.
#[derive(Default)]
pub enum Display<'py> {
    #[default]
    Silent,
    /// One line of `sys.stderr`, which unlike the process's own reaches a notebook.
    Line {
        stream: Object<'py>,
        width: usize,
    },
    Callback(Object<'py>),
}

impl<'py> Display<'py> {
    /// From the option `progress`.
    pub fn of(option: &Object<'py>) -> PyResult<Self> {
        Ok(if option.is_callable() {
            Self::Callback(option.clone())
        } else if option.is_truthy()? {
            let stream = option.py().import("sys")?.getattr("stderr")?;
            if stream.is_none() { Self::Silent } else { Self::Line { stream, width: 0 } }
        } else {
            Self::Silent
        })
    }

    pub fn is_silent(&self) -> bool {
        matches!(self, Self::Silent)
    }

    pub fn show(&mut self, watch: &Watch) -> PyResult<()> {
        watch.news().into_iter().try_for_each(|stage| match self {
            Self::Callback(callback) => {
                callback.call1((stage.name, stage.done, stage.total)).map(drop)
            }
            _ => self.write(&stage.to_string()),
        })
    }

    pub fn clear(&mut self) -> PyResult<()> {
        self.write("")
    }

    fn write(&mut self, line: &str) -> PyResult<()> {
        if let Self::Line { stream, width } = self {
            stream.call_method1("write", (format!("{line:width$}\r"),))?;
            stream.call_method0("flush")?;
            *width = line.len();
        }
        Ok(())
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (seconds, done) = (self.started.elapsed().as_secs_f64(), self.done as f64);
        let (amount, unit) = match self.unit {
            Unit::Bytes => (done / 1e6, "MB"),
            Unit::Items(name) => (done, name),
        };
        write!(f, "{}: {amount:.0} {unit}, {:.0}/s", self.name, amount / seconds.max(1e-3))?;
        match self.total.map(|total| (done / total as f64).min(1.0)).filter(|_| self.done > 0) {
            Some(share) => {
                write!(f, ", {:.0}%, {:.0} s left", 100.0 * share, seconds / share - seconds)
            }
            None => Ok(()),
        }
    }
}
