//! The cells of records, for jobs that take several columns.

use super::open::{Manner, OpenSource};
use super::{Block, Decoded, Format, Input, Reader, Request};
use crate::Runtime;

/// Rows of cells, with the names of their columns.
#[derive(Clone, Default)]
pub(crate) struct Rows {
    pub(super) names: Vec<String>,
    text: String,
    /// Where each cell ends in the text.
    ends: Vec<usize>,
    /// Each row's line and the index after its last cell. A row that was left out has no line.
    rows: Vec<(Option<u64>, usize)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// Its line, or its row in a file that has no lines, from 1.
    pub(crate) line: u64,
    text: &'a str,
    start: usize,
    ends: &'a [usize],
}

impl Rows {
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The row of a block's record, unless that could not be read.
    pub(crate) fn get(&self, index: usize) -> Option<Row<'_>> {
        let &(line, end) = self.rows.get(index)?;
        let first = index.checked_sub(1).map_or(0, |before| self.rows[before].1);
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(Row { line: line?, text: &self.text, start, ends: &self.ends[first..end] })
    }

    /// The rows that could be read.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.rows.len()).filter_map(|index| self.get(index))
    }

    pub(crate) fn push(&mut self, line: u64, cells: impl IntoIterator<Item: AsRef<str>>) {
        for cell in cells {
            self.text.push_str(cell.as_ref());
            self.ends.push(self.text.len());
        }
        self.rows.push((Some(line), self.ends.len()));
    }

    /// About how much memory they take.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.ends) + size_of_val(&*self.rows)
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.rows.clear();
    }
}

impl<'a> Row<'a> {
    /// The row whose cells lie end to end in a text.
    pub(super) fn new(line: u64, text: &'a str, ends: &'a [usize]) -> Self {
        Self { line, text, start: 0, ends }
    }

    /// A cell that is missing or null is empty.
    pub(crate) fn cell(self, column: usize) -> &'a str {
        let start = || column.checked_sub(1).map_or(self.start, |before| self.ends[before]);
        self.ends.get(column).map_or("", |&end| &self.text[start()..end])
    }

    pub(crate) fn cells(self) -> impl ExactSizeIterator<Item = &'a str> + DoubleEndedIterator {
        (0..self.ends.len()).map(move |column| self.cell(column))
    }
}

impl<'a> Reader<'a> {
    /// Gives each record the cells of these columns in place of a text, or all if none is named.
    pub(crate) fn with_columns(mut self, names: &'a [String]) -> Self {
        self.request.columns = Some(names);
        self
    }
}

impl Input {
    /// The names of the first file's columns. Text has none, nor has a pipe, which is left unread,
    /// nor a file whose fault will be reported when it is read.
    pub(crate) fn column_names(&self) -> Option<Vec<String>> {
        let source = self.sources.first().filter(|source| {
            source.size().is_some() && self.options.format_of(source) != Format::Text
        })?;
        let request = Request { columns: Some(&[]), ..Request::new(&self.options) };
        let (runtime, mut block) = (Runtime::default(), Block::default());
        let mut open =
            OpenSource::open(source, None, &request, Manner::default(), &runtime).ok()?;
        open.read(&mut block, &request).ok()?;
        // Parquet and Arrow give their names with their cells.
        if block.decoded.batch.is_some() {
            block.decode(&request).ok()?;
        }
        Some(block.decoded.cells.names)
    }
}

impl Decoded {
    /// The records' cells, for a reader that was made [`with_columns`](super::Reader::with_columns).
    pub(crate) fn rows(&self) -> &Rows {
        &self.cells
    }

    /// Adds a record that has cells in place of a text.
    pub(super) fn push_cells(
        &mut self,
        line: u64,
        cells: impl IntoIterator<Item: AsRef<str>>,
        fields: &str,
    ) {
        let (before, left_out) = (self.records().len(), (None, self.cells.ends.len()));
        self.cells.rows.resize(before, left_out);
        self.cells.push(line, cells);
        self.push(Some(""), fields);
    }
}
