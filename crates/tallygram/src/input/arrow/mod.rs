//! Reads Parquet and Arrow files, as batches of rows that any thread can decode.

mod cells;
mod guard;
mod head;
mod ipc;
mod meaning;
mod parquet;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StructArray};
use arrow_schema::ArrowError;

pub(crate) use self::parquet::{ParquetHead, with_leaves};
use super::{BLOCK_BYTES, Decoded, Format, InputProblem, Request};
use crate::Result;
pub(crate) use cells::Cells;
pub(crate) use guard::guarded;
pub use guard::is_panic_caught;
pub(crate) use head::{Head, Storage, children_of};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// A Parquet or Arrow file, of which only the description has been read.
pub(crate) struct ColumnFile {
    file: Arc<File>,
    head: Arc<Head>,
}

/// What is read of a file.
struct Choice {
    file: Arc<File>,
    head: Arc<Head>,
    /// The columns that were asked for, by their places among the names.
    columns: Vec<usize>,
    /// The leaves that are read for them, in order.
    leaves: Vec<usize>,
    /// Whether the rows will be written as columns again.
    is_copied: bool,
}

impl ColumnFile {
    pub(crate) fn open(file: File, format: Format, name: &Path) -> Result<Self> {
        let file = Arc::new(file);
        let (title, describe): (_, fn(&_, &_) -> _) = match format {
            Format::Parquet => ("Parquet", parquet::head),
            _ => ("Arrow", ipc::head),
        };
        let head = guarded(|| describe(&file, name))
            .map_err(|cause| InputProblem::UnreadableAs { format: title, cause }.in_file(name))?;
        Ok(Self { file, head: Arc::new(head) })
    }

    /// The names of the columns, and then of the members of those that are structs, as `a.b`.
    pub(crate) fn names(&self) -> Vec<String> {
        self.head.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// How many columns there are.
    pub(crate) fn width(&self) -> usize {
        self.head.schema.fields().len()
    }

    /// Its parts, for reading records from them.
    pub(crate) fn groups(&self, request: &Request) -> Result<Vec<Group>> {
        let names = self.names();
        let text = self.text_among(&names, request).map_err(|p| p.in_file(&self.head.path))?;
        let columns = [Some(text), request.id_column_among(&names[..self.width()])];
        let is_whole = request.keeps.own || request.keeps.json;
        Ok(self.divided(columns.into_iter().flatten().collect(), is_whole, request.keeps.own))
    }

    /// Its parts, for reading the [cells](Batch::cells) under some of its [names](Self::names).
    pub(crate) fn groups_of(&self, columns: &[usize]) -> Result<Vec<Group>> {
        Ok(self.divided(columns.to_vec(), false, false))
    }

    fn text_among(&self, names: &[String], request: &Request) -> Result<usize, InputProblem> {
        let is_single = |&at: &usize| self.head.columns[at].is_single;
        match request.column_among(&names[..self.width()]) {
            Ok(column) if is_single(&column) => Ok(column),
            Ok(_) => Err(InputProblem::FieldNotText(request.options.field.clone())),
            Err(InputProblem::NoSuchField { .. }) => {
                let singles = Vec::from_iter((0..names.len()).filter(is_single));
                let names = Vec::from_iter(singles.iter().map(|&at| names[at].clone()));
                Ok(singles[request.column_among(&names)?])
            }
            Err(other) => Err(other),
        }
    }

    fn divided(&self, columns: Vec<usize>, is_whole: bool, is_copied: bool) -> Vec<Group> {
        let (file, head) = (self.file.clone(), self.head.clone());
        let leaves =
            if is_whole { (0..head.meanings.len()).collect() } else { head.leaves_for(&columns) };
        let choice = Arc::new(Choice { file, head, columns, leaves, is_copied });
        let sizes = match &self.head.storage {
            Storage::Parquet(parquet) => parquet.group_sizes(),
            Storage::Arrow { .. } => Vec::new(),
        };
        // What has no row groups is one part.
        let whole = (0, self.file.metadata().map_or(0, |file| file.len()));
        let sizes = if sizes.is_empty() { vec![whole] } else { sizes };
        let mut next_row = 1;
        let group = |(index, (rows, stored_bytes)): (usize, (u64, u64))| {
            let first_row = next_row;
            next_row = rows.saturating_add(next_row);
            let (choice, open) = (choice.clone(), None);
            Group { choice, index, next_row: first_row, stored_bytes, open }
        };
        sizes.into_iter().enumerate().map(group).collect()
    }
}

impl Choice {
    /// About how much a batch holds. A copied one becomes pages, which compress better if large.
    fn block_bytes(&self) -> usize {
        if self.is_copied { 4 * BLOCK_BYTES } else { BLOCK_BYTES }
    }
}

/// Rows that can be read apart from the others of their file.
pub(crate) struct Group {
    choice: Arc<Choice>,
    index: usize,
    next_row: u64,
    stored_bytes: u64,
    open: Option<Box<OpenGroup>>,
}

struct OpenGroup {
    batches: Batches,
    /// Rows that are decoded and not yet given out.
    rest: StructArray,
    categories: Arc<[Option<ArrayRef>]>,
    /// How many of the group's stored bytes the given number of rows more have used up.
    progress: Box<dyn FnMut(usize) -> u64 + Send>,
}

impl Group {
    /// How much of the file it takes.
    pub(crate) fn stored_bytes(&self) -> u64 {
        self.stored_bytes
    }

    /// About a block of rows. The first batch of a file is there even if it has none.
    pub(crate) fn read(&mut self) -> Result<Option<Batch>> {
        guarded(|| self.next_batch()).map_err(|cause| self.choice.head.unreadable(cause))
    }

    fn next_batch(&mut self) -> Result<Option<Batch>, ArrowError> {
        let (choice, is_first) = (&self.choice, self.open.is_none() && self.index == 0);
        let open = match (&mut self.open, &choice.head.storage) {
            (Some(open), _) => open,
            (none, Storage::Parquet(head)) => none.insert(Box::new(head.open(choice, self.index)?)),
            (none, Storage::Arrow { .. }) => none.insert(Box::new(ipc::open(choice)?)),
        };
        while open.rest.is_empty() {
            match open.batches.next().transpose()? {
                Some(batch) => open.rest = batch.into(),
                None if is_first => break,
                None => return Ok(None),
            }
        }
        // Stored sizes say little where one long value is repeated, so the values are measured.
        let count = Cells::of(&open.rest, choice).rows_within(2 * choice.block_bytes());
        let batch = Batch {
            rows: open.rest.slice(0, count),
            choice: choice.clone(),
            categories: open.categories.clone(),
            first_row: self.next_row,
            stored_bytes: (open.progress)(count),
        };
        open.rest = open.rest.slice(count, open.rest.len() - count);
        self.next_row += count as u64;
        Ok(Some(batch))
    }
}

/// Some rows of a file.
#[derive(Clone)]
pub(crate) struct Batch {
    rows: StructArray,
    choice: Arc<Choice>,
    categories: Arc<[Option<ArrayRef>]>,
    first_row: u64,
    stored_bytes: u64,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The number of its first row in the file, from 1.
    pub(crate) fn first_row(&self) -> u64 {
        self.first_row
    }

    /// Its share of the file.
    pub(crate) fn stored_bytes(&self) -> u64 {
        self.stored_bytes
    }

    pub(crate) fn cells(&self) -> Cells<'_> {
        Cells::of(&self.rows, &self.choice)
    }

    pub(crate) fn head(&self) -> &Arc<Head> {
        &self.choice.head
    }

    /// Parquet's hold values as they are stored, with no logical types.
    pub(crate) fn columns(&self) -> &StructArray {
        &self.rows
    }

    /// All the values that a categorical column may take, in their order.
    pub(crate) fn categories(&self, column: usize) -> Option<&ArrayRef> {
        let own = self.rows.column(column).as_any_dictionary_opt().map(|own| own.values());
        own.or_else(|| self.categories.get(column)?.as_ref())
    }

    /// Adds a record for each row, if it is from the [groups](ColumnFile::groups) for `request`.
    pub(crate) fn decode(&self, decoded: &mut Decoded, request: &Request) -> Result<()> {
        let (cells, mut fields, mut id) = (self.cells(), String::new(), String::new());
        for row in 0..self.len() {
            fields.clear();
            id.clear();
            let text = cells.text(row, request).and_then(|text| {
                if request.keeps.json {
                    cells.push_object(row, &mut fields)?;
                }
                if self.choice.columns.len() > 1 {
                    cells.push_json(row, 1, &mut id)?;
                }
                Ok(text)
            });
            match text {
                Ok(text) => {
                    decoded.push(text.as_deref(), &fields);
                    decoded.labels.name_last(&id);
                }
                Err(problem) => {
                    let error = problem.at(&self.head().path, self.first_row + row as u64);
                    decoded.reject(error, request)?;
                }
            }
        }
        Ok(())
    }
}
