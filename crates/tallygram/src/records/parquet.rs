//! Writes Parquet with the schema, the metadata and the codecs of the file that it came from.

use std::io::Write;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{ColumnWriter, get_column_writer};
use parquet::errors::Result;
use parquet::file::metadata::{KeyValue, ParquetMetaData};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::Type;
use serde_json::json;

use super::checksum::with_checksum;
use super::{Field, Kind, arrow_schema};
use crate::input::Cells;

/// A row group is held in memory, compressed, until it has so many bytes or rows.
const GROUP_BYTES: usize = 16 << 20;
const GROUP_ROWS: usize = 1 << 20;

/// Its methods return the bytes that are ready for the file.
pub(super) struct ParquetWriter {
    file: SerializedFileWriter<Vec<u8>>,
    /// Those of the open row group.
    columns: Vec<(ColumnWriter<'static>, Pages)>,
    rows: usize,
}

/// The finished pages of one column.
#[derive(Clone)]
struct Pages(Arc<Mutex<TrackedWrite<Vec<u8>>>>);

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec> {
        let (data_bytes, mut plain) = (page.data().len(), TrackedWrite::new(Vec::new()));
        let mut spec = SerializedPageWriter::new(&mut plain).write_page(page)?;
        let plain = plain.into_inner()?;
        let (header, data) = plain.split_at(plain.len() - data_bytes);
        let checked = with_checksum(header, data).unwrap_or_else(|| header.to_vec());
        let (added, mut pages) = (checked.len() - header.len(), self.0.lock().unwrap());
        spec.offset = pages.bytes_written() as u64;
        spec.bytes_written += added as u64;
        spec.compressed_size += added;
        spec.uncompressed_size += added;
        pages.write_all(&checked)?;
        pages.write_all(data)?;
        Ok(spec)
    }

    fn close(&mut self) -> Result<()> {
        Ok(self.0.lock().unwrap().flush()?)
    }
}

impl ParquetWriter {
    pub(super) fn like(original: &ParquetMetaData, added: &[Field]) -> Result<Self> {
        let own = original.file_metadata();
        let mut fields = own.schema().get_fields().to_vec();
        for field in added {
            fields.push(Arc::new(column_type(field)?));
        }
        let schema = Type::group_type_builder(own.schema().name()).with_fields(fields).build()?;

        let pairs = own.key_value_metadata().map(|pairs| {
            pairs.iter().filter_map(|pair| with_fields(pair.clone(), added)).collect()
        });
        let mut properties = WriterProperties::builder().set_key_value_metadata(pairs);
        for column in original.row_groups().iter().take(1).flat_map(|group| group.columns()) {
            properties = properties
                .set_compression(column.compression())
                .set_column_compression(column.column_path().clone(), column.compression());
        }
        let file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())?;
        Ok(Self { file, columns: Vec::new(), rows: 0 })
    }

    pub(super) fn write(&mut self, columns: &[Cells], rows: usize) -> Result<Vec<u8>> {
        if rows == 0 {
            return Ok(Vec::new());
        }
        if self.columns.is_empty() {
            self.columns.extend(self.file.schema_descr().columns().iter().map(|column| {
                let pages = Pages(Arc::new(Mutex::new(TrackedWrite::new(Vec::new()))));
                let properties = self.file.properties().clone();
                (get_column_writer(column.clone(), properties, Box::new(pages.clone())), pages)
            }));
        }
        let mut bytes = 0;
        for (cells, (writer, pages)) in columns.iter().zip(&mut self.columns) {
            cells.write(writer)?;
            bytes += pages.0.lock().unwrap().bytes_written();
        }
        self.rows += rows;
        if bytes < GROUP_BYTES && self.rows < GROUP_ROWS {
            return Ok(Vec::new());
        }
        self.close_group()?;
        self.file.flush()?;
        Ok(std::mem::take(self.file.inner_mut()))
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        if self.rows > 0 {
            self.close_group()?;
        }
        self.file.into_inner()
    }

    fn close_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (writer, pages) in self.columns.drain(..) {
            let closed = writer.close()?;
            let bytes = Bytes::from(std::mem::take(pages.0.lock().unwrap().inner_mut()));
            group.append_column(&bytes, closed)?;
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

fn column_type(field: &Field) -> Result<Type> {
    let (physical, logical) = match field.kind {
        Kind::Count => (Physical::INT64, None),
        Kind::Number => (Physical::DOUBLE, None),
        Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let column = Type::primitive_type_builder(&field.name, physical);
    column.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()
}

/// Arrow and Spark each store a schema of their own, which must list the added fields too. One
/// that cannot be read is left out, since it would contradict the file.
fn with_fields(pair: KeyValue, added: &[Field]) -> Option<KeyValue> {
    let value = match &*pair.key {
        _ if added.is_empty() => return Some(pair),
        "ARROW:schema" => arrow_schema::with_fields(pair.value.as_ref()?, added)?,
        "org.apache.spark.sql.parquet.row.metadata" => spark_schema(pair.value.as_ref()?, added)?,
        _ => return Some(pair),
    };
    Some(KeyValue::new(pair.key, value))
}

fn spark_schema(stored: &str, added: &[Field]) -> Option<String> {
    let mut schema: serde_json::Value = serde_json::from_str(stored).ok()?;
    schema.get_mut("fields")?.as_array_mut()?.extend(added.iter().map(|field| {
        let kind = match field.kind {
            Kind::Count => "long",
            Kind::Number => "double",
            Kind::Text => "string",
        };
        json!({"name": field.name, "type": kind, "nullable": true, "metadata": {}})
    }));
    Some(schema.to_string())
}
