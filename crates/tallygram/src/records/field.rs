//! The fields that are added to records.

use super::Cell;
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

impl Cell<'_> {
    /// A value that is not of the column's kind is null.
    pub(super) fn push_to(self, column: &mut Cells) {
        column.push_row(|values| {
            match values {
                Values::Int64(values) => self.count().map(|count| values.push(count)),
                Values::Double(values) => self.number().map(|number| values.push(number)),
                Values::Bytes(values) => self.text().map(|text| values.push((*text).into())),
                _ => None,
            }
            .is_some()
        });
    }
}
