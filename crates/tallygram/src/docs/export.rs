//! Writes vectors as a matrix that other programs read.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use zip::CompressionMethod::Stored;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::Vectors;
use super::count::DROPPED;
use super::parallel::TASK;
use crate::input::Compression;
use crate::names::named;
use crate::store::Output;
use crate::{Error, Result, Runtime, Summary, Unit};

/// A file format for sparse matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixFormat {
    /// Matrix Market's coordinate format, which is text.
    MatrixMarket,
    /// What `scipy.sparse.load_npz` reads: compressed sparse rows of `float64`.
    Npz,
}

impl MatrixFormat {
    /// The format that a file's name says: `.npz`, or `.mtx`, which may be compressed.
    pub fn of_path(path: &Path) -> Option<Self> {
        Compression::inner_extension(path).parse().ok()
    }
}

named!(MatrixFormat, "format", [Npz: "npz", MatrixMarket: "mtx" | "mm"]);

impl Vectors {
    /// Writes the matrix and finishes the output. The summary has its `rows`, `terms` and `entries`.
    pub fn write(
        &self,
        mut to: Output,
        format: MatrixFormat,
        runtime: &Runtime,
    ) -> Result<Summary> {
        let matrix = Matrix::of(self, runtime);
        match format {
            MatrixFormat::MatrixMarket => matrix.write_market(&mut to)?,
            MatrixFormat::Npz => matrix.write_npz(&mut to)?,
        }
        to.finish()?;
        let (mut summary, [rows, terms]) = (self.records.summary(), matrix.shape());
        match rows == self.records.documents() {
            true => summary.fact("rows", rows),
            false => summary.count("rows", rows),
        };
        summary.count("terms", terms).count("entries", matrix.entries());
        Ok(summary)
    }
}

struct Matrix<'a> {
    vectors: &'a Vectors,
    runtime: &'a Runtime,
    /// By term. One that weighs nothing has no entries, even if it has a column.
    columns: Vec<u32>,
    starts: Vec<u64>,
}

impl<'a> Matrix<'a> {
    fn of(vectors: &'a Vectors, runtime: &'a Runtime) -> Self {
        let space = &vectors.space;
        let mut columns = vec![DROPPED; space.idf.len()];
        for (column, &term) in (0..).zip(&vectors.columns) {
            if space.idf[term as usize] != 0.0 {
                columns[term as usize] = column;
            }
        }
        let mut starts = space.starts.to_vec();
        if columns.contains(&DROPPED) {
            for row in 0..space.len() {
                let terms = space.row(row).iter().map(|entry| columns[entry.term as usize]);
                starts[row + 1] = starts[row] + terms.filter(|&c| c != DROPPED).count() as u64;
            }
        }
        Self { vectors, runtime, columns, starts }
    }

    fn shape(&self) -> [u64; 2] {
        [self.starts.len() as u64 - 1, self.vectors.columns.len() as u64]
    }

    fn entries(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// Has threads `format` each entry's row, column and weight, and writes the bytes in order.
    fn stream(
        &self,
        format: impl Fn(&mut Vec<u8>, usize, u32, f64) + Sync,
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let rows = self.starts.len() - 1;
        self.runtime.start("Writing", Some(rows as u64), Unit::Items("documents"));
        let work = |(): &mut (), batch: Range<usize>, bytes: &mut Vec<u8>| {
            bytes.clear();
            self.runtime.advance(batch.len() as u64);
            for row in batch {
                for (term, weight) in self.vectors.space.weights(row) {
                    match self.columns[term as usize] {
                        DROPPED => {}
                        column => format(bytes, row, column, weight),
                    }
                }
            }
            Ok(())
        };
        let batches = self.vectors.space.batches(rows, TASK);
        self.runtime.for_each(batches, work, |bytes| write(bytes)).map(drop)
    }

    fn write_market(&self, output: &mut Output) -> Result<()> {
        let ([rows, columns], entries) = (self.shape(), self.entries());
        let kind = "%%MatrixMarket matrix coordinate real general";
        output.write(format!("{kind}\n{rows} {columns} {entries}\n").as_bytes())?;
        let format = |line: &mut Vec<u8>, row: usize, column: u32, weight: f64| {
            for place in [row as u64, column.into()] {
                line.extend_from_slice(itoa::Buffer::new().format(place + 1).as_bytes());
                line.push(b' ');
            }
            line.extend_from_slice(zmij::Buffer::new().format(weight).as_bytes());
            line.push(b'\n');
        };
        self.stream(format, |bytes| output.write(bytes))
    }

    fn write_npz(&self, output: &mut Output) -> Result<()> {
        let (name, mut failure) = (output.name().to_owned(), None);
        let failed = Error::io("write", &name);
        let outcome = (|| {
            let mut zip = ZipWriter::new_stream(Sink { output, failure: &mut failure });
            let start = |zip: &mut ZipWriter<_>, name: &str, kind: &str, length: Option<u64>| {
                let is_large = length.is_some_and(|items| items >= 1 << 28);
                let options =
                    SimpleFileOptions::DEFAULT.compression_method(Stored).large_file(is_large);
                zip.start_file(format!("{name}.npy"), options).map_err(|e| failed(e.into()))?;
                zip.write_all(&npy_header(kind, length)).map_err(&failed)
            };
            start(&mut zip, "format", "|S3", None)?;
            zip.write_all(b"csr").map_err(&failed)?;
            start(&mut zip, "shape", "<i8", Some(2))?;
            zip.write_all(bytemuck::cast_slice(&self.shape())).map_err(&failed)?;
            start(&mut zip, "indptr", "<i8", Some(self.starts.len() as u64))?;
            zip.write_all(bytemuck::cast_slice(&self.starts)).map_err(&failed)?;
            start(&mut zip, "indices", "<i4", Some(self.entries()))?;
            self.stream(
                |bytes, _, column, _| bytes.extend(column.to_le_bytes()),
                |bytes| zip.write_all(bytes).map_err(&failed),
            )?;
            start(&mut zip, "data", "<f8", Some(self.entries()))?;
            self.stream(
                |bytes, _, _, weight| bytes.extend(weight.to_le_bytes()),
                |bytes| zip.write_all(bytes).map_err(&failed),
            )?;
            zip.finish().map(drop).map_err(|error| failed(error.into()))
        })();
        failure.map_or(outcome, Err)
    }
}

/// The start of a NumPy file: of a vector of that length, or else of a scalar.
fn npy_header(kind: &str, length: Option<u64>) -> Vec<u8> {
    const TEXT_BYTES: usize = 118;
    let shape = length.map(|length| format!("{length},")).unwrap_or_default();
    let text = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    let text = format!("{text:0$}\n", TEXT_BYTES - 1);
    [b"\x93NUMPY\x01\x00", &(TEXT_BYTES as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

/// Keeps the first failure and then takes anything, since a zip writer prints what fails as it
/// is dropped.
struct Sink<'a> {
    output: &'a mut Output,
    failure: &'a mut Option<Error>,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            *self.failure = self.output.write(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
