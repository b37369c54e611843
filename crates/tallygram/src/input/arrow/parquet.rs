//! Reads a Parquet file's row groups.
//!
//! Three types are read as plain bytes. Strings are, so that one that is not UTF-8 spoils only its
//! row. INT96 and intervals are, because Arrow would wrap the year 9999 and drop the months.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, new_empty_array};
use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{ArrowError, DataType, Field, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use positioned_io::Cursor;

use super::{Head, MOST_ROWS, OpenGroup, values};

/// The values of each ordered categorical column, in their order, by the column's index.
pub(crate) type Categories = Arc<HashMap<usize, ArrayRef>>;

pub(crate) struct Footer {
    /// The schema and the metadata, as the file has them.
    pub(crate) file: FileMetaData,
    plain: ArrowReaderMetadata,
    /// For each row group, and for the end.
    pub(super) rows_before: Vec<u64>,
}

impl Footer {
    pub(super) fn read(file: &Arc<File>) -> Result<(Schema, Self), ArrowError> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&Shared(file.clone()))?;
        let file = metadata.file_metadata().clone();
        let (columns, groups) =
            (file.schema_descr_ptr(), metadata.into_builder().take_row_groups());
        let mut rows_before = vec![0_u64; groups.len().max(1) + 1];
        for (at, group) in groups.iter().enumerate() {
            rows_before[at + 1] = rows_before[at].saturating_add(group.num_rows().max(0) as u64);
        }
        let plain = SchemaDescriptor::new(with_leaves(&columns.root_schema_ptr(), &plain_leaf)?);
        let plain = FileMetaData::new(file.version(), i64::MAX, None, None, plain.into(), None);
        // Views point into the pages, so that no string is copied.
        let views =
            ArrowReaderOptions::new().with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
        let plain =
            ArrowReaderMetadata::try_new(ParquetMetaData::new(plain, groups).into(), views)?;
        Ok((schema_of(&file)?, Self { file, plain, rows_before }))
    }

    pub(crate) fn groups(&self) -> &[RowGroupMetaData] {
        self.plain.metadata().row_groups()
    }

    /// A file without any is read as if it had an empty one.
    pub(super) fn group_count(&self) -> usize {
        self.rows_before.len() - 1
    }

    pub(super) fn open(&self, head: &Head, index: usize) -> Result<OpenGroup> {
        let (group, columns) = (self.groups().get(index), self.plain.parquet_schema());
        let chunks = group.map_or(&[][..], RowGroupMetaData::columns);
        let is_read = |leaf: usize| head.reads(columns.column(leaf).path().parts());
        let leaves = Vec::from_iter((0..columns.num_columns()).filter(|&leaf| is_read(leaf)));
        let (mut bytes, mut categories) = (1, HashMap::new());
        for (leaf, chunk) in chunks.iter().enumerate().filter(|&(leaf, _)| is_read(leaf)) {
            bytes +=
                chunk.uncompressed_size().max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0));
            let column = columns.get_column_root_idx(leaf);
            if head.schema.field(column).dict_is_ordered() == Some(true) {
                categories.extend(dictionary_of(chunk, &head.file)?.map(|values| (column, values)));
            }
        }
        let (start, end) = (self.rows_before[index], self.rows_before[index + 1]);
        let batch_rows = (end - start) as f64 * head.block_bytes as f64 / bytes as f64;
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(
            Shared(head.file.clone()),
            self.plain.clone(),
        )
        .with_projection(ProjectionMask::leaves(columns, leaves))
        .with_row_groups(group.map(|_| index).into_iter().collect())
        .with_batch_size((batch_rows as usize).clamp(1, MOST_ROWS));
        Ok(OpenGroup {
            batches: Box::new(batches.build()?),
            fields: head
                .schema
                .fields
                .filter_leaves(|leaf, _| leaf < columns.num_columns() && is_read(leaf)),
            categories: categories.into(),
            rows: (start, Some(end)),
            rest: None,
            unreported: group.map_or(0, |group| group.compressed_size() as u64),
        })
    }
}

/// The types that Arrow's readers give the columns, which here know of UUIDs and enums too.
fn schema_of(file: &FileMetaData) -> Result<Schema, ArrowError> {
    // The Arrow schema that a writer stored may have types that only that writer knows.
    let schema = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata())
        .or_else(|_| parquet_to_arrow_schema(file.schema_descr(), None))?;
    let mut leaves = file.schema_descr().columns().iter();
    let mut complete = |field: &mut Field, array: &ArrayRef| {
        match leaves.next().map(|leaf| (leaf.logical_type_ref(), leaf.converted_type())) {
            Some((Some(LogicalType::Uuid), _)) => {
                _ = field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY, values::UUID)
            }
            Some((_, ConvertedType::ENUM)) => return Ok(new_empty_array(&DataType::Utf8)),
            _ => {}
        }
        Ok(array.clone())
    };
    let fields = schema.fields().iter().map(|field| {
        values::with_leaves(field, &new_empty_array(field.data_type()), &mut complete)
            .map(|it| it.0)
    });
    Ok(Schema::new_with_metadata(fields.collect::<Result<Vec<_>, _>>()?, schema.metadata.clone()))
}

/// The leaf as it is read. An INT96 is encoded just as twelve bytes are.
pub(crate) fn plain_leaf(leaf: &Type) -> Result<Type> {
    let info = leaf.get_basic_info();
    let plain = match (leaf.get_physical_type(), info.converted_type()) {
        (Physical::INT96, _) | (_, ConvertedType::INTERVAL) => {
            Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY)
                .with_length(12)
        }
        (Physical::BYTE_ARRAY, kind) if kind != ConvertedType::DECIMAL => {
            Type::primitive_type_builder(leaf.name(), Physical::BYTE_ARRAY)
        }
        _ => return Ok(leaf.clone()),
    };
    plain.with_repetition(info.repetition()).build()
}

/// The same nesting around other leaves.
pub(crate) fn with_leaves(node: &TypePtr, leaf: &dyn Fn(&Type) -> Result<Type>) -> Result<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**node else { return leaf(node).map(Arc::new) };
    let fields = fields.iter().map(|field| with_leaves(field, leaf)).collect::<Result<_>>()?;
    Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}

/// The strings of a column's dictionary page, if it has one.
fn dictionary_of(chunk: &ColumnChunkMetaData, file: &Arc<File>) -> Result<Option<ArrayRef>> {
    let mut pages = SerializedPageReader::new(Shared(file.clone()).into(), chunk, 0, None)?;
    let page = pages.get_next_page()?.filter(|_| chunk.column_type() == Physical::BYTE_ARRAY);
    let Some(Page::DictionaryPage { buf, .. }) = page else { return Ok(None) };
    let mut rest = &buf[..];
    let values = Vec::from_iter(std::iter::from_fn(|| {
        let length = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
        rest.split_off(..length as usize)
    }));
    Ok(Some(Arc::new(BinaryViewArray::from(values))))
}

/// A file that many threads read, each at a place of its own.
struct Shared(Arc<File>);

impl Length for Shared {
    fn len(&self) -> u64 {
        Length::len(&*self.0)
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Cursor<File>>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(1024, Cursor::new_pos(self.0.try_clone()?, start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::General("the file is cut short".to_owned()));
        }
        let mut bytes = vec![0; length];
        Cursor::new_pos(&*self.0, start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
