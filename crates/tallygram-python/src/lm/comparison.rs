use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::internal::lm::{comparison_of, record_of};
use tallygram::lm::{self, MAX_ORDER};

use super::train;
use crate::arguments::{Keywords, Object, named, natural, one_or_more};
use crate::error::OrRaise;
use crate::job::Job;
use crate::plot::Figure;
use crate::report::{Dict, dictionary};
use crate::table::captioned;

/// Sets estimators and orders side by side, from one count of the sentences.
///
/// `order` is the highest to try, 3 by default, or a list of them. `smoothing` lists estimators,
/// by default all that give probabilities, and `alpha` lists pseudo-counts, by default a tuned one.
/// The other options are those of `LanguageModel.train`. Models are ranked, shown and plotted by
/// their cross-entropy without unknown words, which is fair across estimators.
///
/// >>> table = tg.compare(sentences, ["the dog ran"], order=2, smoothing=["add-one", "katz"])
/// >>> [(row["smoothing"], row["order"]) for row in table.rows]
/// [('add-one', 1), ('katz', 1), ('add-one', 2), ('katz', 2)]
#[pyfunction]
#[pyo3(signature = (sentences, test, **options))]
pub fn compare<'py>(
    sentences: &Object<'py>,
    test: &Object<'py>,
    options: Option<&Dict<'py>>,
) -> PyResult<Comparison> {
    let options = Keywords::new(options)?;
    let mut job = Job::taking(sentences.py(), &options)?;
    let (text, test) = (job.input(sentences)?, job.second_input(test)?);
    let settings = train::estimating(&mut job, &options)?;
    let orders = options.take("order", |order| match natural(order) {
        Ok(highest @ 1..=MAX_ORDER) => Ok((1..=highest).collect()),
        _ => one_or_more(order, natural),
    })?;
    let smoothings = options.take("smoothing", |names| one_or_more(names, named))?;
    let alphas = options.take("alpha", |alphas| one_or_more(alphas, train::alpha))?;
    options.finish()?;
    let estimators = settings
        .estimator
        .variants(&smoothings.unwrap_or_default(), &alphas.unwrap_or(vec![None]))
        .or_raise()?;
    let orders = orders.unwrap_or(Vec::from_iter(1..=lm::Comparison::DEFAULT_ORDER));
    job.run(|runtime| lm::Comparison::run(&text, &test, &estimators, &orders, &settings, runtime))
        .map(Comparison)
}

/// What `compare` found. It shows as a table in a notebook.
#[pyclass(frozen, module = "tallygram")]
pub struct Comparison(lm::Comparison);

const CAPTION: &str = "Models on the known words of the test text";

#[pymethods]
impl Comparison {
    /// A dictionary for each model, as `pandas.DataFrame` takes them.
    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        let rows = self.0.listing().rows().into_iter().zip(&self.0.candidates);
        rows.map(|(mut row, it)| dictionary(py, row.fact("strength", &*it.estimator.strength)))
            .collect()
    }

    /// Writes the rows as the name says: `.csv`, `.tsv`, `.jsonl`, `.parquet`, `.xlsx` or text.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Job::of(py, None)?.run(|runtime| self.0.listing().save(path, runtime))
    }

    /// Cross-entropy against α, if several were tried, and otherwise against the order.
    fn plot(&self, py: Python) -> PyResult<Figure> {
        Figure::draw(py, || self.0.figure())
    }

    fn __repr__(&self) -> String {
        captioned(CAPTION, &self.0.listing())
    }

    fn _repr_html_(&self) -> String {
        self.0.listing().to_html(CAPTION)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>().getattr("_unpickle")?, (record_of(&self.0),)).into_pyobject(py)
    }

    #[staticmethod]
    fn _unpickle(record: &str) -> PyResult<Self> {
        let comparison = comparison_of(record).map(Self);
        comparison.ok_or_else(|| PyValueError::new_err("that is not a pickled comparison"))
    }
}
