//! The `tallygram` command. maturin leaves programs out of a wheel that has a module.

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

/// Runs a command line, whose first item is the program's name, and returns its exit status.
#[pyfunction]
pub fn run_command(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = tallygram_cli::run(args);
        // Only a Rust `main` would do this by itself.
        let _ = std::io::stdout().flush();
        status
    })
}
