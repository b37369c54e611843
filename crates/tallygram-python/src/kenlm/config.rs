use pyo3::prelude::*;

/// The values of `Config.load_method`.
#[pyclass(frozen, module = "tallygram.kenlm")]
pub struct LoadMethod;

#[pymethods]
impl LoadMethod {
    #[classattr]
    const LAZY: u32 = 0;
    #[classattr]
    const POPULATE_OR_LAZY: u32 = 1;
    #[classattr]
    const POPULATE_OR_READ: u32 = 2;
    #[classattr]
    const READ: u32 = 3;
    #[classattr]
    const PARALLEL_READ: u32 = 4;
}

/// The values of `Config.arpa_complain`.
#[pyclass(frozen, module = "tallygram.kenlm")]
pub struct ARPALoadComplain;

#[pymethods]
impl ARPALoadComplain {
    #[classattr]
    const ALL: u32 = 0;
    #[classattr]
    const EXPENSIVE: u32 = 1;
    #[classattr]
    const NONE: u32 = 2;
}

/// How to load a model. No setting changes a score.
///
/// `show_progress` shows the reading of ARPA, if standard error is a terminal. `load_method` and
/// `arpa_complain` do nothing: a binary is always mapped, and ARPA is read without complaint.
#[pyclass(get_all, module = "tallygram.kenlm")]
pub struct Config {
    #[pyo3(set)]
    load_method: u32,
    pub show_progress: bool,
    #[pyo3(set)]
    arpa_complain: u32,
}

#[pymethods]
impl Config {
    #[new]
    fn new() -> Self {
        Self {
            load_method: LoadMethod::POPULATE_OR_READ,
            show_progress: true,
            arpa_complain: ARPALoadComplain::ALL,
        }
    }

    #[setter]
    fn set_show_progress(&mut self, shows: &Bound<PyAny>) -> PyResult<()> {
        self.show_progress = shows.is_truthy()?;
        Ok(())
    }
}
