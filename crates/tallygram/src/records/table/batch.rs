//! Some rows in the form that their file needs, which any thread can make.

use std::path::Path;
use std::sync::Arc;

use super::aligned::{ShownCells, fixed_width, width_of};
use super::{Column, RowFormat, Style};
use crate::input::{Compression, Format};
use crate::records::arrow::{ColumnRows, Encoded, Own};
use crate::records::{Cell, Field};
use crate::{Error, Result, Value};

/// What all the batches of a file share.
pub(super) struct Form {
    pub(super) format: RowFormat,
    pub(super) style: Style,
    pub(super) fields: Vec<Field>,
    /// The names of the columns that the file has.
    pub(super) names: Vec<String>,
    /// In JSON, what goes before each cell and after the last.
    joints: Vec<String>,
    widths: Vec<usize>,
}

impl Form {
    /// JSON objects are on lines of their own, or else each follows a comma.
    pub(super) fn new(
        columns: &[Column],
        format: RowFormat,
        style: Style,
        is_array: bool,
    ) -> Arc<Self> {
        let names = Vec::from_iter(columns.iter().map_while(|column| match format {
            RowFormat::Text => column.heading.clone(),
            _ => Some(column.field.name.clone()),
        }));
        let (open, close) = if is_array { (",{", "}") } else { ("{", "}\n") };
        let key = |(at, name): (usize, &String)| {
            format!("{}{}:", if at == 0 { open } else { "," }, serde_json::json!(name))
        };
        let joints = names.iter().enumerate().map(key).chain([close.to_owned()]).collect();
        let widths = Vec::from_iter(names.iter().enumerate().map_while(|(at, name)| match style {
            Style::Fixed(least) => Some(fixed_width(at, name, least)),
            _ => None,
        }));
        let fields = columns.iter().map(|column| column.field.clone()).collect();
        Arc::new(Self { format, style, fields, names, joints, widths })
    }
}

/// Takes rows for a [`RowWriter`](super::RowWriter) or a [`Listing`](super::Listing).
pub struct Batch {
    pub(super) form: Arc<Form>,
    pub(super) rows: usize,
    /// How many texts have been guarded against being run as formulas.
    pub(super) guarded: u64,
    /// One of these holds the rows, as the format needs.
    pub(super) bytes: Vec<u8>,
    pub(super) shown: Vec<ShownCells>,
    pub(super) values: Vec<Value>,
    columns: Option<ColumnRows>,
    pub(super) encoded: Option<Encoded>,
    /// Scratch.
    cell: Vec<u8>,
}

impl Batch {
    pub(super) fn new(form: &Arc<Form>) -> Self {
        let (bytes, shown, values, columns, encoded, cell) = Default::default();
        Self {
            form: form.clone(),
            rows: 0,
            guarded: 0,
            bytes,
            shown,
            values,
            columns,
            encoded,
            cell,
        }
    }

    /// What the rows will be written as, for a cell that differs by format.
    pub fn format(&self) -> RowFormat {
        self.form.format
    }

    /// Adds a row. Cells past the last column are ignored, and those that it lacks are null.
    #[inline]
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) {
        let (form, row) = (&*self.form, &mut self.bytes);
        let mut given = cells.into_iter();
        let cells = (0..form.names.len()).map(|_| given.next().unwrap_or(Cell::Null));
        self.rows += 1;
        match (form.format, form.style) {
            (RowFormat::JsonLines, _) => {
                for (joint, cell) in form.joints.iter().zip(cells) {
                    row.extend(joint.as_bytes());
                    cell.push_json(row);
                }
                row.extend(form.joints[form.names.len()].as_bytes());
            }
            (RowFormat::Separated(separator), _) => {
                let start = row.len();
                push_line(cells, separator, row, |cell, row| {
                    self.guarded += u64::from(cell.push_quoted(row))
                });
                if row.len() == start + 1 {
                    // Readers would skip a blank line.
                    row.splice(start..start, *b"\"\"");
                }
            }
            (RowFormat::Workbook | RowFormat::Values, _) => {
                self.values.extend(cells.map(Value::from))
            }
            (RowFormat::Columnar, _) => {
                let columns = self.columns.get_or_insert_with(|| ColumnRows::new(&form.fields));
                columns.push(Own::Nothing, cells);
            }
            (RowFormat::Text, Style::Bare) => push_line(cells, b'\t', row, Cell::push_plain),
            (RowFormat::Text, Style::Tabs) => push_line(cells, b'\t', row, push_rounded),
            (RowFormat::Text, Style::Fixed(_)) => {
                for (cell, &width) in cells.zip(&form.widths) {
                    self.cell.clear();
                    push_rounded(cell, &mut self.cell);
                    row.resize(row.len() + width.saturating_sub(width_of(&self.cell)), b' ');
                    row.extend_from_slice(&self.cell);
                }
                row.push(b'\n');
            }
            (RowFormat::Text, Style::Aligned) => {
                self.shown.resize_with(form.names.len(), ShownCells::default);
                self.shown.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            }
        }
    }

    /// Adds the row of headings, if the format has one.
    pub(super) fn push_headings(&mut self) {
        let form = self.form.clone();
        match (form.format, form.style) {
            (RowFormat::JsonLines | RowFormat::Columnar, _) | (RowFormat::Text, Style::Bare) => {}
            (RowFormat::Text, Style::Aligned) => {
                self.shown.extend(form.names.iter().map(|name| ShownCells::heading(name)));
            }
            _ if form.names.is_empty() => {}
            _ => self.push(form.names.iter().map(|name| Cell::Text(name))),
        }
    }

    /// Does what is left of the work that need not be done in order.
    pub(super) fn seal(&mut self, name: &Path, compression: Compression) -> Result<()> {
        if let Some(columns) = self.columns.take() {
            self.encoded = Some(columns.encode(Format::of_path(name), None, name)?);
        }
        if self.bytes.is_empty() {
            return Ok(());
        }
        compression.compress(&mut self.bytes).map_err(Error::io("write", name))
    }
}

#[inline(always)]
fn push_line<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    separator: u8,
    row: &mut Vec<u8>,
    mut push: impl FnMut(Cell<'a>, &mut Vec<u8>),
) {
    for (at, cell) in cells.enumerate() {
        if at > 0 {
            row.push(separator);
        }
        push(cell, row);
    }
    row.push(b'\n');
}

/// For people and for `cut`, which would stumble at a dash for null or commas in a count.
#[inline(always)]
fn push_rounded(cell: Cell, row: &mut Vec<u8>) {
    match cell {
        Cell::Amount(amount) if cell.count().is_none() => Cell::Number(amount).push_shown(row),
        Cell::Number(_) | Cell::Rounded(..) | Cell::Percent(_) => cell.push_shown(row),
        _ => cell.push_plain(row),
    }
}
