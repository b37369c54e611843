//! Writes an Arrow file or stream.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, new_empty_array};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};

use super::{Appended, Columns, Inputs, batch_of, first_difference};
use crate::input::Compression;
use crate::input::arrow::{Batch, cast, with_leaves};

/// The columns as an Arrow file holds them.
pub(super) fn typed(
    mut columns: Columns,
    batch: Option<&Batch>,
) -> Result<RecordBatch, ArrowError> {
    let from_parquet = batch.iter().filter(|batch| batch.head.parquet.is_some());
    for (column, meant) in
        columns.iter_mut().zip(from_parquet.flat_map(|it| it.head.schema.fields()))
    {
        let (field, _) = with_leaves(meant, &new_empty_array(meant.data_type()), &mut uncoded)?;
        let lost = |_| {
            ArrowError::CastError(format!("Arrow cannot hold the values of {:?}", field.name()))
        };
        *column = (field.clone(), cast(&column.1, field.data_type()).map_err(lost)?);
    }
    // Views would bring along the bytes of all the rows that were not chosen.
    let mut compact = |_: &mut Field, array: &ArrayRef| match array.data_type() {
        DataType::Utf8View => Ok(Arc::new(array.as_string_view().gc()) as ArrayRef),
        DataType::BinaryView => Ok(Arc::new(array.as_binary_view().gc()) as ArrayRef),
        _ => Ok(array.clone()),
    };
    batch_of(
        columns
            .iter()
            .map(|(it, array)| with_leaves(it, array, &mut compact))
            .collect::<Result<_, _>>()?,
    )
}

/// Each row group has a dictionary of its own, and an Arrow file may have only one.
fn uncoded(field: &mut Field, array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let DataType::Dictionary(_, values) = array.data_type() else { return Ok(array.clone()) };
    // Polars lists the categories there.
    field.metadata_mut().clear();
    Ok(new_empty_array(values))
}

/// It is a stream if its name says so, or if that could be either and the input is one.
pub(super) fn is_stream(name: &Path, inputs: Option<&Inputs>) -> bool {
    match &*Compression::inner_extension(name) {
        "feather" | "ipc" => false,
        extension => extension == "arrows" || inputs.is_some_and(|it| it.first.head.is_stream),
    }
}

/// Its methods return the bytes that are ready for the file.
pub(super) struct ArrowFile(Writer, SchemaRef);

enum Writer {
    File(FileWriter<Vec<u8>>),
    Stream(StreamWriter<Vec<u8>>),
}

impl ArrowFile {
    fn new(schema: &Schema, inputs: Option<&Inputs>, name: &Path) -> Result<Self, ArrowError> {
        let metadata = inputs.map(|inputs| inputs.for_arrow(schema.fields()));
        let schema = Arc::new(schema.clone().with_metadata(metadata.unwrap_or_default()));
        let writer = match is_stream(name, inputs) {
            true => Writer::Stream(StreamWriter::try_new(Vec::new(), &schema)?),
            false => Writer::File(FileWriter::try_new(Vec::new(), &schema)?),
        };
        Ok(Self(writer, schema))
    }

    /// Opens the file if need be.
    pub(super) fn append(
        file: &mut Option<Self>,
        rows: RecordBatch,
        inputs: Option<&Inputs>,
        name: &Path,
    ) -> Result<Appended, ArrowError> {
        let Self(writer, schema) = match file {
            Some(file) => file,
            none => none.insert(Self::new(&rows.schema(), inputs, name)?),
        };
        if let Some(at) = first_difference(schema.fields(), rows.schema().fields(), PartialEq::eq) {
            return Ok(Err(at));
        }
        Ok(Ok(std::mem::take(match writer {
            _ if rows.num_rows() == 0 => return Ok(Ok(Vec::new())),
            Writer::File(file) => file.write(&rows).map(|()| file.get_mut())?,
            Writer::Stream(stream) => stream.write(&rows).map(|()| stream.get_mut())?,
        })))
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, ArrowError> {
        match self.0 {
            Writer::File(file) => file.into_inner(),
            Writer::Stream(stream) => stream.into_inner(),
        }
    }
}
