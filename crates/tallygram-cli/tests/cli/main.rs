//! The command as a user runs it.

mod docs;
mod align;
mod filter;
mod input;
mod kenlm;
mod lm;
#[cfg(target_os = "linux")]
mod output;
mod shards;
mod stats;
mod support;
