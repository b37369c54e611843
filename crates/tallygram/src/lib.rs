//! Probabilities of text from counts.
//!
//! | Module | For |
//! |---|---|
//! | [`lm`] | Training n-gram language models and scoring text with them. Start here |
//! | [`docs`] | Documents as vectors: tf-idf, search, fuzzy matching and deduplication |
//! | [`align`] | Aligning the words of parallel text |
//! | [`stats`] | Distributions, estimates and tables of counts |
//! | [`plot`] | Drawing series as SVG or PNG |
//! | [`input`] | Naming the text to read: files, folders, records, or a string |
//! | [`text`] | Cutting text into tokens |
//! | [`records`] | Writing rows, and an input's records, to a file or a folder of shards |
//! | [`store`] | Writing files that appear whole or not at all |
//!
//! Long jobs take a [`Runtime`], which says how many threads and how much memory they may use, and
//! never changes their result. The library prints nothing; what can fail returns an [`Error`].
//!
//! ```no_run
//! use tallygram::Runtime;
//! use tallygram::input::{Input, InputOptions};
//! use tallygram::lm::{Model, ModelFormat, Ngrams, TrainOptions};
//! use tallygram::store::Output;
//!
//! let runtime = Runtime { memory: Some(1 << 30), ..Runtime::default() };
//! let text = Input::files(["corpus.txt.gz"], InputOptions::default())?;
//! let output = Output::create("model.tgm".as_ref(), text.paths())?;
//! let (ngrams, _summary) = Ngrams::train(&text, &TrainOptions::default(), &runtime)?;
//! ngrams.save(output, ModelFormat::Tgm, &runtime)?;
//!
//! let model = Model::open("model.tgm")?;
//! for score in model.score_batch(&["a sentence", "and another"], &runtime)? {
//!     println!("{}", score.perplexity());
//! }
//! # Ok::<(), tallygram::Error>(())
//! ```
//!
//! A job tells its [`Progress`] of anything that the user should know, and its result has a
//! [`Summary`] with the keys of the command's `--json`.
//!
//! # Features
//!
//! All are on by default. With `default-features = false`, name the areas that you use among `lm`,
//! `docs`, `align` and `stats`. UTF-8 text, JSON and CSV are always read. Other files need
//! `compression`, `encodings`, `parquet` (Arrow too), `workbooks`, `tmx` or `sentencepiece`, and
//! drawing needs `plots`. Without its feature, such a file gives an error that names it.

// The shared parts serve all the areas and formats, so a build with fewer leaves some unused.
#![cfg_attr(not(feature = "default"), allow(dead_code, unused_imports))]

#[cfg(target_endian = "big")]
compile_error!("tallygram's files are little-endian and are read in place");

#[cfg(feature = "align")]
pub mod align;
#[cfg(feature = "docs")]
pub mod docs;
mod error;
pub mod input;
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "lm")]
pub mod lm;
mod names;
pub mod plot;
mod ragged;
pub mod records;
mod report;
mod runtime;
#[cfg(feature = "stats")]
pub mod stats;
/// The little of it that language models need.
#[cfg(not(feature = "stats"))]
mod stats {
    pub mod estimate;
    mod seed;
    pub(crate) use seed::{Generator, Seed};
}
pub mod store;
pub mod text;

pub use error::{Error, Place, Problem, Result};
pub use report::{Message, Setting, SettingValue, Summary, Value};
pub use runtime::{Progress, Runtime, Unit, parse_size};
