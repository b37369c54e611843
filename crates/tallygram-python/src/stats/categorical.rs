use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::stats;

use super::batch::{Threads, places};
use super::{describe, reduce};
use crate::arguments::{Object, optional_natural, optional_positive, seed_or_fresh};
use crate::arrays::{Array, Numbers, array_of, filled_or_number, vector};
use crate::error::OrRaise;
use crate::job::compute;

/// One draw among outcomes that are numbered from 0, with probabilities `p` that sum to 1.
///
/// >>> data, model = tg.Categorical([0.5, 0.5]), tg.Categorical.from_counts([3, 1])
/// >>> data.entropy_bits(), round(data.divergence_bits(model), 4)
/// (1.0, 0.2075)
#[pyclass(frozen, module = "tallygram")]
pub struct Categorical(pub stats::Categorical);

#[pymethods]
impl Categorical {
    #[new]
    fn new(p: &Object) -> PyResult<Self> {
        stats::Categorical::new(vector(p)?).or_raise().map(Self)
    }

    /// With probabilities in proportion to counts or weights.
    #[staticmethod]
    fn from_counts(counts: &Object) -> PyResult<Self> {
        stats::Categorical::from_counts(vector(counts)?).or_raise().map(Self)
    }

    /// Each outcome's probability.
    #[getter]
    fn p<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, self.0.probabilities())
    }

    /// The natural log of the probability of an outcome, or of each in an array.
    #[pyo3(signature = (outcomes, *, threads = None))]
    fn log_prob<'py>(
        &self,
        outcomes: &Object<'py>,
        #[pyo3(from_py_with = optional_positive)] threads: Threads,
    ) -> PyResult<Object<'py>> {
        let (py, numbers) = (outcomes.py(), Numbers::<i64>::of(outcomes)?);
        let outcomes = places(&numbers)?;
        filled_or_number(py, numbers.shape(), |out| {
            compute(py, out.len(), threads, |runtime| {
                self.0.log_prob_batch(&outcomes, out, runtime)
            })
        })
    }

    /// Draws an outcome, or an array of `size` of them.
    #[pyo3(signature = (size = None, *, seed = None, threads = None))]
    fn sample<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = optional_natural)] size: Option<usize>,
        #[pyo3(from_py_with = optional_natural)] seed: Option<u64>,
        #[pyo3(from_py_with = optional_positive)] threads: Threads,
    ) -> PyResult<Object<'py>> {
        filled_or_number(py, size.as_slice(), |out: &mut [isize]| {
            compute(py, out.len(), threads, |runtime| {
                self.0.sample(seed_or_fresh(seed), bytemuck::cast_slice_mut(out), runtime)
            })
        })
    }

    /// The likeliest outcome, and the first of several.
    fn mode(&self) -> usize {
        self.0.mode()
    }

    /// For each outcome, the variance of whether it is drawn.
    fn variance<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        array_of(py, &self.0.variance())
    }

    /// The entropy.
    fn entropy_bits(&self) -> f64 {
        self.0.entropy_bits()
    }

    /// The bits that a draw from this takes under a code that was made for `model`.
    fn cross_entropy_bits(&self, model: &Self) -> PyResult<f64> {
        self.0.cross_entropy_bits(&model.0).or_raise()
    }

    /// The Kullback-Leibler divergence: the cross-entropy less the entropy.
    fn divergence_bits(&self, model: &Self) -> PyResult<f64> {
        self.0.divergence_bits(&model.0).or_raise()
    }

    fn __repr__(&self) -> String {
        describe("Categorical", self.0.probabilities())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        reduce::<Self>(py, self.0.probabilities())
    }
}
