//! The library's training in tasks, for `tallygram.ray` to schedule.

use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tallygram::internal::lm::choose_format;
use tallygram::lm::{self, Division};
use tallygram::store::Output;

use super::train;
use crate::arguments::{Keywords, Object, natural, plain, positive};
use crate::error::OrRaise;
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// The driver's side of a job, and as static methods its tasks. Use `tallygram.ray.train`.
#[pyclass(module = "tallygram._native")]
pub struct SpreadTraining(Option<(lm::SpreadTraining, Output)>);

fn ended() -> PyErr {
    PyValueError::new_err("the training has ended")
}

#[pymethods]
impl SpreadTraining {
    /// Checks the options and opens the output, so that a mistake is found before any task runs.
    #[new]
    #[pyo3(signature = (output, inputs, shared_dir, division, order, **options))]
    fn new<'py>(
        py: Python<'py>,
        output: PathBuf,
        inputs: Vec<PathBuf>,
        shared_dir: Option<PathBuf>,
        division: (Object<'py>, Object<'py>),
        #[pyo3(from_py_with = natural)] order: usize,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Self> {
        let (options, mut job) = (Keywords::new(options)?, Job::of(py, None)?);
        let division =
            Division { parts: positive(&division.0)?, partitions: positive(&division.1)? };
        let (to, compact) = (options.take("to", plain::<String>)?, options.flag("compact")?);
        let format =
            choose_format(&output, ("to", to.as_deref()), compact == Some(true)).or_raise()?;
        let settings = train::training(&mut job, order, &options)?;
        options.finish()?;

        let inputs = inputs.iter().map(PathBuf::as_path).chain(settings.paths());
        let output = Output::create(&output, inputs).or_raise()?;
        let beside = output.file_path().map(|file| file.with_file_name("."));
        let shared_dir = shared_dir.or(beside).ok_or_else(|| {
            PyValueError::new_err("the output is not a file in a folder, so give a shared_dir")
        })?;
        let shared_dir = std::path::absolute(shared_dir)?;
        let training = job.run(|runtime| {
            lm::SpreadTraining::begin(&shared_dir, &settings, format, division, runtime)
        })?;
        Ok(Self(Some((training, output))))
    }

    /// What tasks must be given.
    #[getter]
    fn folder(&self) -> PyResult<&Path> {
        Ok(self.0.as_ref().ok_or_else(ended)?.0.folder())
    }

    /// The task of the first stage. It returns how many bytes it wrote.
    #[staticmethod]
    #[pyo3(signature = (folder, part, texts, **options))]
    fn read<'py>(
        folder: PathBuf,
        part: usize,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<u64> {
        let mut job = Job::of(texts.py(), options)?.sharing_memory();
        let text = job.input(texts)?;
        job.cut_by(&lm::SpreadTraining::tokenizer(&folder).or_raise()?);
        job.run(|runtime| lm::SpreadTraining::read(&folder, part, &text, runtime))
    }

    /// A task of any later stage. It returns how many bytes it wrote.
    #[staticmethod]
    #[pyo3(signature = (folder, stage, task, **options))]
    fn run<'py>(
        py: Python<'py>,
        folder: PathBuf,
        stage: &str,
        task: usize,
        options: Option<&Dict<'py>>,
    ) -> PyResult<u64> {
        let (job, stage) = (Job::of(py, options)?.sharing_memory(), stage.parse().or_raise()?);
        job.run(|runtime| lm::SpreadTraining::run(&folder, stage, task, runtime))
    }

    /// The next stage's name and its number of tasks, or `None` if it is time to finish.
    fn next_stage(&mut self, py: Python) -> PyResult<Option<(String, usize)>> {
        let (training, _) = self.0.as_mut().ok_or_else(ended)?;
        let next = Job::of(py, None)?.run(|runtime| training.next_stage(runtime))?;
        Ok(next.map(|(stage, tasks)| (stage.to_string(), tasks)))
    }

    /// Writes the model, and returns a summary.
    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Dict<'py>> {
        let (training, output) = self.0.take().ok_or_else(ended)?;
        let (_, trained) = Job::of(py, None)?.run(|runtime| training.finish(output, runtime))?;
        dictionary(py, &trained.summary())
    }

    /// Removes the job's folder. An unfinished output is left as it was.
    fn close(&mut self, py: Python) {
        py.detach(|| self.0 = None);
    }
}
