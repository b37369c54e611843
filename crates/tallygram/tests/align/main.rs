//! Word alignment against naive references, on seeded random corpora.

mod classic;
mod hmm;
mod links;
mod support;
