//! Python's parallel text as the library's.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyMapping, PyString};
use tallygram::align::{Columns, PairFiles, Pairs};
use tallygram::internal::align::{assumed_sides, pairs_of_lines, pairs_of_sides};
use tallygram::text::{Tokenizer, Tokens};
use tallygram::{Error, Runtime};

use crate::arguments::{Keywords, Object, natural, one_or_more, wrong_type};
use crate::error::OrRaise;
use crate::input::{Files, Text, Texts, tables};
use crate::job::Job;
use crate::report::warn;

/// Parallel text as it was given.
enum Given {
    Files(Box<PairFiles>),
    /// Each has both sides.
    Lines(Texts, Columns),
    Sides([Texts; 2]),
}

impl Given {
    /// With the options `target` and `columns`.
    fn of<'py>(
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
        let (py, tables) = (pairs.py(), tables(pairs.py())?);
        let sides_in = |table: &Object<'py>, names: [&Object<'py>; 2]| {
            let [source, target] = names.map(|name| {
                Texts::of(&tables.call_method1("column_in", (table, name, "columns"))?, cut)
            });
            Ok(Self::Sides([source?, target?]))
        };
        let names: Option<Vec<Object>> =
            tables.call_method1("column_names", (pairs,))?.extract()?;
        let is_many = names.is_none() && !pairs.is_instance_of::<PyString>();
        let items = is_many.then(|| py.get_type::<PyList>().call1((pairs,))).transpose()?;
        let items = items.map(Bound::cast_into::<PyList>).transpose()?;
        match (&columns, names.as_deref(), items) {
            (_, _, Some(lines)) if lines.iter().all(|item| item.is_instance_of::<PyString>()) => {
                Ok(Self::Lines(Texts::of(&lines, cut)?, columns))
            }
            (Columns::Named(wanted), _, records) if is_many || names.is_some() => {
                let wanted = wanted.each_ref().map(|name| PyString::new(py, name).into_any());
                sides_in(records.as_deref().unwrap_or(pairs), wanted.each_ref())
            }
            (_, _, Some(items)) => Self::of_tuples(&items, cut),
            (Columns::Chosen(chosen), Some(names), _)
                if chosen.iter().all(|&at| at < names.len()) =>
            {
                sides_in(pairs, chosen.map(|at| &names[at]))
            }
            (Columns::Both, Some([source, target]), _) => {
                let sides = sides_in(pairs, [source, target])?;
                warn(py, &assumed_sides(&source.to_string(), &target.to_string())).map(|()| sides)
            }
            _ => Err(wrong_type(
                "many pairs, a Path, a table with columns=, or one column with another as target=",
                pairs,
            )),
        }
    }

    fn of_tuples(items: &Bound<PyList>, cut: &Tokens) -> PyResult<Self> {
        let mut sides = [Vec::new(), Vec::new()];
        for (row, item) in items.iter().enumerate() {
            let is_other = item.is_instance_of::<PyString>() || item.cast::<PyMapping>().is_ok();
            if is_other || item.len().ok() != Some(2) {
                return Err(wrong_type("a source text and a target text in each pair", &item));
            }
            for (side, texts) in sides.iter_mut().enumerate() {
                texts.push(Text::in_row(row, &item.get_item(side)?, cut)?);
            }
        }
        Ok(Self::Sides(sides.map(Texts::Items)))
    }
}

/// Reads the pairs and works on them, about so many times over, without the GIL. A missing text
/// is an empty one. It takes the last of the options: those of the pairs and those of the job.
pub fn with_pairs<'py, T: Send>(
    pairs: &Object<'py>,
    options: Keywords<'py>,
    tokenizer: &Tokenizer,
    passes: usize,
    work: impl FnOnce(&Pairs, &Runtime) -> tallygram::Result<T> + Send,
) -> PyResult<T> {
    let py = pairs.py();
    let (job, given) = (Job::taking(py, &options)?, Given::of(pairs, &options, tokenizer)?);
    options.finish()?;
    // The work is on cells, which grow with the square of a text's length.
    let size = |texts: &[&str]| {
        let cost = |text: &&str| text.len().saturating_mul(16 + text.len() / 2);
        texts.iter().map(cost).fold(0, usize::saturating_add)
    };
    match &given {
        Given::Files(files) => job.run(|runtime| work(&files.read(tokenizer, runtime)?, runtime)),
        Given::Lines(lines, columns) => {
            let lines = lines.with_gaps(py)?.0;
            job.run_sized(size(&lines).saturating_mul(passes), |runtime| {
                work(&pairs_of_lines(&lines, columns, tokenizer, runtime)?, runtime)
            })
        }
        Given::Sides([sources, targets]) => {
            let (sources, targets) = (sources.with_gaps(py)?.0, targets.with_gaps(py)?.0);
            if let [wanted, found] = [sources.len(), targets.len()]
                && wanted != found
            {
                let reason = format!("it has {found} texts, and the source has {wanted}");
                return Err(Error::option("target", reason)).or_raise();
            }
            let size = size(&sources).saturating_add(size(&targets));
            job.run_sized(size.saturating_mul(passes), |runtime| {
                let texts = Vec::from_iter(sources.into_iter().zip(targets).map(<[_; 2]>::from));
                work(&pairs_of_sides(&texts, tokenizer, runtime)?, runtime)
            })
        }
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
