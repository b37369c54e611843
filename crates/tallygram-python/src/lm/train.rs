//! The options of training, which counting and comparing share.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyString;
use tallygram::input::Input;
use tallygram::lm::{Estimator, Ngrams, TrainOptions, write_counts};
use tallygram::store::Output;

use super::LanguageModel;
use crate::arguments::{Keywords, Object, named, natural, one_or_more, plain};
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// From the options that say how text is counted.
pub fn counting<'py>(job: &mut Job<'py>, options: &Keywords<'py>) -> PyResult<TrainOptions> {
    let settings = TrainOptions {
        tokenizer: options.tokenizer()?(&Default::default()),
        // A table of words has no column of text, so a file cannot be tried as a text is.
        vocabulary: options.take("vocabulary", |words| job.named_or_given(words))?,
        vocabulary_size: options.take("vocabulary_size", natural)?,
        from_counts: options.flag("counts")?.unwrap_or_default(),
        ..TrainOptions::default()
    };
    job.cut_by(&settings.tokenizer);
    Ok(settings)
}

/// The same with those that say how counts become probabilities, but for the smoothing and α.
pub fn estimating<'py>(job: &mut Job<'py>, options: &Keywords<'py>) -> PyResult<TrainOptions> {
    let strength = |value: &Object| {
        if is_auto(value) { Ok(Vec::new()) } else { one_or_more(value, plain) }
    };
    Ok(TrainOptions {
        estimator: Estimator {
            strength: options.take("strength", strength)?.unwrap_or_default(),
            min_context_count: options.take("min_context_count", natural)?.unwrap_or_default(),
            ..Estimator::default()
        },
        dev: options.take("dev", |texts| job.second_input(texts))?,
        length: options.take("length", named)?.unwrap_or_default(),
        prune: options.take("prune", |counts| one_or_more(counts, natural))?.unwrap_or_default(),
        count_unknown: options.flag("count_unknown")?.unwrap_or_default(),
        ..counting(job, options)?
    })
}

/// The same with those two.
pub fn training<'py>(
    job: &mut Job<'py>,
    order: usize,
    options: &Keywords<'py>,
) -> PyResult<TrainOptions> {
    let mut settings = TrainOptions { order, ..estimating(job, options)? };
    settings.estimator.smoothing = options.take("smoothing", named)?.unwrap_or_default();
    settings.estimator.alpha = options.take("alpha", alpha)?.flatten();
    Ok(settings)
}

/// A pseudo-count, or none for one that is to be tuned.
pub fn alpha(value: &Object) -> PyResult<Option<f64>> {
    if is_auto(value) { Ok(None) } else { value.extract() }
}

fn is_auto(value: &Object) -> bool {
    value.cast::<PyString>().is_ok_and(|text| text == "auto")
}

pub fn train<'py>(
    py: Python<'py>,
    order: usize,
    options: Option<&Dict<'py>>,
    open: impl FnOnce(&mut Job<'py>, &Keywords<'py>) -> PyResult<Input>,
) -> PyResult<LanguageModel> {
    let options = Keywords::new(options)?;
    let mut job = Job::taking(py, &options)?;
    let text = open(&mut job, &options)?;
    let settings = training(&mut job, order, &options)?;
    options.finish()?;
    LanguageModel::made(py, job, |runtime| {
        Ngrams::train(&text, &settings, runtime)
            .map(|(ngrams, trained)| (ngrams, trained.summary()))
    })
}

/// Writes every n-gram of the texts with its count, as SRILM does, and returns a summary.
///
/// The name may ask for compression, or for a table such as `.csv` or `.parquet`.
/// The options are those of `LanguageModel.train`
/// for tokens, vocabulary and resources. Training adds up the counts of several files.
///
/// >>> tg.count_ngrams(sentences, "part.counts.gz", order=3)["ngrams"]
/// [10, 12, 11]
/// >>> again = tg.LanguageModel.train_files(["part.counts.gz"], order=3, counts=True)
/// >>> again.score("the cat sat") == lm.score("the cat sat")
/// True
#[pyfunction]
#[pyo3(signature = (sentences, path, order = 5, **options))]
pub fn count_ngrams<'py>(
    sentences: &Object<'py>,
    path: PathBuf,
    #[pyo3(from_py_with = natural)] order: usize,
    options: Option<&Dict<'py>>,
) -> PyResult<Dict<'py>> {
    let (py, options) = (sentences.py(), Keywords::new(options)?);
    let mut job = Job::taking(py, &options)?;
    let text = job.input(sentences)?;
    let settings = TrainOptions { order, ..counting(&mut job, &options)? };
    options.finish()?;
    let counted = job.run(|runtime| {
        let output = Output::create(&path, text.paths().chain(settings.paths()))?;
        write_counts(&text, &settings, output, runtime)
    })?;
    dictionary(py, &counted.summary())
}
