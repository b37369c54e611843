//! Reads Parquet and Arrow files, as batches of rows that any thread can decode.

mod batch;
mod index;
mod ipc;
pub(crate) mod parquet;
mod values;

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{Array, RecordBatchReader, StructArray};
use arrow_schema::{ArrowError, DataType, Fields, Schema};

use self::parquet::{Categories, Footer};
use super::open::Blocks;
use super::{BLOCK_BYTES, Block, Format, InputProblem, Request, Shape, guarded};
use crate::{Error, Result, Runtime};
pub(crate) use batch::Batch;
pub(crate) use index::PANDAS;
use index::RangeIndex;
pub(crate) use values::{cast, children_of, with_leaves};

/// A block that is copied becomes a row group, which should not be small.
pub(crate) const GROUP_BYTES: usize = 4 << 20;
/// The most rows in a block, however short they seem.
const MOST_ROWS: usize = 1 << 16;

/// An open file, and what is wanted of it.
pub(crate) struct Head {
    pub(crate) path: PathBuf,
    /// The types that its values stand for. Parquet's are read in plainer ones.
    pub(crate) schema: Schema,
    pub(crate) parquet: Option<Footer>,
    pub(crate) is_stream: bool,
    file: Arc<File>,
    /// The last column of the schema, if the file does not store that.
    index: Option<RangeIndex>,
    /// The text's column or else those of the cells, each as the names on the way to it.
    wanted: Vec<Vec<String>>,
    id: Option<Vec<String>>,
    /// Whether all the other columns are read too.
    is_whole: bool,
    block_bytes: usize,
}

impl Head {
    fn open(file: File, format: Format, path: &Path, request: &Request) -> Result<Self> {
        let file = Arc::new(file);
        let described = guarded(|| match format {
            Format::Parquet => Footer::read(&file).map(|(schema, it)| (schema, Some(it), false)),
            _ => ipc::describe(&file).map(|(schema, is_stream)| (schema, None, is_stream)),
        });
        let (mut schema, parquet, is_stream) =
            described.map_err(|cause| unreadable(format == Format::Parquet, cause, path))?;
        let index = RangeIndex::add_to(&mut schema, || match &parquet {
            Some(footer) => Some(footer.file.num_rows()),
            None => guarded(|| ipc::count_rows(&file, is_stream)).ok(),
        });
        let names = Vec::from_iter(schema.fields().iter().map(|field| field.name().clone()));
        Ok(Self {
            path: path.to_owned(),
            wanted: wanted(schema.fields(), request).map_err(|problem| problem.in_file(path))?,
            id: request.id_column_among(&names).map(|at| vec![names[at].clone()]),
            is_whole: request.keeps.own || request.keeps.json,
            block_bytes: if request.keeps.own { GROUP_BYTES } else { BLOCK_BYTES },
            schema,
            parquet,
            is_stream,
            file,
            index,
        })
    }

    /// Whether what lies at the end of these names is read.
    fn reads(&self, names: &[String]) -> bool {
        let meets = |wanted: &Vec<String>| wanted.iter().zip(names).all(|(a, b)| a == b);
        self.is_whole || self.wanted.iter().chain(&self.id).any(meets)
    }

    /// The call's result, or the error for a damaged file.
    fn guarded<T>(&self, call: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
        guarded(call).map_err(|cause| unreadable(self.parquet.is_some(), cause, &self.path))
    }
}

fn unreadable(is_parquet: bool, cause: String, path: &Path) -> Error {
    let format = if is_parquet { "Parquet" } else { "Arrow" };
    InputProblem::UnreadableAs { format, cause }.in_file(path)
}

/// The columns that a request names. A member of a struct is called `a.b`.
fn wanted(fields: &Fields, request: &Request) -> Result<Vec<Vec<String>>, InputProblem> {
    fn list(fields: &Fields, above: &[String], all: &mut Vec<(Vec<String>, DataType)>) {
        for field in fields {
            let path = [above, std::slice::from_ref(field.name())].concat();
            match field.data_type() {
                DataType::Struct(members) => list(members, &path, all),
                kind => all.push((path, kind.clone())),
            }
        }
    }
    fields.iter().try_for_each(|field| request.check_clash(field.name().as_bytes()))?;
    let mut all = Vec::new();
    list(fields, &[], &mut all);
    let names = Vec::from_iter(all.iter().map(|(path, _)| path.join(".")));
    let checked = |at: usize| match (&all[at], request.columns) {
        // A list can be a cell, as JSON. But one of tokens that is asked for would pass for a text.
        ((_, kind), None) if kind.is_nested() => Err(request.no_text_in(&names[at])),
        ((_, kind), Some([_, ..]))
            if children_of(kind).iter().any(|it| it.data_type().is_string()) =>
        {
            Err(request.no_text_in(&names[at]))
        }
        ((path, _), _) => Ok(path.clone()),
    };
    request.columns_among(&names)?.into_iter().map(checked).collect()
}

/// Some row groups of a file. An Arrow file is one.
pub(crate) struct ColumnBlocks {
    head: Arc<Head>,
    groups: Range<usize>,
    open: Option<OpenGroup>,
    /// Whether the file's bytes have counted as progress already.
    is_reported: bool,
}

struct OpenGroup {
    batches: Box<dyn RecordBatchReader + Send>,
    /// The types of the columns that are read.
    fields: Fields,
    categories: Categories,
    /// How many rows of the file come before those still to be read, and before the next group.
    rows: (u64, Option<u64>),
    /// Those that are decoded and not yet given out.
    rest: Option<StructArray>,
    /// How much of the file is still to count as progress.
    unreported: u64,
}

impl ColumnBlocks {
    pub(crate) fn open(
        file: File,
        is_reported: bool,
        format: Format,
        name: &Path,
        request: &Request,
    ) -> Result<Self> {
        let head = Arc::new(Head::open(file, format, name, request)?);
        let groups = 0..head.parquet.as_ref().map_or(1, Footer::group_count);
        Ok(Self { head, groups, open: None, is_reported })
    }

    fn next(&mut self, advance: impl Fn(u64)) -> Result<Option<Batch>, ArrowError> {
        let head = &self.head;
        while !self.groups.is_empty() {
            let is_first = self.open.is_none() && self.groups.start == 0;
            let open = match (&mut self.open, &head.parquet) {
                (Some(open), _) => open,
                (none, Some(footer)) => none.insert(footer.open(head, self.groups.start)?),
                (none, None) => none.insert(ipc::open(head)?),
            };
            let rest = match open.rest.take().filter(|rest| !rest.is_empty()) {
                None => open.batches.next().transpose()?.map(StructArray::from),
                rest => rest,
            };
            // A file without rows still has columns to be copied.
            let empty = || StructArray::new_null(open.batches.schema().fields.clone(), 0);
            let Some(rest) = rest.or_else(|| is_first.then(empty)) else {
                if open.rows.1.is_some_and(|end| end != open.rows.0) {
                    let cause = "a row group does not have as many rows as it says";
                    return Err(ArrowError::ParquetError(cause.to_owned()));
                }
                advance(open.unreported);
                (self.open, self.groups.start) = (None, self.groups.start + 1);
                continue;
            };
            // Stored sizes say little where one long value is repeated, so the rows are measured.
            let mut rows = rest.slice(0, rest.len().min(MOST_ROWS));
            let mut bytes = values::size_of(&rows);
            while bytes > 2 * head.block_bytes && rows.len() > 1 {
                rows = rows.slice(0, rows.len().div_ceil(bytes / head.block_bytes));
                bytes = values::size_of(&rows);
            }
            let (first_row, reported) = (open.rows.0 + 1, open.unreported.min(bytes as u64));
            open.rest = Some(rest.slice(rows.len(), rest.len() - rows.len()));
            open.rows.0 += rows.len() as u64;
            open.unreported -= reported;
            advance(reported);
            let mut fields = open.fields.clone();
            if let Some(index) = &head.index {
                (fields, rows) = (index.after(&fields), index.label(&rows, first_row - 1));
            }
            let categories = match head.parquet {
                Some(_) => open.categories.clone(),
                None => ipc::categories_of(&rows)?,
            };
            return Ok(Some(Batch { head: head.clone(), fields, rows, categories, first_row }));
        }
        Ok(None)
    }
}

impl Blocks for ColumnBlocks {
    fn read(&mut self, block: &mut Block, _: &Request, runtime: &Runtime) -> Result<bool> {
        let (head, is_reported) = (self.head.clone(), self.is_reported);
        let advance = |bytes| runtime.advance(if is_reported { 0 } else { bytes });
        let Some(batch) = head.guarded(|| self.next(advance))? else { return Ok(false) };
        (block.first_line, block.decoded.shape) = (batch.first_row, Shape::Columns);
        block.decoded.batch = Some(batch);
        Ok(true)
    }

    fn split_off(&mut self) -> Option<(Box<dyn Blocks>, u64)> {
        let groups =
            Some(self.groups.start + 1..self.groups.end).filter(|rest| !rest.is_empty())?;
        let records = self.head.parquet.as_ref()?.rows_before[groups.start];
        self.groups.end = groups.start;
        Some((Box::new(Self { head: self.head.clone(), groups, open: None, ..*self }), records))
    }
}
