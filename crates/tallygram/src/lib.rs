//! Probabilities of text from counts.

#[cfg(target_endian = "big")]
compile_error!("tallygram's files are little-endian and are read in place");

mod error;
pub mod input;
pub mod lm;
mod runtime;
pub mod store;
pub mod text;

pub use error::{Error, Place, Problem, Result};
pub use runtime::{Progress, Runtime, Unit};
