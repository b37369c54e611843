//! Word alignment against naive references, on seeded random corpora.

mod classic;
mod filter;
mod hmm;
mod links;
mod support;
