//! KenLM's binary files, and the work of its `build_binary` and `query`.
//!
//! [`Model::open`](super::Model::open) and [`Ngrams::read`](super::Ngrams::read) take a binary like
//! any other model, and score it in place. This module writes them.
//!
//! ```no_run
//! use tallygram::Runtime;
//! use tallygram::lm::Model;
//! use tallygram::lm::kenlm::{BinaryOptions, Builder, Structure};
//! use tallygram::store::Output;
//!
//! let structure = Structure::Trie { quantization: None, pointer_bits: Some(22) };
//! let options = BinaryOptions { structure, ..BinaryOptions::default() };
//! let runtime = Runtime::default();
//! let output = Output::create("model.bin".as_ref(), [])?;
//! Builder::read("model.arpa".as_ref(), options, &runtime)?.write(output, &runtime)?;
//!
//! println!("{}", Model::open("model.bin")?.score("a sentence").log10_prob);
//! # Ok::<(), tallygram::Error>(())
//! ```

mod binary;
mod bits;
mod header;
mod ids;
mod probing;
mod query;
mod records;
pub(super) mod search;
mod sorted;
mod trie;
mod unpack;
mod write;

pub(super) use binary::{Binary, Tables, with_search};
pub(super) use header::recognizes;
pub use header::{Quantization, Structure};
pub(super) use probing::Probing;
pub use query::{QueryOptions, query};
pub(super) use trie::Trie;
pub use write::{BinaryOptions, Builder, ngram_counts};
