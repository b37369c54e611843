//! What `tallygram.ray` needs to score and filter in other processes.

use std::sync::{Arc, mpsc};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tallygram::Error;
use tallygram::lm::{BUCKETS, Cut};
use tallygram::records::{Workers, run_shard_task};

use super::report::{self, Dict};
use super::{Filter, LanguageModel};
use crate::arguments::Object;
use crate::job::{Caller, Job};

/// A function of a stage's name and its tasks, which yields each task's index and receipt.
pub struct Scheduler {
    run: Arc<Py<PyAny>>,
    caller: Caller,
}

impl Scheduler {
    pub fn new(run: &Object, job: &Job) -> Self {
        Self { run: Arc::new(run.clone().unbind()), caller: job.caller() }
    }
}

impl Workers for Scheduler {
    fn run(
        &self,
        stage: &'static str,
        tasks: Vec<String>,
        done: &mut dyn FnMut(usize, &str) -> tallygram::Result<()>,
    ) -> tallygram::Result<()> {
        let (run, (sender, receipts)) = (self.run.clone(), mpsc::channel());
        self.caller.ask(move |py| {
            for receipt in run.bind(py).call1((stage, tasks))?.try_iter()? {
                if sender.send(Some(receipt?.extract::<(usize, String)>()?)).is_err() {
                    break;
                }
            }
            let _ = sender.send(None);
            Ok(())
        });
        // If Python raised, the caller gets that exception and not this error.
        while let Some((index, receipt)) = receipts.recv().map_err(|_| Error::Interrupted)? {
            done(index, &receipt)?;
        }
        Ok(())
    }
}

/// Does a task of `Filter.run` or `LanguageModel.score_files`, and returns its receipt.
///
/// `detailed` is their `add_scores` or `per_token`.
#[pyfunction]
#[pyo3(signature = (task, owner, detailed, **options))]
pub fn run_shard<'py>(
    task: &str,
    owner: &Object<'py>,
    detailed: bool,
    options: Option<&Dict<'py>>,
) -> PyResult<String> {
    let job = Job::of(owner.py(), options)?;
    if let Ok(filter) = owner.cast::<Filter>() {
        let filter = &filter.get().filter;
        return job.run(|runtime| {
            run_shard_task(task, |shard| filter.filter_records(shard, detailed, runtime).map(drop))
        });
    }
    let model = &owner.cast::<LanguageModel>()?.get().model;
    job.run(|runtime| {
        run_shard_task(task, |shard| model.score_records(shard, detailed, runtime).map(drop))
    })
}

/// The fields of `lm score` for each text, as a dict of arrays.
#[pyfunction]
#[pyo3(signature = (model, texts, **options))]
pub fn score_columns<'py>(
    model: &LanguageModel,
    texts: &Object<'py>,
    options: Option<&Dict<'py>>,
) -> PyResult<Dict<'py>> {
    let (scores, missing) = model.scores(texts, options)?;
    report::score_columns(texts.py(), scores, missing)
}

/// The `filter_perplexity` and the `cross_entropy_difference` of each text of a block.
type Figures<'py> = (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>);

fn each<'a>(figures: &'a Figures) -> impl Iterator<Item = (u64, [f64; 2])> + 'a {
    let pairs = figures.0.as_array().into_iter().zip(figures.1.as_array());
    (0..).zip(pairs.map(|(&perplexity, &difference)| [perplexity, difference]))
}

/// A filter's decisions on texts that come in blocks.
#[pyclass(frozen, module = "tallygram._native")]
pub struct Decisions {
    filter: Py<Filter>,
    cuts: Vec<Cut>,
}

#[pymethods]
impl Decisions {
    /// `blocks` gives the figures of every block in order. Only a rule with shares calls it.
    #[new]
    fn new(filter: Py<Filter>, blocks: &Object) -> PyResult<Self> {
        let cuts = filter.get().filter.cuts(|visit| {
            for (block, figures) in blocks.call0()?.try_iter()?.enumerate() {
                each(&figures?.extract()?).for_each(|(row, pair)| visit(pair, (block, row)));
            }
            Ok::<_, PyErr>(())
        })?;
        Ok(Self { filter, cuts })
    }

    /// The names of the classes, if the rule has buckets.
    #[classattr]
    const BUCKETS: (&'static str, &'static str, &'static str) =
        (BUCKETS[0], BUCKETS[1], BUCKETS[2]);

    /// For each text: 0 if it is kept and 1 if not, or its bucket; -1 if it has no words.
    fn classes<'py>(&self, block: usize, figures: Figures<'py>) -> Bound<'py, PyArray1<i8>> {
        let filter = &self.filter.get().filter;
        let classes =
            each(&figures).map(|(row, pair)| filter.class(pair, (block, row), &self.cuts));
        PyArray1::from_iter(figures.0.py(), classes.map(|class| class.map_or(-1, |at| at as i8)))
    }
}
