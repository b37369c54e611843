//! Reads Parquet and Arrow files, as batches of rows that any thread can decode.

mod blocks;
mod cells;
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

pub(crate) use self::parquet::{ParquetHead, plain_leaf, with_leaves};
use super::{BLOCK_BYTES, Decoded, Format, InputProblem, Request, guarded};
use crate::Result;
pub(crate) use blocks::ColumnBlocks;
use cells::Cells;
pub(crate) use head::{Head, Storage, children_of};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// A Parquet or Arrow file, of which only the description has been read.
struct ColumnFile {
    file: Arc<File>,
    head: Arc<Head>,
}

/// What is read of a file.
struct Choice {
    file: Arc<File>,
    head: Arc<Head>,
    /// The columns that were asked for, by their places among the names.
    columns: Vec<usize>,
    /// How many of them there are before that of ids, if there is one.
    count: usize,
    /// The leaves that are read for them, in order.
    leaves: Vec<usize>,
    /// Whether the rows will be written as columns again.
    is_copied: bool,
}

impl ColumnFile {
    fn open(file: File, format: Format, name: &Path) -> Result<Self> {
        let file = Arc::new(file);
        let (title, describe): (_, fn(&_, &_) -> _) = match format {
            Format::Parquet => ("Parquet", parquet::head),
            _ => ("Arrow", ipc::head),
        };
        let head = guarded(|| describe(&file, name))
            .map_err(|cause| InputProblem::UnreadableAs { format: title, cause }.in_file(name))?;
        Ok(Self { file, head: Arc::new(head) })
    }

    /// How many columns there are, without the members of structs.
    fn width(&self) -> usize {
        self.head.schema.fields().len()
    }

    /// Its parts, for reading records from them.
    fn groups(&self, request: &Request) -> Result<Vec<Group>, InputProblem> {
        let all = &self.head.columns;
        let names = Vec::from_iter(all.iter().map(|column| column.name.clone()));
        let mut columns = match request.columns {
            None => vec![self.text_among(&names, request)?],
            Some(_) => request.columns_among(&names)?,
        };
        if let Some([]) = request.columns {
            columns.retain(|&column| !all[column].is_struct);
            columns.sort_by_key(|&column| all[column].leaves.start);
        }
        let count = columns.len();
        columns.extend(request.id_column_among(&names[..self.width()]));
        let (file, head, is_copied) = (self.file.clone(), self.head.clone(), request.keeps.own);
        let leaves = match is_copied || request.keeps.json {
            true => (0..head.meanings.len()).collect(),
            false => head.leaves_for(&columns),
        };
        Ok(self.divided(Arc::new(Choice { file, head, columns, count, leaves, is_copied })))
    }

    fn text_among(&self, names: &[String], request: &Request) -> Result<usize, InputProblem> {
        let is_single = |&at: &usize| self.head.columns[at].is_single;
        match request.column_among(&names[..self.width()]) {
            Ok(column) if is_single(&column) => Ok(column),
            Ok(_) => Err(request.not_text()),
            Err(clash @ InputProblem::FieldClash(_)) => Err(clash),
            Err(_) => {
                let singles = Vec::from_iter((0..names.len()).filter(is_single));
                let names = Vec::from_iter(singles.iter().map(|&at| names[at].clone()));
                Ok(singles[request.column_among(&names)?])
            }
        }
    }

    fn divided(&self, choice: Arc<Choice>) -> Vec<Group> {
        let mut rows = self.head.parquet().map_or(Vec::new(), ParquetHead::group_rows);
        // What has no row groups is one part.
        rows.resize(rows.len().max(1), 0);
        let mut first_row = 1;
        let group = |(index, rows): (usize, u64)| {
            let next_row = first_row;
            first_row = rows.saturating_add(first_row);
            Group { choice: choice.clone(), index, next_row, open: None }
        };
        rows.into_iter().enumerate().map(group).collect()
    }
}

impl Choice {
    /// About how much a batch holds. A copied one becomes pages, which compress better if large.
    fn block_bytes(&self) -> usize {
        if self.is_copied { 4 * BLOCK_BYTES } else { BLOCK_BYTES }
    }
}

/// Rows that can be read apart from the others of their file.
struct Group {
    choice: Arc<Choice>,
    index: usize,
    next_row: u64,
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
    /// About a block of rows. The first batch of a file is there even if it has none.
    fn read(&mut self) -> Result<Option<Batch>> {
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
    /// Its share of the file.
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

    /// Adds a record for each row.
    pub(crate) fn decode(&self, decoded: &mut Decoded, request: &Request) -> Result<()> {
        let (cells, Choice { head, columns, count, .. }) =
            (Cells::of(&self.rows, &self.choice), &*self.choice);
        let (mut fields, mut id, mut texts) = (String::new(), String::new(), Vec::new());
        if request.columns.is_some() {
            decoded.cells.names =
                columns[..*count].iter().map(|&at| head.columns[at].name.clone()).collect();
            texts.resize(*count, String::new());
        }
        for (row, line) in (0..self.len()).zip(self.first_row..) {
            let mut push = || {
                texts.iter_mut().chain([&mut fields, &mut id]).for_each(String::clear);
                if request.keeps.json {
                    cells.push_object(row, &mut fields)?;
                }
                if columns.len() > *count {
                    cells.push_json(row, *count, &mut id)?;
                }
                if request.columns.is_some() {
                    texts
                        .iter_mut()
                        .enumerate()
                        .try_for_each(|(nth, text)| cells.push_text(row, nth, text))?;
                    decoded.push_cells(line, &texts, &fields);
                } else {
                    decoded.push(cells.text(row, request)?.as_deref(), &fields);
                }
                decoded.name_last(&id);
                Ok::<_, InputProblem>(())
            };
            if let Err(problem) = push() {
                decoded.reject(problem.at(&head.path, line), request)?;
            }
        }
        Ok(())
    }
}
