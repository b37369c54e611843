//! Writes Parquet and Arrow files. Threads encode their own rows, which are only appended in order.

mod cells;
mod ipc;
mod metadata;
mod parquet;
mod spool;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use arrow_array::{ArrayRef, RecordBatch, StructArray, UInt64Array, new_empty_array};
use arrow_schema::{ArrowError, FieldRef, Schema};

use self::parquet::{Group, ParquetFile};
use super::{Cell, Field, RecordProblem};
use crate::input::{Batch, Format, guarded};
use crate::{Error, Result, Runtime};
use cells::Cells;
use ipc::ArrowFile;
use metadata::Inputs;
use spool::Spool;

/// What a row has before the fields that are added. All the rows of a file have the same sort.
#[derive(Clone, Copy)]
pub(crate) enum Own<'a> {
    Nothing,
    /// The row of that index in a batch.
    Row(usize),
    /// The members of a JSON object.
    Json(&'a str),
}

/// Gathers some rows on any thread.
pub(crate) struct ColumnRows {
    added: Vec<Field>,
    cells: Vec<Cells>,
    /// For each row that is not JSON, its index in the batch, if there is one.
    chosen: Vec<u64>,
    objects: Vec<u8>,
}

/// Some rows, ready for their file, and an empty batch of the file that they are from.
pub(crate) struct Encoded(Body, Option<Batch>);

enum Body {
    Group(Group),
    Arrays(RecordBatch),
    /// JSON Lines, whose types are not known until all have been seen. There may be none.
    Objects(Vec<u8>),
}

type Columns = Vec<(FieldRef, ArrayRef)>;

impl ColumnRows {
    pub(crate) fn new(added: &[Field]) -> Self {
        let cells = added.iter().map(|field| Cells::new(field.kind)).collect();
        Self { added: added.to_vec(), cells, chosen: Vec::new(), objects: Vec::new() }
    }

    /// Adds a row, with a cell for each added field.
    pub(crate) fn push<'a>(&mut self, own: Own, cells: impl IntoIterator<Item = Cell<'a>>) {
        let cells = cells.into_iter().chain(std::iter::repeat(Cell::Null));
        match own {
            Own::Nothing => self.chosen.push(0),
            Own::Row(index) => self.chosen.push(index as u64),
            Own::Json(own) => {
                return spool::push(own, self.added.iter().zip(cells), &mut self.objects);
            }
        }
        self.cells.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
    }

    /// For the file of that format and name. `batch` is the one that its own rows are in, if any.
    pub(crate) fn encode(
        self,
        format: Format,
        batch: Option<&Batch>,
        name: &Path,
    ) -> Result<Encoded> {
        if batch.is_none() && self.chosen.is_empty() {
            return Ok(Encoded(Body::Objects(self.objects), None));
        }
        let body = written(name, || {
            let (chosen, mut columns) = (UInt64Array::from(self.chosen), Vec::new());
            for (field, array) in
                batch.iter().flat_map(|it| it.rows.fields().iter().zip(it.rows.columns()))
            {
                columns.push((field.clone(), arrow_select::take::take(array, &chosen, None)?));
            }
            for (field, cells) in self.added.iter().zip(self.cells) {
                columns.push((cells::field_of(field), cells.finish(field)?));
            }
            Body::of(columns, format, batch)
        })?;
        // Its rows would keep their pages in memory.
        let emptied = |batch: &Batch| {
            let mut batch = batch.clone();
            batch.rows = StructArray::new_null(batch.rows.fields().clone(), 0);
            batch
        };
        Ok(Encoded(body, batch.map(emptied)))
    }
}

impl Body {
    fn of(columns: Columns, format: Format, batch: Option<&Batch>) -> Result<Self, ArrowError> {
        match format {
            Format::Parquet => Group::of(columns, batch).map(Self::Group),
            _ => ipc::typed(columns, batch).map(Self::Arrays),
        }
    }
}

fn batch_of(columns: Columns) -> Result<RecordBatch, ArrowError> {
    let (fields, arrays): (Vec<_>, _) = columns.into_iter().unzip();
    RecordBatch::try_new(Schema::new(fields).into(), arrays)
}

/// The call's result, or the error for what the file of that name cannot hold.
fn written<T>(name: &Path, call: impl FnOnce() -> Result<T, ArrowError>) -> Result<T> {
    guarded(call).map_err(|cause| RecordProblem::Unwritable(cause).in_file(name))
}

/// Takes the next bytes of a file.
type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

/// One Parquet or Arrow file.
pub(crate) struct ColumnWriter {
    format: Format,
    added: Vec<Field>,
    name: PathBuf,
    runtime: Runtime,
    inputs: Option<Inputs>,
    spool: Option<Spool>,
    parquet: Option<ParquetFile>,
    /// The lock is never taken. It lets threads share what holds a writer.
    arrow: Mutex<Option<ArrowFile>>,
}

impl ColumnWriter {
    pub(crate) fn new(format: Format, added: &[Field], name: &Path, runtime: &Runtime) -> Self {
        let (added, name, runtime) = (added.to_vec(), name.to_owned(), runtime.clone());
        let (inputs, spool, parquet, arrow) = Default::default();
        Self { format, added, name, runtime, inputs, spool, parquet, arrow }
    }

    pub(crate) fn append(&mut self, Encoded(body, batch): Encoded, sink: Sink) -> Result<()> {
        match (batch, &mut self.inputs) {
            (Some(batch), Some(inputs)) => inputs.add(batch)?,
            (batch, none @ None) => *none = batch.map(Inputs::of),
            (None, _) => {}
        }
        self.write(body, sink)
    }

    fn write(&mut self, body: Body, sink: Sink) -> Result<()> {
        let (name, inputs) = (&self.name, self.inputs.as_ref());
        let bytes = match (body, &mut self.parquet, self.arrow.get_mut().unwrap()) {
            (Body::Objects(lines), ..) if lines.is_empty() => return Ok(()),
            (Body::Objects(lines), ..) => {
                return Spool::append(&mut self.spool, &lines, &self.runtime);
            }
            (Body::Group(group), file, _) => written(name, || ParquetFile::append(file, group))?,
            (Body::Arrays(arrays), _, file) => {
                written(name, || ArrowFile::append(file, arrays, inputs, name))?
            }
        };
        let differing = || -> Error { inputs.expect("only inputs differ").other_columns() };
        sink(&bytes.ok_or_else(differing)?)
    }

    pub(crate) fn finish(mut self, sink: Sink) -> Result<()> {
        let (format, added, name) = (self.format, self.added.clone(), self.name.clone());
        if let Some(spool) = self.spool.take() {
            let runtime = self.runtime.clone();
            spool.replay(&added, format, &name, &runtime, |body| self.write(body, sink))?;
        }
        if self.parquet.is_none() && self.arrow.get_mut().unwrap().is_none() {
            // Readers refuse a file without a column.
            let text = [Field::new("text", super::Kind::Text)];
            let fields =
                if added.is_empty() { &text[..] } else { &added }.iter().map(cells::field_of);
            let columns = fields.map(|it| (it.clone(), new_empty_array(it.data_type()))).collect();
            self.write(written(&name, || Body::of(columns, format, None))?, sink)?;
        }
        sink(&written(&name, || match (self.parquet, self.arrow.into_inner().unwrap()) {
            (Some(file), _) => file.finish(self.inputs.as_ref()),
            (_, file) => file.expect("it has been given columns").finish(),
        })?)
    }
}
