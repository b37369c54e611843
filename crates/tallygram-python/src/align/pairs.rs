//! Python's parallel text as the library's.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString};
use tallygram::align::{Columns, PairFiles, Pairs};
use tallygram::internal::align::{pairs_of_lines, pairs_of_sides};
use tallygram::text::Tokenizer;
use tallygram::{Error, Runtime};

use crate::arguments::{Keywords, Object, natural, one_or_more, wrong_type};
use crate::error::OrRaise;
use crate::input::{Files, Text, Texts};
use crate::job::Job;

/// Parallel text as it was given.
pub enum Given {
    Files(Box<PairFiles>),
    /// Each has both sides.
    Lines(Texts, Columns),
    Sides([Texts; 2]),
}

impl Given {
    /// With the options `target` and `columns`.
    pub fn of<'py>(
        pairs: &Object<'py>,
        options: &Keywords<'py>,
        tokenizer: &Tokenizer,
    ) -> PyResult<Self> {
        let (target, columns) = (
            options.take("target", |target| Ok(target.clone()))?,
            options.take("columns", columns)?,
        );
        let (source_files, cut) = (Files::input_of(pairs)?, &tokenizer.tokens);
        if let Some(target) = target {
            return match (source_files, Files::input_of(&target)?, columns) {
                (Some(source), Some(target), None) => {
                    Ok(Self::Files(PairFiles::Separate(source, target).into()))
                }
                (None, None, None) => {
                    Ok(Self::Sides([Texts::of(pairs, cut)?, Texts::of(&target, cut)?]))
                }
                (.., Some(_)) => {
                    Err(PyValueError::new_err("columns is for lines that have both sides"))
                }
                _ => Err(PyValueError::new_err("give both sides as files, or both as texts")),
            };
        }
        let columns = columns.unwrap_or_default();
        if let Some(input) = source_files {
            return Ok(Self::Files(PairFiles::Joined(input, columns).into()));
        }
        let names = column_names(pairs)?;
        if let Some(names) = &names {
            let side = |name: &Object<'py>| Texts::of(&column(pairs, names, name)?, cut);
            let named = |name: &str| side(&PyString::new(pairs.py(), name));
            match &columns {
                Columns::Named([source, target]) => {
                    return Ok(Self::Sides([named(source)?, named(target)?]));
                }
                &Columns::Chosen([source, target]) if source.max(target) < names.len() => {
                    return Ok(Self::Sides([side(&names[source])?, side(&names[target])?]));
                }
                _ => {}
            }
        }
        if pairs.is_instance_of::<PyString>() || names.is_some() {
            return Err(wrong_type(
                "many pairs, a Path, a table with columns=, or one column with another as target=",
                pairs,
            ));
        }
        let items = pairs.py().get_type::<PyList>().call1((pairs,))?.cast_into::<PyList>()?;
        if items.iter().all(|item| item.is_instance_of::<PyString>()) {
            return Ok(Self::Lines(Texts::of(&items, cut)?, columns));
        }
        let mut sides = [Vec::new(), Vec::new()];
        for (row, item) in items.iter().enumerate() {
            let is_pair = !item.is_instance_of::<PyString>()
                && item.cast::<PyMapping>().is_err()
                && item.len().ok() == Some(2);
            for (side, texts) in sides.iter_mut().enumerate() {
                let text = match &columns {
                    Columns::Named(names) => field(&item, &names[side])?,
                    _ if is_pair => item.get_item(side)?,
                    _ => {
                        return Err(wrong_type(
                            "a source text and a target text in each pair",
                            &item,
                        ));
                    }
                };
                texts.push(Text::in_row(row, &text, cut)?);
            }
        }
        Ok(Self::Sides(sides.map(Texts::Items)))
    }

    /// Reads the pairs and works on them, about so many times over, without the GIL. A missing text
    /// is an empty one.
    pub fn run<T: Send>(
        &self,
        (py, job): (Python, Job),
        tokenizer: &Tokenizer,
        passes: usize,
        work: impl FnOnce(&Pairs, &Runtime) -> tallygram::Result<T> + Send,
    ) -> PyResult<T> {
        // The work is on cells, which grow with the square of a text's length.
        let size = |texts: &[&str]| {
            let cost = |text: &&str| text.len().saturating_mul(16 + text.len() / 2);
            texts.iter().map(cost).fold(0, usize::saturating_add)
        };
        match self {
            Self::Files(files) => {
                job.run(|runtime| work(&files.read(tokenizer, runtime)?, runtime))
            }
            Self::Lines(lines, columns) => {
                let lines = lines.with_gaps(py)?.0;
                job.run_sized(size(&lines).saturating_mul(passes), |runtime| {
                    work(&pairs_of_lines(&lines, columns, tokenizer, runtime)?, runtime)
                })
            }
            Self::Sides([sources, targets]) => {
                let (sources, targets) = (sources.with_gaps(py)?.0, targets.with_gaps(py)?.0);
                if let [wanted, found] = [sources.len(), targets.len()]
                    && wanted != found
                {
                    let reason = format!("it has {found} texts, and the source has {wanted}");
                    return Err(Error::option("target", reason)).or_raise();
                }
                let size = size(&sources).saturating_add(size(&targets));
                job.run_sized(size.saturating_mul(passes), |runtime| {
                    let texts =
                        Vec::from_iter(sources.into_iter().zip(targets).map(<[_; 2]>::from));
                    work(&pairs_of_sides(&texts, tokenizer, runtime)?, runtime)
                })
            }
        }
    }
}

/// Those of a data frame, a `datasets.Dataset`, an Arrow table or a dict of columns.
fn column_names<'py>(table: &Object<'py>) -> PyResult<Option<Vec<Object<'py>>>> {
    let mut names = table.cast::<PyMapping>().is_ok().then(|| table.clone());
    for attribute in ["column_names", "columns"] {
        // An `IterableDataset` has names, but gives only rows.
        if names.is_none() && table.get_type().hasattr(attribute)? && table.len().is_ok() {
            names = Some(table.getattr(attribute)?);
        }
    }
    names.map(|names| names.try_iter()?.collect()).transpose()
}

/// A table's column. A name with dots may stand for a field of a column's records.
fn column<'py>(table: &Object<'py>, names: &[Object], name: &Object<'py>) -> PyResult<Object<'py>> {
    let has = |name: &str| names.iter().any(|known| known.to_string() == name);
    let path = name.to_string();
    match path.split_once('.') {
        _ if has(&path) => table.get_item(name),
        Some((outer, inner)) if has(outer) => {
            let fields = table.get_item(outer)?.try_iter()?.map(|record| field(&record?, inner));
            Ok(PyList::new(table.py(), fields.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        _ => {
            let names = Vec::from_iter(names.iter().map(Object::to_string));
            let reason = format!("there is no {path:?} among {names:?}");
            Err(Error::option("columns", reason)).or_raise()
        }
    }
}

/// A record's field. A name with dots may stand for one within another.
fn field<'py>(record: &Object<'py>, name: &str) -> PyResult<Object<'py>> {
    if !record.is_instance_of::<PyDict>() && record.hasattr("as_py")? {
        return field(&record.call_method0("as_py")?, name);
    }
    match name.split_once('.') {
        _ if record.is_none() => Ok(record.clone()),
        Some((outer, inner)) if !record.contains(name)? => field(&record.get_item(outer)?, inner),
        _ => record.get_item(name),
    }
}

fn columns(value: &Object) -> PyResult<Columns> {
    if let Ok(names) = value.extract::<[String; 2]>()
        && !value.is_instance_of::<PyString>()
    {
        return Ok(Columns::Named(names));
    }
    let wrong = || PyValueError::new_err("expected two names, or two numbers from 0 up");
    let chosen = one_or_more(value, natural).map_err(|_| wrong())?;
    chosen.try_into().map(Columns::Chosen).map_err(|_| wrong())
}
