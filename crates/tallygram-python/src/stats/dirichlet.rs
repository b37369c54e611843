use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::stats::{self, Labels, figures};

use super::batch::{Threads, draws};
use super::{Beta, describe, reduce, symmetry};
use crate::arguments::{Object, natural, optional_natural, optional_positive};
use crate::arrays::{Array, Numbers, array_of, filled_or_number, vector};
use crate::error::OrRaise;
use crate::job::{Job, compute};
use crate::plot::Figure;

/// A distribution over vectors of probabilities, with a pseudo-count `alpha` for each outcome.
///
/// >>> posterior = tg.Dirichlet([2, 2]).posterior([4, 6])
/// >>> posterior
/// Dirichlet([6.0, 8.0])
/// >>> posterior.sample(1000, seed=1).shape
/// (1000, 2)
#[pyclass(frozen, module = "tallygram")]
pub struct Dirichlet(pub stats::Dirichlet);

#[pymethods]
impl Dirichlet {
    #[new]
    fn new(alpha: &Object) -> PyResult<Self> {
        stats::Dirichlet::new(vector(alpha)?).or_raise().map(Self)
    }

    /// With the same pseudo-count for each of so many outcomes.
    #[staticmethod]
    fn symmetric(
        alpha: &Object,
        #[pyo3(from_py_with = natural)] outcomes: usize,
    ) -> PyResult<Self> {
        // NumPy raises `MemoryError` for an absurd size, where Rust would abort.
        let numpy = alpha.py().import("numpy")?;
        Self::new(&numpy.call_method1("full", (outcomes, alpha.extract::<f64>()?))?)
    }

    /// The Dirichlet under which rows of probabilities are likeliest, with one α if `symmetric`.
    #[staticmethod]
    #[pyo3(signature = (p, *, symmetric = false, threads = None))]
    fn fit(
        p: &Object,
        symmetric: bool,
        #[pyo3(from_py_with = optional_positive)] threads: Threads,
    ) -> PyResult<Self> {
        let (job, p) = (Job::new(p.py(), threads, Default::default()), Numbers::of(p)?);
        let (values, outcomes) = (p.values(), p.rows()?.1);
        job.run(|runtime| stats::Dirichlet::fit(values, outcomes, symmetry(symmetric), runtime))
            .map(Self)
    }

    /// The pseudo-counts.
    #[getter]
    fn alpha<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, self.0.alpha())
    }

    /// Their sum.
    #[getter]
    fn concentration(&self) -> f64 {
        self.0.concentration()
    }

    /// What this prior becomes after a vector of counts.
    fn posterior(&self, counts: &Object) -> PyResult<Self> {
        self.0.posterior(&vector(counts)?).or_raise().map(Self)
    }

    /// The distribution of one outcome's probability, which has its credible intervals.
    fn marginal(&self, #[pyo3(from_py_with = natural)] outcome: usize) -> PyResult<Beta> {
        self.0.marginal(outcome).or_raise().map(Beta)
    }

    /// The natural log of the density at a vector of probabilities, or at each row of a matrix.
    ///
    /// With `log=True` it is given their logarithms, as `sample` can draw them.
    #[pyo3(signature = (p, *, log = false, threads = None))]
    fn log_prob<'py>(
        &self,
        p: &Object<'py>,
        log: bool,
        #[pyo3(from_py_with = optional_positive)] threads: Threads,
    ) -> PyResult<Object<'py>> {
        let (py, p, outcomes) = (p.py(), Numbers::of(p)?, self.0.outcomes());
        let (values, (rows, width)) = (p.values(), p.rows()?);
        if width != outcomes {
            return Err(PyValueError::new_err(format!(
                "{width} probabilities for {outcomes} outcomes"
            )));
        }
        filled_or_number(py, rows.as_slice(), |out| {
            compute(py, values.len(), threads, |runtime| {
                if !log {
                    return self.0.log_prob_batch(values, out, runtime);
                }
                let mut rows = values.chunks(width).zip(out);
                rows.try_for_each(|(logs, out)| self.0.log_prob_of_logs(logs).map(|p| *out = p))
            })
        })
    }

    /// Draws a vector of probabilities, or `size` rows of them.
    ///
    /// Under a tiny α most are too small for a float. Their logarithms, with `log=True`, are not.
    #[pyo3(signature = (size = None, *, seed = None, threads = None, log = false))]
    fn sample<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = optional_natural)] size: Option<usize>,
        #[pyo3(from_py_with = optional_natural)] seed: Option<u64>,
        #[pyo3(from_py_with = optional_positive)] threads: Threads,
        log: bool,
    ) -> PyResult<Array<'py, f64>> {
        draws(py, (size, self.0.outcomes()), (seed, threads), |seed, out, runtime| {
            if log {
                self.0.sample_logs(seed, out, runtime)
            } else {
                self.0.sample(seed, out, runtime)
            }
        })
    }

    /// Each outcome's mean probability.
    fn mean<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, &self.0.mean())
    }

    /// The probabilities of the highest density. There are none if an α is below 1, or all are 1.
    fn mode<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, &self.0.mode().or_raise()?)
    }

    /// The variance of each outcome's probability.
    fn variance<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, &self.0.variance())
    }

    /// The differential entropy, which is below 0 for a narrow density.
    fn entropy_bits(&self) -> f64 {
        self.0.entropy_bits()
    }

    /// The density of three outcomes on their triangle.
    #[pyo3(signature = (labels = None))]
    fn plot(&self, py: Python, labels: Option<Vec<String>>) -> PyResult<Figure> {
        let labels = labels.map_or_else(|| Labels::from_iter(["0", "1", "2"]), Labels::from_iter);
        if self.0.outcomes() != 3 || labels.len() != 3 {
            return Err(PyValueError::new_err(
                "the triangle shows three outcomes with three labels. See Counts.plot_posterior",
            ));
        }
        Figure::draw(py, || figures::triangle(&self.0, &labels))
    }

    fn __repr__(&self) -> String {
        describe("Dirichlet", self.0.alpha())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        reduce::<Self>(py, self.0.alpha())
    }
}
