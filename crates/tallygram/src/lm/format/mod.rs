//! How a model is stored: each format is read and written in a folder of its own.

pub(crate) mod arpa;
pub(crate) mod files;
mod gaps;
pub(crate) mod kenlm;
pub(crate) mod tgm;
