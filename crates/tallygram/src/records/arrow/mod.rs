//! Writes Parquet and Arrow files. Threads encode their own rows, which are only appended in order.

mod builder;
mod columns;
mod description;
mod inferred;
mod ipc;
mod pages;
mod parquet;

use std::path::{Path, PathBuf};

use arrow_array::UInt64Array;
use arrow_schema::ArrowError;

use self::parquet::ParquetFile;
use super::{Cell, Field, RecordProblem};
use crate::input::{Batch, Format, guarded};
use crate::{Error, Result, Runtime};
use builder::Builder;
use columns::Columns;
use description::{Description, Origin, RangeIndex};
use inferred::{Objects, Spool};
use ipc::ArrowFile;
use pages::Pages;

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
    added: Vec<(String, Builder)>,
    chosen: Vec<u64>,
    objects: Option<Objects>,
}

/// Some rows, ready for their file.
pub(crate) struct Encoded {
    origin: Option<Origin>,
    body: Body,
}

enum Body {
    Pages(Pages),
    Arrays(Columns),
    /// Their types are not known until all have been seen.
    Objects(Objects),
}

impl ColumnRows {
    pub(crate) fn new(added: &[Field]) -> Self {
        let builder = |field: &Field| (field.name.clone(), Builder::of_kind(field.kind));
        Self { added: added.iter().map(builder).collect(), chosen: Vec::new(), objects: None }
    }

    /// Adds a row, with a cell for each added field.
    pub(crate) fn push<'a>(&mut self, own: Own, cells: impl IntoIterator<Item = Cell<'a>>) {
        let cells = cells.into_iter().chain(std::iter::repeat(Cell::Null)).take(self.added.len());
        match own {
            Own::Nothing => {}
            Own::Row(index) => self.chosen.push(index as u64),
            Own::Json(object) => return self.objects.get_or_insert_default().push(object, cells),
        }
        self.added.iter_mut().zip(cells).for_each(|((_, builder), cell)| builder.push(cell));
    }

    /// For the file of that format and name. `batch` is the one that its own rows are in, if any.
    pub(crate) fn encode(
        self,
        format: Format,
        batch: Option<&Batch>,
        name: &Path,
    ) -> Result<Encoded> {
        let body = guarded(|| self.into_body(Columns::default(), format, batch));
        Ok(Encoded { origin: batch.map(Origin::of), body: body.map_err(unwritable(name))? })
    }

    fn into_body(
        self,
        mut columns: Columns,
        format: Format,
        batch: Option<&Batch>,
    ) -> Result<Body, ArrowError> {
        if let Some(objects) = self.objects {
            return Ok(Body::Objects(objects));
        }
        if let Some(batch) = batch {
            let (own, chosen) = (batch.columns(), UInt64Array::from(self.chosen));
            let arrays = arrow_select::take::take_arrays(own.columns(), &chosen, None)?;
            columns = Columns { fields: own.fields().to_vec(), own: arrays.len(), arrays };
            if let Some((name, labels)) = RangeIndex::labels(batch, chosen.values()) {
                columns.push(&name, labels);
            }
        }
        for (name, builder) in self.added {
            columns.push(&name, builder.finish());
        }
        match format {
            Format::Parquet => Pages::of(columns, batch).map(Body::Pages),
            _ => ipc::typed(columns, batch).map(Body::Arrays),
        }
    }
}

fn unwritable(name: &Path) -> impl Fn(String) -> Error {
    move |cause| RecordProblem::Unwritable(cause).in_file(name)
}

/// Takes the next bytes of a file.
type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

/// One Parquet or Arrow file.
pub(crate) struct ColumnWriter {
    format: Format,
    added: Vec<Field>,
    name: PathBuf,
    runtime: Runtime,
    description: Option<Description>,
    spool: Option<Spool>,
    file: Option<OpenFile>,
}

enum OpenFile {
    Parquet(ParquetFile),
    Arrow(Box<ArrowFile>),
}

impl ColumnWriter {
    pub(crate) fn new(format: Format, added: &[Field], name: &Path, runtime: &Runtime) -> Self {
        let (added, name, runtime) = (added.to_vec(), name.to_owned(), runtime.clone());
        Self { format, added, name, runtime, description: None, spool: None, file: None }
    }

    pub(crate) fn append(&mut self, Encoded { origin, body }: Encoded, sink: Sink) -> Result<()> {
        match (origin, &mut self.description) {
            (Some(origin), Some(description)) => description.add(origin)?,
            (Some(origin), none) => *none = Some(Description::of(origin)),
            // Rows that are all left out say nothing of the columns.
            (None, _) if body.is_empty() => return Ok(()),
            (None, _) => {}
        }
        self.append_body(body, sink)
    }

    fn append_body(&mut self, body: Body, sink: Sink) -> Result<()> {
        let (description, failed) = (self.description.as_ref(), unwritable(&self.name));
        match (body, &mut self.file) {
            (Body::Objects(objects), _) => match &mut self.spool {
                Some(spool) => spool.append(objects, &self.name),
                none => none.insert(Spool::new(&self.runtime)?).append(objects, &self.name),
            },
            (Body::Pages(pages), Some(OpenFile::Parquet(file))) if file.takes(&pages) => {
                file.append(pages, sink)
            }
            (Body::Arrays(columns), Some(OpenFile::Arrow(file))) if file.takes(&columns) => {
                sink(&guarded(|| file.append(columns)).map_err(failed)?)
            }
            (Body::Pages(pages), none @ None) => {
                *none = Some(OpenFile::Parquet(ParquetFile::start(pages, sink)?));
                Ok(())
            }
            (Body::Arrays(columns), none @ None) => {
                let file = guarded(|| ArrowFile::new(&columns, description, &self.name));
                let mut file = Box::new(file.map_err(&failed)?);
                let bytes = guarded(|| file.append(columns)).map_err(failed)?;
                *none = Some(OpenFile::Arrow(file));
                sink(&bytes)
            }
            _ => Err(description.expect("only inputs differ").other_columns()),
        }
    }

    pub(crate) fn finish(mut self, sink: Sink) -> Result<()> {
        let (format, added, name) = (self.format, self.added.clone(), self.name.clone());
        let encode = |own, rows: ColumnRows| {
            guarded(|| rows.into_body(own, format, None)).map_err(unwritable(&name))
        };
        if let Some(spool) = self.spool.take() {
            let runtime = self.runtime.clone();
            spool.replay(&added, &runtime, &encode, &mut |body| self.append_body(body, sink))?;
        }
        if self.file.is_none() {
            self.append_body(encode(Columns::default(), ColumnRows::new(&added))?, sink)?;
        }
        match self.file.expect("it has been given rows, or at least columns") {
            OpenFile::Parquet(mut file) => {
                file.close_group(sink)?;
                sink(
                    &guarded(|| file.footer(self.description.as_ref()))
                        .map_err(unwritable(&name))?,
                )
            }
            OpenFile::Arrow(file) => sink(&guarded(|| file.finish()).map_err(unwritable(&name))?),
        }
    }
}

impl Body {
    fn is_empty(&self) -> bool {
        match self {
            Self::Pages(pages) => pages.rows == 0,
            Self::Arrays(columns) => columns.len() == 0,
            Self::Objects(_) => false,
        }
    }
}
