use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyIterator, PyList, PyString, PyTuple};
use tallygram::Summary;
use tallygram::internal::stats::{counts_in, name_outcomes};
use tallygram::records::{Cell, Column, Listing};
use tallygram::stats::{self, CountClass, Estimator, Zipf, figures, reports};
use tallygram::text::Tokenizer;

use super::Categorical;
use super::source::{count_text, label, position, read_frame, read_table};
use crate::arguments::{Object, natural, optional_natural, plain, wrong_type};
use crate::arrays::{Array, Numbers, array_of, vector};
use crate::error::OrRaise;
use crate::input::is_table;
use crate::job::Job;
use crate::plot::Figure;
use crate::report::{Dict, dictionary};
use crate::table::{Report, SHOWN, captioned};

/// Each outcome's probability, from a vector of counts, or by label from a mapping or a frame.
///
/// `smoothing` is `"mle"`, `"add-one"`, `"posterior-mean"`, `"map"` or `"held-out"`. The third and
/// fourth use `alpha`, one pseudo-count for all outcomes or one each, by default 1. The last
/// uses the counts `held_out`. Left out, it is the one that the other arguments suggest.
///
/// >>> tg.estimate([3, 1, 0]), tg.estimate([3, 1, 0], alpha=2)
/// (array([0.75, 0.25, 0.  ]), array([0.5, 0.3, 0.2]))
/// >>> tg.estimate({"heads": 3, "tails": 1})
/// {'heads': 0.75, 'tails': 0.25}
#[pyfunction]
#[pyo3(signature = (counts, smoothing = None, *, alpha = None, held_out = None))]
pub fn estimate<'py>(
    counts: &Object<'py>,
    smoothing: Option<&str>,
    alpha: Option<&Object>,
    held_out: Option<&Object>,
) -> PyResult<Object<'py>> {
    let py = counts.py();
    if has_labels(counts) {
        let held_out = held_out.map(Counts::new).transpose()?;
        return Ok(Counts::new(counts)?
            .estimate(py, smoothing, alpha, held_out.as_ref())?
            .into_any());
    }
    let estimator = estimator(smoothing, alpha.is_some(), held_out.is_some())?;
    let (counts, held_out) = (vector(counts)?, held_out.map(vector).transpose()?);
    let estimate = estimator.estimate(&counts, &prior(alpha, counts.len())?, held_out.as_deref());
    array_of(py, &estimate.or_raise()?).map(Bound::into_any)
}

fn has_labels(counts: &Object) -> bool {
    is_table(counts).unwrap_or(false) || counts.is_instance_of::<Counts>()
}

fn estimator(name: Option<&str>, has_alpha: bool, has_held_out: bool) -> PyResult<Estimator> {
    name.map_or(Ok(Estimator::suggested(has_alpha, has_held_out)), str::parse).or_raise()
}

fn prior(alpha: Option<&Object>, outcomes: usize) -> PyResult<stats::Dirichlet> {
    match alpha {
        Some(each) if !Numbers::<f64>::of(each)?.shape().is_empty() => {
            stats::Dirichlet::new(vector(each)?)
        }
        all => stats::Dirichlet::symmetric(all.map_or(Ok(1.0), plain)?, outcomes),
    }
    .or_raise()
}

/// The same for outcomes with labels, by which `alpha` may give them their pseudo-counts.
fn prior_over(counts: &stats::Counts, alpha: Option<&Object>) -> PyResult<stats::Dirichlet> {
    let Some(each) = alpha.filter(|alpha| has_labels(alpha)).map(Counts::new).transpose()? else {
        return prior(alpha, counts.labels().len());
    };
    let each = Vec::from_iter(each.items().into_iter().map(|(label, alpha)| (Some(label), alpha)));
    counts.labels().prior(&each).or_raise()
}

/// A count or a weight for each label: from a mapping, from a data frame of labels and counts, or
/// from labels that count once each.
///
/// >>> counts = tg.Counts.of_text(["the cat and the dog", "the end"])
/// >>> counts["the"], counts.total, counts.most_common(1)
/// (3.0, 7.0, [('the', 3.0)])
/// >>> tg.Counts({"heads": 4, "tails": 6}).estimate("add-one")
/// {'heads': 0.4166666666666667, 'tails': 0.5833333333333334}
#[pyclass(frozen, mapping, module = "tallygram")]
pub struct Counts(pub stats::Counts);

impl Counts {
    /// These counts with the outcomes that only the other has, and the other's count of each.
    fn aligned(&self, other: Option<&Self>) -> (stats::Counts, Option<Vec<f64>>) {
        let mut counts = self.0.clone();
        let other = other.map(|other| counts.align(&other.0));
        (counts, other)
    }

    /// The most frequent, and their caption.
    fn excerpt(&self) -> (String, Listing<'_>) {
        let (shown, all) = (self.most_common(SHOWN), self.__len__());
        let part = if all > SHOWN { format!(", the {SHOWN} most frequent") } else { String::new() };
        let columns = [Column::text("outcome"), Column::number("count")];
        let listing = Listing::new(columns, shown.len(), move |at, rows| {
            rows.push([Cell::Text(shown[at].0), Cell::Amount(shown[at].1)]);
        });
        (format!("Counts of {all} outcomes{part}"), listing)
    }
}

#[pymethods]
impl Counts {
    #[new]
    pub fn new(counts: &Object) -> PyResult<Self> {
        if let Some(counts) = read_frame(counts, counts_in)? {
            return Ok(Self(counts));
        }
        let mut all = stats::Counts::default();
        // A pandas column with no labels of its own could hold either counts or outcomes.
        if let Ok(index) = counts.getattr("index")
            && index.get_type().name()? == "RangeIndex"
        {
            return Err(wrong_type(
                "a mapping or labels; for a column, pass its value_counts()",
                counts,
            ));
        }
        if counts.hasattr("items")? {
            for item in counts.call_method0("items")?.try_iter()? {
                let (name, count): (Object, f64) = item?.extract()?;
                all.add(&label(&name)?, count).or_raise()?;
            }
        } else if counts.is_instance_of::<PyString>() {
            return Err(wrong_type("a mapping or labels; for text, see Counts.of_text", counts));
        } else {
            counts.try_iter()?.try_for_each(|name| all.add(&label(&name?)?, 1.0).or_raise())?;
        }
        Ok(Self(all))
    }

    /// The count of each token of many texts, from the most frequent down.
    #[staticmethod]
    #[pyo3(signature = (texts, **options))]
    fn of_text<'py>(texts: &Object<'py>, options: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        count_text(texts, options, Tokenizer::default(), stats::Counts::of_text).map(Self)
    }

    /// Reads a table. `columns` may name that of the labels, and then that of the counts.
    #[staticmethod]
    #[pyo3(signature = (paths, columns = None, **options))]
    fn read<'py>(
        paths: &Object<'py>,
        columns: Option<Vec<String>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        read_table(paths, columns, options, stats::Counts::read).map(Self)
    }

    /// The outcomes' names.
    #[getter]
    pub fn labels(&self) -> Vec<&str> {
        self.0.labels().iter().collect()
    }

    /// The sum of the counts.
    #[getter]
    fn total(&self) -> f64 {
        self.0.total()
    }

    /// The counts, in the order of the labels.
    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, self.0.values())
    }

    /// Each label with its count.
    fn items(&self) -> Vec<(&str, f64)> {
        self.0.labels().iter().zip(self.0.values().iter().copied()).collect()
    }

    /// The same for the most frequent, from the top down.
    #[pyo3(signature = (top = 10))]
    fn most_common(&self, #[pyo3(from_py_with = natural)] top: usize) -> Vec<(&str, f64)> {
        let ranking = self.0.ranking().into_iter().take(top);
        ranking.map(|outcome| (&self.0.labels()[outcome], self.0.values()[outcome])).collect()
    }

    /// These counts and the others, each over the outcomes of both, in one order.
    ///
    /// >>> data, model = tg.Counts({"a": 1}).align(tg.Counts({"b": 3, "a": 1}))
    /// >>> data.distribution().cross_entropy_bits(model.distribution())
    /// 2.0
    fn align(&self, other: &Self) -> PyResult<(Self, Self)> {
        let (counts, others) = self.aligned(Some(other));
        let others = counts.with_values(others.unwrap_or_default()).or_raise()?;
        Ok((Self(counts), Self(others)))
    }

    /// The distribution that they stand for, which has the entropy.
    fn distribution(&self) -> PyResult<Categorical> {
        self.0.distribution().or_raise().map(Categorical)
    }

    /// Each label's probability, as by `tallygram.estimate`. `held_out` may have more labels.
    #[pyo3(signature = (smoothing = None, *, alpha = None, held_out = None))]
    fn estimate<'py>(
        &self,
        py: Python<'py>,
        smoothing: Option<&str>,
        alpha: Option<&Object>,
        held_out: Option<&Self>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let estimator = estimator(smoothing, alpha.is_some(), held_out.is_some())?;
        let (counts, held_out) = self.aligned(held_out);
        let (labels, prior) = (counts.labels(), prior_over(&counts, alpha)?);
        let estimate = estimator.estimate(counts.values(), &prior, held_out.as_deref());
        labels.iter().zip(estimate.map_err(name_outcomes(labels)).or_raise()?).into_py_dict(py)
    }

    /// What `stats estimate` lists: all the estimates that exist, side by side. `outcomes` are
    /// possible, though the counts may lack them.
    #[pyo3(signature = (*, alpha = None, held_out = None, outcomes = None, top = None))]
    fn estimates(
        &self,
        py: Python,
        alpha: Option<&Object>,
        held_out: Option<&Self>,
        outcomes: Option<Vec<String>>,
        #[pyo3(from_py_with = optional_natural)] top: Option<usize>,
    ) -> PyResult<Report> {
        let mut counts = self.0.clone();
        outcomes.iter().flatten().try_for_each(|label| counts.add(label, 0.0)).or_raise()?;
        let held_out = held_out.map(|other| counts.align(&other.0));
        let (prior, held_out) = (prior_over(&counts, alpha)?, held_out.as_deref());
        let list = |runtime: &_| reports::estimates(counts, &[], &prior, held_out, top, runtime);
        Ok(Report(Summary::default(), Job::of(py, None)?.run(list)?))
    }

    /// What `stats posterior` says: the evidence, and each outcome's credible interval.
    #[pyo3(signature = (*, alpha = None, level = 0.95, top = None))]
    fn posterior(
        &self,
        py: Python,
        alpha: Option<&Object>,
        level: f64,
        #[pyo3(from_py_with = optional_natural)] top: Option<usize>,
    ) -> PyResult<Report> {
        let (counts, prior) = (self.0.clone(), prior_over(&self.0, alpha)?);
        let report = |runtime: &_| reports::posterior(counts, prior, level, None, top, runtime);
        Job::of(py, None)?.run(report).map(|report| Report(report.summary, report.listing))
    }

    /// What `stats predict` lists: the probability of the `next` counts, in three ways.
    #[pyo3(signature = (next, *, alpha = None))]
    fn predict(&self, next: &Object, alpha: Option<&Object>) -> PyResult<Report> {
        let (job, next) = (Job::of(next.py(), None)?, Self::new(next)?);
        let prior = prior_over(&self.aligned(Some(&next)).0, alpha)?;
        let list =
            |runtime: &_| reports::predictions(self.0.clone(), &next.0, |_| Ok(prior), runtime);
        Ok(Report(Summary::default(), job.run(list)?))
    }

    /// What `stats entropy` says, perhaps `against` the counts of a model.
    #[pyo3(signature = (against = None, *, smoothing = None, alpha = None))]
    fn entropy<'py>(
        &self,
        py: Python<'py>,
        against: Option<&Self>,
        smoothing: Option<&str>,
        alpha: Option<&Object>,
    ) -> PyResult<Dict<'py>> {
        let (counts, model) = self.aligned(against);
        let model = model.map(|model| counts.with_values(model)).transpose().or_raise()?;
        let (smoothing, prior) =
            (estimator(smoothing, alpha.is_some(), false)?, prior_over(&counts, alpha)?);
        let measure =
            |runtime: &_| reports::entropy(&counts, model.as_ref(), smoothing, &prior, runtime);
        dictionary(py, &Job::of(py, None)?.run(measure)?)
    }

    /// What `stats zipf` says: the first ranks, and the exponent.
    #[pyo3(signature = (top = 20))]
    fn ranks(&self, #[pyo3(from_py_with = natural)] top: usize) -> PyResult<Report> {
        reports::ranks(self.0.clone(), top).or_raise().map(|it| Report(it.summary, it.listing))
    }

    /// The exponent and scale of the line count = scale / rank ** exponent, if two were seen.
    fn zipf(&self) -> Option<(f64, f64)> {
        Zipf::fit(&self.0).map(|line| (line.exponent, line.scale))
    }

    /// Count against rank on log axes, with that line.
    fn plot_zipf(&self, py: Python) -> PyResult<Figure> {
        Figure::draw(py, || figures::zipf(&self.0))
    }

    /// The prior, the likelihood and the posterior of one outcome's probability.
    #[pyo3(signature = (outcome, *, alpha = None))]
    fn plot_posterior(&self, outcome: &Object, alpha: Option<&Object>) -> PyResult<Figure> {
        let (at, prior) = (position(self.0.labels(), outcome)?, prior_over(&self.0, alpha)?);
        Figure::draw(outcome.py(), || figures::beta(&prior, &self.0, at))
    }

    /// The held-out estimate against the count, beside maximum likelihood and add-one.
    fn plot_held_out(&self, py: Python, held_out: &Self) -> PyResult<Figure> {
        let (counts, held_out) = self.aligned(Some(held_out));
        let classes = CountClass::group(counts.values(), &held_out.unwrap_or_default());
        Figure::draw(py, || figures::held_out(&classes?))
    }

    fn __getitem__(&self, outcome: &Object) -> PyResult<f64> {
        Ok(self.0.values()[position(self.0.labels(), outcome)?])
    }

    fn __contains__(&self, outcome: &Object) -> bool {
        position(self.0.labels(), outcome).is_ok()
    }

    fn __len__(&self) -> usize {
        self.0.labels().len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.0.labels().iter())?.try_iter()
    }

    fn __repr__(&self) -> String {
        let (caption, listing) = self.excerpt();
        captioned(&caption, &listing)
    }

    fn _repr_html_(&self) -> String {
        let (caption, listing) = self.excerpt();
        listing.to_html(&caption)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>(), (self.items().into_py_dict(py)?,)).into_pyobject(py)
    }
}
