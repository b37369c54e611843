//! Turns JSON objects into columns, of the types that hold all their values.

use std::io::{BufRead, BufReader, Seek};
use std::path::Path;
use std::sync::Arc;

use arrow_json::ReaderBuilder;
use arrow_schema::{ArrowError, DataType, FieldRef, Schema};

use super::{Body, cells, written};
use crate::input::arrow::GROUP_BYTES;
use crate::input::{Format, count_lines, write_strictly};
use crate::records::converted::{Census, Sort, Spool};
use crate::records::{Cell, Field, Kind};
use crate::{Result, Runtime};

/// Each has room for a value in every row.
pub(super) const MOST_COLUMNS: usize = 4096;
pub(super) const MOST_DEPTH: usize = 128;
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

/// Encodes the rows on all threads for the file of that name, and appends them in order.
pub(super) fn replay(
    Spool { mut census, file }: Spool,
    added: &[Field],
    format: Format,
    name: &Path,
    runtime: &Runtime,
    mut append: impl FnMut(Body) -> Result<()> + Send,
) -> Result<()> {
    let Some(mut file) = file else { return Ok(()) };
    let most_rows = MOST_CELLS / census.width();
    added.iter().for_each(|field| _ = census.members.shift_remove(field.name.as_bytes()));
    let mut fields = written(name, || fields_of(&census, ""))?;
    fields.extend(added.iter().map(cells::field_of));
    let schema = Arc::new(Schema::new(fields));

    written(name, || Ok(file.rewind()?))?;
    let mut lines = BufReader::new(file);
    let next = |_: &mut ()| {
        let mut piece = Vec::new();
        for _ in 0..most_rows {
            if piece.len() > GROUP_BYTES
                || written(name, || Ok(lines.read_until(b'\n', &mut piece)?))? == 0
            {
                break;
            }
        }
        Ok(Some(piece).filter(|piece| !piece.is_empty()))
    };
    let work = |_: &mut (), piece: Vec<u8>, body: &mut Option<Body>| {
        // The only conflict that the census leaves is an empty object in a column of nulls.
        let reader = ReaderBuilder::new(schema.clone())
            .with_coerce_primitive(true)
            .with_ignore_type_conflicts(true);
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

/// The members of the objects at a place, whose path ends in a dot unless it is empty.
fn fields_of(census: &Census, path: &str) -> Result<Vec<FieldRef>, ArrowError> {
    let field = |(name, member): (&Vec<u8>, _)| {
        let name = String::from_utf8_lossy(name);
        let kind = type_of(member, &format!("{path}{name}"))?;
        Ok(arrow_schema::Field::new(name, kind, true).into())
    };
    census.members.iter().map(field).collect()
}

fn type_of(census: &Census, path: &str) -> Result<DataType, ArrowError> {
    let refused = |cause| Err(ArrowError::JsonError(format!("the field {path:?} {cause}")));
    let has = |sort| census.has(sort);
    let has_number = has(Sort::Whole) || has(Sort::Large) || has(Sort::Fraction);
    let has_plain = has_number || has(Sort::Flag) || has(Sort::Text);
    Ok(match &census.items {
        _ if has(Sort::Unseen) => return refused("is nested too deeply"),
        _ if has(Sort::Object) && (has_plain || has(Sort::Array)) => {
            return refused("has both objects and other values");
        }
        Some(_) if has_plain => return refused("has both arrays and other values"),
        Some(items) => DataType::new_list(type_of(items, path)?, true),
        // Parquet has no struct without members, and `datasets` reads no map.
        None if has(Sort::Object) && census.members.is_empty() => DataType::Null,
        None if has(Sort::Object) => {
            DataType::Struct(fields_of(census, &format!("{path}."))?.into())
        }
        None if has(Sort::Text) || has(Sort::Flag) && has_number => DataType::Utf8,
        None if has(Sort::Fraction) && has(Sort::Large) => {
            return refused("has both fractions and very large whole numbers");
        }
        None if has(Sort::Fraction) => DataType::Float64,
        None if has_number => DataType::Int64,
        None if has(Sort::Flag) => DataType::Boolean,
        None => DataType::Null,
    })
}
