//! Makes records of some rows of a Parquet or Arrow file.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields};

use super::values::{json_of, spelled};
use super::{Categories, Head, cast};
use crate::Result;
use crate::input::{Decoded, InputProblem, Request};

#[derive(Clone)]
pub(crate) struct Batch {
    pub(crate) head: Arc<Head>,
    pub(crate) rows: StructArray,
    pub(crate) categories: Categories,
    /// What the rows' values stand for.
    pub(super) fields: Fields,
    /// Its number in the file, from 1.
    pub(super) first_row: u64,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The column at the end of some names, which is null wherever a struct around it is.
    fn column(&self, names: &[String]) -> (FieldRef, ArrayRef, Option<NullBuffer>) {
        let mut field = Arc::new(Field::new_struct("", self.fields.clone(), false));
        let (mut array, mut nulls): (ArrayRef, _) = (Arc::new(self.rows.clone()), None);
        for name in names {
            let at = array.as_struct().fields().find(name).expect("it was asked for").0;
            (field, array) = (
                super::children_of(field.data_type()).remove(at),
                array.as_struct().column(at).clone(),
            );
            nulls = NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref());
        }
        (field, array, nulls)
    }

    /// Any column as text, whose UTF-8 is still to be checked. A nested value is JSON.
    fn texts(&self, names: &[String]) -> Result<BinaryViewArray, ArrowError> {
        let (field, array, nulls) = self.column(names);
        let texts = match array.data_type() {
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => array,
            kind if kind.is_string() => array,
            kind if kind.is_nested() => Arc::new(json_of(&field, &array)?),
            _ => cast(&spelled(&field, &array)?.1, &DataType::Utf8View)?,
        };
        let texts = cast(&texts, &DataType::BinaryView)?;
        Ok(match nulls.filter(|nulls| nulls.null_count() > texts.null_count()) {
            Some(nulls) => {
                let kept = texts.as_binary_view().iter().zip(&nulls);
                kept.map(|(text, is_there)| text.filter(|_| is_there)).collect()
            }
            None => texts.as_binary_view().clone(),
        })
    }

    /// Adds a record for each row.
    pub(crate) fn decode(&self, decoded: &mut Decoded, request: &Request) -> Result<()> {
        let head = &*self.head;
        if request.columns.is_some() {
            decoded.cells.names = head.wanted.iter().map(|names| names.join(".")).collect();
        }
        let json = |names: &[String]| {
            head.guarded(|| {
                let (field, array, _) = self.column(names);
                json_of(&field, &array)
            })
        };
        let columns: Vec<_> =
            head.guarded(|| head.wanted.iter().map(|it| self.texts(it)).collect())?;
        let objects = request.keeps.json.then(|| json(&[])).transpose()?;
        let (ids, mut cells) = (head.id.as_deref().map(json).transpose()?, Vec::new());
        for (row, line) in (0..self.len()).zip(self.first_row..) {
            cells.clear();
            let texts = columns.iter().map(|texts| texts.is_valid(row).then(|| texts.value(row)));
            cells.extend(
                texts.map_while(|text| text.map(simdutf8::basic::from_utf8).transpose().ok()),
            );
            if cells.len() < columns.len() {
                decoded.reject(InputProblem::NotUtf8.at(&head.path, line), request)?;
                continue;
            }
            let fields = objects.as_ref().map_or("", |objects| objects.value(row));
            match request.columns {
                Some(_) => {
                    decoded.push_cells(line, cells.iter().map(|it| it.unwrap_or("")), fields)
                }
                None => decoded.push(cells[0], fields),
            }
            decoded.name_last(ids.as_ref().map_or("", |ids| ids.value(row)));
        }
        Ok(())
    }
}
