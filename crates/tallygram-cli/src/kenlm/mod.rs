//! KenLM's programs, with their own flags and output.

mod build_binary;
mod lists;
mod lmplz;
mod query;

use std::path::{Path, PathBuf};

pub use build_binary::BuildBinary;
pub use lmplz::Lmplz;
pub use query::Query;

use tallygram::{Error, Result, Runtime};

use crate::args::parse_size;
use crate::session::Session;

/// A size as `sort -S` takes it: in kilobytes unless it has a unit, or a percentage of memory.
fn parse_sort_size(text: &str) -> Result<u64, String> {
    match text.strip_suffix('%').map(str::parse::<f64>) {
        Some(Ok(percent)) if percent > 0.0 => {
            Ok((Runtime::allowed_memory() as f64 * percent / 100.0) as u64)
        }
        _ if text.parse::<f64>().is_ok() => parse_size(&format!("{text}K")),
        _ => parse_size(text),
    }
}

/// The folder that a prefix for temporary files puts them in.
fn folder_of_prefix(prefix: &Path) -> PathBuf {
    if prefix.is_dir() { prefix.to_owned() } else { Path::new(".").join(prefix).with_file_name("") }
}

fn refuse_json(session: &Session) -> Result<()> {
    let reason = "this command prints what KenLM's does. See `tallygram lm`";
    if session.wants_json() { Err(Error::option("--json", reason)) } else { Ok(()) }
}
