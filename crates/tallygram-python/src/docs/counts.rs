//! The counting behind the stand-ins for scikit-learn's vectorisers.

use std::num::NonZero;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tallygram::Runtime;
use tallygram::docs::{Analyzer, Documents, Ngrams, Terms};
use tallygram::internal::docs::{
    Norm, Scaling, Selection, TermCounts as Counts, is_word_character,
};

use super::source::cut_of;
use crate::arguments::Object;
use crate::arrays::{Array, Numbers, array_of, filled};
use crate::input::Texts;
use crate::job::{compute, size_of_texts};

/// The counts of some texts' terms, in the order of their code points. They give one matrix.
#[pyclass(module = "tallygram._native")]
pub struct TermCounts {
    counts: Counts,
    size: usize,
    threads: Option<NonZero<usize>>,
    /// How many texts there were.
    #[pyo3(get)]
    rows: usize,
    /// Each character beyond ASCII that the texts hold.
    #[pyo3(get)]
    characters: String,
}

/// The values, columns and row starts of a compressed sparse row matrix.
type Matrix<'py, T> = (Array<'py, T>, Array<'py, i32>, Array<'py, u64>);

#[pymethods]
impl TermCounts {
    /// `analyzer` is scikit-learn's. Words are runs of at least `shortest` word characters.
    #[new]
    fn new(
        texts: &Object,
        analyzer: &str,
        shortest: usize,
        lowercase: bool,
        ngram_range: (usize, usize),
        stop_words: Vec<String>,
        threads: Option<NonZero<usize>>,
    ) -> PyResult<Self> {
        let terms = match analyzer {
            "char" => Terms::RawChars,
            "char_wb" => Terms::CharsInWords,
            _ => Terms::Runs(shortest),
        };
        let ngrams = Ngrams(ngram_range.0, ngram_range.1);
        let (py, analyzer) = (
            texts.py(),
            Analyzer { lowercase, composes: false, ngrams, stop_words, ..Analyzer::of(terms) },
        );
        let texts = Texts::of(texts, cut_of(&analyzer))?;
        let (texts, missing) = texts.with_gaps(py)?;
        if !missing.is_empty() {
            return Err(PyValueError::new_err("a document is missing"));
        }
        let size = size_of_texts(&texts);
        let (counts, characters) = compute(py, size, threads, |runtime| {
            Ok((Counts::of(Documents::texts(&texts), &analyzer, runtime)?, beyond_ascii(&texts)))
        })?;
        Ok(Self { counts, size, threads, rows: texts.len(), characters })
    }

    /// For each term, how many documents hold it.
    fn frequencies<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u32>> {
        array_of(py, self.counts.frequencies())
    }

    /// For each term, how often it occurs in all.
    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u64>> {
        array_of(py, &py.detach(|| self.counts.totals()))
    }

    /// The terms that have a column, with it. The others have -1.
    fn vocabulary<'py>(&self, columns: &Object<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (vocabulary, columns) = (PyDict::new(columns.py()), Numbers::<i32>::of(columns)?);
        let mut kept =
            self.counts.terms().zip(columns.values()).filter(|(_, column)| **column >= 0);
        kept.try_for_each(|(term, column)| vocabulary.set_item(term, column)).map(|()| vocabulary)
    }

    /// Each term's column in a vocabulary, or -1.
    fn columns<'py>(&self, vocabulary: &Bound<'py, PyDict>) -> PyResult<Array<'py, i32>> {
        filled(vocabulary.py(), &[self.counts.frequencies().len()], |columns| {
            for (column, term) in columns.iter_mut().zip(self.counts.terms()) {
                *column = vocabulary.get_item(term)?.map_or(Ok(-1), |found| found.extract())?;
            }
            Ok(())
        })
    }

    fn counts<'py>(&mut self, columns: &Object<'py>) -> PyResult<Matrix<'py, i64>> {
        self.matrix(columns, Selection::write_counts)
    }

    fn weights<'py>(
        &mut self,
        columns: &Object<'py>,
        binary: bool,
        sublinear: bool,
        idf: Option<&Object<'py>>,
        norm: Option<&str>,
    ) -> PyResult<Matrix<'py, f64>> {
        let idf = idf.map(Numbers::of).transpose()?;
        let norm = norm.map(|name| if name == "l1" { Norm::L1 } else { Norm::L2 });
        let scaling = Scaling { binary, sublinear, idf: idf.as_ref().map(Numbers::values), norm };
        self.matrix(columns, |rows, columns, values, runtime| {
            rows.write_weights(scaling, columns, values, runtime)
        })
    }
}

impl TermCounts {
    fn matrix<'py, T: numpy::Element>(
        &mut self,
        columns: &Object<'py>,
        write: impl FnOnce(Selection, &mut [u32], &mut [T], &Runtime) -> tallygram::Result<()> + Send,
    ) -> PyResult<Matrix<'py, T>> {
        let (py, Self { counts, size, threads, .. }) = (columns.py(), self);
        let columns = Numbers::<i32>::of(columns)?;
        let columns = bytemuck::cast_slice(columns.values());
        let rows = compute(py, *size, *threads, |runtime| counts.select(columns, runtime))?;
        let (starts, shape, mut values) = (array_of(py, rows.starts())?, [rows.entries()], None);
        let indices = filled(py, &shape, |indices: &mut [i32]| {
            let indices = bytemuck::cast_slice_mut(indices);
            values = Some(filled(py, &shape, |values| {
                compute(py, *size, *threads, |runtime| write(rows, indices, values, runtime))
            })?);
            Ok(())
        })?;
        Ok((values.expect("it was filled with the indices"), indices, starts))
    }
}

fn beyond_ascii(texts: &[&str]) -> String {
    let (mut seen, mut characters) = (Vec::new(), String::new());
    for text in texts.iter().filter(|text| !text.is_ascii()) {
        if seen.is_empty() {
            seen = vec![0u64; char::MAX as usize / 64 + 1];
            seen[..2].fill(u64::MAX);
        }
        for c in text.chars() {
            let (word, bit) = (&mut seen[c as usize / 64], 1 << (c as u32 % 64));
            if *word & bit == 0 {
                *word |= bit;
                characters.push(c);
            }
        }
    }
    characters
}

/// A text in lower case and its word characters, by the version of Unicode that we were built with.
#[pyfunction]
pub fn character_rules(text: &str) -> (String, String) {
    (text.to_lowercase(), text.chars().filter(|&c| is_word_character(c)).collect())
}
