//! Tables for people to read: as text at a prompt, and as HTML in a notebook.

use std::path::PathBuf;

use pyo3::prelude::*;
use tallygram::Summary;
use tallygram::records::Listing;

use crate::job::Job;
use crate::report::{Dict, dictionary};

/// What a command would print: some facts, and rows. It shows as a table in a notebook.
///
/// >>> report = tg.Counts({"heads": 4, "tails": 6}).posterior(alpha=2)
/// >>> round(report.summary["evidence"], 4), report.rows()[0]["posterior"]
/// (0.1224, 6)
/// >>> report.save("posterior.csv")
#[pyclass(frozen, module = "tallygram")]
pub struct Report(pub Summary, pub Listing<'static>);

#[pymethods]
impl Report {
    /// The facts, under the keys of `--json`.
    #[getter]
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        dictionary(py, &self.0)
    }

    /// A dictionary for each row.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Dict<'py>>> {
        self.1.rows().iter().map(|row| dictionary(py, row)).collect()
    }

    /// Writes the rows as the name says: `.csv`, `.tsv`, `.jsonl`, `.parquet`, `.xlsx` or text.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Job::of(py, None)?.run(|runtime| self.1.save(path, runtime))
    }

    fn __repr__(&self) -> String {
        format!("{}\n{}", self.0, self.1).trim_matches('\n').to_owned()
    }

    fn _repr_html_(&self) -> String {
        self.1.to_html(&self.0.to_string().trim_end().replace('\n', "; "))
    }
}

/// A table as text at a prompt.
pub fn captioned(caption: &str, listing: &Listing) -> String {
    format!("{caption}\n{}", listing.to_string().trim_end())
}

/// The most rows, and the most columns, that are shown of something that may be huge.
pub const SHOWN: usize = 30;
