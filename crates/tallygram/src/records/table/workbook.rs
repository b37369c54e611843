//! Rows as a workbook of one sheet (`.xlsx`).
//!
//! Its cells have types, so a spreadsheet neither runs a text as a formula nor takes one for a
//! number or a date, and no locale changes what it reads.

use std::path::Path;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, Worksheet, XlsxError};

use crate::store::FileProblem;
use crate::{Error, Result, Value};

/// It is held in memory until it is written.
#[derive(Default)]
pub(super) struct Sheet {
    cells: Box<Worksheet>,
    rows: u32,
}

impl Sheet {
    pub(super) fn push(&mut self, row: &[Value], name: &Path) -> Result<()> {
        for (value, column) in row.iter().zip(0..=u16::MAX) {
            let written = match value {
                Value::Count(count) => self.cells.write(self.rows, column, *count),
                Value::Number(x) if !x.is_nan() => self.cells.write(self.rows, column, *x),
                Value::Switch(flag) => self.cells.write(self.rows, column, *flag),
                Value::Text(text) => self.cells.write(self.rows, column, text),
                _ => self.cells.write(self.rows, column, ""),
            };
            written.map_err(|error| {
                let limit = match error {
                    XlsxError::MaxStringLengthExceeded => "32,767 characters in a cell",
                    _ => "1,048,576 rows and 16,384 columns",
                };
                FileProblem::TooMuchForWorkbook(limit).in_file(name)
            })?;
        }
        self.rows += 1;
        Ok(())
    }

    pub(super) fn into_bytes(self, name: &Path) -> Result<Vec<u8>> {
        // The same rows must give the same bytes, whenever they are written.
        let bytes = ExcelDateTime::from_ymd(2000, 1, 1).and_then(|created| {
            let mut book = Workbook::new();
            book.set_properties(&DocProperties::new().set_creation_datetime(&created));
            book.push_worksheet(*self.cells);
            book.save_to_buffer()
        });
        bytes.map_err(std::io::Error::other).map_err(Error::io("write", name))
    }
}
