//! Reads Parquet's values as they are stored.
//!
//! Arrow's types cannot hold all of Parquet's: they would wrap an INT96 of the year 9999, and drop
//! an interval's months. So the reader is given the schema without its logical types, and each
//! value is a plain number or string of bytes. A copy then changes nothing.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, DataType};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ProjectionMask, parquet_to_arrow_schema};
use parquet::basic::{Compression, ConvertedType, LogicalType, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use positioned_io::Cursor;

use super::meaning::Meaning;
use super::{Choice, Head, OpenGroup, Storage};

/// The most rows that are decoded at once, however short they seem.
const MOST_ROWS: usize = 8192;

pub(crate) struct ParquetHead {
    /// The schema and the metadata, as the file has them.
    pub(crate) file: FileMetaData,
    /// The row groups, under the schema without logical types.
    plain: ArrowReaderMetadata,
}

pub(super) fn head(file: &Arc<File>, path: &Path) -> Result<Head, ArrowError> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&Shared(file.clone()))?;
    let file = metadata.file_metadata().clone();
    let (columns, groups) = (file.schema_descr_ptr(), metadata.into_builder().take_row_groups());
    // The Arrow schema that a writer stored may have types that only that writer knows.
    let schema = parquet_to_arrow_schema(&columns, file.key_value_metadata())
        .or_else(|_| parquet_to_arrow_schema(&columns, None))?;

    let plain = SchemaDescriptor::new(with_leaves(&columns.root_schema_ptr(), &plain_leaf)?);
    let plain = FileMetaData::new(file.version(), i64::MAX, None, None, plain.into(), None);
    // Views point into the pages, so that no string is copied.
    let options =
        ArrowReaderOptions::new().with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let plain = ArrowReaderMetadata::try_new(ParquetMetaData::new(plain, groups).into(), options)?;

    let mut head = Head::new(path, schema, Storage::Parquet(ParquetHead { file, plain }));
    for (meaning, column) in head.meanings.iter_mut().zip(columns.columns()) {
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Uuid), _) => *meaning = Meaning::Uuid,
            (_, ConvertedType::ENUM) => *meaning = Meaning::Text,
            _ => {}
        }
    }
    Ok(head)
}

/// The leaf without its logical type.
pub(crate) fn plain_leaf(leaf: &Type) -> Result<Type> {
    let (physical, length) = match *leaf {
        // Both are encoded as twelve bytes a value.
        Type::PrimitiveType { physical_type: Physical::INT96, .. } => {
            (Physical::FIXED_LEN_BYTE_ARRAY, 12)
        }
        Type::PrimitiveType { physical_type, type_length, .. } => (physical_type, type_length),
        Type::GroupType { .. } => unreachable!("a group is no leaf"),
    };
    let plain = Type::primitive_type_builder(leaf.name(), physical).with_length(length);
    plain.with_repetition(leaf.get_basic_info().repetition()).build()
}

/// The same nesting around other leaves.
pub(crate) fn with_leaves(node: &TypePtr, leaf: &dyn Fn(&Type) -> Result<Type>) -> Result<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**node else { return leaf(node).map(Arc::new) };
    let fields: Vec<_> =
        fields.iter().map(|field| with_leaves(field, leaf)).collect::<Result<_>>()?;
    // Hive's keys may be null. Arrow's may not, so such a map is taken as a list of pairs.
    let is_map =
        matches!(basic_info.converted_type(), ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
    let pairs = fields.first().filter(|pairs| is_map && fields.len() == 1 && pairs.is_group());
    if pairs.and_then(|pairs| pairs.get_fields().first()).is_some_and(|key| key.is_optional()) {
        let list = Type::group_type_builder(node.name()).with_logical_type(Some(LogicalType::List));
        return list
            .with_repetition(basic_info.repetition())
            .with_fields(fields)
            .build()
            .map(Arc::new);
    }
    Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}

impl ParquetHead {
    fn groups(&self) -> &[RowGroupMetaData] {
        self.plain.metadata().row_groups()
    }

    pub(super) fn group_rows(&self) -> Vec<u64> {
        self.groups().iter().map(|group| group.num_rows().max(0) as u64).collect()
    }

    /// How each leaf is compressed, unless there are no rows.
    pub(crate) fn codecs(&self) -> impl Iterator<Item = Compression> {
        self.groups().iter().take(1).flat_map(|group| group.columns()).map(|c| c.compression())
    }

    pub(super) fn open(&self, choice: &Choice, index: usize) -> Result<OpenGroup> {
        let group = self.groups().get(index);
        let rows = u64::try_from(group.map_or(0, RowGroupMetaData::num_rows))?;
        let chunks = group.map_or(&[][..], RowGroupMetaData::columns);
        let decoded_bytes = total(choice.leaves.iter().filter_map(|&leaf| chunks.get(leaf)), |c| {
            c.uncompressed_size().max(c.unencoded_byte_array_data_bytes().unwrap_or(0))
        });
        let batch_rows = choice.block_bytes() as u64 / (decoded_bytes / rows.max(1)).max(1);
        let file = Shared(choice.file.clone());
        let mut reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.plain.clone())
                .with_projection(ProjectionMask::leaves(
                    self.plain.parquet_schema(),
                    choice.leaves.clone(),
                ))
                .with_row_groups(group.map(|_| index).into_iter().collect())
                .with_batch_size((batch_rows as usize).clamp(1, MOST_ROWS))
                .build()?;

        let (rest, mut found) = (RecordBatch::new_empty(reader.schema()).into(), 0);
        let batches = std::iter::from_fn(move || {
            let batch = reader.next();
            found += batch.iter().flatten().map(|batch| batch.num_rows() as u64).sum::<u64>();
            if found > rows || (batch.is_none() && found < rows) {
                let cause = format!("a row group does not have the {rows} rows that it should");
                return Some(Err(ArrowError::ParquetError(cause)));
            }
            batch
        });
        let roots = choice.head.roots().iter().zip(choice.head.schema.fields());
        let categories = roots.filter(|_| choice.is_copied && rows > 0).map(|(root, field)| {
            let is_categorical = matches!(field.data_type(), DataType::Dictionary(..));
            let chunk = chunks.get(root.leaves.start).filter(|_| is_categorical && root.is_single);
            chunk.map_or(Ok(None), |chunk| dictionary_of(chunk, &choice.file))
        });
        let share =
            total(chunks.iter(), |chunk| chunk.compressed_size()) as f64 / rows.max(1) as f64;
        Ok(OpenGroup {
            batches: Box::new(batches),
            rest,
            categories: categories.collect::<Result<_>>()?,
            progress: Box::new(move |rows| (rows as f64 * share) as u64),
        })
    }
}

/// A sum of sizes, which in a damaged file may be anything.
fn total<'a>(
    chunks: impl Iterator<Item = &'a ColumnChunkMetaData>,
    size: fn(&ColumnChunkMetaData) -> i64,
) -> u64 {
    chunks.fold(0, |sum, chunk| sum.saturating_add(size(chunk).max(0) as u64))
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
    Ok(Some(Arc::new(BinaryArray::from_vec(values))))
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
