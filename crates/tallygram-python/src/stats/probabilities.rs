//! What can be read from a count table, pair by pair.

use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use tallygram::plot::HeatMap;
use tallygram::stats::{Bayes, Conditional, CountTable, Counts};

use super::source::position;
use crate::arguments::{Object, natural};
use crate::arrays::{Array, filled};
use crate::plot::Figure;
use crate::table::{SHOWN, Table, cell};

self_cell::self_cell!(
    pub struct Likelihood {
        owner: Arc<CountTable>,
        #[covariant]
        dependent: Conditional,
    }
);

self_cell::self_cell!(
    pub struct Posterior {
        owner: Likelihood,
        #[covariant]
        dependent: Bayes,
    }
);

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Seen<'py> = (Vector<'py, isize>, Vector<'py, isize>, Vector<'py, f64>);

pub enum View {
    Counts,
    Joint,
    GivenRow(Likelihood),
    GivenColumn(Posterior),
}

/// A number for each pair, worked out when it is asked for.
pub struct Grid {
    table: Arc<CountTable>,
    view: View,
}

impl Grid {
    pub fn new(table: Arc<CountTable>, view: View) -> Self {
        Self { table, view }
    }

    fn value(&self, row: usize, column: usize) -> Option<f64> {
        match &self.view {
            View::Counts => Some(self.table.count(row, column)),
            View::Joint => self.table.joint(row, column),
            View::GivenRow(given) => given.borrow_dependent().probability(row, column),
            View::GivenColumn(given) => given.borrow_dependent().probability(row, column),
        }
    }

    fn sides(&self) -> [&Counts; 2] {
        [self.table.rows(), self.table.columns()]
    }

    pub fn get(&self, (row, column): (Object, Object)) -> PyResult<f64> {
        let [rows, columns] = self.sides().map(Counts::labels);
        Ok(self.value(position(rows, &row)?, position(columns, &column)?).unwrap_or(f64::NAN))
    }

    pub fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let shape @ [_, width] = self.sides().map(|side| side.labels().len());
        filled(py, &shape, |out| {
            let value = |at: usize| self.value(at / width, at % width).unwrap_or(f64::NAN);
            py.detach(|| out.iter_mut().enumerate().for_each(|(at, out)| *out = value(at)));
            Ok(())
        })
    }

    pub fn seen<'py>(&self, py: Python<'py>) -> Seen<'py> {
        let cell = |(row, column, _)| {
            (row as isize, column as isize, self.value(row, column).unwrap_or(f64::NAN))
        };
        let (rows, columns, values) = py.detach(|| self.table.cells().map(cell).collect());
        (
            PyArray1::from_vec(py, rows),
            PyArray1::from_vec(py, columns),
            PyArray1::from_vec(py, values),
        )
    }

    /// The most frequent rows and columns, in the table's order.
    fn excerpt(&self, top: usize) -> HeatMap {
        let [(rows, row_labels), (columns, column_labels)] = self.sides().map(|side| {
            let mut chosen = side.ranking();
            chosen.truncate(top);
            chosen.sort_unstable();
            let labels = chosen.iter().map(|&at| side.labels()[at].to_owned()).collect();
            (chosen, labels)
        });
        let (title, value_axis) = match self.view {
            View::Counts => ("Counts by row and column", "Count"),
            View::Joint => ("P(row, column)", "Probability"),
            View::GivenRow(_) => ("P(column | row)", "Probability"),
            View::GivenColumn(_) => ("P(row | column)", "Probability"),
        };
        let is_cut = self.sides().iter().any(|side| side.labels().len() > top);
        let pairs = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        HeatMap {
            title: if is_cut { format!("{title}, the {top} most frequent") } else { title.into() },
            row_axis: "Row".into(),
            column_axis: "Column".into(),
            value_axis: value_axis.into(),
            rows: row_labels,
            columns: column_labels,
            values: pairs
                .map(|(row, column)| self.value(row, column).unwrap_or(f64::NAN))
                .collect(),
        }
    }

    pub fn plot(&self, py: Python, top: usize) -> PyResult<Figure> {
        Figure::draw(py, || self.excerpt(top.min(HeatMap::MAX_SIDE)).draw())
    }

    pub fn table(&self) -> Table {
        let HeatMap { title, rows, columns, values, .. } = self.excerpt(SHOWN);
        let mut cells = values.into_iter().map(|value| cell(Some(value).filter(|v| !v.is_nan())));
        let (width, headings) =
            (columns.len(), [String::new()].into_iter().chain(columns).collect());
        let row = |label| [label].into_iter().chain(cells.by_ref().take(width)).collect();
        Table {
            caption: title,
            rows: [headings].into_iter().chain(rows.into_iter().map(row)).collect(),
        }
    }
}

/// The joint or conditional probabilities of a `CountTable`, as `probabilities[row, column]`.
///
/// One that does not exist, being 0 / 0, is NaN. It shows as a table in a notebook.
#[pyclass(frozen, mapping, module = "tallygram")]
pub struct Probabilities(pub Grid);

#[pymethods]
impl Probabilities {
    /// The rows' labels.
    #[getter]
    fn rows(&self) -> Vec<&str> {
        self.0.table.rows().labels().iter().collect()
    }

    /// The columns' labels.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.0.table.columns().labels().iter().collect()
    }

    /// All of them, in the order of the labels.
    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        self.0.to_numpy(py)
    }

    /// The pairs that were seen, as three arrays: their rows' and columns' places, and their values.
    fn seen<'py>(&self, py: Python<'py>) -> Seen<'py> {
        self.0.seen(py)
    }

    /// A heat map of the most frequent rows and columns.
    #[pyo3(signature = (top = 40))]
    fn plot(&self, py: Python, #[pyo3(from_py_with = natural)] top: usize) -> PyResult<Figure> {
        self.0.plot(py, top)
    }

    fn __getitem__(&self, pair: (Object, Object)) -> PyResult<f64> {
        self.0.get(pair)
    }

    fn __repr__(&self) -> String {
        self.0.table().to_text()
    }

    fn _repr_html_(&self) -> String {
        self.0.table().to_html()
    }
}
