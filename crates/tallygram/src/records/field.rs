//! The fields that are added to records.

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
    /// `true` or `false`, given as JSON.
    Flag,
    /// Lists of one kind, given as JSON.
    List(&'static Kind),
}

impl Field {
    /// A field of the given name and kind.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind }
    }
}
