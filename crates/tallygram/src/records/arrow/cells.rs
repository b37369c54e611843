//! Builds an added field's array from its cells.

use std::sync::Arc;

use arrow_array::builder::{Float64Builder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, new_empty_array};
use arrow_json::ReaderBuilder;
use arrow_schema::{ArrowError, DataType, FieldRef};

use crate::records::{Cell, Field, Kind};

pub(super) enum Cells {
    Counts(Int64Builder),
    Numbers(Float64Builder),
    Texts(StringBuilder),
    /// A value on each line.
    Json(Vec<u8>),
}

impl Cells {
    pub(super) fn new(kind: Kind) -> Self {
        match kind {
            Kind::Count => Self::Counts(Int64Builder::new()),
            Kind::Number => Self::Numbers(Float64Builder::new()),
            Kind::Text => Self::Texts(StringBuilder::new()),
            Kind::Flag | Kind::List(_) => Self::Json(Vec::new()),
        }
    }

    pub(super) fn push(&mut self, cell: Cell) {
        match self {
            Self::Counts(counts) => counts.append_option(cell.count()),
            Self::Numbers(numbers) => numbers.append_option(cell.number()),
            Self::Texts(texts) => texts.append_option(cell.text()),
            Self::Json(lines) => {
                cell.push_json(lines);
                lines.push(b'\n');
            }
        }
    }

    pub(super) fn finish(self, field: &Field) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Counts(mut counts) => Arc::new(counts.finish()),
            Self::Numbers(mut numbers) => Arc::new(numbers.finish()),
            Self::Texts(mut texts) => Arc::new(texts.finish()),
            Self::Json(lines) => {
                let rows = crate::input::count_lines(&lines).max(1) as usize;
                let reader = ReaderBuilder::new_with_field(field_of(field)).with_batch_size(rows);
                match reader.build(&lines[..])?.next() {
                    Some(batch) => batch?.column(0).clone(),
                    None => new_empty_array(&type_of(field.kind)),
                }
            }
        })
    }
}

pub(super) fn field_of(field: &Field) -> FieldRef {
    arrow_schema::Field::new(&field.name, type_of(field.kind), true).into()
}

fn type_of(kind: Kind) -> DataType {
    match kind {
        Kind::Count => DataType::Int64,
        Kind::Number => DataType::Float64,
        Kind::Text => DataType::Utf8,
        Kind::Flag => DataType::Boolean,
        Kind::List(&item) => DataType::new_list(type_of(item), true),
    }
}
