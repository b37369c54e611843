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

pub use super::format::kenlm::{BinaryOptions, Builder, Quantization, Structure};
pub use super::format::ngrams::ngram_counts;
pub use super::tools::kenlm_query::{QueryOptions, query};
pub use super::train::Lmplz;
