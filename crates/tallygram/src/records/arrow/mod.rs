//! Writes Parquet and Arrow files. Threads encode their own rows, which are only appended in order.

mod categories;
mod cells;
mod ipc;
mod metadata;
mod objects;
mod parquet;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use arrow_array::{ArrayRef, RecordBatch, StructArray, UInt64Array, new_empty_array};
use arrow_schema::{ArrowError, FieldRef, Schema};

use self::parquet::{Group, ParquetFile};
use super::converted::{Census, Spool};
use super::{Cell, Field, RecordProblem};
use crate::input::{Batch, Format, guarded};
use crate::{Result, Runtime};
use categories::Waiting;
use cells::Cells;
use ipc::ArrowFile;
use metadata::Inputs;
use objects::{MOST_COLUMNS, MOST_DEPTH};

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
    Objects(Vec<u8>, Census),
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
                return objects::push(own, self.added.iter().zip(cells), &mut self.objects);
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
            let census = Census::to_depth(&self.objects, MOST_DEPTH);
            return Ok(Encoded(Body::Objects(self.objects, census), None));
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

/// The bytes that are ready for a file, or else the index of a column that it has otherwise.
type Appended = Result<Vec<u8>, usize>;

/// The index of the first pair that are not `alike`, or of the first without a partner.
fn first_difference<T>(own: &[T], other: &[T], alike: impl Fn(&T, &T) -> bool) -> Option<usize> {
    let same = own.iter().zip(other).take_while(|(own, other)| alike(own, other)).count();
    (same < own.len().max(other.len())).then_some(same)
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
    spool: Spool,
    parquet: Option<ParquetFile>,
    /// The locks are never taken. They let threads share what holds a writer.
    arrow: Mutex<Option<ArrowFile>>,
    waiting: Mutex<Option<Waiting>>,
}

impl ColumnWriter {
    pub(crate) fn new(format: Format, added: &[Field], name: &Path, runtime: &Runtime) -> Self {
        let (added, name, runtime) = (added.to_vec(), name.to_owned(), runtime.clone());
        let (inputs, spool, parquet, arrow, waiting) = Default::default();
        Self { format, added, name, runtime, inputs, spool, parquet, arrow, waiting }
    }

    pub(crate) fn append(&mut self, Encoded(body, batch): Encoded, sink: Sink) -> Result<()> {
        match (batch, &mut self.inputs) {
            (Some(batch), Some(inputs)) => inputs.add(batch)?,
            (batch, none @ None) => *none = batch.map(Inputs::of),
            (None, _) => {}
        }
        let (name, inputs) = (&self.name, self.inputs.as_ref());
        match (&body, inputs) {
            (Body::Arrays(rows), Some(inputs))
                if self.arrow.get_mut().unwrap().is_none()
                    && !ipc::is_stream(name, Some(inputs))
                    && (self.waiting.get_mut().unwrap().is_some() || categories::are_in(rows)) =>
            {
                let (waiting, scratch) =
                    (self.waiting.get_mut().unwrap(), self.runtime.scratch_dir());
                let pushed = written(name, || Waiting::push(waiting, rows, &scratch))?;
                pushed.map_err(|at| inputs.other_column(at))
            }
            _ => self.write(body, sink),
        }
    }

    fn write(&mut self, body: Body, sink: Sink) -> Result<()> {
        let (name, inputs) = (&self.name, self.inputs.as_ref());
        let bytes = match (body, &mut self.parquet, self.arrow.get_mut().unwrap()) {
            (Body::Objects(lines, _), ..) if lines.is_empty() => return Ok(()),
            (Body::Objects(lines, census), ..) => {
                self.spool.append(&lines, census, &self.runtime)?;
                if self.spool.census.width() <= MOST_COLUMNS {
                    return Ok(());
                }
                let cause = format!("they have over {MOST_COLUMNS} different fields");
                return Err(RecordProblem::Unwritable(cause).in_file(name));
            }
            (Body::Group(group), file, _) => written(name, || ParquetFile::append(file, group))?,
            (Body::Arrays(arrays), _, file) => {
                written(name, || ArrowFile::append(file, arrays, inputs, name))?
            }
        };
        sink(&bytes.map_err(|at| inputs.expect("only inputs differ").other_column(at))?)
    }

    pub(crate) fn finish(mut self, sink: Sink) -> Result<()> {
        let (format, added, name) = (self.format, self.added.clone(), self.name.clone());
        let (spool, runtime) = (std::mem::take(&mut self.spool), self.runtime.clone());
        objects::replay(spool, &added, format, &name, &runtime, |body| self.write(body, sink))?;
        if let Some(waiting) = self.waiting.get_mut().unwrap().take() {
            let mut batches = written(&name, || waiting.finish())?;
            while let Some(rows) = written(&name, || batches.next().transpose())? {
                runtime.check_interrupted()?;
                self.write(Body::Arrays(rows), sink)?;
            }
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
