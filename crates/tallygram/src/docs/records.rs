//! What is known of documents besides their text.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::Per;
use crate::input::Skipped;
use crate::store::Array;

/// The id of a row that is no document. It is not JSON.
pub(super) const VOID: &str = "-";

/// What a document is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id<'a> {
    /// Its place: from 1 in files, and from 0 among texts in memory.
    Row(u64),
    /// Its record's id or its file's path, as JSON.
    Json(&'a str),
}

impl<'a> Id<'a> {
    /// As people write it: a string is without its quotes.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Row(row) => row.to_string().into(),
            Self::Json(json) => match json.strip_prefix('"').and_then(|s| s.strip_suffix('"')) {
                Some(plain) if !plain.contains('\\') => plain.into(),
                _ => serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned),
            },
        }
    }

    /// Appends it as JSON.
    #[doc(hidden)]
    pub fn push_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Row(row) => out.extend_from_slice(itoa::Buffer::new().format(row).as_bytes()),
            Self::Json(json) => out.extend_from_slice(json.as_bytes()),
        }
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

/// The rows of a collection. Blank lines and empty rows hold their places, and are no documents.
#[derive(Clone)]
pub struct Records {
    pub(super) ids: Strings,
    pub(super) fields: Strings,
    pub(super) counts: RecordCounts,
    pub(super) skipped: Skipped,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RecordCounts {
    pub(super) documents: u64,
    pub(super) with_ids: u64,
    pub(super) first_row: u64,
    pub(super) per: Option<Per>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) id_field: Option<String>,
}

impl Records {
    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.ids.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many of the rows are documents.
    pub fn documents(&self) -> u64 {
        self.counts.documents
    }

    /// What was taken for a document in text files, if there were any.
    pub fn per(&self) -> Option<Per> {
        self.counts.per
    }

    /// The field that held the texts, unless that was `text`.
    pub fn field(&self) -> Option<&str> {
        self.counts.field.as_deref()
    }

    /// The [field of the ids](super::Documents::id_field), if one was named.
    pub fn id_field(&self) -> Option<&str> {
        self.counts.id_field.as_deref()
    }

    /// What could not be read, or had no text.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// Whether a row is a document, and does not only hold a place.
    pub fn is_document(&self, row: usize) -> bool {
        row < self.len() && self.ids.get(row) != Some(VOID)
    }

    /// What a row is called.
    pub fn id(&self, row: usize) -> Id<'_> {
        match self.ids.get(row).filter(|&id| id != VOID) {
            Some(json) => Id::Json(json),
            None if self.counts.with_ids > 0 => Id::Json("null"),
            None => Id::Row(self.counts.first_row.saturating_add(row as u64)),
        }
    }

    /// Asks for ids that will soon be wanted, so that their cache misses overlap.
    pub(super) fn prefetch(&self, rows: impl Iterator<Item = usize>) {
        let (bytes, ends) = (&*self.ids.bytes, &*self.ids.ends);
        for &start in rows.filter_map(|row| ends.get(row.wrapping_sub(1))) {
            prefetch_index::prefetch_index(bytes, start as usize);
        }
    }

    /// An id that one of the first so many rows shares with a later one.
    pub(super) fn repeated_after(&self, rows: usize) -> Option<String> {
        let given = |row| self.ids.get(row).filter(|&id| id != VOID).map(|id| Id::Json(id).text());
        let later = HashSet::from_iter((rows..self.len()).filter_map(given));
        (0..rows).filter_map(given).find(|id| later.contains(id)).map(Cow::into_owned)
    }
}

/// Strings end to end.
#[derive(Clone)]
pub(super) struct Strings<B = Array<u8>, E = Array<u64>> {
    pub(super) bytes: B,
    pub(super) ends: E,
}

pub(super) type StringsBuilder = Strings<Vec<u8>, Vec<u64>>;

impl Strings {
    /// An empty string is a missing one.
    pub(super) fn get(&self, at: usize) -> Option<&str> {
        let start = at.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before))?;
        let bytes = self.bytes.get(*start as usize..*self.ends.get(at)? as usize)?;
        str::from_utf8(bytes).ok().filter(|text| !text.is_empty())
    }

    pub(super) fn to_builder(&self) -> StringsBuilder {
        Strings { bytes: self.bytes.to_vec(), ends: self.ends.to_vec() }
    }
}

impl Default for StringsBuilder {
    fn default() -> Self {
        Self { bytes: Vec::new(), ends: Vec::new() }
    }
}

impl StringsBuilder {
    pub(super) fn push(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
        self.ends.push(self.bytes.len() as u64);
    }

    /// Empties `other` into this.
    pub(super) fn append(&mut self, other: &mut Self) {
        self.ends.extend(other.ends.drain(..).map(|end| end + self.bytes.len() as u64));
        self.bytes.append(&mut other.bytes);
    }

    pub(super) fn finish(self) -> Strings {
        Strings { bytes: self.bytes.into(), ends: self.ends.into() }
    }
}
