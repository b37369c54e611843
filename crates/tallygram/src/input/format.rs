//! The formats of files of text and records.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Compression;
use crate::names::named;

/// How a file is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Format {
    /// One sentence a line.
    #[default]
    Text,
    /// One JSON object a line, or one array of objects.
    JsonLines,
    /// A table, separated by commas, or else by semicolons or tabs.
    Csv,
    /// A table, separated by tabs, or else by commas or semicolons.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// Apache Arrow's files and streams, as Feather and `datasets` save them.
    Arrow,
    /// An Excel workbook, whose sheet is a table.
    Workbook,
    /// A translation memory: a table with a column for each language.
    Tmx,
}

impl Format {
    /// The format that a file's name says: text, unless the extension is another format's.
    pub fn of_path(path: &Path) -> Self {
        Self::named_by(path).unwrap_or_default()
    }

    /// The format whose extension a file's name has.
    pub fn named_by(path: &Path) -> Option<Self> {
        Compression::inner_extension(path).parse().ok()
    }
}

named!(Format, "format", [
    Text: "text" | "txt",
    JsonLines: "jsonl" | "json" | "ndjson",
    Csv: "csv",
    Tsv: "tsv",
    Parquet: "parquet",
    Arrow: "arrow" | "feather" | "ipc" | "arrows",
    Workbook: "xlsx" | "xlsm" | "xlsb" | "xls" | "ods",
    Tmx: "tmx",
]);
