use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::stats;

use super::Dirichlet;
use crate::error::OrRaise;

/// The distribution of the first of two probabilities, with pseudo-counts `a` and `b`.
///
/// >>> [round(end, 4) for end in tg.Beta(6, 8).interval(0.95)]
/// [0.1922, 0.6842]
#[pyclass(frozen, module = "tallygram")]
pub struct Beta(pub stats::Beta);

#[pymethods]
impl Beta {
    #[new]
    fn new(a: f64, b: f64) -> PyResult<Self> {
        stats::Beta::new(a, b).or_raise().map(Self)
    }

    /// `a` and `b`.
    #[getter]
    fn shape(&self) -> (f64, f64) {
        self.0.shape()
    }

    /// The distribution of both probabilities, for means, modes, entropy and draws.
    #[getter]
    fn dirichlet(&self) -> Dirichlet {
        Dirichlet(self.0.dirichlet().clone())
    }

    /// The natural log of the density at `x`.
    fn log_prob(&self, x: f64) -> PyResult<f64> {
        self.0.log_prob(x).or_raise()
    }

    /// The value that has the given probability below it.
    fn quantile(&self, probability: f64) -> PyResult<f64> {
        self.0.quantile(probability).or_raise()
    }

    /// The central credible interval.
    #[pyo3(signature = (level = 0.95))]
    fn interval(&self, level: f64) -> PyResult<(f64, f64)> {
        self.0.interval(level).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("Beta{:?}", self.0.shape())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>(), self.0.shape()).into_pyobject(py)
    }
}
