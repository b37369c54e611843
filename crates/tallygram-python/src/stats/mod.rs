//! Distributions, estimates and tables of counts.

mod batch;
mod beta;
mod categorical;
mod counts;
mod dirichlet;
mod probabilities;
mod source;
mod table;
mod trials;

pub use beta::Beta;
pub use categorical::Categorical;
pub use counts::{Counts, estimate};
pub use dirichlet::Dirichlet;
pub use probabilities::Probabilities;
pub use table::CountTable;
pub use trials::{Multinomial, Polya};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tallygram::stats::Symmetry;

/// The `repr` of a distribution that is made from one vector.
fn describe(class: &str, parameters: &[f64]) -> String {
    match parameters.len() {
        ..=crate::table::SHOWN => format!("{class}({parameters:?})"),
        many => format!("<{class} of {many} outcomes>"),
    }
}

/// Its `__reduce__`.
fn reduce<'py, T: pyo3::PyTypeInfo>(
    py: Python<'py>,
    parameters: &[f64],
) -> PyResult<Bound<'py, PyTuple>> {
    (py.get_type::<T>(), (parameters,)).into_pyobject(py)
}

fn symmetry(symmetric: bool) -> Symmetry {
    if symmetric { Symmetry::Symmetric } else { Symmetry::Asymmetric }
}
