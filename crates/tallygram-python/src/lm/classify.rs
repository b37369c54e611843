use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyMapping, PyTuple};
use tallygram::lm;

use super::{LanguageModel, records};
use crate::arguments::Object;
use crate::error::OrRaise;
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// Tells which of several models a text is from: its language, say, or its domain.
///
/// `models` maps each label to its model, and `priors` each label to a weight. A text that fits
/// no model gets no label, unless you ask to `always_label`.
///
/// >>> english = tg.LanguageModel.train(["the quick brown fox"], order=2, tokens="chars")
/// >>> german = tg.LanguageModel.train(["der schnelle braune Fuchs"], order=2, tokens="chars")
/// >>> classifier = tg.Classifier({"en": english, "de": german})
/// >>> classifier.classify("the fox")[0]
/// 'en'
/// >>> classifier.probabilities(["the fox", "der Fuchs"]).argmax(axis=1)
/// array([0, 1])
#[pyclass(frozen, module = "tallygram")]
pub struct Classifier {
    classifier: lm::Classifier,
    labels: Vec<String>,
    models: Vec<Py<LanguageModel>>,
    priors: Vec<f64>,
    always_label: bool,
}

#[pymethods]
impl Classifier {
    #[new]
    #[pyo3(signature = (models, priors = None, always_label = false))]
    fn new(
        models: &Bound<PyMapping>,
        priors: Option<&Bound<PyMapping>>,
        always_label: bool,
    ) -> PyResult<Self> {
        let (py, labels) = (models.py(), models.keys()?.extract::<Vec<String>>()?);
        let models: Vec<Py<LanguageModel>> = models.values()?.extract()?;
        let priors = match priors {
            None => vec![1.0; labels.len()],
            Some(priors) if priors.len()? == labels.len() => labels
                .iter()
                .map(|label| priors.get_item(label)?.extract())
                .collect::<PyResult<_>>()?,
            Some(_) => return Err(PyValueError::new_err("give exactly one prior for each label")),
        };
        let inner = models.iter().map(|model| model.get().model.clone()).collect();
        let new = if always_label { lm::Classifier::always_labelling } else { lm::Classifier::new };
        let classifier = py.detach(|| new(inner, &priors)).or_raise()?;
        Ok(Self { classifier, labels, models, priors, always_label })
    }

    /// In the order of the columns of `probabilities`.
    #[getter]
    fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The most probable label and its probability, or `(None, nan)` if the text fits no model.
    fn classify(&self, text: &Object) -> PyResult<(Option<&str>, f64)> {
        let probabilities =
            self.models[0].get().with_text(text, |text| self.classifier.classify(text))?;
        let best = probabilities.as_deref().and_then(lm::Classifier::best);
        Ok(best.map_or((None, f64::NAN), |(index, p)| (Some(&*self.labels[index]), p)))
    }

    /// A row for each text, with the probability of each label. A text that is missing, or that fits
    /// no model, gets NaNs.
    #[pyo3(signature = (texts, **options))]
    fn probabilities<'py>(
        &self,
        texts: &Object<'py>,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, width) = (texts.py(), self.labels.len());
        let classify = |texts: &[&str], runtime: &_| self.classifier.classify_batch(texts, runtime);
        let cut = self.models[0].get().tokens();
        let (mut rows, missing) =
            Job::of(py, options)?.run_on_texts(texts, cut, width, classify)?;
        missing.into_iter().for_each(|row| rows[row * width..][..width].fill(f64::NAN));
        let shape = [rows.len() / width, width];
        rows.into_pyarray(py).reshape(shape)
    }

    /// Writes the records of files or folders to `output` with their labels, as `lm classify` does.
    ///
    /// `all` adds every label's probability, and `prefix` goes before the names of the added
    /// fields. The other options are those of `Files`.
    #[pyo3(signature = (paths, output, *, all = false, **options))]
    fn classify_files<'py>(
        &self,
        paths: &Object<'py>,
        output: PathBuf,
        all: bool,
        options: Option<&Dict<'py>>,
    ) -> PyResult<Dict<'py>> {
        let models = Vec::from_iter(self.models.iter().map(Py::get));
        let labels = Vec::from_iter(self.labels.iter().map(String::as_str));
        let classify =
            |to, _: &_, runtime: &_| self.classifier.classify_records(to, &labels, all, runtime);
        let written = records::rewrite(paths, &[output], &models, true, options, classify)?;
        dictionary(paths.py(), &written.summary())
    }

    fn __repr__(&self) -> String {
        format!("<Classifier of {}>", self.labels.join(", "))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let models = self.labels.iter().zip(&self.models).into_py_dict(py)?;
        let priors = self.labels.iter().zip(&self.priors).into_py_dict(py)?;
        (py.get_type::<Self>(), (models, priors, self.always_label)).into_pyobject(py)
    }
}
