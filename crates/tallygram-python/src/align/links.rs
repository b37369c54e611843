//! Links to and from Python, and what is done with links alone.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use tallygram::align::{Gold, Link, Links, Placement};

use crate::arguments::{Object, natural, wrong_type};
use crate::error::OrRaise;
use crate::input::Files;
use crate::job::Job;
use crate::report::{Dict, dictionary};

/// Positions below this share their tuples, which spares making millions.
const SHARED: usize = 64;

/// Makes `(i, j)` tuples.
pub struct Cells<'py>(Python<'py>, Vec<Option<Bound<'py, PyTuple>>>);

impl<'py> Cells<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self(py, Vec::new())
    }

    pub fn of(&mut self, link: &Link) -> PyResult<Bound<'py, PyTuple>> {
        let (source, target) = (usize::from(link.source), usize::from(link.target));
        if source.max(target) >= SHARED {
            return link.cell().into_pyobject(self.0);
        }
        self.1.resize(self.1.len().max((source + 1) * SHARED), None);
        match &mut self.1[source * SHARED + target] {
            Some(known) => Ok(known.clone()),
            unknown => Ok(unknown.insert(link.cell().into_pyobject(self.0)?).clone()),
        }
    }
}

pub fn to_lists<'py>(py: Python<'py>, links: &Links) -> PyResult<Vec<Bound<'py, PyList>>> {
    let mut cells = Cells::new(py);
    let list = |links: &[Link]| {
        py.check_signals()?;
        PyList::new(py, links.iter().map(|link| cells.of(link)).collect::<PyResult<Vec<_>>>()?)
    };
    links.iter().map(list).collect()
}

/// From a file, or from the `(i, j)` of each pair.
fn links_of(object: &Object) -> PyResult<Links> {
    if let Some(input) = Files::named_by(object)? {
        return Job::of(object.py(), None)?.run(|runtime| Links::read(&input, runtime));
    }
    let (mut links, mut row) = (Links::default(), Vec::new());
    for pair in object.try_iter()? {
        object.py().check_signals()?;
        for cell in pair?.try_iter()? {
            let cell = cell?;
            if let Ok((source, target)) = cell.extract() {
                row.push(Link::new(source, target));
                continue;
            }
            let [source, target] =
                cell.extract::<[Object; 2]>().map_err(|_| wrong_type("a link (i, j)", &cell))?;
            row.push(Link::new(natural(&source)?, natural(&target)?));
        }
        links.push(&mut row);
    }
    Ok(links)
}

/// Combines the links of the two directions, as fast_align's `atools` does.
///
/// Each is a list of `(i, j)` for each pair, with the source first, or a file of links. The methods
/// are `"intersect"`, `"union"`, `"grow-diag"`, `"grow-diag-final"` and `"grow-diag-final-and"`.
///
/// >>> tg.symmetrize([[(0, 0), (1, 1)]], [[(0, 0), (2, 3)]], "grow-diag")
/// [[(0, 0), (1, 1)]]
#[pyfunction]
#[pyo3(signature = (forward, reverse, method = "grow-diag-final-and"))]
pub fn symmetrize<'py>(
    forward: &Object<'py>,
    reverse: &Object<'py>,
    method: &str,
) -> PyResult<Vec<Bound<'py, PyList>>> {
    let (py, method) =
        (forward.py(), method.parse::<tallygram::align::Symmetrization>().or_raise()?);
    let (forward, reverse) = (links_of(forward)?, links_of(reverse)?);
    to_lists(py, &py.detach(|| method.apply(&forward, &reverse)).or_raise()?)
}

/// The `precision`, `recall` and `aer` of links, as fractions.
///
/// `gold` is a file of gold links, or the sure `(i, j)` of each pair, to which `possible` can add.
/// Gold for fewer pairs than there are describes the last ones, unless `gold_first`.
/// `gold_from=1` says that its positions count from 1, which is assumed if many links have no 0.
///
/// >>> tg.alignment_error([[(0, 0), (1, 2)]], [[(0, 0), (1, 1)]], possible=[[(1, 2)]])
/// {'precision': 1.0, 'recall': 0.5, 'aer': 0.25}
#[pyfunction]
#[pyo3(signature = (links, gold, possible = None, *, gold_first = false, gold_from = None))]
pub fn alignment_error<'py>(
    links: &Object<'py>,
    gold: &Object<'py>,
    possible: Option<&Object<'py>>,
    gold_first: bool,
    gold_from: Option<u16>,
) -> PyResult<Dict<'py>> {
    let job = Job::of(links.py(), None)?;
    let gold = match (Files::named_by(gold)?, possible) {
        (Some(input), None) => job.run(|runtime| Gold::read(&input, gold_from, runtime))?,
        _ => {
            let possible = possible.map(links_of).transpose()?.unwrap_or_default();
            let gold = Gold::new(links_of(gold)?, &possible, Path::new("gold")).or_raise()?;
            job.run_sized(0, |runtime| gold.counted_from(gold_from, runtime))?
        }
    };
    let placement = if gold_first { Placement::First } else { Placement::Last };
    let accuracy = gold.compare(&links_of(links)?, placement).or_raise()?.accuracy();
    dictionary(links.py(), &accuracy.summary())
}
