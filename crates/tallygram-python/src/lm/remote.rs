//! What `tallygram.ray` needs to score and filter in other processes.

use std::sync::{Arc, mpsc};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tallygram::Error;
use tallygram::internal::lm::{Cut, Figures, note_overlap};
use tallygram::lm::{BUCKETS, Flaw};
use tallygram::records::{Workers, run_shard_task};

use super::filter::Notes;
use super::{Filter, LanguageModel};
use crate::arguments::Object;
use crate::job::{Caller, Job};
use crate::report::Dict;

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
    super::scores::columns(texts.py(), scores, missing)
}

/// The figures of each text of a block, as the bytes that `Decisions.measure` gave.
type Block<'py> = PyReadonlyArray1<'py, u8>;

fn each<'a>(block: &'a Block) -> PyResult<impl Iterator<Item = (u64, Figures)> + 'a> {
    let rows = block.as_slice()?.chunks_exact(size_of::<Figures>());
    Ok((0..).zip(rows.map(bytemuck::pod_read_unaligned)))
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
        let cuts = Cut::among(&filter.get().filter, |visit| {
            for (block, figures) in blocks.call0()?.try_iter()?.enumerate() {
                each(&figures?.extract()?)?.for_each(|(row, figures)| visit(figures, (block, row)));
            }
            Ok::<_, PyErr>(())
        })?;
        Ok(Self { filter, cuts })
    }

    /// The names of the classes, if the rule has buckets.
    #[classattr]
    const BUCKETS: (&'static str, &'static str, &'static str) =
        (BUCKETS[0], BUCKETS[1], BUCKETS[2]);

    /// The names of the flaws, which figures number from 1.
    #[classattr]
    #[pyo3(name = "FLAWS")]
    fn flaws() -> [&'static str; Flaw::ALL.len()] {
        Flaw::ALL.map(Flaw::name)
    }

    /// The bytes of each text's figures: perplexity, difference, flaw and whether it is in sample.
    #[staticmethod]
    #[pyo3(signature = (filter, texts, **options))]
    fn measure<'py>(
        filter: &Filter,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Bound<'py, PyArray1<u8>>> {
        // The overlap of all blocks together gets one note.
        let (measures, _) = filter.measures(texts, options, Notes::Dropped)?;
        let figures = Vec::from_iter(measures.iter().map(Figures::from));
        Ok(PyArray1::from_slice(texts.py(), bytemuck::cast_slice(&figures)))
    }

    /// Warns if the general model was trained on any texts.
    #[staticmethod]
    fn warn_of_overlap(py: Python, in_sample: u64) -> PyResult<()> {
        Job::of(py, None)?.run_sized(0, |runtime| {
            note_overlap(in_sample, runtime);
            Ok(())
        })
    }

    /// For each text: 0 if it is kept and 1 if not, or its bucket; -1 if it has no words.
    fn classes<'py>(
        &self,
        block: usize,
        figures: Block<'py>,
    ) -> PyResult<Bound<'py, PyArray1<i8>>> {
        let filter = &self.filter.get().filter;
        let classes = each(&figures)?.map(|(row, own)| own.class(filter, (block, row), &self.cuts));
        let classes = classes.map(|class| class.map_or(-1, |at| at as i8));
        Ok(PyArray1::from_iter(figures.py(), classes))
    }
}
