use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pyo3::basic::CompareOp;
use pyo3::prelude::*;

use crate::lm::Context;

/// What a model remembers of the words so far. A new one is the empty context.
///
/// Two states that are equal score every continuation alike.
#[pyclass(frozen, name = "State", module = "tallygram.kenlm")]
pub struct KenlmState(pub RefCell<Context>);

#[allow(unsafe_code)]
// SAFETY: the module requires the GIL, and the cell is only borrowed with that held and no Python
// code running. PyO3's own atomic borrows would take a good part of a step's time.
unsafe impl Sync for KenlmState {}

#[pymethods]
impl KenlmState {
    #[new]
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn __richcmp__(&self, other: &Self, operator: CompareOp) -> bool {
        operator.matches(self.0.cmp(&other.0))
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&*self.0.borrow())
    }

    fn __copy__(&self) -> Self {
        Self(self.0.clone())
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
