//! Calls that read files of records and write them out again.

use std::path::PathBuf;

use pyo3::prelude::*;
use tallygram::Runtime;
use tallygram::records::{Destination, OutputOptions};
use tallygram::store::Outputs;

use super::LanguageModel;
use super::remote::Scheduler;
use crate::arguments::{Keywords, Object, plain};
use crate::input::Files;
use crate::job::Job;
use crate::report::Dict;

pub fn rewrite<'py, T: Send>(
    paths: &Object<'py>,
    outputs: &[PathBuf],
    models: &[&LanguageModel],
    answers: bool,
    options: Option<&Dict<'py>>,
    work: impl FnOnce(Destination, &Outputs, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let options = Keywords::new(options)?;
    let job = Job::taking(paths.py(), &options)?;
    let input = Files::open(paths, &options)?;
    let prefix = options.take("prefix", plain)?.unwrap_or_default();
    let workers = options.take("_workers", |run| Ok(Scheduler::new(run, &job)))?;
    options.finish()?;
    let all = Outputs::reading(models.iter().filter_map(|model| model.path()));
    let writing = OutputOptions { prefix, answers, json: false };
    job.run(|runtime| {
        let mut destination = Destination::among(&input, outputs, &all, writing)?;
        if let Some(workers) = workers {
            destination = destination.delegated_to(workers)?;
        }
        let result = work(destination, &all, runtime)?;
        all.commit().map(|()| result)
    })
}
