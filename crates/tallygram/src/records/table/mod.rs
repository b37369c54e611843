//! Rows that a job has made, as text, CSV, TSV, JSON Lines, Parquet or a workbook.

mod aligned;
mod batch;
mod listing;
#[cfg(feature = "workbooks")]
mod workbook;
mod writer;

use std::path::Path;

pub use batch::Batch;
pub use listing::Listing;
pub use writer::RowWriter;

use super::{Field, Kind};
use crate::input::{Compression, Format};
use crate::{Error, Result};

/// A column of rows.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name for programs, and its type in Parquet.
    field: Field,
    /// Its name for people, if they see it.
    heading: Option<String>,
}

impl Column {
    /// One whose name is the user's, and is kept as it is.
    pub fn labelled(name: impl Into<String>, kind: Kind) -> Self {
        let field = Field::new(name, kind);
        Self { heading: Some(field.name.clone()), field }
    }

    /// One whose name for programs has `_` for each space and hyphen of its heading.
    pub fn new(heading: &str, kind: Kind) -> Self {
        let field = Field::new(heading.replace([' ', '-'], "_"), kind);
        Self { field, heading: Some(heading.to_owned()) }
    }

    /// One of text.
    pub fn text(heading: &str) -> Self {
        Self::new(heading, Kind::Text)
    }

    /// One of whole numbers.
    pub fn count(heading: &str) -> Self {
        Self::new(heading, Kind::Count)
    }

    /// One of any numbers.
    pub fn number(heading: &str) -> Self {
        Self::new(heading, Kind::Number)
    }

    /// The same, under another heading in plain text.
    pub fn headed(self, heading: &str) -> Self {
        Self { heading: Some(heading.to_owned()), ..self }
    }

    /// The same, left out of plain text, as are all the columns after it.
    pub fn for_programs(self) -> Self {
        Self { heading: None, ..self }
    }
}

/// How rows look in plain text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// In columns under their headings. They are held until the widest is known.
    Aligned,
    /// In columns of at least this width, on the right, which need not be held.
    Fixed(usize),
    /// Between tabs under their headings, with numbers rounded.
    Tabs,
    /// Between tabs, without headings, and with every digit.
    Bare,
}

/// What a file of rows is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowFormat {
    /// Plain text, in the rows' own [`Style`].
    Text,
    /// CSV or TSV, with this separator.
    Separated(u8),
    /// One JSON object a line.
    JsonLines,
    /// Parquet or Arrow, whose columns have types.
    Columnar,
    /// A workbook of one sheet (`.xlsx`).
    Workbook,
    /// No file, but the values that [`Listing::rows`] gives.
    Values,
}

impl RowFormat {
    /// The one that a file's name says, and else plain text.
    pub fn of_path(path: &Path) -> Result<Self> {
        let is_plain = Compression::of_path(path) == Compression::None;
        let refused = |reason| Error::option("output", format!("{}: {reason}", path.display()));
        match (Format::of_path(path), &*Compression::inner_extension(path)) {
            (_, "xlsx") if !cfg!(feature = "workbooks") => {
                Err(refused("tallygram was built without its feature `workbooks`"))
            }
            (_, "xlsx") if is_plain => Ok(Self::Workbook),
            (Format::Parquet | Format::Arrow, _) if is_plain => Ok(Self::Columnar),
            (Format::Csv, _) => Ok(Self::Separated(b',')),
            (Format::Tsv, _) => Ok(Self::Separated(b'\t')),
            (Format::JsonLines, _) => Ok(Self::JsonLines),
            (Format::Text, _) => Ok(Self::Text),
            _ => Err(refused(
                "rows are written as .parquet, .arrow or .xlsx, or as .csv, .tsv, .jsonl or text, \
                 which may be compressed",
            )),
        }
    }
}
