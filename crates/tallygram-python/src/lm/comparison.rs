use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::lm::{self, Candidate, MAX_ORDER};

use super::report::{self, Dict};
use super::train;
use crate::arguments::{Keywords, Object, named, natural, one_or_more};
use crate::error::OrRaise;
use crate::job::Job;
use crate::plot::Figure;
use crate::table::{Table, cell};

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
    let orders = orders.unwrap_or(vec![1, 2, 3]);
    job.run(|runtime| lm::Comparison::run(&text, &test, &estimators, &orders, &settings, runtime))
        .map(Comparison)
}

/// What `compare` found. It shows as a table in a notebook.
#[pyclass(frozen, module = "tallygram")]
pub struct Comparison(lm::Comparison);

impl Comparison {
    fn table(&self) -> Table {
        let headings = [
            "smoothing",
            "order",
            "alpha",
            "rank",
            "cross-entropy, bits",
            "perplexity",
            "n-grams",
            "bytes",
        ];
        let row = |candidate: &Candidate| {
            let Candidate { estimator, order, ngrams, bytes, score, .. } = candidate;
            vec![
                estimator.smoothing.to_string(),
                order.to_string(),
                cell(estimator.alpha),
                self.0.rank(candidate).map_or_else(|| cell(None), |rank| rank.to_string()),
                cell(Some(candidate.cross_entropy_bits_without_oov())),
                cell(Some(score.perplexity_without_oov())),
                ngrams.to_string(),
                bytes.to_string(),
            ]
        };
        let rows = [headings.map(String::from).to_vec()].into_iter();
        let rows = rows.chain(self.0.candidates.iter().map(row)).collect();
        Table { caption: "Models on the known words of the test text".into(), rows }
    }
}

#[pymethods]
impl Comparison {
    /// A dictionary for each model, as `pandas.DataFrame` takes them.
    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        let row = |candidate| report::candidate(py, candidate, self.0.rank(candidate));
        self.0.candidates.iter().map(row).collect()
    }

    /// Cross-entropy against α, if several were tried, and otherwise against the order.
    fn plot(&self, py: Python) -> PyResult<Figure> {
        Figure::draw(py, || self.0.figure())
    }

    fn __repr__(&self) -> String {
        self.table().to_text()
    }

    fn _repr_html_(&self) -> String {
        self.table().to_html()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>().getattr("_unpickle")?, (self.0.to_record(),)).into_pyobject(py)
    }

    #[staticmethod]
    fn _unpickle(record: &str) -> PyResult<Self> {
        let comparison = lm::Comparison::from_record(record).map(Self);
        comparison.ok_or_else(|| PyValueError::new_err("that is not a pickled comparison"))
    }
}
