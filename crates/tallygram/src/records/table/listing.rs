//! The rows of a result, which are made only when they are written or shown.

use std::fmt;
use std::path::Path;

use super::aligned::write_lines;
use super::batch::Form;
use super::{Batch, Column, RowFormat, RowWriter, Style};
use crate::store::Output;
use crate::{Result, Runtime, Summary};

/// The rows of a result. It displays as the command's aligned table.
///
/// ```
/// use tallygram::records::{Cell, Column, Listing};
///
/// let words = ["the", "cat"];
/// let listing = Listing::new([Column::count("rank"), Column::text("word")], 2, |at, rows| {
///     rows.push([Cell::Count(at as u64 + 1), Cell::Text(words[at])]);
/// });
/// assert_eq!(listing.to_string(), "rank  word\n   1  the\n   2  cat\n");
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("words.csv");
/// listing.save(&path, &Default::default())?;
/// assert_eq!(std::fs::read(path).unwrap(), b"rank,word\n1,the\n2,cat\n");
/// # Ok::<(), tallygram::Error>(())
/// ```
pub struct Listing<'a> {
    pub(super) columns: Vec<Column>,
    pub(super) style: Style,
    pub(super) items: usize,
    pub(super) rows_each: usize,
    pub(super) fill: Box<Fill<'a>>,
}

type Fill<'a> = dyn Fn(usize, &mut Batch) + Send + Sync + 'a;

impl<'a> Listing<'a> {
    /// `fill` pushes the rows of one of so many items, on any thread.
    pub fn new(
        columns: impl IntoIterator<Item = Column>,
        items: usize,
        fill: impl Fn(usize, &mut Batch) + Send + Sync + 'a,
    ) -> Self {
        let columns = columns.into_iter().collect();
        Self { columns, style: Style::Aligned, items, rows_each: 1, fill: Box::new(fill) }
    }

    /// The same, to be written as plain text in this style, and not aligned.
    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Says about how many rows an item has, so that a thread takes neither too few nor too many.
    pub fn rows_each(self, rows_each: usize) -> Self {
        Self { rows_each, ..self }
    }

    /// Writes a file in the format that its name says.
    pub fn save(&self, path: impl AsRef<Path>, runtime: &Runtime) -> Result<()> {
        RowWriter::new(Output::create(path.as_ref(), [])?)?.write(self, runtime)
    }

    /// Each row, as its cells under their columns' names.
    pub fn rows(&self) -> Vec<Summary> {
        let batch = self.filled(RowFormat::Values, |_| ());
        let rows = batch.values.chunks(batch.form.names.len().max(1)).map(|values| {
            let mut row = Summary::default();
            batch.form.names.iter().zip(values).for_each(|(key, it)| _ = row.fact(key, it.clone()));
            row
        });
        rows.collect()
    }

    /// As an HTML table.
    pub fn to_html(&self, caption: &str) -> String {
        let escaped =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let batch = self.filled(RowFormat::Text, Batch::push_headings);
        let mut rows = vec![String::new(); batch.rows + 1];
        for (at, column) in batch.shown.iter().enumerate() {
            for (row, ((cell, _), html)) in column.cells().zip(&mut rows).enumerate() {
                let tag = if row == 0 || at == 0 { "th" } else { "td" };
                *html += &format!("<{tag}>{}</{tag}>", escaped(&String::from_utf8_lossy(cell)));
            }
        }
        let (caption, rows) = (escaped(caption), rows.join("</tr><tr>"));
        format!("<table><caption>{caption}</caption><tr>{rows}</tr></table>")
    }

    fn filled(&self, format: RowFormat, start: impl FnOnce(&mut Batch)) -> Batch {
        let mut batch = Batch::new(&Form::new(&self.columns, format, Style::Aligned, false));
        start(&mut batch);
        (0..self.items).for_each(|item| (self.fill)(item, &mut batch));
        batch
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (batch, mut text) = (self.filled(RowFormat::Text, Batch::push_headings), Vec::new());
        let written = write_lines(&[batch.shown], |lines| {
            text.append(lines);
            Ok(())
        });
        written.map_err(|_| fmt::Error).and_then(|()| f.write_str(&String::from_utf8_lossy(&text)))
    }
}
