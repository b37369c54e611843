//! The formats and encodings of text files.

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Compression;
use super::{InputProblem, Request};
use crate::names::named;
use crate::{Error, Result};

/// How a file is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Format {
    /// One sentence a line.
    #[default]
    Text,
    /// One JSON object a line.
    JsonLines,
    /// A table with a header, separated by commas, or else by semicolons or tabs.
    Csv,
    /// A table with a header, separated by tabs, or else by commas or semicolons.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// Apache Arrow's files and streams, as Feather and `datasets` save them.
    Arrow,
    /// A workbook of Excel or LibreOffice, whose sheet is a table.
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

/// A character encoding, parsed from its WHATWG label, such as `windows-1252`. UTF-8 by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        // Python's spellings, such as `latin-1` and `utf_16_le`, differ only in punctuation.
        let labels = [label.to_owned(), label.replace('_', "-"), label.replace(['_', '-'], "")];
        let known =
            |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        labels.iter().find_map(known).map(Self).ok_or_else(|| {
            Error::option("encoding", "use a name such as windows-1252, utf-16le or shift_jis")
        })
    }
}

impl Serialize for Encoding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

impl<'de> Deserialize<'de> for Encoding {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Request<'_> {
    /// Text that was transcoded from an encoding, unless it had bytes that are not valid in that.
    pub(super) fn validate<'a>(
        &self,
        encoding: Encoding,
        transcoded: &'a [u8],
    ) -> Result<&'a str, InputProblem> {
        encoding.validate(transcoded)
    }

    pub(super) fn not_text(&self) -> InputProblem {
        InputProblem::FieldNotText(self.options.field.clone())
    }
}

impl Encoding {
    /// Text that was transcoded from this encoding, unless it had bytes that are not valid in it.
    pub(super) fn validate(self, transcoded: &[u8]) -> Result<&str, InputProblem> {
        simdutf8::basic::from_utf8(transcoded)
            .map_err(|_| InputProblem::InvalidEncoding(self.0.name()))
    }
}
