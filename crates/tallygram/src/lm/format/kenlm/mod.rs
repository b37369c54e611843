//! KenLM's binary files: probing hash tables and tries.

mod binary;
mod bits;
mod header;
mod ids;
mod probing;
mod records;
pub(crate) mod search;
mod sorted;
mod trie;
mod unpack;
mod write;

pub(crate) use binary::{Binary, Tables, with_search};
pub(crate) use header::recognizes;
pub use header::{Quantization, Structure};
pub(crate) use probing::Probing;
pub(crate) use trie::Trie;
pub(crate) use write::note_tokenizer;
pub use write::{BinaryOptions, Builder};
