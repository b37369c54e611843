//! `tallygram._native`. It converts arguments and results, and leaves the work to the library.
//!
//! The comments on classes and methods are their Python docstrings, whose examples are tested.

#![cfg_attr(has_allocation_hook, feature(alloc_error_hook))]

mod align;
mod arguments;
mod arrays;
mod command;
mod docs;
mod error;
mod input;
mod job;
mod kenlm;
mod lm;
mod memory;
mod plot;
mod progress;
mod report;
mod stats;
mod table;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    use super::*;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        memory::raise_on_failure(module.py())
    }

    #[pymodule_export]
    use crate::{
        align::{Aligner, alignment_error, symmetrize},
        command::run_command,
        docs::{
            DocumentIndex, TermCounts, character_rules, document_cosines, document_keywords,
            find_duplicates, match_documents, vector_cosine,
        },
        input::Files,
        kenlm::classes,
        lm::{
            Classifier, Comparison, Decisions, Filter, LanguageModel, SpreadTraining, State,
            compare, count_ngrams, run_shard, score_columns,
        },
        plot::Figure,
        stats::{
            Beta, Categorical, CountTable, Counts, Dirichlet, Multinomial, Polya, Probabilities,
            estimate,
        },
        table::Report,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
