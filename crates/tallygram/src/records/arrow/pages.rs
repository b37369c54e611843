//! Encodes some rows as Parquet pages that can follow any others in their columns.
//!
//! A column has one dictionary for all its pages, so only categorical columns get one: it lists
//! their categories, in order, and is therefore the same on every thread.

use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Time32MillisecondType, Time32SecondType, TimestampMillisecondType, TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, ArrowNativeTypeOp, UInt64Array};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{
    ArrowRowGroupWriterFactory, PageKey, PageStore, PageStoreArgs, PageStoreFactory, compute_leaves,
};
use parquet::basic::{Compression, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type};

use super::Columns;
use crate::input::arrow::{Batch, ParquetHead, plain_leaf, with_leaves};

/// How many rows a page of a categorical column has. The writer looks after each 1,024.
const CATEGORY_PAGE_ROWS: usize = 2048;
/// Each block lists the categories again, so more are kept only if they have an order.
const MOST_CATEGORIES: usize = 8192;

pub(super) struct Pages {
    pub(super) schema: Arc<SchemaDescriptor>,
    /// The columns without their rows.
    pub(super) fields: Vec<FieldRef>,
    pub(super) rows: usize,
    pub(super) leaves: Vec<LeafPages>,
}

pub(super) struct LeafPages {
    pub(super) dictionary: Page,
    pub(super) data: Page,
    pub(super) values: i64,
    pub(super) statistics: Option<Statistics>,
    /// Only its codec and encodings hold.
    pub(super) written: ColumnChunkMetaData,
}

/// Whole pages, with their headers.
#[derive(Default, PartialEq)]
pub(super) struct Page {
    pub(super) bytes: Vec<u8>,
    pub(super) uncompressed: usize,
}

impl Pages {
    /// A Parquet `batch` gives them its schema and its codecs.
    pub(super) fn of(mut columns: Columns, batch: Option<&Batch>) -> Result<Self, ArrowError> {
        let original = batch.and_then(|batch| batch.head().parquet());
        if original.is_none() {
            columns.change(&without_seconds)?;
        }
        let schema = Arc::new(schema_of(&columns, original)?);
        let mut codecs = Vec::from_iter(original.iter().flat_map(|original| original.codecs()));
        codecs.resize(schema.num_columns(), codecs.last().copied().unwrap_or(Compression::SNAPPY));
        let mut primers = vec![None; schema.num_columns()];
        for (leaf, primer) in primers.iter_mut().enumerate() {
            let column = schema.get_column_root_idx(leaf);
            if let Some(batch) = batch.filter(|_| column < columns.own && columns.len() > 0) {
                *primer = primer_of(batch, column, &schema.column(leaf))?;
            }
        }
        let leaves = encode(&columns, &schema, &codecs, &primers)?;
        Ok(Self { schema, rows: columns.len(), fields: columns.fields, leaves })
    }
}

/// Parquet has no times in seconds, and other readers would take them for plain numbers.
fn without_seconds(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match array.data_type() {
        DataType::Timestamp(TimeUnit::Second, zone) => {
            let seconds = array.as_primitive::<TimestampSecondType>();
            let finer =
                seconds.try_unary::<_, TimestampMillisecondType, _>(|s| s.mul_checked(1000));
            Arc::new(finer?.with_timezone_opt(zone.clone()))
        }
        DataType::Time32(TimeUnit::Second) => {
            let seconds = array.as_primitive::<Time32SecondType>();
            Arc::new(seconds.try_unary::<_, Time32MillisecondType, _>(|s| s.mul_checked(1000))?)
        }
        _ => array.clone(),
    })
}

fn schema_of(columns: &Columns, original: Option<&ParquetHead>) -> Result<SchemaDescriptor> {
    let converter = ArrowSchemaConverter::new().with_coerce_types(true).schema_root("schema");
    let converted = converter.convert(&Schema::new(columns.fields.clone()))?;
    let Some(own) = original.map(|original| original.file.schema()) else { return Ok(converted) };
    let fields = [own.get_fields(), &converted.root_schema().get_fields()[columns.own..]].concat();
    let schema = Type::group_type_builder(own.name()).with_fields(fields).build()?;
    let schema = SchemaDescriptor::new(schema.into());
    let levels = |leaf: &ColumnDescPtr| (leaf.max_def_level(), leaf.max_rep_level());
    match schema.columns().iter().map(levels).eq(converted.columns().iter().map(levels)) {
        true => Ok(schema),
        false => Err(ParquetError::General("the input's nesting is not standard".to_owned())),
    }
}

/// Rows that put a column's categories into its dictionary in order, and fill whole pages, which
/// are then left out.
fn primer_of(batch: &Batch, column: usize, leaf: &ColumnDescPtr) -> Result<Option<ArrayRef>> {
    let is_ordered = batch.head().schema.field(column).dict_is_ordered() == Some(true);
    let is_flat = leaf.physical_type() == Physical::BYTE_ARRAY && leaf.path().parts().len() == 1;
    let is_kept = |all: &&ArrayRef| {
        is_flat && !all.is_empty() && (is_ordered || all.len() <= MOST_CATEGORIES)
    };
    let Some(all) = batch.categories(column).filter(is_kept) else { return Ok(None) };
    let category = |row: usize| row.min(all.len() - 1) as u64;
    let rows = (0..all.len().next_multiple_of(CATEGORY_PAGE_ROWS)).map(category);
    Ok(Some(arrow_select::take::take(all, &UInt64Array::from_iter_values(rows), None)?))
}

fn encode(
    columns: &Columns,
    schema: &SchemaDescriptor,
    codecs: &[Compression],
    primers: &[Option<ArrayRef>],
) -> Result<Vec<LeafPages>> {
    let mut properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_dictionary_page_size_limit(usize::MAX)
        .set_statistics_enabled(EnabledStatistics::Chunk);
    for ((leaf, &codec), primer) in schema.columns().iter().zip(codecs).zip(primers) {
        properties = properties.set_column_compression(leaf.path().clone(), codec);
        if primer.is_some() {
            properties = properties
                .set_column_dictionary_enabled(leaf.path().clone(), true)
                .set_column_data_page_row_count_limit(leaf.path().clone(), CATEGORY_PAGE_ROWS);
        }
    }
    // The writers need the logical types to find the least and greatest values.
    let writable =
        with_leaves(&schema.root_schema_ptr(), &|leaf| match leaf.get_physical_type() {
            Physical::INT96 => plain_leaf(leaf),
            _ => Ok(leaf.clone()),
        })?;
    let file = SerializedFileWriter::new(std::io::sink(), writable, properties.build().into())?;
    let (fields, caught) = (Schema::new(columns.fields.clone()), Caught::default());
    let factory = ArrowRowGroupWriterFactory::try_new(&file, fields.into())?;
    let writers =
        factory.with_page_store_factory(Arc::new(caught.clone())).create_column_writers(0)?;

    let (mut writers, mut leaves) = (writers.into_iter().zip(primers), Vec::new());
    for (field, array) in columns.fields.iter().zip(&columns.arrays) {
        for (values, (mut writer, primer)) in compute_leaves(field, array)?.iter().zip(&mut writers)
        {
            if let Some(primer) = primer {
                let field = (**field).clone().with_data_type(primer.data_type().clone());
                writer.write(&compute_leaves(&field, primer)?[0])?;
            }
            writer.write(values)?;
            let written = writer.close()?.close().metadata.clone();
            let parts = std::mem::take(&mut *caught.0.lock().expect("only this thread has it"));
            leaves.push(LeafPages::new(written, &parts, primer.as_ref().map_or(0, |p| p.len()))?);
        }
    }
    Ok(leaves)
}

impl LeafPages {
    /// `parts` are each page's header and then its data.
    fn new(written: ColumnChunkMetaData, parts: &[Bytes], primer_rows: usize) -> Result<Self> {
        let mut pages = parts.as_chunks::<2>().0;
        let (mut dictionary, mut data) = (Page::default(), Page::default());
        // The dictionary is complete only at the end.
        if written.dictionary_page_offset().is_some()
            && let Some([header, body]) = pages.split_off_last()
        {
            dictionary.push(header, body)?;
        }
        for [header, body] in &pages[primer_rows / CATEGORY_PAGE_ROWS..] {
            data.push(header, body)?;
        }
        let statistics = written.statistics().filter(|_| primer_rows == 0).cloned();
        let values = written.num_values() - primer_rows as i64;
        Ok(Self { dictionary, data, values, statistics, written })
    }
}

impl Page {
    /// Adds the page's CRC-32, which the library checks but does not write.
    fn push(&mut self, header: &[u8], data: &[u8]) -> Result<()> {
        /// In Thrift's compact form: an `i32` whose field number is one above the last.
        const NEXT_I32: u8 = 0x15;
        let mut rest = header;
        let mut number = || {
            let digits = rest.strip_prefix(&[NEXT_I32])?;
            let own;
            (own, rest) = digits.split_at(digits.iter().position(|&byte| byte < 0x80)? + 1);
            Some(own.iter().rev().fold(0, |high, byte| high << 7 | usize::from(byte & 0x7f)) / 2)
        };
        // The checksum is the fourth field, after the page's type and its two sizes.
        let ([Some(_), Some(uncompressed), Some(_)], [next @ 0x20..=0xff, later @ ..]) =
            ([number(), number(), number()], rest)
        else {
            return Err(ParquetError::General("a page's header has an unknown form".to_owned()));
        };
        let (start, mut crc) = (self.bytes.len(), flate2::Crc::new());
        crc.update(data);
        let signed = crc.sum().cast_signed();
        let mut zigzag = ((signed << 1) ^ (signed >> 31)).cast_unsigned();
        self.bytes.extend(&header[..header.len() - rest.len()]);
        self.bytes.push(NEXT_I32);
        while zigzag >= 0x80 {
            self.bytes.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        // The next field's number is now one less above the last.
        self.bytes.extend([zigzag as u8, next - 0x10]);
        self.bytes.extend(later);
        self.uncompressed += self.bytes.len() - start + uncompressed;
        self.bytes.extend(data);
        Ok(())
    }
}

/// Takes the pages that the library's writers would keep for a file of their own.
#[derive(Clone, Debug, Default)]
struct Caught(Arc<Mutex<Vec<Bytes>>>);

impl PageStoreFactory for Caught {
    fn create(&self, _: &PageStoreArgs) -> Result<Box<dyn PageStore>> {
        Ok(Box::new(self.clone()))
    }
}

impl PageStore for Caught {
    fn put(&mut self, part: Bytes) -> Result<PageKey> {
        let mut parts = self.0.lock().expect("only this thread has it");
        parts.push(part);
        Ok(PageKey::new(parts.len() as u64))
    }

    fn take(&mut self, _: PageKey) -> Result<Bytes> {
        Err(ParquetError::General("caught pages are not given back".to_owned()))
    }
}
