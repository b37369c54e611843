//! One file of records.

use std::path::PathBuf;

use super::RecordProblem;
use super::arrow::ColumnWriter;
use super::converted::Converted;
use super::layout::Layout;
use super::rows::{Chunk, push_row};
use super::{Cell, Field};
use crate::input::{Compression, Format, Shape};
use crate::store::Output;
use crate::{Result, Runtime};

pub(super) struct Writer {
    pub(super) output: Output,
    pub(super) layout: Layout,
    pub(super) compression: Compression,
    /// The first input with columns, which the others must share.
    first: Option<(Shape, PathBuf)>,
    columns: Option<ColumnWriter>,
    converted: Option<Converted>,
    needs_mark: bool,
}

impl Writer {
    pub(super) fn new(output: Output, layout: Layout, compression: Compression) -> Self {
        let (output, (first, columns, converted)) =
            (output.compressed_as(compression), Default::default());
        Self { output, layout, compression, first, columns, converted, needs_mark: false }
    }

    /// Comes before the first chunk.
    pub(super) fn start(&mut self, added: &[Field], runtime: &Runtime) -> &mut Self {
        if let Layout::Columns { format, .. } = self.layout {
            self.columns = Some(ColumnWriter::new(format, added, self.output.name(), runtime));
        }
        self.converted = (self.layout == Layout::Converted).then(|| Converted::new(added, runtime));
        self
    }

    pub(super) fn write(&mut self, chunk: &mut Chunk, added: &[Field]) -> Result<()> {
        if let Some((columns, encoded)) = self.columns.as_mut().zip(chunk.encoded.take()) {
            return columns.append(encoded, &mut |bytes| self.output.write(bytes));
        }
        if let Some((converted, census)) = self.converted.as_mut().zip(chunk.census.take()) {
            self.needs_mark |= matches!(&chunk.shape, Shape::Table(head) if head.needs_mark)
                || Format::of_path(&chunk.origin) == Format::Workbook;
            return converted.append(&chunk.bytes, census, self.output.name());
        }
        if self.layout == Layout::Own {
            self.take_columns(chunk, added)?;
        }
        self.output.write_member(&chunk.bytes)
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
                let names = Vec::from_iter(added.iter().map(|field| Cell::Text(&field.name)));
                let mut header = Vec::from(if head.needs_mark { "\u{feff}" } else { "" });
                if !head.row.is_empty() {
                    push_row(&head.row, head, &names, &mut header);
                }
                self.output.write(&header)?;
            }
        }
        self.first = Some((chunk.shape.clone(), chunk.origin.clone()));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if let Some(converted) = self.converted {
            return converted.finish(self.output, self.needs_mark);
        }
        if let Some(columns) = self.columns {
            columns.finish(&mut |bytes| self.output.write(bytes))?;
        }
        self.output.finish()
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
