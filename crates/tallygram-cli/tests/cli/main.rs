//! The command as a user runs it.

mod input;
mod lm;
#[cfg(target_os = "linux")]
mod output;
mod stats;
mod support;
