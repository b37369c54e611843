//! One file of rows, which are rendered and compressed on any thread, and appended in order.

use super::aligned::{ShownCells, write_lines};
use super::batch::Form;
use super::{Batch, Column, Listing, RowFormat, Style};
use crate::input::{Format, Input};
use crate::records::Cell;
use crate::records::arrow::ColumnWriter;
use crate::report::figures::counted;
use crate::store::{Output, printable_lines};
use crate::{Result, Runtime, Summary, Value};

/// About how many cells are rendered and compressed at a time.
const BATCH_CELLS: usize = 1 << 16;
const BATCH_BYTES: usize = 1 << 20;

/// Writes rows in the format that an output's name says, compressed if it says so.
///
/// Give it a whole [`Listing`] with [`write`](Self::write). For rows that come a few at a time,
/// [`start`](Self::start) it, [`push`](Self::push) or [`extend`](Self::extend), and
/// [`finish`](Self::finish).
pub struct RowWriter {
    output: Output,
    format: RowFormat,
    /// What goes before the rows, and after them.
    opening: String,
    closing: String,
    /// Whether they are an array in JSON, whose first row has no comma before it.
    needs_first_row: bool,
    /// The rows that were pushed one by one.
    pending: Batch,
    aligned: Vec<Vec<ShownCells>>,
    #[cfg(feature = "workbooks")]
    sheet: Option<super::workbook::Sheet>,
    columns: Option<ColumnWriter>,
    /// How many texts have been guarded, and who is told of that.
    guarded: u64,
    listener: Option<Runtime>,
}

impl RowWriter {
    /// Make it before the work, to find at once a name that says no format that is written.
    pub fn new(output: Output) -> Result<Self> {
        let format = RowFormat::of_path(output.name())?;
        let (opening, closing, aligned) = Default::default();
        Ok(Self {
            output: output.compressed(),
            format,
            opening,
            closing,
            needs_first_row: false,
            pending: Batch::new(&Form::new(&[], format, Style::Bare, false)),
            aligned,
            #[cfg(feature = "workbooks")]
            sheet: None,
            columns: None,
            guarded: 0,
            listener: None,
        })
    }

    /// If `is_wanted`, writes JSON Lines in place of plain text.
    pub fn json(self, is_wanted: bool) -> Self {
        if is_wanted { self.or(RowFormat::JsonLines) } else { self }
    }

    /// Writes this format in place of plain text.
    pub(in crate::records) fn or(self, format: RowFormat) -> Self {
        Self { format: if self.format == RowFormat::Text { format } else { self.format }, ..self }
    }

    /// Gives CSV and TSV a byte-order mark if a table among the inputs has one, is not UTF-8 or is
    /// a workbook, since the spreadsheet that saved it needs the mark to see UTF-8.
    pub fn marked_like<'a>(self, inputs: impl IntoIterator<Item = &'a Input>) -> Self {
        let is_table = matches!(self.format, RowFormat::Separated(_));
        self.marked(is_table && inputs.into_iter().any(Input::has_marked_table))
    }

    pub(in crate::records) fn marked(self, needs_mark: bool) -> Self {
        let has_mark = needs_mark && matches!(self.format, RowFormat::Separated(_));
        if has_mark { Self { opening: "\u{feff}".to_owned(), ..self } } else { self }
    }

    /// Gives a note if any text gains an apostrophe, for rows that are the user's own records.
    pub fn noting_guards(self, runtime: &Runtime) -> Self {
        Self { listener: Some(runtime.clone()), ..self }
    }

    /// Puts plain text under a summary's lines, and makes JSON its array `key`. This is for
    /// standard output, which is never compressed.
    pub fn under(mut self, summary: &Summary, key: &str) -> Self {
        if self.format == RowFormat::Text {
            self.opening = format!("{}\n", printable_lines(&summary.to_string()));
        } else if self.format == RowFormat::JsonLines {
            let whole = serde_json::to_string(summary.clone().fact(key, Value::List(Vec::new())));
            self.opening = whole.expect("a summary is plain data") + "\n";
            self.closing = self.opening.split_off(self.opening.rfind(']').unwrap_or(0));
            self.needs_first_row = true;
        }
        self
    }

    /// What it writes.
    pub fn format(&self) -> RowFormat {
        self.format
    }

    /// Where it writes.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Writes the whole file.
    #[track_caller]
    pub fn write(mut self, listing: &Listing, runtime: &Runtime) -> Result<()> {
        self.start(&listing.columns, listing.style)?;
        self.extend(listing.items, listing.rows_each, runtime, &listing.fill)?;
        self.finish()
    }

    /// Names the columns, once and before any row.
    pub fn start(&mut self, columns: &[Column], style: Style) -> Result<()> {
        self.pending = Batch::new(&Form::new(columns, self.format, style, self.needs_first_row));
        self.pending.push_headings();
        let (name, fields) = (self.output.name(), &self.pending.form.fields);
        // Only records that come as JSON would need the runtime.
        let open = || ColumnWriter::new(Format::of_path(name), fields, name, &Runtime::default());
        self.columns = (self.format == RowFormat::Columnar).then(open);
        self.output.write(self.opening.as_bytes())
    }

    /// Adds a row on this thread.
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        self.pending.push(cells);
        let Batch { form, rows, bytes, .. } = &self.pending;
        let is_full = rows * form.names.len() >= BATCH_CELLS || bytes.len() >= BATCH_BYTES;
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Adds the rows that `fill` pushes for each of so many items, which have about `rows_each`,
    /// on all threads. A pipe has them when this returns.
    #[track_caller]
    pub fn extend(
        &mut self,
        items: usize,
        rows_each: usize,
        runtime: &Runtime,
        fill: impl Fn(usize, &mut Batch) + Sync,
    ) -> Result<()> {
        self.flush()?;
        let (form, name) = (self.pending.form.clone(), self.output.name().to_owned());
        let compression = self.output.compression();
        let step = BATCH_CELLS.div_ceil(form.names.len().saturating_mul(rows_each).max(1));
        let work = |(): &mut (), first: usize, batch: &mut Option<Batch>| {
            let batch = batch.get_or_insert_with(|| Batch::new(&form));
            (first..items.min(first + step)).for_each(|item| fill(item, batch));
            batch.seal(&name, compression)
        };
        let append =
            |batch: &mut Option<Batch>| batch.iter_mut().try_for_each(|it| self.append(it));
        runtime.for_each((0..items).step_by(step), work, append).map(drop)
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if !self.aligned.is_empty() {
            write_lines(&self.aligned, |lines| self.output.write(lines))?;
        }
        if let Some(columns) = self.columns {
            columns.finish(&mut |bytes| self.output.write(bytes))?;
        }
        #[cfg(feature = "workbooks")]
        if let Some(sheet) = self.sheet.take() {
            self.output.write(&sheet.into_bytes(self.output.name())?)?;
        }
        if let Some(runtime) = self.listener.filter(|_| self.guarded > 0) {
            runtime.note(format!(
                "{}: {} gained a leading ', so that no spreadsheet runs a formula. tallygram \
                 drops it on reading, but other programs do not. .jsonl, .parquet and .xlsx keep \
                 text exactly",
                self.output.name().display(),
                counted(self.guarded, "cell")
            ));
        }
        self.output.write(self.closing.as_bytes())?;
        self.output.finish()
    }

    fn flush(&mut self) -> Result<()> {
        let empty = Batch::new(&self.pending.form);
        let mut batch = std::mem::replace(&mut self.pending, empty);
        batch.seal(self.output.name(), self.output.compression())?;
        self.append(&mut batch)?;
        self.pending = batch;
        Ok(())
    }

    /// Leaves the batch empty, to be filled again.
    fn append(&mut self, batch: &mut Batch) -> Result<()> {
        if !batch.shown.is_empty() {
            self.aligned.push(std::mem::take(&mut batch.shown));
        }
        #[cfg(feature = "workbooks")]
        for row in batch.values.chunks(batch.form.names.len().max(1)) {
            self.sheet.get_or_insert_default().push(row, self.output.name())?;
        }
        if !batch.bytes.is_empty() {
            let comma = usize::from(std::mem::take(&mut self.needs_first_row));
            self.output.write_member(&batch.bytes[comma..])?;
        }
        if let Some((columns, encoded)) = self.columns.as_mut().zip(batch.encoded.take()) {
            columns.append(encoded, &mut |bytes| self.output.write(bytes))?;
        }
        self.guarded += std::mem::take(&mut batch.guarded);
        batch.rows = 0;
        batch.bytes.clear();
        batch.values.clear();
        Ok(())
    }
}
