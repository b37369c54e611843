//! Writes rows as a workbook of one sheet (`.xlsx`).
//!
//! Its cells have types, so a spreadsheet neither runs a text as a formula nor takes one for a
//! number or a date, and no locale changes what it reads.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, IntoExcelData, Worksheet, XlsxError};

use crate::docs::DocumentProblem;
use crate::store::Output;
use crate::{Error, Problem, Result};

/// A sheet whose first row is its header. It is held in memory until it is written.
#[derive(Default)]
pub struct Workbook {
    /// Made with its first cell, since most runs write no workbook.
    sheet: Option<Box<Worksheet>>,
    row: u32,
    column: u16,
}

impl Workbook {
    /// Adds a cell to the row. An empty text leaves it blank.
    pub fn push_text(&mut self, text: &str) -> Result<(), Problem> {
        self.push(text)
    }

    /// Adds a cell with a finite number.
    pub fn push_number(&mut self, number: f64) -> Result<(), Problem> {
        self.push(number)
    }

    /// Ends a row.
    pub fn end_row(&mut self) {
        (self.row, self.column) = (self.row + 1, 0);
    }

    fn push(&mut self, value: impl IntoExcelData) -> Result<(), Problem> {
        self.sheet.get_or_insert_default().write(self.row, self.column, value).map_err(
            |error| {
                DocumentProblem::TooMuchForWorkbook(match error {
                    XlsxError::MaxStringLengthExceeded => "32,767 characters in a cell",
                    _ => "1,048,576 rows and 16,384 columns",
                })
            },
        )?;
        self.column += 1;
        Ok(())
    }

    /// Writes the file's bytes.
    pub fn write(self, output: &mut Output) -> Result<()> {
        let bytes = self.into_bytes().map_err(std::io::Error::other);
        output.write(&bytes.map_err(Error::io("write", output.name()))?)
    }

    fn into_bytes(self) -> Result<Vec<u8>, XlsxError> {
        let mut book = rust_xlsxwriter::Workbook::new();
        // The same rows must give the same bytes, whenever they are written.
        let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
        book.set_properties(&DocProperties::new().set_creation_datetime(&created));
        book.push_worksheet(*self.sheet.unwrap_or_default());
        book.save_to_buffer()
    }
}
