//! Models that are made of other models.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use tallygram::lm::{Mixture, Model, ModelFormat, PruneTo};

use super::LanguageModel;
use super::report::{Dict, dict};
use crate::arguments::{Object, byte_size};
use crate::arrays::vector;
use crate::job::Job;

pub fn mix<'py>(
    py: Python<'py>,
    models: &[Py<LanguageModel>],
    weights: Option<&Object<'py>>,
    dev: Option<&Object<'py>>,
    options: Option<&Dict<'py>>,
) -> PyResult<LanguageModel> {
    if weights.is_some() == dev.is_some() {
        return Err(PyTypeError::new_err("give either weights or dev"));
    }
    let (mut job, weights) = (Job::of(py, options)?, weights.map(vector).transpose()?);
    let dev = dev.map(|dev| job.second_input(dev)).transpose()?;
    let models = Vec::from_iter(models.iter().map(|model| model.get().model.clone()));
    if let Some(first) = models.first() {
        job.cut_by(&first.description().tokenizer);
    }
    let (model, weights, tuned) = job.run(|runtime| {
        let mixture = Mixture::new(&models, runtime)?;
        let dev = dev.map(|dev| dev.replayable(runtime)).transpose()?;
        let tuned = dev.as_ref().map(|dev| mixture.tune(dev, runtime)).transpose()?;
        let weights = weights.or(tuned.as_ref().map(|t| t.weights.clone())).unwrap_or_default();
        let model = mixture.mix(&weights, runtime)?.into_model(runtime)?;
        let written = dev.map(|dev| model.evaluate(&dev, runtime)).transpose()?;
        Ok((model, weights, tuned.zip(written)))
    })?;
    let summary = dict!(py, { "weights": weights });
    if let Some((tuned, written)) = tuned {
        summary.set_item("dev_perplexity_of_each", tuned.perplexities)?;
        summary.set_item("dev_perplexity_of_sum", tuned.perplexity)?;
        summary.set_item("dev_perplexity", written.score.perplexity())?;
    }
    Ok(LanguageModel::made(model, summary))
}

pub fn target(
    threshold: Option<f64>,
    size: Option<&Object>,
    format: ModelFormat,
) -> PyResult<PruneTo> {
    match (threshold, size) {
        (Some(threshold), None) => Ok(PruneTo::Threshold(threshold)),
        (None, Some(size)) => Ok(PruneTo::Size { bytes: byte_size(size)?, format }),
        _ => Err(PyTypeError::new_err("give either threshold or size")),
    }
}

pub fn prune<'py>(
    py: Python<'py>,
    model: &Model,
    target: PruneTo,
    options: Option<&Dict<'py>>,
) -> PyResult<LanguageModel> {
    let (pruned, threshold) = Job::of(py, options)?.run(|runtime| {
        let (ngrams, threshold) = model.prune(target, runtime)?;
        Ok((ngrams.into_model(runtime)?, threshold))
    })?;
    Ok(LanguageModel::made(pruned, dict!(py, { "threshold": threshold })))
}
