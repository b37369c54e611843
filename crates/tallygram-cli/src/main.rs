//! The `tallygram` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(tallygram_cli::run(std::env::args_os()))
}
