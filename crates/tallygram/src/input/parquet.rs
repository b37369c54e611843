//! Reads Parquet.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{FileReader, Length, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::InputProblem;
use super::Request;
use super::{BLOCK_BYTES, Block, Cells, Shape};
use crate::{Error, Result, Runtime};

/// Texts are read so many at a time, until they fill a block.
const STEP_ROWS: usize = 32;

pub(super) struct ParquetRows {
    file: SerializedFileReader<File>,
    metadata: Arc<ParquetMetaData>,
    /// The same rows again, if they or their ids are wanted as JSON.
    objects: Option<RowIter<'static>>,
    id_column: Option<usize>,
    /// The leaf columns that are read, and which of them is the text.
    leaves: Vec<usize>,
    text: usize,
    group: Group,
    groups_opened: usize,
    rows_read: u64,
    /// Progress is counted in bytes, which this reader takes in no particular order.
    bytes_per_row: u64,
}

/// The row group that is being read.
#[derive(Default)]
struct Group {
    readers: Vec<ColumnReader>,
    rows_left: usize,
    /// Other columns may be far larger than the text.
    most_block_rows: usize,
}

impl ParquetRows {
    /// `is_reported` says whether the file's bytes have counted as progress already.
    pub(super) fn open(
        file: File,
        is_reported: bool,
        name: &Path,
        request: &Request,
    ) -> Result<Self> {
        let again = file.try_clone().map_err(Error::io("read", name))?;
        let unreported = if is_reported { 0 } else { file.len() };
        Self::new(file, again, unreported, request).map_err(|problem| problem.in_file(name))
    }

    fn new(
        file: File,
        again: File,
        unreported: u64,
        request: &Request,
    ) -> Result<Self, InputProblem> {
        let file = guarded(|| SerializedFileReader::new(file))?;
        let metadata = Arc::new(file.metadata().clone());
        let schema = metadata.file_metadata().schema_descr();
        let columns = schema.root_schema().get_fields();
        let names: Vec<_> = columns.iter().map(|column| column.name().to_owned()).collect();
        let is_single = |&leaf: &usize| schema.column(leaf).max_rep_level() == 0;
        let text_leaf = match request.column_among(&names) {
            Ok(column) => (0..schema.num_columns())
                .find(|&leaf| schema.get_column_root_idx(leaf) == column)
                .filter(|leaf| columns[column].is_primitive() && is_single(leaf))
                .ok_or_else(|| InputProblem::FieldNotText(request.options.field.clone()))?,
            Err(InputProblem::NoSuchField { .. }) => {
                let leaves = Vec::from_iter((0..schema.num_columns()).filter(is_single));
                let paths = leaves.iter().map(|&leaf| schema.column(leaf).path().string());
                leaves[request.column_among(&Vec::from_iter(paths))?]
            }
            Err(other) => return Err(other),
        };
        let (leaves, text) = match request.keeps.own {
            true => (Vec::from_iter(0..schema.num_columns()), text_leaf),
            false => (vec![text_leaf], 0),
        };
        let id_column = request.id_column_among(&names);
        let only_id = id_column.filter(|_| !request.keeps.json).map(|id| {
            Type::group_type_builder(schema.name()).with_fields(vec![columns[id].clone()]).build()
        });
        let objects = || {
            let rows = RowIter::from_file_into(Box::new(SerializedFileReader::new(again)?));
            rows.project(only_id.transpose()?)
        };
        Ok(Self {
            objects: (request.keeps.json || id_column.is_some())
                .then(|| guarded(objects))
                .transpose()?,
            id_column: id_column.map(|id| if request.keeps.json { id } else { 0 }),
            bytes_per_row: unreported / metadata.file_metadata().num_rows().max(1) as u64,
            group: Group::default(),
            groups_opened: 0,
            rows_read: 0,
            file,
            metadata,
            leaves,
            text,
        })
    }

    pub(super) fn read(
        &mut self,
        block: &mut Block,
        request: &Request,
        runtime: &Runtime,
    ) -> Result<()> {
        block.decoded.shape = Shape::Parquet(self.metadata.clone());
        let (rows, columns) =
            guarded(|| self.read_columns()).map_err(|problem| problem.in_file(&block.path))?;
        let texts = &columns[self.text];
        let mut values = texts.byte_strings().unwrap_or_default().iter();
        for row in 0..rows {
            self.rows_read += 1;
            let number = self.rows_read;
            let (fields, id) =
                guarded(|| self.next_object(request)).map_err(|p| p.at(&block.path, number))?;
            let text = texts.has_value(row).then(|| match values.next() {
                Some(bytes) => simdutf8::basic::from_utf8(bytes.data())
                    .or(Err(InputProblem::InvalidEncoding("UTF-8"))),
                None => Err(InputProblem::FieldNotText(request.options.field.clone())),
            });
            match text.transpose() {
                Ok(text) => block.decoded.push(text, &fields),
                Err(problem) => block.decoded.reject(problem.at(&block.path, number), request)?,
            }
            if let Some(id) = id {
                block.decoded.labels.name_last(&id);
            }
        }
        if request.keeps.own {
            block.decoded.columns = columns;
        }
        runtime.advance(rows as u64 * self.bytes_per_row);
        Ok(())
    }

    /// The next row's fields and its id as JSON, as far as they are wanted.
    fn next_object(&mut self, request: &Request) -> Result<(String, Option<String>), ParquetError> {
        let Some(row) = self.objects.as_mut().and_then(Iterator::next).transpose()? else {
            return Ok(Default::default());
        };
        let id = self.id_column.and_then(|at| row.get_column_iter().nth(at));
        let fields = request.keeps.json.then(|| row.to_json_value().to_string());
        Ok((fields.unwrap_or_default(), id.map(|(_, id)| id.to_json_value().to_string())))
    }

    /// About a block of rows, and how many they are. There are none at the end of the file.
    fn read_columns(&mut self) -> Result<(usize, Vec<Cells>), ParquetError> {
        while self.group.rows_left == 0 && self.groups_opened < self.file.num_row_groups() {
            self.open_group()?;
        }
        let schema = self.metadata.file_metadata().schema_descr();
        let mut columns =
            Vec::from_iter(self.leaves.iter().map(|&leaf| Cells::of(&schema.column(leaf))));
        let Group { readers, rows_left, most_block_rows } = &mut self.group;
        let (most, texts) = (*rows_left.min(most_block_rows), &mut columns[self.text]);
        let (mut rows, mut bytes) = (0, 0);
        while rows < most && bytes < BLOCK_BYTES {
            let (step, before) =
                (STEP_ROWS.min(most - rows), texts.byte_strings().map_or(0, <[_]>::len));
            texts.read(&mut readers[self.text], step)?;
            let added = &texts.byte_strings().unwrap_or_default()[before..];
            bytes += step + added.iter().map(|text| text.len()).sum::<usize>();
            rows += step;
        }
        for (index, (cells, reader)) in columns.iter_mut().zip(readers).enumerate() {
            if index != self.text {
                cells.read(reader, rows)?;
            }
        }
        *rows_left -= rows;
        Ok((rows, columns))
    }

    fn open_group(&mut self) -> Result<(), ParquetError> {
        let group = self.file.get_row_group(self.groups_opened)?;
        let rows = usize::try_from(group.metadata().num_rows())?;
        let row_bytes = usize::try_from(group.metadata().total_byte_size())? / rows.max(1);
        let readers = self.leaves.iter().map(|&leaf| group.get_column_reader(leaf));
        self.group = Group {
            readers: readers.collect::<Result<_, _>>()?,
            rows_left: rows,
            most_block_rows: (4 * BLOCK_BYTES / row_bytes.max(128)).max(1),
        };
        self.groups_opened += 1;
        Ok(())
    }
}

/// The Parquet library panics on some damaged files and on types that it does not know.
fn guarded<T>(call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, InputProblem> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| InputProblem::InvalidParquet(error.to_string())),
        // That is how the Python package ends a job, and says nothing of the file.
        Err(panic)
            if panic.downcast_ref::<&str>().is_some_and(|p| p.starts_with("out of memory")) =>
        {
            std::panic::resume_unwind(panic)
        }
        Err(_) => {
            Err(InputProblem::InvalidParquet("damaged, or of an unsupported type".to_owned()))
        }
    }
}
