//! What is done with whole models.

pub(crate) mod classify;

pub(crate) mod filter;
pub(crate) mod kenlm_query;
pub(crate) mod mix;
mod own_text;
pub(crate) mod prune;
mod shared_vocabulary;
