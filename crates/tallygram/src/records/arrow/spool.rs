//! Keeps records in a scratch file as JSON Lines, until the types that hold them all are known.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_json::reader::{ReaderBuilder, ValueIter, infer_json_schema_from_iterator};
use arrow_schema::{ArrowError, Schema};
use serde_json::Value;

use super::{Body, cells, written};
use crate::input::arrow::GROUP_BYTES;
use crate::input::{Format, count_lines, write_strictly};
use crate::records::{Cell, Field, Kind};
use crate::{Error, Result, Runtime};

/// Each name becomes a column, with room for a value in every row.
const MOST_NAMES: usize = 4096;
const MOST_CELLS: usize = 4 << 20;

/// Appends an object with the fields that are added to it.
pub(super) fn push<'a, 'b>(
    own: &str,
    added: impl Iterator<Item = (&'a Field, Cell<'b>)>,
    lines: &mut Vec<u8>,
) {
    let mut strict = String::new();
    let own = if write_strictly(own, &mut strict) { &strict } else { own };
    lines.extend(own.trim_end().strip_suffix('}').unwrap_or(own).trim_end().as_bytes());
    for (field, cell) in added {
        lines.extend((lines.last() != Some(&b'{')).then_some(b','));
        Cell::Text(&field.name).push_json(lines);
        lines.push(b':');
        // As text, a number may be infinite.
        let text = cell.text().filter(|_| matches!(field.kind, Kind::Text | Kind::Number));
        text.as_deref().map_or(cell, Cell::Text).push_json(lines);
    }
    lines.extend(b"}\n");
}

pub(super) struct Spool(File);

impl Spool {
    pub(super) fn append(spool: &mut Option<Self>, lines: &[u8], runtime: &Runtime) -> Result<()> {
        let folder = runtime.scratch_dir();
        let failed = Error::io("use scratch space in", &folder);
        let Self(file) = match spool {
            Some(spool) => spool,
            none => none.insert(Self(tempfile::tempfile_in(&folder).map_err(&failed)?)),
        };
        file.write_all(lines).map_err(failed)
    }

    fn lines(&self) -> io::Result<BufReader<&File>> {
        (&self.0).rewind().map(|()| BufReader::new(&self.0))
    }

    /// Encodes the rows on all threads for the file of that name, and appends them in order.
    pub(super) fn replay(
        self,
        added: &[Field],
        format: Format,
        name: &Path,
        runtime: &Runtime,
        mut append: impl FnMut(Body) -> Result<()> + Send,
    ) -> Result<()> {
        let mut names = HashMap::new();
        let inferred = written(name, || {
            let rows = ValueIter::new(self.lines()?, None)
                .take_while(|_| runtime.check_interrupted().is_ok());
            infer_json_schema_from_iterator(rows.map(|row| {
                row.and_then(|mut row| keep_exact(&mut row, "", &mut names).map(|()| row))
            }))
        })?;
        let own =
            inferred.fields().iter().filter(|own| added.iter().all(|it| it.name != *own.name()));
        let schema = Arc::new(Schema::new(Vec::from_iter(
            own.cloned().chain(added.iter().map(cells::field_of)),
        )));

        let mut lines = written(name, || Ok(self.lines()?))?;
        let next = |_: &mut ()| {
            let mut piece = Vec::new();
            for _ in 0..MOST_CELLS / names.len().max(1) {
                if piece.len() > GROUP_BYTES
                    || written(name, || Ok(lines.read_until(b'\n', &mut piece)?))? == 0
                {
                    break;
                }
            }
            Ok(Some(piece).filter(|piece| !piece.is_empty()))
        };
        let work = |_: &mut (), piece: Vec<u8>, body: &mut Option<Body>| {
            let reader = ReaderBuilder::new(schema.clone()).with_coerce_primitive(true);
            *body = Some(written(name, || {
                let mut reader =
                    reader.with_batch_size(count_lines(&piece) as usize).build(&piece[..])?;
                let (schema, arrays, _) = reader.next().expect("a piece has rows")?.into_parts();
                Body::of(schema.fields().iter().cloned().zip(arrays).collect(), format, None)
            })?);
            Ok(())
        };
        runtime.pipeline(next, work, |body| body.take().map_or(Ok(()), &mut append)).map(drop)
    }
}

/// Whether the values of some name include fractions, and whole numbers that a float would round.
#[derive(Default)]
struct Numbers {
    has_fraction: bool,
    has_large: bool,
}

/// Changes a value so that the type which is inferred for it rounds nothing.
fn keep_exact(
    value: &mut Value,
    name: &str,
    names: &mut HashMap<String, Numbers>,
) -> Result<(), ArrowError> {
    let refused = |cause| Err(ArrowError::JsonError(cause));
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|it| keep_exact(it, name, names))?,
        Value::Object(members) => {
            for (name, member) in members {
                if !names.contains_key(name) {
                    names.insert(name.clone(), Numbers::default());
                }
                keep_exact(member, name, names)?;
            }
        }
        Value::Number(number) if let Some(seen) = names.get_mut(name) => {
            let size = number.as_f64().map_or(0.0, f64::abs);
            if size >= i64::MAX as f64 && !number.is_i64() {
                *value = Value::String(String::new());
                return Ok(());
            }
            seen.has_fraction |= number.is_f64();
            seen.has_large |= number.is_i64() && size >= (1_u64 << 53) as f64;
            if seen.has_fraction && seen.has_large {
                return refused(format!(
                    "{name:?} has both fractions and very large whole numbers"
                ));
            }
        }
        _ => {}
    }
    if names.len() > MOST_NAMES {
        refused(format!("they have over {MOST_NAMES} names"))
    } else {
        Ok(())
    }
}
