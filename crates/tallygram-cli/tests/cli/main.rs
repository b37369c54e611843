//! The command as a user runs it.

mod align;
mod align_filter;
mod docs;
mod filter;
mod input;
mod kenlm;
#[cfg(target_os = "linux")]
mod limits;
mod lm;
#[cfg(target_os = "linux")]
mod mishaps;
#[cfg(target_os = "linux")]
mod output;
mod shards;
mod stats;
mod stored;
mod support;
mod tables;
mod threads;
mod writers;
