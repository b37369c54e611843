//! Makes a column of the row labels that pandas stores only as a range in a file's metadata.

use std::sync::Arc;

use arrow_array::{Array, Int64Array, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};
use serde_json::{Value, json};

pub(crate) const PANDAS: &str = "pandas";

pub(super) struct RangeIndex {
    field: FieldRef,
    start: i64,
    step: i64,
}

impl RangeIndex {
    /// Makes the schema what pandas would have saved with `index=True`, if its range has a name.
    /// One without only numbers the rows, and one that does not fit the `rows` is out of date.
    pub(super) fn add_to(schema: &mut Schema, rows: impl FnOnce() -> Option<i64>) -> Option<Self> {
        let mut pandas: Value = serde_json::from_str(schema.metadata.get(PANDAS)?).ok()?;
        let range = &pandas["index_columns"][0];
        let name = match &range["name"] {
            Value::Null => return None,
            name => name.as_str().map_or_else(|| name.to_string(), str::to_owned),
        };
        let [start, stop, step] = ["start", "stop", "step"].map(|key| range[key].as_i64());
        let (start, step) = (start?, step?);
        let span = i128::from(stop?) - i128::from(start) + i128::from(step - step.signum());
        if span.checked_div(step.into())?.max(0) != rows()?.into() {
            return None;
        }
        let column = if schema.fields.find(&name).is_some() { "__index_level_0__" } else { &name };
        pandas["index_columns"] = json!([column]);
        pandas["columns"].as_array_mut()?.push(json!({
            "name": name, "field_name": column,
            "pandas_type": "int64", "numpy_type": "int64", "metadata": null,
        }));
        let index = Self { field: Field::new(column, DataType::Int64, true).into(), start, step };
        schema.metadata.insert(PANDAS, pandas.to_string());
        schema.fields = index.after(&schema.fields);
        Some(index)
    }

    pub(super) fn after(&self, fields: &Fields) -> Fields {
        fields.iter().chain([&self.field]).cloned().collect()
    }

    /// The rows with their labels, where so many of the file come `before` them.
    pub(super) fn label(&self, rows: &StructArray, before: u64) -> StructArray {
        let label = |row: u64| self.start.wrapping_add(self.step.wrapping_mul(row as i64));
        let labels = Int64Array::from_iter_values((before..before + rows.len() as u64).map(label));
        let columns = [rows.columns(), &[Arc::new(labels)]].concat();
        StructArray::new(self.after(rows.fields()), columns, None)
    }
}
