//! What can be read from a count table, pair by pair.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use tallygram::records::{Cell, Listing, RowFormat};
use tallygram::stats::{Counts, TableView};

use super::source::position;
use crate::arguments::{Object, natural};
use crate::arrays::{Array, filled};
use crate::job::Job;
use crate::plot::Figure;
use crate::table::{SHOWN, captioned};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Seen<'py> = (Vector<'py, isize>, Vector<'py, isize>, Vector<'py, f64>);

/// The joint or conditional probabilities of a `CountTable`, as `probabilities[row, column]`.
///
/// One that does not exist, being 0 / 0, is NaN. It shows as a table in a notebook.
#[pyclass(frozen, mapping, module = "tallygram")]
pub struct Probabilities(pub TableView);

impl Probabilities {
    fn value(&self, row: usize, column: usize) -> f64 {
        self.0.value(row, column).unwrap_or(f64::NAN)
    }

    fn sides(&self) -> [&Counts; 2] {
        [self.0.table().rows(), self.0.table().columns()]
    }

    fn excerpt(&self) -> Listing<'_> {
        self.0.grid(Some(SHOWN), |x| if x < 1e-3 { Cell::Number(x) } else { Cell::Rounded(x, 4) })
    }
}

#[pymethods]
impl Probabilities {
    /// The rows' labels.
    #[getter]
    fn rows(&self) -> Vec<&str> {
        self.0.table().rows().labels().iter().collect()
    }

    /// The columns' labels.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.0.table().columns().labels().iter().collect()
    }

    /// All of them, in the order of the labels.
    pub fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let shape @ [_, width] = self.sides().map(|side| side.labels().len());
        filled(py, &shape, |out| {
            let value = |at: usize| self.value(at / width, at % width);
            py.detach(|| out.iter_mut().enumerate().for_each(|(at, out)| *out = value(at)));
            Ok(())
        })
    }

    /// The pairs that were seen, as three arrays: their rows' and columns' places, and their values.
    pub fn seen<'py>(&self, py: Python<'py>) -> Seen<'py> {
        let cell = |(row, column, _)| (row as isize, column as isize, self.value(row, column));
        let (rows, columns, values) = py.detach(|| self.0.table().cells().map(cell).collect());
        (
            PyArray1::from_vec(py, rows),
            PyArray1::from_vec(py, columns),
            PyArray1::from_vec(py, values),
        )
    }

    /// A heat map of the most frequent rows and columns.
    #[pyo3(signature = (top = 40))]
    pub fn plot(&self, py: Python, #[pyo3(from_py_with = natural)] top: usize) -> PyResult<Figure> {
        Figure::draw(py, || self.0.heat_map(Some(top)))
    }

    /// Writes what `stats table -o` does, of every pair or of one `row` or `column`.
    #[pyo3(signature = (path, *, row = None, column = None))]
    pub fn save(
        &self,
        py: Python,
        path: PathBuf,
        row: Option<&str>,
        column: Option<&str>,
    ) -> PyResult<()> {
        Job::of(py, None)?.run(|runtime| {
            let view = self.0.clone().only(row, column)?;
            view.listing(None, RowFormat::of_path(&path)?, runtime)?.save(&path, runtime)
        })
    }

    pub fn __getitem__(&self, pair: (Object, Object)) -> PyResult<f64> {
        let [rows, columns] = self.sides().map(Counts::labels);
        Ok(self.value(position(rows, &pair.0)?, position(columns, &pair.1)?))
    }

    pub fn __repr__(&self) -> String {
        captioned(&self.0.title(SHOWN), &self.excerpt())
    }

    pub fn _repr_html_(&self) -> String {
        self.excerpt().to_html(&self.0.title(SHOWN))
    }
}
