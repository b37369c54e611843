//! The command as a user runs it.

mod input;
mod kenlm;
mod lm;
#[cfg(target_os = "linux")]
mod output;
mod stats;
mod support;
