//! How a model is stored. Each format is read and written in a folder of its own.

pub(crate) mod arpa;
mod gaps;
pub(crate) mod kenlm;
pub(crate) mod model;
pub(crate) mod ngrams;
pub(crate) mod sink;
pub(crate) mod tgm;
