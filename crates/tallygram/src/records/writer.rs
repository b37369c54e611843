//! One file of records.

use std::path::PathBuf;

use super::RecordProblem;
use super::arrow::ColumnWriter;
use super::layout::Layout;
use super::rows::{Chunk, push_row};
use super::{Field, Value};
use crate::input::{Compression, Shape};
use crate::store::Output;
use crate::{Error, Result, Runtime};

pub(super) struct Writer {
    pub(super) output: Output,
    pub(super) layout: Layout,
    /// Threads compress their own chunks, so the output itself does not.
    pub(super) compression: Compression,
    /// The first input with columns, which the others must share.
    first: Option<(Shape, PathBuf)>,
    columns: Option<ColumnWriter>,
    is_empty: bool,
}

impl Writer {
    pub(super) fn new(output: Output, layout: Layout, compression: Compression) -> Self {
        Self { output, layout, compression, first: None, columns: None, is_empty: true }
    }

    /// Comes before the first chunk.
    pub(super) fn start(&mut self, added: &[Field], runtime: &Runtime) -> &mut Self {
        if let Layout::Columns { format, .. } = self.layout {
            self.columns = Some(ColumnWriter::new(format, added, self.output.name(), runtime));
        }
        self
    }

    pub(super) fn write(&mut self, chunk: &mut Chunk, added: &[Field]) -> Result<()> {
        if let Some((mut columns, encoded)) = self.columns.take().zip(chunk.encoded.take()) {
            columns.append(encoded, &mut |bytes| self.write_plain(bytes))?;
            self.columns = Some(columns);
            return Ok(());
        }
        if self.layout == Layout::Own {
            self.take_columns(chunk, added)?;
        }
        self.write_member(&chunk.bytes)
    }

    fn take_columns(&mut self, chunk: &Chunk, added: &[Field]) -> Result<()> {
        match (&chunk.shape, &self.first) {
            (Shape::Text | Shape::JsonLines | Shape::Columns, _) => return Ok(()),
            (Shape::Table(head), _) if head.names.is_empty() => return Ok(()),
            (shape, Some((first, _))) if has_same_columns(shape, first) => return Ok(()),
            (_, Some((_, first))) => {
                return Err(
                    RecordProblem::OtherColumns(first.display().to_string()).in_file(&chunk.origin)
                );
            }
            (Shape::Table(head), None) => {
                let names = Vec::from_iter(added.iter().map(|field| Value::Text(&field.name)));
                let mut header = Vec::from(if head.needs_mark { "\u{feff}" } else { "" });
                push_row(&head.row, head, &names, &mut header);
                self.write_plain(&header)?;
            }
        }
        self.first = Some((chunk.shape.clone(), chunk.origin.clone()));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if let Some(columns) = self.columns.take() {
            columns.finish(&mut |bytes| self.write_plain(bytes))?;
        }
        if self.is_empty {
            // A compressed file needs at least one member.
            self.write_compressed(Vec::new())?;
        }
        self.output.finish()
    }

    fn write_plain(&mut self, bytes: &[u8]) -> Result<()> {
        match bytes.is_empty() || self.compression == Compression::None {
            true => self.write_member(bytes),
            false => self.write_compressed(bytes.to_vec()),
        }
    }

    fn write_compressed(&mut self, mut bytes: Vec<u8>) -> Result<()> {
        self.compression.compress(&mut bytes).map_err(Error::io("write", self.output.name()))?;
        self.write_member(&bytes)
    }

    fn write_member(&mut self, bytes: &[u8]) -> Result<()> {
        self.is_empty &= bytes.is_empty();
        self.output.write(bytes)
    }
}

fn has_same_columns(one: &Shape, other: &Shape) -> bool {
    match (one, other) {
        (Shape::Table(one), Shape::Table(other)) => {
            one.names == other.names && one.separator == other.separator
        }
        _ => false,
    }
}
