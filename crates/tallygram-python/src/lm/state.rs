use pyo3::prelude::*;
use tallygram::lm::{self, MAX_ORDER};

/// A state with room for a model of any order.
pub type AnyState = lm::State<{ MAX_ORDER - 1 }>;

/// What a model remembers of the words so far; see `LanguageModel.step`.
///
/// Two states that are equal score every continuation alike, so a decoder can merge them.
#[pyclass(frozen, eq, hash, module = "tallygram")]
#[derive(PartialEq, Hash)]
pub struct State(pub AnyState);

#[pymethods]
impl State {
    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        format!("<State of length {}>", self.0.words().len())
    }
}
