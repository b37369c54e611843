//! Reads Parquet.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::Block;
use super::reader::Request;
use crate::{Error, Problem, Result, Runtime};

pub(super) struct ParquetRows {
    rows: RowIter<'static>,
    text_column: usize,
    id_column: Option<usize>,
    rows_read: u64,
    /// Progress is counted in bytes, which this reader takes in no particular order.
    bytes_per_row: u64,
}

impl ParquetRows {
    pub(super) fn of_file(path: &Path, request: &Request) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("read", path))?;
        Self::new(file.len(), file, request).map_err(|problem| problem.in_file(path))
    }

    pub(super) fn of_bytes(bytes: Vec<u8>, name: &Path, request: &Request) -> Result<Self> {
        Self::new(0, bytes::Bytes::from(bytes), request).map_err(|problem| problem.in_file(name))
    }

    fn new(
        unreported: u64,
        bytes: impl ChunkReader + 'static,
        request: &Request,
    ) -> Result<Self, Problem> {
        let file = guarded(|| SerializedFileReader::new(bytes))?;
        let metadata = file.metadata().file_metadata().clone();
        let columns = metadata.schema().get_fields();
        let names: Vec<_> = columns.iter().map(|column| column.name().to_owned()).collect();
        let mut text_column = request.column_among(&names)?;
        let mut id_column = request.id_column_among(&names);
        let mut rows = RowIter::from_file_into(Box::new(file));
        if !request.keeps_fields() {
            let wanted = [text_column].into_iter().chain(id_column.filter(|&id| id != text_column));
            let wanted = Type::group_type_builder(metadata.schema().name())
                .with_fields(wanted.map(|column| columns[column].clone()).collect());
            rows = guarded(|| rows.project(Some(wanted.build()?)))?;
            (text_column, id_column) = (0, id_column.map(|id| usize::from(id != text_column)));
        }
        let bytes_per_row = unreported / metadata.num_rows().max(1) as u64;
        Ok(Self { rows, text_column, id_column, rows_read: 0, bytes_per_row })
    }

    pub(super) fn read(
        &mut self,
        block: &mut Block,
        request: &Request,
        runtime: &Runtime,
    ) -> Result<()> {
        let rows_before = self.rows_read;
        while !block.decoded.is_full() {
            let row = guarded(|| self.rows.next().transpose());
            let Some(row) = row.map_err(|problem| problem.in_file(&block.path))? else { break };
            self.rows_read += 1;
            let text = match row.get_column_iter().nth(self.text_column) {
                Some((_, Field::Str(text))) => Ok(Some(text.as_str())),
                Some((_, Field::Bytes(bytes))) => str::from_utf8(bytes.data())
                    .map(Some)
                    .or(Err(Problem::InvalidEncoding("UTF-8"))),
                Some((_, Field::Null)) => Ok(None),
                _ => Err(Problem::FieldNotText(request.options.field.clone())),
            };
            match text {
                Ok(text) if request.keeps_fields() => {
                    let fields = guarded(|| Ok(row.to_json_value().to_string()));
                    block
                        .decoded
                        .push(text, &fields.map_err(|p| p.at(&block.path, self.rows_read))?);
                }
                Ok(text) => block.decoded.push(text, ""),
                Err(problem) => {
                    block.decoded.reject(problem.at(&block.path, self.rows_read), request)?
                }
            }
            if let Some((_, id)) = self.id_column.and_then(|at| row.get_column_iter().nth(at)) {
                let id = guarded(|| Ok(id.to_json_value().to_string()));
                block.decoded.labels.name_last(&id.map_err(|p| p.at(&block.path, self.rows_read))?);
            }
        }
        runtime.advance((self.rows_read - rows_before) * self.bytes_per_row);
        Ok(())
    }
}

/// The Parquet library panics on some damaged files and on types that it does not know.
fn guarded<T>(call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Problem> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| Problem::InvalidParquet(error.to_string())),
        Err(_) => Err(Problem::InvalidParquet("damaged, or of an unsupported type".to_owned())),
    }
}
