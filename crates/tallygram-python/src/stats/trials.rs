//! Distributions of the counts of so many trials: the multinomial and the Pólya.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::stats;

use super::batch::{Counted, Threads, draws, with_rows};
use super::{Dirichlet, describe, reduce, symmetry};
use crate::arguments::{Object, natural, optional_natural, optional_positive};
use crate::arrays::{Array, array_of, filled_or_number, vector};
use crate::error::OrRaise;
use crate::job::{Job, compute};

/// Defines a class's methods: its own, and those that both have. PyO3 wants them all in one block.
macro_rules! methods_for_counts {
    (impl $class:ident { $($own:tt)* }) => {
        #[pymethods]
        impl $class {
            $($own)*

            /// The natural log of the probability of a vector of counts, or of each row of a
            /// matrix, which may be one of SciPy's sparse ones.
            #[pyo3(signature = (counts, *, threads = None))]
            fn log_prob<'py>(
                &self,
                counts: &Object<'py>,
                #[pyo3(from_py_with = optional_positive)] threads: Threads,
            ) -> PyResult<Object<'py>> {
                let (py, counted) = (counts.py(), Counted::of(counts)?);
                filled_or_number(py, counted.shape()?.0.as_slice(), |out| {
                    with_rows!(counted, |rows| compute(py, counted.size(), threads, |runtime| {
                        self.0.log_prob_batch(rows, out, runtime)
                    }))
                })
            }

            /// Draws the counts of so many trials, or `size` rows of them.
            #[pyo3(signature = (trials, size = None, *, seed = None, threads = None))]
            fn sample<'py>(
                &self,
                py: Python<'py>,
                #[pyo3(from_py_with = natural)] trials: u64,
                #[pyo3(from_py_with = optional_natural)] size: Option<usize>,
                #[pyo3(from_py_with = optional_natural)] seed: Option<u64>,
                #[pyo3(from_py_with = optional_positive)] threads: Threads,
            ) -> PyResult<Array<'py, i64>> {
                draws(py, (size, self.parameters().len()), (seed, threads), |seed, out, runtime| {
                    self.0.sample(trials, seed, bytemuck::cast_slice_mut(out), runtime)
                })
            }

            /// Each outcome's mean count in so many trials.
            fn mean<'py>(
                &self,
                py: Python<'py>,
                #[pyo3(from_py_with = natural)] trials: u64,
            ) -> PyResult<Array<'py, f64>> {
                array_of(py, &self.0.mean(trials))
            }

            /// The variance of each outcome's count in so many trials.
            fn variance<'py>(
                &self,
                py: Python<'py>,
                #[pyo3(from_py_with = natural)] trials: u64,
            ) -> PyResult<Array<'py, f64>> {
                array_of(py, &self.0.variance(trials))
            }

            /// The likeliest counts in so many trials.
            fn mode<'py>(
                &self,
                py: Python<'py>,
                #[pyo3(from_py_with = natural)] trials: u64,
            ) -> PyResult<Array<'py, i64>> {
                array_of(py, bytemuck::cast_slice(&self.0.mode(trials)))
            }

            fn __repr__(&self) -> String {
                describe(stringify!($class), self.parameters())
            }

            fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
                reduce::<Self>(py, self.parameters())
            }
        }
    };
}

/// The counts of many draws with the probabilities `p`, which must sum to 1.
///
/// The number of trials is not part of it: a vector of counts has its own.
///
/// >>> coin = tg.Multinomial([0.5, 0.5])
/// >>> np.exp(coin.log_prob([[1, 1], [3, 0]])).round(3)
/// array([0.5  , 0.125])
/// >>> coin.sample(10, 3, seed=1).sum(axis=1)
/// array([10, 10, 10])
#[pyclass(frozen, module = "tallygram")]
pub struct Multinomial(stats::Multinomial);

impl Multinomial {
    fn parameters(&self) -> &[f64] {
        self.0.categorical().probabilities()
    }
}

methods_for_counts! {
    impl Multinomial {
        #[new]
        fn new(p: &Object) -> PyResult<Self> {
            stats::Multinomial::new(vector(p)?).or_raise().map(Self)
        }

        /// Each outcome's probability.
        #[getter]
        fn p<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
            array_of(py, self.parameters())
        }
    }
}

/// The Dirichlet-multinomial: counts whose probabilities were drawn from `Dirichlet(alpha)`.
///
/// With a prior's `alpha` it gives the evidence, and with a posterior's it predicts.
///
/// >>> posterior = tg.Dirichlet([2, 2]).posterior([4, 6])
/// >>> round(math.exp(tg.Polya(posterior.alpha).log_prob([2, 1])), 4)
/// 0.3
#[pyclass(frozen, module = "tallygram")]
pub struct Polya(stats::Polya);

impl Polya {
    fn parameters(&self) -> &[f64] {
        self.0.alpha()
    }
}

methods_for_counts! {
    impl Polya {
        #[new]
        fn new(alpha: &Object) -> PyResult<Self> {
            stats::Polya::new(vector(alpha)?).or_raise().map(Self)
        }

        /// The Pólya under which rows of counts are likeliest, with one α for all if `symmetric`.
        ///
        /// >>> counts = tg.Polya([1, 4]).sample(50, 20_000, seed=1)
        /// >>> tg.Polya.fit(counts).alpha.round()
        /// array([1., 4.])
        #[staticmethod]
        #[pyo3(signature = (counts, *, symmetric = false, threads = None))]
        fn fit(
            counts: &Object,
            symmetric: bool,
            #[pyo3(from_py_with = optional_positive)] threads: Threads,
        ) -> PyResult<Self> {
            let job = Job::new(counts.py(), threads, Default::default());
            let counted = Counted::of(counts)?;
            with_rows!(counted, |rows| {
                job.run(|runtime| stats::Polya::fit(rows, symmetry(symmetric), runtime)).map(Self)
            })
        }

        /// The pseudo-counts.
        #[getter]
        fn alpha<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
            array_of(py, self.parameters())
        }

        /// The distribution of the probabilities.
        #[getter]
        fn dirichlet(&self) -> Dirichlet {
            Dirichlet(self.0.dirichlet().clone())
        }
    }
}
