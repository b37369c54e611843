//! Rows as Arrow's arrays, on their way to either format.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{ArrowError, Field, FieldRef};

use crate::input::arrow::children_of;

/// Named arrays of one length, of which the first so many are the input's own.
#[derive(Clone, Default)]
pub(super) struct Columns {
    pub(super) fields: Vec<FieldRef>,
    pub(super) arrays: Vec<ArrayRef>,
    pub(super) own: usize,
}

impl Columns {
    pub(super) fn push(&mut self, name: &str, array: ArrayRef) {
        self.fields.push(Field::new(name, array.data_type().clone(), true).into());
        self.arrays.push(array);
    }

    pub(super) fn len(&self) -> usize {
        self.arrays.first().map_or(0, |array| array.len())
    }

    /// Changes the leaves of the input's own columns.
    pub(super) fn change(
        &mut self,
        leaf: &dyn Fn(&ArrayRef) -> Result<ArrayRef, ArrowError>,
    ) -> Result<(), ArrowError> {
        for (field, array) in self.fields.iter_mut().zip(&mut self.arrays).take(self.own) {
            (*field, *array) = with_leaves_changed(field, array, leaf)?;
        }
        Ok(())
    }
}

/// The array with each of its leaves changed. A dictionary is a leaf.
fn with_leaves_changed(
    field: &FieldRef,
    array: &ArrayRef,
    change: &dyn Fn(&ArrayRef) -> Result<ArrayRef, ArrowError>,
) -> Result<(FieldRef, ArrayRef), ArrowError> {
    use arrow_schema::DataType::*;
    let changed = match array.data_type() {
        kind @ (List(_) | LargeList(_) | FixedSizeList(..) | Map(..) | Struct(_)) => {
            let (data, mut fields, mut children) = (array.to_data(), Vec::new(), Vec::new());
            for (field, child) in children_of(kind).iter().zip(data.child_data()) {
                let (field, child) =
                    with_leaves_changed(field, &make_array(child.clone()), change)?;
                fields.push(field);
                children.push(child.to_data());
            }
            let kind = match *kind {
                List(_) => List(fields.remove(0)),
                LargeList(_) => LargeList(fields.remove(0)),
                FixedSizeList(_, size) => FixedSizeList(fields.remove(0), size),
                Map(_, is_sorted) => Map(fields.remove(0), is_sorted),
                _ => Struct(fields.into()),
            };
            make_array(data.into_builder().data_type(kind).child_data(children).build()?)
        }
        _ => change(array)?,
    };
    let mut field = Arc::unwrap_or_clone(field.clone());
    if matches!(field.data_type(), Dictionary(..)) && field.data_type() != changed.data_type() {
        // Polars lists the categories there.
        field.metadata_mut().clear();
    }
    Ok((field.with_data_type(changed.data_type().clone()).into(), changed))
}
