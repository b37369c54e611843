//! Reads Arrow's own formats: the file, which is also Feather's, and the stream.

use std::fs::File;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatchReader, StructArray};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Schema};
use positioned_io::{ReadAt, SizeCursor};

use super::{Categories, Head, OpenGroup, cast};

/// Its schema, and whether it is a stream.
pub(super) fn describe(file: &File) -> Result<(Schema, bool), ArrowError> {
    let mut start = [0; 6];
    file.read_at(0, &mut start)?;
    let refused = |cause: &str| Err(ArrowError::IpcError(cause.to_owned()));
    let is_stream = match &start {
        b"ARROW1" => false,
        [0xff, 0xff, 0xff, 0xff, ..] => true,
        [b'F', b'E', b'A', b'1', ..] => return refused("it is Feather 1. Save it as version 2"),
        _ => return refused("it does not begin as an Arrow file or stream does"),
    };
    Ok((Arc::unwrap_or_clone(reader(file, is_stream, None)?.schema()), is_stream))
}

pub(super) fn count_rows(file: &File, is_stream: bool) -> Result<i64, ArrowError> {
    reader(file, is_stream, Some(Vec::new()))?.map(|rows| Ok(rows?.num_rows() as i64)).sum()
}

/// Those that are ordered strings, in the form that Parquet's are read in.
pub(super) fn categories_of(rows: &StructArray) -> Result<Categories, ArrowError> {
    let ordered =
        rows.fields().iter().enumerate().filter(|it| it.1.dict_is_ordered() == Some(true));
    let values = ordered.map(|(at, _)| (at, rows.column(at).as_any_dictionary().values()));
    let strings = values.filter(|(_, values)| values.data_type().is_string() && !values.is_empty());
    let bytes = strings.map(|(at, values)| Ok((at, cast(values, &DataType::BinaryView)?)));
    bytes.collect::<Result<_, _>>().map(Arc::new)
}

pub(super) fn open(head: &Head) -> Result<OpenGroup, ArrowError> {
    let is_read = |&at: &usize| head.reads(std::slice::from_ref(head.schema.field(at).name()));
    let stored = head.schema.fields().len() - usize::from(head.index.is_some());
    let columns = Vec::from_iter((0..stored).filter(is_read));
    Ok(OpenGroup {
        fields: head.schema.project(&columns)?.fields,
        batches: reader(&head.file, head.is_stream, Some(columns))?,
        categories: Arc::default(),
        rows: (0, None),
        rest: None,
        unreported: head.file.metadata()?.len(),
    })
}

fn reader(
    file: &File,
    is_stream: bool,
    columns: Option<Vec<usize>>,
) -> Result<Box<dyn RecordBatchReader + Send>, ArrowError> {
    let file = SizeCursor::new(file.try_clone()?);
    Ok(match is_stream {
        true => Box::new(StreamReader::try_new_buffered(file, columns)?),
        false => Box::new(FileReader::try_new(file, columns)?),
    })
}
