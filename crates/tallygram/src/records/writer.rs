//! One file of records.

use std::path::PathBuf;
use std::sync::Mutex;

use super::RecordProblem;
use super::layout::Layout;
use super::parquet::ParquetWriter;
use super::rows::{Chunk, push_row};
use super::{Field, Value};
use crate::input::{Compression, Shape};
use crate::store::Output;
use crate::{Error, Result};

pub(super) struct Writer {
    pub(super) output: Output,
    pub(super) layout: Layout,
    /// Threads compress their own chunks, so the output itself does not.
    pub(super) compression: Compression,
    /// The first input with columns, which the others must share.
    first: Option<(Shape, PathBuf)>,
    /// The lock is never taken. It lets threads share a destination that holds a writer.
    parquet: Option<Mutex<ParquetWriter>>,
    is_empty: bool,
}

impl Writer {
    pub(super) fn new(output: Output, layout: Layout, compression: Compression) -> Self {
        Self { output, layout, compression, first: None, parquet: None, is_empty: true }
    }

    pub(super) fn write(&mut self, chunk: &Chunk, added: &[Field]) -> Result<()> {
        if self.layout == Layout::Own {
            self.take_columns(chunk, added)?;
        }
        let Some(parquet) = &mut self.parquet else { return self.write_member(&chunk.bytes) };
        let bytes = parquet
            .get_mut()
            .unwrap()
            .write(&chunk.columns, chunk.rows.len())
            .map_err(|e| self.failed(e))?;
        self.write_plain(bytes)
    }

    fn take_columns(&mut self, chunk: &Chunk, added: &[Field]) -> Result<()> {
        match (&chunk.shape, &self.first) {
            (Shape::Text | Shape::JsonLines, _) => return Ok(()),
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
                self.write_plain(header)?;
            }
            (Shape::Parquet(metadata), None) => {
                let writer = ParquetWriter::like(metadata, added).map_err(|e| self.failed(e))?;
                self.parquet = Some(Mutex::new(writer));
            }
        }
        self.first = Some((chunk.shape.clone(), chunk.origin.clone()));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        if let Some(parquet) = self.parquet.take() {
            let bytes =
                parquet.into_inner().unwrap().finish().map_err(|error| self.failed(error))?;
            self.write_plain(bytes)?;
        }
        if self.is_empty {
            // A compressed file needs at least one member.
            self.write_compressed(Vec::new())?;
        }
        self.output.finish()
    }

    fn write_plain(&mut self, bytes: Vec<u8>) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.write_compressed(bytes) }
    }

    fn write_compressed(&mut self, mut bytes: Vec<u8>) -> Result<()> {
        self.compression.compress(&mut bytes).map_err(Error::io("write", self.output.name()))?;
        self.write_member(&bytes)
    }

    fn write_member(&mut self, bytes: &[u8]) -> Result<()> {
        self.is_empty &= bytes.is_empty();
        self.output.write(bytes)
    }

    fn failed(&self, error: parquet::errors::ParquetError) -> Error {
        Error::io("write", self.output.name())(error.into())
    }
}

fn has_same_columns(one: &Shape, other: &Shape) -> bool {
    match (one, other) {
        (Shape::Table(one), Shape::Table(other)) => {
            one.names == other.names && one.separator == other.separator
        }
        (Shape::Parquet(one), Shape::Parquet(other)) => {
            one.file_metadata().schema().get_fields() == other.file_metadata().schema().get_fields()
        }
        _ => false,
    }
}
