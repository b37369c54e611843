use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString, PyTuple};
use tallygram::Runtime;
use tallygram::internal::stats::table_in;
use tallygram::stats::{self, TableView, TextTable, View, ViewOptions};

use super::probabilities::{Probabilities, Seen};
use super::source::{count_text, label, read_frame, read_table};
use super::{Counts, Dirichlet, symmetry};
use crate::arguments::{Object, natural, wrong_type};
use crate::arrays::Array;
use crate::error::OrRaise;
use crate::job::Job;
use crate::plot::Figure;

/// Counts of pairs. Only those above 0 take up room, and it shows as a table in a notebook.
///
/// It is made from `(row, column)` pairs that count once each, from `(row, column, count)`
/// triples, from a mapping of pairs to counts, or from a data frame, as `read` takes a file.
///
/// >>> tests = tg.CountTable(
/// ...     {("ill", "+"): 9, ("ill", "-"): 1, ("well", "+"): 99, ("well", "-"): 891}
/// ... )
/// >>> tests.given_row()["ill", "+"]
/// 0.9
/// >>> tests.given_column()
/// P(row | column)
///            +       -
/// ill   0.0833  0.0011
/// well  0.9167  0.9989
#[pyclass(frozen, mapping, module = "tallygram")]
pub struct CountTable(Arc<stats::CountTable>);

type Cell = (PyBackedStr, PyBackedStr, f64);

impl CountTable {
    fn view(&self, show: View) -> Probabilities {
        let options = ViewOptions { show, ..ViewOptions::default() };
        let view = TableView::new(self.0.clone(), options, &Runtime::default());
        Probabilities(view.expect("there is nothing to estimate"))
    }

    fn estimated(
        &self,
        py: Python,
        smoothing: Option<&str>,
        options: ViewOptions,
    ) -> PyResult<Probabilities> {
        let smoothing = smoothing.map(str::parse).transpose().or_raise()?;
        let options = ViewOptions { smoothing, ..options };
        Job::of(py, None)?
            .run(|runtime| TableView::new(self.0.clone(), options, runtime))
            .map(Probabilities)
    }
}

fn cell_of(item: &Object) -> PyResult<Cell> {
    const EXPECTED: &str = "(row, column) or (row, column, count)";
    if item.is_instance_of::<PyString>() {
        return Err(wrong_type(EXPECTED, item));
    }
    match &item.try_iter()?.take(4).collect::<PyResult<Vec<_>>>()?[..] {
        [row, column] => Ok((label(row)?, label(column)?, 1.0)),
        [row, column, count] => Ok((label(row)?, label(column)?, count.extract()?)),
        _ => Err(PyValueError::new_err(format!("expected {EXPECTED}, not {item:?}"))),
    }
}

#[pymethods]
impl CountTable {
    #[new]
    fn new(pairs: &Object) -> PyResult<Self> {
        if let Some(table) = read_frame(pairs, table_in)? {
            return Ok(Self(table.into()));
        }
        let cells: PyResult<Vec<_>> = if pairs.hasattr("items")? {
            let weighed = |item: PyResult<Object>| {
                let (pair, count): (Object, f64) = item?.extract()?;
                cell_of(&pair).map(|(row, column, _)| (row, column, count))
            };
            pairs.call_method0("items")?.try_iter()?.map(weighed).collect()
        } else {
            pairs.try_iter()?.map(|item| cell_of(&item?)).collect()
        };
        Ok(Self(stats::CountTable::new(cells?).or_raise()?.into()))
    }

    /// Counts a table from many texts. Its columns are tokens.
    ///
    /// Its rows are the tokens before them for `"transitions"`, the lengths of their words for
    /// `"word-lengths"`, or their sentences for `"sentences"`. For the first two, tokens are
    /// letters unless `tokens` says otherwise.
    ///
    /// >>> tg.CountTable.of_text(["a quick quiz"]).given_row()["q", "u"]
    /// 1.0
    #[staticmethod]
    #[pyo3(signature = (texts, of = "transitions", **options))]
    fn of_text<'py>(
        texts: &Object<'py>,
        of: &str,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let kind: TextTable = of.parse().or_raise()?;
        count_text(texts, options, kind.tokenizer(), |input, tokenizer, runtime| {
            Ok(Self(stats::CountTable::of_text(kind, input, tokenizer, runtime)?.into()))
        })
    }

    /// Reads a table: a grid, or two columns of labels and perhaps one of counts, which
    /// `columns` may name.
    #[staticmethod]
    #[pyo3(signature = (paths, columns = None, **options))]
    fn read<'py>(
        paths: &Object<'py>,
        columns: Option<Vec<String>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        Ok(Self(read_table(paths, columns, options, stats::CountTable::read)?.into()))
    }

    /// The rows' labels and totals, whose `estimate()` is P(row).
    #[getter]
    fn rows(&self) -> Counts {
        Counts(self.0.rows().clone())
    }

    /// The columns' labels and totals.
    #[getter]
    fn columns(&self) -> Counts {
        Counts(self.0.columns().clone())
    }

    /// The sum of all the counts.
    #[getter]
    fn total(&self) -> f64 {
        self.0.total()
    }

    /// Each `(row, column, count)` whose count is above 0.
    fn cells(&self) -> Vec<(&str, &str, f64)> {
        let (rows, columns) = (self.0.rows().labels(), self.0.columns().labels());
        self.0.cells().map(|(row, column, count)| (&rows[row], &columns[column], count)).collect()
    }

    /// P(row, column).
    fn joint(&self) -> Probabilities {
        self.view(View::Joint)
    }

    /// P(column | row), estimated as by `tallygram.estimate`, with one `alpha` for every pair.
    #[pyo3(signature = (smoothing = None, *, alpha = None, held_out = None))]
    fn given_row(
        &self,
        py: Python,
        smoothing: Option<&str>,
        alpha: Option<f64>,
        held_out: Option<&Self>,
    ) -> PyResult<Probabilities> {
        let held_out = held_out.map(|other| &*other.0);
        self.estimated(
            py,
            smoothing,
            ViewOptions { show: View::GivenRow, alpha, held_out, ..Default::default() },
        )
    }

    /// P(row | column), from `given_row` by Bayes' rule.
    ///
    /// `prior` maps rows to probabilities or counts. By default it is the table's own.
    #[pyo3(signature = (smoothing = None, *, alpha = None, held_out = None, prior = None))]
    fn given_column(
        &self,
        py: Python,
        smoothing: Option<&str>,
        alpha: Option<f64>,
        held_out: Option<&Self>,
        prior: Option<&Object>,
    ) -> PyResult<Probabilities> {
        let (held_out, prior) =
            (held_out.map(|other| &*other.0), prior.map(Counts::new).transpose()?);
        let (show, prior) = (View::GivenColumn, prior.as_ref().map(|prior| &prior.0));
        self.estimated(py, smoothing, ViewOptions { show, smoothing: None, alpha, held_out, prior })
    }

    /// The prior under which the rows are likeliest, and the natural log of that likelihood.
    #[pyo3(signature = (*, symmetric = false))]
    fn fit(&self, py: Python, symmetric: bool) -> PyResult<(Dirichlet, f64)> {
        let (prior, log) =
            Job::of(py, None)?.run(|runtime| self.0.fit(symmetry(symmetric), runtime))?;
        Ok((Dirichlet(prior), log))
    }

    /// Every count, in the order of the labels.
    fn to_numpy<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        self.view(View::Counts).to_numpy(py)
    }

    /// The pairs that were seen, as three arrays: their rows' and columns' places, and their values.
    fn seen<'py>(&self, py: Python<'py>) -> Seen<'py> {
        self.view(View::Counts).seen(py)
    }

    /// A heat map of the most frequent rows and columns.
    #[pyo3(signature = (top = 40))]
    fn plot(&self, py: Python, #[pyo3(from_py_with = natural)] top: usize) -> PyResult<Figure> {
        self.view(View::Counts).plot(py, top)
    }

    /// Writes what `stats table --show counts -o` does.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.view(View::Counts).save(py, path, None, None)
    }

    fn __getitem__(&self, pair: (Object, Object)) -> PyResult<f64> {
        self.view(View::Counts).__getitem__(pair)
    }

    fn __repr__(&self) -> String {
        self.view(View::Counts).__repr__()
    }

    fn _repr_html_(&self) -> String {
        self.view(View::Counts)._repr_html_()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (rows, columns) = (self.0.rows().labels(), self.0.columns().labels());
        // Zeros along the first row and column keep every label, and their order.
        let down = rows.iter().filter_map(|row| Some((row, columns.get(0)?, 0.0)));
        let across = columns.iter().filter_map(|column| Some((rows.get(0)?, column, 0.0)));
        let cells = Vec::from_iter(down.chain(across).chain(self.cells()));
        (py.get_type::<Self>(), (cells,)).into_pyobject(py)
    }
}
