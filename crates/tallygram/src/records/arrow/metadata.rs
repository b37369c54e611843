//! Carries over what the input files say of their columns, as far as it is true of the output.
//!
//! Arrow, pandas, Spark and `datasets` each keep a schema of their own in a file's metadata. It can
//! decide what a value means, such as the unit of a duration, so files must agree on it.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_cast::base64::{BASE64_STANDARD, Engine};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Metadata, Schema};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, PARQUET_FIELD_ID_META_KEY, encode_arrow_schema};
use parquet::file::metadata::KeyValue;
use serde_json::{Value, json};

use super::first_difference;
use crate::input::arrow::{Batch, Head, PANDAS, children_of};
use crate::records::RecordProblem;
use crate::{Error, Result};

const DATASETS: &str = "huggingface";
const SPARK: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The files that have gone into one output.
pub(super) struct Inputs {
    pub(super) first: Batch,
    latest: Arc<Head>,
    /// The metadata that some have otherwise than the first.
    disputed: HashSet<String>,
}

impl Inputs {
    pub(super) fn of(first: Batch) -> Self {
        Self { latest: first.head.clone(), first, disputed: HashSet::new() }
    }

    pub(super) fn add(&mut self, next: Batch) -> Result<()> {
        if Arc::ptr_eq(&self.latest, &next.head) {
            return Ok(());
        }
        self.latest = next.head.clone();
        let (own, other) = (&self.first.head.schema, &next.head.schema);
        let disputed = own.metadata.iter().filter(|&(key, it)| other.metadata.get(key) != Some(it));
        self.disputed.extend(disputed.map(|(key, _)| key.clone()));
        // These include the names that a label's numbers stand for.
        let features = |schema: &Schema| {
            let all: Value = serde_json::from_str(schema.metadata.get(DATASETS)?).ok()?;
            all.pointer("/info/features").cloned()
        };
        let features = features(own).zip(features(other));
        let alike = |field: &FieldRef, its: &FieldRef| {
            let name = field.name();
            name == its.name()
                && agree(field, its)
                && features.as_ref().is_none_or(|(own, other)| own[name] == other[name])
        };
        // Polars lists its categories in a field's metadata, and may store only some of them.
        let reordered = self.first.categories.iter().filter(|&(&at, order)| {
            own.field(at).metadata().is_empty()
                && next.categories.get(&at).is_some_and(|it| it != order)
        });
        first_difference(own.fields(), other.fields(), alike)
            .or(reordered.map(|(&at, _)| at).min())
            .map_or(Ok(()), |at| Err(self.other_column(at)))
    }

    /// The error for the latest file, whose columns differ from the first's at that index.
    pub(super) fn other_column(&self, at: usize) -> Error {
        let (own, other) = (self.first.head.schema.fields(), self.latest.schema.fields());
        let new = other.get(at).filter(|field| own.find(field.name()).is_none());
        let name = new.or(own.get(at)).map_or("", |field| field.name());
        let first = format!("{} at {name:?}", self.first.head.path.display());
        RecordProblem::OtherColumns(first).in_file(&self.latest.path)
    }

    fn are_several(&self) -> bool {
        !Arc::ptr_eq(&self.latest, &self.first.head)
    }

    /// For an Arrow file of these columns, which says it before its rows are known.
    pub(super) fn for_arrow(&self, fields: &[FieldRef]) -> Metadata {
        self.revised(&self.first.head.schema.metadata, fields, None)
    }

    /// What the first file's metadata becomes in an output of these columns and so many rows.
    fn revised(&self, metadata: &Metadata, fields: &[FieldRef], rows: Option<i64>) -> Metadata {
        let head = &self.first.head;
        let mut revised = metadata.clone();
        revised.retain(|key, _| {
            !self.disputed.contains(key) || [PANDAS, SPARK, DATASETS].contains(&&**key)
        });
        let parsed = |key| serde_json::from_str::<Value>(metadata.get(key)?).ok();
        if let Some(mut spark) = parsed(SPARK)
            && let Some(Value::Array(own)) = spark.get_mut("fields")
        {
            own.extend(fields[head.schema.fields().len()..].iter().map(|field| {
                json!({"name": field.name(), "type": spark_type(field), "nullable": true, "metadata": {}})
            }));
            revised.insert(SPARK, spark.to_string());
        }
        // pandas may store the rows' labels as a range, which fails once any is left out or added.
        let is_whole = !self.are_several()
            && rows.is_some()
            && rows == head.parquet.as_ref().map(|it| it.file.num_rows());
        // The head's own account has the column that a named range has become.
        if let Some(pandas) = head.schema.metadata.get(PANDAS) {
            revised.insert(PANDAS, pandas.clone());
            if let Ok(mut pandas) = serde_json::from_str::<Value>(pandas)
                && !is_whole
                && pandas["index_columns"][0].is_object()
            {
                pandas["index_columns"] = json!([]);
                revised.insert(PANDAS, pandas.to_string());
            }
        }
        revised
    }
}

/// For a Parquet file of these columns and so many rows.
pub(super) fn for_parquet(
    inputs: Option<&Inputs>,
    fields: &[FieldRef],
    rows: i64,
) -> Result<Vec<KeyValue>, ArrowError> {
    let (mut pairs, mut stored) = (Metadata::default(), Some(Schema::new(fields)));
    if let Some(inputs) = inputs {
        let head = &inputs.first.head;
        pairs = head.schema.metadata.clone();
        stored = Some(Schema::new_with_metadata(fields, pairs.clone()));
        if let Some(footer) = &head.parquet {
            let own = footer.file.key_value_metadata().into_iter().flatten();
            pairs = own.map(|pair| (&pair.key, pair.value.clone().unwrap_or_default())).collect();
            stored = match pairs.get(ARROW_SCHEMA_META_KEY).map(|it| decoded(it)).transpose() {
                // One with a type that only its writer knows can only be copied as it is.
                Err(_) if fields.len() == head.schema.fields().len() => None,
                stored => stored?,
            };
        }
        pairs = inputs.revised(&pairs, fields, Some(rows));
        if let Some(Schema { fields: own, metadata }) = &mut stored {
            let all = own.iter().chain(&fields[own.len()..]);
            *own =
                all.map(|it| if inputs.are_several() { widened(it) } else { it.clone() }).collect();
            *metadata = inputs.revised(metadata, fields, Some(rows));
        }
    }
    pairs.extend(stored.map(|schema| (ARROW_SCHEMA_META_KEY, encode_arrow_schema(&schema))));
    Ok(pairs.into_iter().map(|(key, value)| KeyValue::new(key, value)).collect())
}

fn decoded(stored: &str) -> Result<Schema, ArrowError> {
    let bytes = BASE64_STANDARD.decode(stored).unwrap_or_default();
    arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)
}

/// Whether values that are stored for the other field mean the same under one's own.
fn agree(own: &FieldRef, other: &FieldRef) -> bool {
    fn tags(field: &Field) -> impl Iterator<Item = (&String, &String)> {
        field.metadata().iter().filter(|(key, _)| *key != PARQUET_FIELD_ID_META_KEY)
    }
    let is_exact =
        |kind: &DataType| kind.is_temporal() || matches!(kind, DataType::FixedSizeList(..));
    match (own.data_type(), other.data_type()) {
        _ if tags(own).ne(tags(other)) => false,
        (own, other) if is_exact(own) || is_exact(other) => own == other,
        (own, other) => first_difference(&children_of(own), &children_of(other), agree).is_none(),
    }
}

/// pandas chooses the narrowest codes for a file's categories, which may not do for several files'.
pub(super) fn widened(field: &FieldRef) -> FieldRef {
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

fn spark_type(field: &Field) -> Value {
    match field.data_type() {
        DataType::Boolean => json!("boolean"),
        DataType::Int64 => json!("long"),
        DataType::Float64 => json!("double"),
        DataType::List(item) => {
            json!({"type": "array", "elementType": spark_type(item), "containsNull": true})
        }
        _ => json!("string"),
    }
}
