//! Joins pages into the row groups of a Parquet file.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_schema::{ArrowError, FieldRef, Schema};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, encode_arrow_schema};
use parquet::basic::{EncodingMask, SortOrder};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter,
    RowGroupMetaData,
};
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::SchemaDescriptor;

use super::pages::{LeafPages, Pages};
use super::{Description, Sink};
use crate::Result;

const MAGIC: &[u8] = b"PAR1";
/// A row group is held in memory, compressed, until it has so many bytes or rows.
const GROUP_BYTES: usize = 16 << 20;
const GROUP_ROWS: usize = 1 << 20;

pub(super) struct ParquetFile {
    schema: Arc<SchemaDescriptor>,
    fields: Vec<FieldRef>,
    length: usize,
    groups: Vec<RowGroupMetaData>,
    /// The pieces of the open row group.
    waiting: Vec<Vec<LeafPages>>,
    waiting_rows: usize,
    waiting_bytes: usize,
}

impl ParquetFile {
    pub(super) fn start(pages: Pages, sink: Sink) -> Result<Self> {
        sink(MAGIC)?;
        let (groups, waiting, waiting_rows, waiting_bytes) = Default::default();
        let (schema, fields, length) = (pages.schema.clone(), pages.fields.clone(), MAGIC.len());
        let mut file =
            Self { schema, fields, length, groups, waiting, waiting_rows, waiting_bytes };
        file.append(pages, sink).map(|()| file)
    }

    pub(super) fn takes(&self, pages: &Pages) -> bool {
        self.schema.root_schema().get_fields() == pages.schema.root_schema().get_fields()
    }

    pub(super) fn append(&mut self, mut pages: Pages, sink: Sink) -> Result<()> {
        if pages.rows == 0 {
            return Ok(());
        }
        let differs = |(first, next): (&LeafPages, &LeafPages)| {
            first.dictionary != next.dictionary
                || first.written.compression_codec() != next.written.compression_codec()
        };
        match self.waiting.first() {
            Some(first) if first.iter().zip(&pages.leaves).any(differs) => {
                self.close_group(sink)?
            }
            Some(_) => {
                pages.leaves.iter_mut().for_each(|leaf| leaf.dictionary = Default::default())
            }
            None => {}
        }
        self.waiting_rows += pages.rows;
        self.waiting_bytes += pages.leaves.iter().map(|leaf| leaf.data.bytes.len()).sum::<usize>();
        self.waiting.push(pages.leaves);
        let is_full = self.waiting_bytes >= GROUP_BYTES || self.waiting_rows >= GROUP_ROWS;
        if is_full { self.close_group(sink) } else { Ok(()) }
    }

    pub(super) fn close_group(&mut self, sink: Sink) -> Result<()> {
        let (pieces, mut chunks) = (std::mem::take(&mut self.waiting), Vec::new());
        let Some(firsts) = pieces.first() else { return Ok(()) };
        for ((at, first), column) in firsts.iter().enumerate().zip(self.schema.columns()) {
            let (start, leaves) = (self.length as i64, pieces.iter().map(|piece| &piece[at]));
            let (mut uncompressed, mut encodings) = (0, EncodingMask::default());
            for leaf in leaves.clone() {
                for page in [&leaf.dictionary, &leaf.data] {
                    sink(&page.bytes)?;
                    self.length += page.bytes.len();
                    uncompressed += page.uncompressed as i64;
                }
                leaf.written.encodings().for_each(|encoding| encodings.insert(encoding));
            }
            let dictionary = first.dictionary.bytes.len() as i64;
            let mut chunk = ColumnChunkMetaData::builder(column.clone())
                .set_compression_codec(first.written.compression_codec())
                .set_encodings_mask(encodings)
                .set_num_values(leaves.clone().map(|leaf| leaf.values).sum())
                .set_total_compressed_size(self.length as i64 - start)
                .set_total_uncompressed_size(uncompressed)
                .set_dictionary_page_offset((dictionary > 0).then_some(start))
                .set_data_page_offset(start + dictionary);
            let each = leaves.map(|leaf| leaf.statistics.clone());
            let all = each.reduce(|all, next| joined(&all?, &next?, column.sort_order())).flatten();
            if let Some(all) = all.filter(|all| all.physical_type() == column.physical_type()) {
                chunk = chunk.set_statistics(all);
            }
            chunks.push(chunk.build().expect("a chunk needs no more"));
        }
        let group = RowGroupMetaData::builder(self.schema.clone())
            .set_num_rows(std::mem::take(&mut self.waiting_rows) as i64)
            .set_total_byte_size(chunks.iter().map(|chunk| chunk.uncompressed_size()).sum())
            .set_file_offset(chunks[0].byte_range().0 as i64)
            .set_column_metadata(chunks);
        self.groups.push(group.build().expect("each column has a chunk"));
        self.waiting_bytes = 0;
        Ok(())
    }

    /// The end of the file, after its last row group is closed.
    pub(super) fn footer(self, description: Option<&Description>) -> Result<Vec<u8>, ArrowError> {
        let rows = self.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let pairs = match description {
            Some(description) => description.parquet_metadata(&self.fields, rows)?,
            None => {
                let schema = encode_arrow_schema(&Schema::new(self.fields));
                vec![KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), schema)]
            }
        };
        let (writer, pairs) =
            (DEFAULT_CREATED_BY.to_owned(), Some(pairs).filter(|p| !p.is_empty()));
        let file = FileMetaData::new(1, rows, Some(writer), pairs, self.schema, None);
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, self.groups))
            .finish()?;
        Ok(footer)
    }
}

/// Those of two pieces together, by which readers skip row groups. Rare orders get none.
fn joined(one: &Statistics, other: &Statistics, order: SortOrder) -> Option<Statistics> {
    use SortOrder::{SIGNED, UNSIGNED};
    use Statistics::*;
    let has_nan = [one, other].iter().any(|piece| piece.nan_count_opt().is_some_and(|n| n > 0));
    Some(match (one, other, order) {
        (Boolean(a), Boolean(b), _) => Boolean(both(a, b, Ord::cmp)),
        (Int32(a), Int32(b), SIGNED) => Int32(both(a, b, Ord::cmp)),
        (Int64(a), Int64(b), SIGNED) => Int64(both(a, b, Ord::cmp)),
        (Int32(a), Int32(b), UNSIGNED) => Int32(both(a, b, |a, b| (*a as u32).cmp(&(*b as u32)))),
        (Int64(a), Int64(b), UNSIGNED) => Int64(both(a, b, |a, b| (*a as u64).cmp(&(*b as u64)))),
        (Float(a), Float(b), _) if !has_nan => Float(both(a, b, f32::total_cmp)),
        (Double(a), Double(b), _) if !has_nan => Double(both(a, b, f64::total_cmp)),
        (ByteArray(a), ByteArray(b), UNSIGNED) => {
            ByteArray(both(a, b, |a, b| a.data().cmp(b.data())))
        }
        _ => return None,
    })
}

fn both<T: Clone>(
    one: &ValueStatistics<T>,
    other: &ValueStatistics<T>,
    order: fn(&T, &T) -> Ordering,
) -> ValueStatistics<T> {
    let (pieces, order) = ([one, other], |a: &&T, b: &&T| order(a, b));
    let least = pieces.iter().filter_map(|piece| piece.min_opt()).min_by(order);
    let greatest = pieces.iter().filter_map(|piece| piece.max_opt()).max_by(order);
    let nulls = pieces.iter().map(|piece| piece.null_count_opt()).sum();
    // Long strings are cut, and are then only bounds.
    let is_exact = pieces.iter().all(|piece| piece.min_is_exact() && piece.max_is_exact());
    ValueStatistics::new(least.cloned(), greatest.cloned(), None, nulls, false)
        .with_min_is_exact(is_exact)
        .with_max_is_exact(is_exact)
        .with_nan_count(one.nan_count_opt().or(other.nan_count_opt()))
        .with_backwards_compatible_min_max(one.is_min_max_backwards_compatible())
}
