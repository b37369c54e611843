//! Gives each categorical column one dictionary for all its rows, as an Arrow file needs.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields};
use arrow_select::{concat::concat, take::take};

use super::metadata::widened;
use super::{batch_of, first_difference};
use crate::input::arrow::{cast, with_leaves};

type Result<T> = std::result::Result<T, ArrowError>;

/// Rows that wait in a scratch file until all their categories are known.
pub(super) struct Waiting {
    /// In place of a category, it has its position in the column's dictionaries laid end to end.
    spool: StreamWriter<BufWriter<File>>,
    fields: Fields,
    columns: Vec<Dictionaries>,
}

#[derive(Default)]
struct Dictionaries {
    all: Vec<ArrayRef>,
    before_last: usize,
}

pub(super) fn are_in(rows: &RecordBatch) -> bool {
    let is_coded = |field: &&Field| matches!(field.data_type(), DataType::Dictionary(..));
    rows.schema().flattened_fields().iter().any(is_coded)
}

impl Waiting {
    /// Starts the file if need be. Gives the index of a column that earlier rows have otherwise.
    pub(super) fn push(
        waiting: &mut Option<Self>,
        rows: &RecordBatch,
        scratch: &Path,
    ) -> Result<std::result::Result<(), usize>> {
        let fields = rows.schema().fields().clone();
        let own = match waiting {
            Some(own) => own,
            none => {
                let (file, mut columns) = (tempfile::tempfile_in(scratch)?, Vec::new());
                let schema = positions(&mut columns, rows)?.schema();
                let spool = StreamWriter::try_new_buffered(file, &schema)?;
                none.insert(Self { spool, fields: fields.clone(), columns })
            }
        };
        let alike = |own: &FieldRef, other: &FieldRef| widened(own) == widened(other);
        match first_difference(&own.fields, &fields, alike) {
            Some(at) => Ok(Err(at)),
            None => own.spool.write(&positions(&mut own.columns, rows)?).map(Ok),
        }
    }

    /// The rows again, whose codes are widened if they have to be.
    pub(super) fn finish(self) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let mut file = self.spool.into_inner()?.into_inner().map_err(|it| it.into_error())?;
        file.rewind()?;
        let mut merged = Vec::new();
        Ok(StreamReader::try_new_buffered(file, None)?.map(move |rows| {
            with_categories(&self.fields, &rows?, |at, kind, positions| {
                if at == merged.len() {
                    merged.push(self.columns[at].merged(kind)?);
                }
                take(&merged[at], positions, None)
            })
        }))
    }
}

impl Dictionaries {
    /// The category at each position.
    fn merged(&self, kind: &DataType) -> Result<ArrayRef> {
        let all: ArrayRef = match &self.all[..] {
            // This keeps a dictionary of any type as it is.
            [only] => {
                let each = Int64Array::from_iter_values(0..only.len() as i64);
                Arc::new(DictionaryArray::new(each, only.clone()))
            }
            all => concat(&Vec::from_iter(all.iter().map(|values| &**values)))?,
        };
        let wide =
            DataType::Dictionary(DataType::Int32.into(), self.all[0].data_type().clone().into());
        cast(&all, kind).or_else(|_| cast(&all, &wide))
    }
}

fn positions(columns: &mut Vec<Dictionaries>, rows: &RecordBatch) -> Result<RecordBatch> {
    with_categories(rows.schema().fields(), rows, |at, _, array| {
        columns.resize_with(columns.len().max(at + 1), Dictionaries::default);
        let (Dictionaries { all, before_last }, array) =
            (&mut columns[at], array.as_any_dictionary());
        let values = array.values();
        if !all.last().is_some_and(|it| it.to_data().ptr_eq(&values.to_data()) || it == values) {
            *before_last += all.last().map_or(0, |last| last.len());
            all.push(values.clone());
        }
        let codes = cast(array.keys(), &DataType::Int64)?;
        let moved = |code: i64| code.wrapping_add(*before_last as i64);
        Ok(Arc::new(codes.as_primitive::<Int64Type>().unary::<_, Int64Type>(moved)))
    })
}

/// Changes each array that the fields call categorical. `change` also gets its number and type.
fn with_categories(
    fields: &Fields,
    rows: &RecordBatch,
    mut change: impl FnMut(usize, &DataType, &ArrayRef) -> Result<ArrayRef>,
) -> Result<RecordBatch> {
    let mut count = 0;
    let mut leaf = |field: &mut Field, array: &ArrayRef| {
        let kind @ DataType::Dictionary(..) = field.data_type() else { return Ok(array.clone()) };
        count += 1;
        change(count - 1, kind, array)
    };
    let columns = fields.iter().zip(rows.columns());
    batch_of(columns.map(|(it, array)| with_leaves(it, array, &mut leaf)).collect::<Result<_>>()?)
}
