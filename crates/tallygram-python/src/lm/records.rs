//! Calls that read files of records and write them out again.

use std::path::PathBuf;

use pyo3::prelude::*;
use tallygram::Runtime;
use tallygram::records::{Destination, OutputOptions};

use super::LanguageModel;
use super::remote::Scheduler;
use super::report::Dict;
use crate::arguments::{Keywords, Object, plain};
use crate::input::Files;
use crate::job::Job;

/// `paths` is `Files`, or else is opened with the options of `Files`.
pub fn rewrite<'py, T: Send>(
    paths: &Object<'py>,
    outputs: &[PathBuf],
    models: &[&LanguageModel],
    answers: bool,
    options: Option<&Dict<'py>>,
    work: impl FnOnce(Destination, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let options = Keywords::new(options)?;
    let job = Job::taking(paths.py(), &options)?;
    let given = if paths.is_instance_of::<Files>() { Files::input_of(paths)? } else { None };
    let input = given.map_or_else(|| Files::open(paths, &options), Ok)?;
    let prefix = options.take("prefix", plain)?.unwrap_or_default();
    let workers = options.take("_workers", |run| Ok(Scheduler::new(run, &job)))?;
    options.finish()?;
    let mapped = Vec::from_iter(models.iter().filter_map(|model| model.path()));
    let writing = OutputOptions { prefix, answers, json: false };
    job.run(|runtime| {
        let destination = Destination::create(&input, outputs, &mapped, writing)?;
        match workers {
            Some(workers) => work(destination.delegated_to(workers)?, runtime),
            None => work(destination, runtime),
        }
    })
}
