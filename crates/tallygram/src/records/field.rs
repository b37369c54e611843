//! The fields that are added to records, and their values in each format.

use crate::input::{Cells, Values};

/// A field that is added to every record.
#[derive(Clone, Debug)]
pub struct Field {
    /// A record that has a field of this name already is an error.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Whole numbers from 0 up.
    Count,
    /// Floating-point numbers.
    Number,
    /// Text, or JSON, which other formats hold as text.
    Text,
}

/// The value of a field in one record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// None.
    Null,
    /// A whole number.
    Count(u64),
    /// A number. NaN is null, and in JSON so is infinity.
    Number(f64),
    /// Text.
    Text(&'a str),
    /// Valid JSON on one line.
    Json(&'a str),
}

impl Field {
    /// A field of the given name and kind.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind }
    }
}

impl Kind {
    pub(super) fn column(self) -> Cells {
        Cells::optional(match self {
            Self::Count => Values::Int64(Vec::new()),
            Self::Number => Values::Double(Vec::new()),
            Self::Text => Values::Bytes(Vec::new()),
        })
    }
}

impl Value<'_> {
    /// As it is. A number has the fewest digits that read back as the same one.
    pub(super) fn push_plain(self, row: &mut Vec<u8>) {
        match self {
            Self::Null => {}
            Self::Count(count) => row.extend(itoa::Buffer::new().format(count).as_bytes()),
            Self::Number(number) if number.is_nan() => row.extend(b"nan"),
            Self::Number(number) => row.extend(zmij::Buffer::new().format(number).as_bytes()),
            Self::Text(text) | Self::Json(text) => row.extend(text.as_bytes()),
        }
    }

    pub(super) fn push_json(self, row: &mut Vec<u8>) {
        match self {
            Self::Null => row.extend(b"null"),
            Self::Number(number) if !number.is_finite() => row.extend(b"null"),
            Self::Text(text) => serde_json::to_writer(row, text).expect("memory can be written to"),
            _ => self.push_plain(row),
        }
    }

    /// As a cell of a table.
    pub(super) fn push_cell(self, separator: u8, row: &mut Vec<u8>) {
        let is_special = |byte| byte == separator || matches!(byte, b'"' | b'\r' | b'\n');
        match self {
            Self::Number(number) if number.is_nan() => {}
            Self::Text(text) | Self::Json(text) if text.bytes().any(is_special) => {
                row.extend(format!("\"{}\"", text.replace('"', "\"\"")).as_bytes());
            }
            _ => self.push_plain(row),
        }
    }

    /// A value that is not of the column's kind is null.
    pub(super) fn push_to(self, column: &mut Cells) {
        column.push_row(|values| {
            match (self, values) {
                (Self::Count(count), Values::Int64(values)) => values.push(count as i64),
                (Self::Number(number), Values::Double(values)) if !number.is_nan() => {
                    values.push(number);
                }
                (Self::Text(text) | Self::Json(text), Values::Bytes(values)) => {
                    values.push(text.into());
                }
                _ => return false,
            }
            true
        });
    }
}
