//! `tallygram.kenlm`: the API of KenLM's Python module, under its names.

mod config;
mod model;
mod state;

use config::Config;
use state::{FullScoreReturn, KenlmState};

#[pyo3::pymodule(submodule, gil_used = true, name = "kenlm")]
pub mod classes {
    #[pymodule_export]
    use super::{
        config::{ARPALoadComplain, Config, LoadMethod},
        model::KenlmModel,
        state::{FullScoreReturn, KenlmState},
    };
}
