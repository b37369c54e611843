use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pyo3::basic::CompareOp;
use pyo3::prelude::*;

use crate::lm::AnyState;

/// What a model remembers of the words so far. A new one is the empty context.
///
/// Two states that are equal score every continuation alike.
#[pyclass(name = "State", module = "tallygram.kenlm")]
pub struct KenlmState(pub AnyState);

#[pymethods]
impl KenlmState {
    #[new]
    fn new() -> Self {
        Self(AnyState::default())
    }

    fn __richcmp__(&self, other: &Self, operator: CompareOp) -> bool {
        operator.matches(self.0.cmp(&other.0))
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.0)
    }

    fn __copy__(&self) -> Self {
        Self(self.0)
    }

    #[pyo3(signature = (_memo = None, /))]
    fn __deepcopy__(&self, _memo: Option<&Bound<PyAny>>) -> Self {
        self.__copy__()
    }
}

/// A word's log10 probability, the length of the n-gram that gave it, and whether it is unknown.
#[pyclass(frozen, get_all, module = "tallygram.kenlm")]
pub struct FullScoreReturn {
    log_prob: f32,
    ngram_length: i32,
    oov: bool,
}

#[pymethods]
impl FullScoreReturn {
    #[new]
    pub fn new(
        log_prob: f32,
        ngram_length: i32,
        #[pyo3(from_py_with = crate::arguments::truth)] oov: bool,
    ) -> Self {
        Self { log_prob, ngram_length, oov }
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let fields = (self.log_prob, self.ngram_length, self.oov).into_pyobject(py)?;
        Ok(format!("FullScoreReturn{fields}"))
    }
}
