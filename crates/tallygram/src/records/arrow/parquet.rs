//! Encodes some rows as a Parquet row group, and joins such groups into a file.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use super::{Appended, Columns, Inputs, batch_of, first_difference, metadata};
use crate::input::arrow::parquet::{plain_leaf, with_leaves};
use crate::input::arrow::{self, Batch};

/// How many rows a page of ordered categories has. The writer looks after each 1,024.
const CATEGORY_PAGE_ROWS: usize = 2048;

pub(super) struct Group {
    pub(super) rows: usize,
    schema: TypePtr,
    fields: Vec<FieldRef>,
    chunks: Vec<(Bytes, ColumnCloseResult)>,
}

impl Group {
    /// A Parquet `batch` gives the first columns their types and their codecs.
    pub(super) fn of(mut columns: Columns, batch: Option<&Batch>) -> Result<Self, ArrowError> {
        let footer = batch.and_then(|batch| batch.head.parquet.as_ref());
        for (field, array) in columns.iter_mut().filter(|_| footer.is_none()) {
            (*field, *array) = arrow::with_leaves(field, array, &mut |_, array| portable(array))?;
        }
        let fields = Vec::from_iter(columns.iter().map(|(field, _)| field.clone()));
        let converter = ArrowSchemaConverter::new().with_coerce_types(true).schema_root("schema");
        let converted = converter.convert(&Schema::new(fields.clone()))?;
        let own = footer
            .map_or(converted.root_schema_ptr(), |it| it.file.schema_descr().root_schema_ptr());
        let levels = |leaf: &ColumnDescPtr| (leaf.max_def_level(), leaf.max_rep_level());
        // Hive's maps say that their keys may be null, which Arrow's may not.
        let stored = SchemaDescriptor::new(own.clone());
        let pairs = stored.columns().iter().zip(converted.columns());
        let keys = Vec::from_iter(pairs.filter(|(own, new)| levels(own) != levels(new)));
        let own = with_leaves(&own, &|leaf| match keys
            .iter()
            .any(|(key, _)| std::ptr::eq(key.self_type(), leaf))
        {
            true => with_least_length(&required(leaf)?),
            false => with_least_length(leaf),
        })?;
        let types =
            [own.get_fields(), &converted.root_schema().get_fields()[own.get_fields().len()..]]
                .concat();
        let schema =
            Arc::new(Type::group_type_builder(own.name()).with_fields(types.clone()).build()?);

        let leaves = SchemaDescriptor::new(schema.clone());
        if leaves.columns().iter().map(levels).ne(converted.columns().iter().map(levels)) {
            return Err(ArrowError::SchemaError("the input's nesting is not standard".to_owned()));
        }

        let (rows, mut chunks) = (columns.first().map_or(0, |(_, array)| array.len()), Vec::new());
        let originals =
            footer.and_then(|it| it.groups().first()).map_or(&[][..], |it| it.columns());
        for (at, (column, kind)) in columns.into_iter().zip(types).enumerate().filter(|_| rows > 0)
        {
            let original = originals.get(chunks.len()).or(originals.last());
            let codec = original.map_or(Compression::SNAPPY, |chunk| chunk.compression());
            let categories = batch.and_then(|batch| batch.categories.get(&at));
            chunks.extend(encode(column, kind, codec, categories.filter(|it| !it.is_empty()))?);
        }
        Ok(Self { rows, schema, fields, chunks })
    }
}

/// In a type that other readers of Parquet know. They would take seconds for plain numbers.
fn portable(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let kind = match array.data_type().clone() {
        DataType::Timestamp(TimeUnit::Second, zone) => {
            DataType::Timestamp(TimeUnit::Millisecond, zone)
        }
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Utf8View => DataType::LargeUtf8,
        DataType::BinaryView => DataType::LargeBinary,
        DataType::Dictionary(codes, values) if *values == DataType::Utf8View => {
            DataType::Dictionary(codes, DataType::LargeUtf8.into())
        }
        _ => return Ok(array.clone()),
    };
    arrow::cast(array, &kind)
}

fn required(leaf: &Type) -> Result<Type> {
    let info = leaf.get_basic_info();
    Type::primitive_type_builder(leaf.name(), leaf.get_physical_type())
        .with_repetition(Repetition::REQUIRED)
        .with_converted_type(info.converted_type())
        .with_logical_type(info.logical_type_ref().cloned())
        .build()
}

/// The library writes a decimal that is stored as bytes in as few of them as hold its digits.
fn with_least_length(leaf: &Type) -> Result<Type> {
    let mut leaf = leaf.clone();
    let is_decimal = leaf.get_basic_info().converted_type() == ConvertedType::DECIMAL;
    if let Type::PrimitiveType { physical_type, type_length, precision, .. } = &mut leaf
        && is_decimal
        && matches!(physical_type, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY)
    {
        *physical_type = Physical::FIXED_LEN_BYTE_ARRAY;
        *type_length = ((f64::from(*precision) * 10_f64.log2() + 1.0) / 8.0).ceil() as i32;
    }
    Ok(leaf)
}

/// One column's chunks, which are cut from a small file that holds it alone.
///
/// A dictionary lists values as they first come, and readers take that for the order of
/// `categories`. So those are written first, in pages of their own that are then left out.
fn encode(
    (field, array): (FieldRef, ArrayRef),
    kind: TypePtr,
    codec: Compression,
    categories: Option<&ArrayRef>,
) -> Result<Vec<(Bytes, ColumnCloseResult)>> {
    let root = Arc::new(Type::group_type_builder("").with_fields(vec![kind]).build()?);
    let writable = with_leaves(&root, &|leaf| match leaf.get_physical_type() {
        Physical::INT96 => plain_leaf(leaf),
        _ => Ok(leaf.clone()),
    })?;
    let (rows, mut arrays, mut extra_rows) = (array.len(), vec![array], 0);
    let mut properties = WriterProperties::builder().set_compression(codec);
    properties = properties.set_statistics_enabled(EnabledStatistics::Chunk);
    if let Some(all) = categories {
        extra_rows = all.len().next_multiple_of(CATEGORY_PAGE_ROWS);
        let each = UInt64Array::from_iter_values((0..all.len() as u64).cycle().take(extra_rows));
        let each = arrow_select::take::take(all, &each, None)?;
        arrays.insert(0, arrow::cast(&each, field.data_type())?);
        properties = properties
            .set_statistics_enabled(EnabledStatistics::None)
            .set_data_page_row_count_limit(CATEGORY_PAGE_ROWS)
            .set_dictionary_page_size_limit(usize::MAX);
    }
    let options = ArrowWriterOptions::new()
        .with_properties(properties.set_max_row_group_row_count(None).build())
        .with_parquet_schema(SchemaDescriptor::new(writable));
    let mut writer = ArrowWriter::try_new_with_options(
        Vec::new(),
        Schema::new([field.clone()]).into(),
        options,
    )?;
    for array in arrays {
        writer.write(&batch_of(vec![(field.clone(), array)])?)?;
    }
    let (written, leaves) = (writer.finish()?, SchemaDescriptor::new(root));
    let chunk = |(at, leaf)| cut(writer.inner(), &written, at, leaf, rows, extra_rows);
    leaves.columns().iter().enumerate().map(chunk).collect()
}

/// A file's chunk of that index, as one of `leaf`, with checksums and without its first `extra` rows.
fn cut(
    file: &[u8],
    written: &ParquetMetaData,
    at: usize,
    leaf: &ColumnDescPtr,
    rows: usize,
    extra: usize,
) -> Result<(Bytes, ColumnCloseResult)> {
    let (chunk, index) = (written.row_group(0).column(at), written.page_index_for_row_group(0));
    let (mut bytes, mut uncompressed) =
        (Vec::with_capacity(chunk.compressed_size() as usize + 256), 0);
    if let Some(start) = chunk.dictionary_page_offset() {
        uncompressed +=
            push_page(&file[start as usize..chunk.data_page_offset() as usize], &mut bytes)?;
    }
    let (data_start, pages) =
        (bytes.len() as i64, index.page_locations(at).expect("it is indexed"));
    for page in pages.iter().filter(|page| page.first_row_index >= extra as i64) {
        let page = &file[page.offset as usize..][..page.compressed_page_size as usize];
        uncompressed += push_page(page, &mut bytes)?;
    }
    let mut metadata = ColumnChunkMetaData::builder(leaf.clone())
        .set_compression(chunk.compression())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_num_values(chunk.num_values() - extra as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(uncompressed as i64)
        .set_dictionary_page_offset((data_start > 0).then_some(0))
        .set_data_page_offset(data_start);
    if let Some(statistics) = chunk.statistics().filter(|_| leaf.physical_type() != Physical::INT96)
    {
        metadata = metadata.set_statistics(statistics.clone());
    }
    let (bytes_written, rows_written, metadata) =
        (bytes.len() as u64, rows as u64, metadata.build()?);
    let (bloom_filter, column_index, offset_index) = (None, None, None);
    Ok((
        bytes.into(),
        ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter,
            column_index,
            offset_index,
        },
    ))
}

/// Appends a page with the CRC-32 that the library checks but does not write, and gives its size
/// before compression.
fn push_page(page: &[u8], out: &mut Vec<u8>) -> Result<usize> {
    /// In Thrift's compact form: an `i32` whose field number is one above the last.
    const NEXT_I32: u8 = 0x15;
    let mut rest = page;
    let mut number = || {
        let (digits, own) = (rest.strip_prefix(&[NEXT_I32])?, &mut &[][..]);
        (*own, rest) = digits.split_at(digits.iter().position(|&byte| byte < 0x80)? + 1);
        Some(own.iter().rev().fold(0, |high, byte| high << 7 | usize::from(byte & 0x7f)) / 2)
    };
    // The checksum is the fourth field, after the page's type and its two sizes.
    let ([Some(_), Some(plain), Some(stored)], [next @ 0x20..=0xff, later @ ..]) =
        ([number(), number(), number()], rest)
    else {
        return Err(ParquetError::General("a page's header has an unknown form".to_owned()));
    };
    let (start, mut crc) = (out.len(), flate2::Crc::new());
    crc.update(&page[page.len() - stored..]);
    let signed = crc.sum().cast_signed();
    let mut zigzag = ((signed << 1) ^ (signed >> 31)).cast_unsigned();
    out.extend(&page[..page.len() - rest.len()]);
    out.push(NEXT_I32);
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    // The next field's number is now one less above the last.
    out.extend([zigzag as u8, next - 0x10]);
    out.extend(later);
    Ok(out.len() - start - stored + plain)
}

/// Its methods return the bytes that are ready for the file.
pub(super) struct ParquetFile(SerializedFileWriter<Vec<u8>>, Vec<FieldRef>);

impl ParquetFile {
    /// Opens the file if need be.
    pub(super) fn append(file: &mut Option<Self>, group: Group) -> Result<Appended, ArrowError> {
        let Self(file, _) = match file {
            Some(file) => file,
            none => none.insert(Self(
                SerializedFileWriter::new(Vec::new(), group.schema.clone(), Arc::default())?,
                group.fields,
            )),
        };
        let own = file.schema_descr().root_schema().get_fields();
        if let Some(at) = first_difference(own, group.schema.get_fields(), PartialEq::eq) {
            return Ok(Err(at));
        }
        if group.rows > 0 {
            let mut open = file.next_row_group()?;
            group
                .chunks
                .into_iter()
                .try_for_each(|(bytes, chunk)| open.append_column(&bytes, chunk))?;
            open.close()?;
        }
        Ok(Ok(std::mem::take(file.inner_mut())))
    }

    pub(super) fn finish(self, inputs: Option<&Inputs>) -> Result<Vec<u8>, ArrowError> {
        let Self(mut file, fields) = self;
        let rows = file.flushed_row_groups().iter().map(|group| group.num_rows()).sum();
        for pair in metadata::for_parquet(inputs, &fields, rows)? {
            file.append_key_value_metadata(pair);
        }
        Ok(file.into_inner()?)
    }
}
