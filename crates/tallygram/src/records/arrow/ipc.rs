//! Writes an Arrow file or stream.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, new_empty_array};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ConvertedType, Type as Physical};

use super::{Columns, Description, Pages, ParquetFile};
use crate::input::{Batch, Compression};

/// The columns as an Arrow file holds them.
pub(super) fn typed(mut columns: Columns, batch: Option<&Batch>) -> Result<Columns, ArrowError> {
    if let Some(batch) = batch.filter(|batch| batch.head().parquet().is_some()) {
        let (fields, arrays) =
            (columns.fields.drain(..columns.own), columns.arrays.drain(..columns.own));
        let own = Columns { fields: fields.collect(), arrays: arrays.collect(), own: columns.own };
        columns.arrays.splice(..0, interpreted(own, batch)?);
        columns.fields.splice(..0, batch.head().schema.fields().iter().cloned());
        // Each batch has a dictionary of its own, and a file may have only one.
        columns.change(&|array| match array.as_any_dictionary_opt() {
            Some(coded) => arrow_select::take::take(coded.values(), coded.keys(), None),
            None => Ok(array.clone()),
        })?;
    }
    // Views would bring along the bytes of all the rows that were not chosen.
    columns.change(&|array| {
        Ok(match array.data_type() {
            DataType::Utf8View => Arc::new(array.as_string_view().gc()),
            DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
            _ => array.clone(),
        })
    })?;
    Ok(columns)
}

/// Gives Parquet's plain values their types, by having the library read them from a small file.
fn interpreted(own: Columns, batch: &Batch) -> Result<Vec<arrow_array::ArrayRef>, ArrowError> {
    let (rows, schema) = (own.len(), &batch.head().schema);
    let pages = Pages::of(own, Some(batch))?;
    let lost = pages.schema.columns().iter().find(|leaf| {
        leaf.physical_type() == Physical::INT96 || leaf.converted_type() == ConvertedType::INTERVAL
    });
    if let Some(leaf) = lost {
        let cause = format!("Arrow has no type for all the values of {}", leaf.path());
        return Err(ArrowError::IpcError(cause));
    }
    let mut bytes = Vec::new();
    let sink = &mut |more: &[u8]| {
        bytes.extend(more);
        Ok(())
    };
    let file = ParquetFile::start(pages, sink).and_then(|mut f| f.close_group(sink).map(|()| f));
    bytes.extend(file.expect("memory can be written to").footer(None)?);
    let options = ArrowReaderOptions::new().with_schema(schema.clone().into());
    let reader =
        ParquetRecordBatchReaderBuilder::try_new_with_options(Bytes::from(bytes), options)?;
    Ok(match reader.with_batch_size(rows.max(1)).build()?.next().transpose()? {
        Some(read) => read.columns().to_vec(),
        None => schema.fields().iter().map(|field| new_empty_array(field.data_type())).collect(),
    })
}

/// Its methods return the bytes that are ready for the file.
pub(super) struct ArrowFile {
    schema: SchemaRef,
    /// The lock is never taken. It lets threads share what holds a writer.
    writer: std::sync::Mutex<Writer>,
}

enum Writer {
    File(FileWriter<Vec<u8>>),
    Stream(StreamWriter<Vec<u8>>),
}

impl ArrowFile {
    /// It is a stream if its name says so, or if that could be either and the input is one.
    pub(super) fn new(
        columns: &Columns,
        description: Option<&Description>,
        name: &Path,
    ) -> Result<Self, ArrowError> {
        let metadata = description.map(|it| it.arrow_metadata(&columns.fields)).unwrap_or_default();
        let schema = Arc::new(Schema::new_with_metadata(columns.fields.clone(), metadata));
        let is_stream = match &*Compression::inner_extension(name) {
            "feather" | "ipc" => false,
            extension => {
                extension == "arrows" || description.is_some_and(Description::is_of_stream)
            }
        };
        let writer = match is_stream {
            true => Writer::Stream(StreamWriter::try_new(Vec::new(), &schema)?),
            false => Writer::File(FileWriter::try_new(Vec::new(), &schema)?),
        };
        Ok(Self { schema, writer: writer.into() })
    }

    pub(super) fn takes(&self, columns: &Columns) -> bool {
        **self.schema.fields() == *columns.fields
    }

    pub(super) fn append(&mut self, columns: Columns) -> Result<Vec<u8>, ArrowError> {
        if columns.len() == 0 {
            return Ok(Vec::new());
        }
        let batch = RecordBatch::try_new(self.schema.clone(), columns.arrays)?;
        Ok(std::mem::take(match self.writer.get_mut().expect("it is never locked") {
            Writer::File(file) => file.write(&batch).map(|()| file.get_mut()).map_err(explained)?,
            Writer::Stream(stream) => stream.write(&batch).map(|()| stream.get_mut())?,
        }))
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, ArrowError> {
        match self.writer.into_inner().expect("it is never locked") {
            Writer::File(file) => file.into_inner(),
            Writer::Stream(stream) => stream.into_inner(),
        }
    }
}

fn explained(error: ArrowError) -> ArrowError {
    let cause =
        "their categories differ, which .parquet and .arrows allow but an Arrow file does not";
    match error.to_string().contains("Dictionary replacement") {
        true => ArrowError::IpcError(cause.to_owned()),
        false => error,
    }
}
