//! Carries over what the input files say of their columns, as far as it is true of the output.
//!
//! Arrow, pandas, Spark and `datasets` each keep a schema of their own in a file's metadata. It can
//! decide what a value means, such as the unit of a duration, so files must agree on it.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Metadata, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, PARQUET_FIELD_ID_META_KEY, encode_arrow_schema};
use parquet::file::metadata::KeyValue;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::input::arrow::{Batch, Head, Storage, children_of};
use crate::records::RecordProblem;
use crate::{Error, Result};

const PANDAS: &str = "pandas";
const DATASETS: &str = "huggingface";
const SPARK: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The file that some rows are from.
#[derive(Clone)]
pub(super) struct Origin {
    head: Arc<Head>,
    categories: Vec<Option<ArrayRef>>,
}

impl Origin {
    pub(super) fn of(batch: &Batch) -> Self {
        let columns = 0..batch.head().schema.fields().len();
        let categories = columns.map(|column| batch.categories(column).cloned()).collect();
        Self { head: batch.head().clone(), categories }
    }
}

pub(super) struct Description {
    first: Origin,
    latest: Arc<Head>,
    /// The metadata that some files have otherwise.
    disputed: HashSet<String>,
    /// The columns that have other categories in some files.
    recoded: HashSet<usize>,
    /// The labels of all the files' rows, while they are one range.
    index: Option<RangeIndex>,
}

impl Description {
    pub(super) fn of(first: Origin) -> Self {
        let (latest, index) = (first.head.clone(), RangeIndex::of(&first.head.schema));
        Self { first, latest, index, disputed: HashSet::new(), recoded: HashSet::new() }
    }

    pub(super) fn add(&mut self, next: Origin) -> Result<()> {
        if Arc::ptr_eq(&self.latest, &next.head) {
            return Ok(());
        }
        self.latest = next.head.clone();
        let (own, other) = (&self.first.head.schema, &next.head.schema);
        let mut agrees = all_agree(own.fields(), other.fields())
            && features(own).zip(features(other)).is_none_or(|(own, other)| own == other);
        for (at, pair) in self.first.categories.iter_mut().zip(next.categories).enumerate() {
            let field = own.field(at);
            match pair {
                (Some(own), Some(other)) if **own == *other => continue,
                // Polars lists its categories in the metadata, which has been compared.
                (Some(_), Some(_)) if field.metadata().is_empty() => {
                    agrees &= field.dict_is_ordered() != Some(true);
                }
                // A file without rows has no categories to be compared with.
                (own @ None, other) => *own = other,
                _ => {}
            }
            self.recoded.insert(at);
        }
        let disputed =
            own.metadata.iter().filter(|&(key, own)| other.metadata.get(key) != Some(own));
        self.disputed.extend(disputed.map(|(key, _)| key.clone()));
        self.index = self.index.take().zip(RangeIndex::of(other)).and_then(|(own, next)| {
            (own.stop == next.start && own.step == next.step)
                .then_some(RangeIndex { stop: next.stop, ..own })
        });
        if agrees { Ok(()) } else { Err(self.other_columns()) }
    }

    /// The error for the latest file.
    pub(super) fn other_columns(&self) -> Error {
        let first = self.first.head.path.display().to_string();
        RecordProblem::OtherColumns(first).in_file(&self.latest.path)
    }

    pub(super) fn is_of_stream(&self) -> bool {
        matches!(self.first.head.storage, Storage::Arrow { is_stream: true })
    }

    /// For a file of these columns, whose rows are not yet known.
    pub(super) fn arrow_metadata(&self, fields: &[FieldRef]) -> Metadata {
        self.all_revised(&self.first.head.schema.metadata, fields, None)
    }

    /// For a file of these columns and so many rows.
    pub(super) fn parquet_metadata(
        &self,
        fields: &[FieldRef],
        rows: i64,
    ) -> Result<Vec<KeyValue>, ArrowError> {
        let head = &self.first.head;
        let complete =
            |own: &[FieldRef], metadata: &Metadata| {
                let all = own.iter().chain(&fields[own.len()..]).enumerate();
                let all = all.map(|(at, field)| {
                    if self.recoded.contains(&at) { widened(field) } else { field.clone() }
                });
                Schema::new_with_metadata(
                    Vec::from_iter(all),
                    self.all_revised(metadata, fields, Some(rows)),
                )
            };
        let Some(parquet) = head.parquet() else {
            let schema = complete(fields, &head.schema.metadata);
            let stored = (ARROW_SCHEMA_META_KEY.to_owned(), encode_arrow_schema(&schema));
            let pairs = schema.metadata.into_iter().chain([stored]);
            return Ok(pairs.map(|(key, value)| KeyValue::new(key, value)).collect());
        };
        let (mut pairs, is_same) = (Vec::new(), self.added(fields).is_empty());
        for KeyValue { key, value } in parquet.file.key_value_metadata().into_iter().flatten() {
            let value = match value {
                Some(stored) if key == ARROW_SCHEMA_META_KEY => match decoded(stored) {
                    Some(own) if own.fields().len() == head.schema.fields().len() => {
                        let new = complete(own.fields(), &own.metadata);
                        Some(if new == own { stored.clone() } else { encode_arrow_schema(&new) })
                    }
                    _ if is_same => Some(stored.clone()),
                    _ => {
                        let cause = "the input has a type beside which no column can be added";
                        return Err(ArrowError::SchemaError(cause.to_owned()));
                    }
                },
                Some(value) => match self.revised(key, value, fields, Some(rows)) {
                    None => continue,
                    revised => revised,
                },
                None => None,
            };
            pairs.push(KeyValue { key: key.clone(), value });
        }
        Ok(pairs)
    }

    fn added<'a>(&self, fields: &'a [FieldRef]) -> &'a [FieldRef] {
        &fields[self.first.head.schema.fields().len()..]
    }

    fn all_revised(&self, metadata: &Metadata, fields: &[FieldRef], rows: Option<i64>) -> Metadata {
        let revised = |(key, value): (&String, &String)| {
            Some((key.clone(), self.revised(key, value, fields, rows)?))
        };
        metadata.iter().filter_map(revised).collect()
    }

    /// What an entry of the first file's metadata becomes, unless it is left out.
    fn revised(
        &self,
        key: &str,
        value: &str,
        fields: &[FieldRef],
        rows: Option<i64>,
    ) -> Option<String> {
        if ![PANDAS, SPARK, DATASETS].contains(&key) {
            return (!self.disputed.contains(key)).then(|| value.to_owned());
        }
        let Ok(original @ Value::Object(_)) = serde_json::from_str(value) else {
            return Some(value.to_owned());
        };
        let mut new = original.clone();
        match (key, RangeIndex::of(&self.first.head.schema)) {
            (SPARK, _) => new.get_mut("fields")?.as_array_mut()?.extend(self.added(fields).iter().map(|field| {
                json!({"name": field.name(), "type": spark_type(field.data_type()), "nullable": true, "metadata": {}})
            })),
            (PANDAS, Some(index)) => match index.column_name(&self.first.head.schema) {
                Some(name) => {
                    new["index_columns"] = json!([name]);
                    new.get_mut("columns")?.as_array_mut()?.push(json!({
                        "name": name, "field_name": name,
                        "pandas_type": "int64", "numpy_type": "int64", "metadata": null,
                    }));
                }
                None => {
                    let whole = self.index.iter().filter(|index| rows.is_some() && index.len() == rows);
                    new["index_columns"] = json!(Vec::from_iter(whole));
                }
            },
            _ => {}
        }
        Some(if new == original { value.to_owned() } else { new.to_string() })
    }
}

/// The types that `datasets` gives the columns, such as the names that a label's numbers stand for.
fn features(schema: &Schema) -> Option<Value> {
    let all: Value = serde_json::from_str(schema.metadata.get(DATASETS)?).ok()?;
    all.pointer("/info/features").cloned()
}

fn decoded(stored: &str) -> Option<Schema> {
    arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(stored).ok()?).ok()
}

/// Whether values that are stored for the other fields mean the same under one's own.
fn all_agree(own: &[FieldRef], other: &[FieldRef]) -> bool {
    fn tags(field: &Field) -> impl Iterator<Item = (&String, &String)> {
        field.metadata().iter().filter(|(key, _)| *key != PARQUET_FIELD_ID_META_KEY)
    }
    let agree = |(own, other): (&FieldRef, &FieldRef)| {
        let is_tagged_alike = tags(own).eq(tags(other));
        is_tagged_alike
            && match (own.data_type(), other.data_type()) {
                (own, other) if own.is_temporal() || other.is_temporal() => own == other,
                (DataType::FixedSizeList(_, size), other) if !matches!(other, DataType::FixedSizeList(_, same) if same == size) => {
                    false
                }
                (own, other) => all_agree(&children_of(own), &children_of(other)),
            }
    };
    own.len() == other.len() && own.iter().zip(other).all(agree)
}

/// pandas chooses the narrowest codes for a file's categories, which may not do for several files'.
fn widened(field: &FieldRef) -> FieldRef {
    match field.data_type() {
        DataType::Dictionary(codes, values)
            if matches!(**codes, DataType::Int8 | DataType::Int16) =>
        {
            let wider = DataType::Dictionary(DataType::Int32.into(), values.clone());
            Arc::new(Field::clone(field).with_data_type(wider))
        }
        _ => field.clone(),
    }
}

fn spark_type(kind: &DataType) -> Value {
    match kind {
        DataType::Boolean => json!("boolean"),
        DataType::Int64 => json!("long"),
        DataType::Float64 => json!("double"),
        DataType::List(item) => {
            json!({"type": "array", "elementType": spark_type(item.data_type()), "containsNull": true})
        }
        _ => json!("string"),
    }
}

/// Labels of rows that pandas stores as a rule, which fails once rows are left out or added.
#[derive(Serialize, Deserialize)]
pub(super) struct RangeIndex {
    kind: String,
    name: Value,
    start: i64,
    stop: i64,
    step: i64,
}

impl RangeIndex {
    fn of(schema: &Schema) -> Option<Self> {
        #[derive(Deserialize)]
        struct Pandas {
            index_columns: (RangeIndex,),
        }
        Some(serde_json::from_str::<Pandas>(schema.metadata.get(PANDAS)?).ok()?.index_columns.0)
    }

    fn len(&self) -> Option<i64> {
        let span = self.stop.checked_sub(self.start)?.checked_sub(self.step.signum())?;
        span.checked_div(self.step)?.checked_add(1)
    }

    /// An index with a name is data, and becomes a column. One without only numbers the rows.
    fn column_name(&self, schema: &Schema) -> Option<&str> {
        self.name.as_str().filter(|name| schema.column_with_name(name).is_none())
    }

    /// That column, for some rows of a batch.
    pub(super) fn labels(batch: &Batch, rows: &[u64]) -> Option<(String, ArrayRef)> {
        let index = Self::of(&batch.head().schema)?;
        let name = index.column_name(&batch.head().schema)?.to_owned();
        let place = |row: &u64| (batch.first_row() - 1 + row) as i64;
        let label = |row| index.start.wrapping_add(index.step.wrapping_mul(place(row)));
        Some((name, Arc::new(Int64Array::from_iter_values(rows.iter().map(label)))))
    }
}
