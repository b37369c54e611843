//! What is known of documents besides their text.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Pair, Per};
use crate::Summary;
use crate::records::{Cell, Column, Kind};
use crate::report::figures::{counted, grouped};
use crate::store::StoredStrings;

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

    pub(super) fn cell(self) -> Cell<'a> {
        match self {
            Self::Row(row) => Cell::Count(row),
            Self::Json(json) => Cell::Json(json),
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
    pub(super) ids: StoredStrings,
    pub(super) fields: StoredStrings,
    pub(super) counts: RecordCounts,
    pub(super) runs: Vec<Run>,
    /// The files' names, only if the ids do not tell the documents apart.
    pub(super) files: Vec<String>,
}

/// Rows that lie on consecutive lines of one file, up to the next run.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) first: usize,
    pub(super) file: usize,
    pub(super) line: u64,
}

impl Run {
    pub(super) fn place_of(self, row: usize) -> (usize, u64) {
        (self.file, self.line + (row - self.first) as u64)
    }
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
        self.ids.len()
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

    /// Whether a row is a document, and does not only hold a place.
    pub fn is_document(&self, row: usize) -> bool {
        row < self.len() && self.ids.get(row) != Some(VOID)
    }

    /// What a row is called.
    pub fn id(&self, row: usize) -> Id<'_> {
        match self.given_id(row) {
            Some(json) => Id::Json(json),
            None if self.counts.with_ids > 0 => Id::Json("null"),
            None => Id::Row(self.counts.first_row.saturating_add(row as u64)),
        }
    }

    pub(super) fn given_id(&self, row: usize) -> Option<&str> {
        self.ids.get(row).filter(|&id| !id.is_empty() && id != VOID)
    }

    /// A row's file, and its line or row there from 1. It is kept only if ids repeat, as they do
    /// where each shard numbers its own records.
    pub fn place(&self, row: usize) -> Option<(&str, u64)> {
        let (file, line) =
            self.runs[..self.runs.partition_point(|run| run.first <= row)].last()?.place_of(row);
        Some((self.files.get(file)?, line))
    }

    /// How many rows each file has, up to the last that has any.
    pub(super) fn rows_by_file(&self) -> Vec<u64> {
        let mut counts = vec![0; self.runs.last().map_or(0, |run| run.file + 1)];
        let ends = self.runs.iter().skip(1).map(|run| run.first).chain([self.len()]);
        self.runs
            .iter()
            .zip(ends)
            .for_each(|(run, end)| counts[run.file] += (end - run.first) as u64);
        counts
    }

    /// How many documents there are, and what was taken for one.
    pub fn summary(&self) -> Summary {
        let (mut summary, count) = (Summary::default(), self.documents());
        summary.add("documents", count, grouped(count) + self.per_in_words());
        summary.fact("per", self.per().map(|per| per.name()));
        summary
    }

    /// The same in a few words, such as `12 documents, one a line`.
    pub fn described(&self) -> String {
        counted(self.documents(), "document") + self.per_in_words()
    }

    fn per_in_words(&self) -> &'static str {
        match self.per() {
            Some(Per::Line) => ", one a line",
            Some(Per::File) => ", one a file",
            None => "",
        }
    }

    /// Asks for ids that will soon be wanted, so that their cache misses overlap.
    pub(super) fn prefetch(&self, rows: impl Iterator<Item = usize>) {
        let (text, ends) = (&*self.ids.text, &*self.ids.ends);
        for &start in rows.filter_map(|row| ends.get(row.wrapping_sub(1))) {
            prefetch_index::prefetch_index(text, start as usize);
        }
    }

    pub(super) fn id_column(&self, name: &str) -> Column {
        let is_whole = |row| self.given_id(row).is_none_or(|id| id.parse::<i64>().is_ok());
        let is_number = self.ids.text.is_empty() || (0..self.len()).all(is_whole);
        Column::labelled(name, if is_number { Kind::Count } else { Kind::Text })
    }

    /// The columns that go with a column of ids, if [places](Self::place) are kept.
    pub(super) fn place_columns(&self, id: &str) -> impl Iterator<Item = Column> + use<> {
        let columns = [Column::text(&format!("{id}_file")), Column::count(&format!("{id}_row"))];
        (!self.files.is_empty()).then_some(columns).into_iter().flatten()
    }

    pub(super) fn place_cells(&self, row: Option<usize>) -> impl Iterator<Item = Cell<'_>> {
        let cells = |(file, row)| [Cell::Text(file), Cell::Count(row)];
        let place = move || row.and_then(|row| self.place(row)).map_or([Cell::Null; 2], cells);
        (!self.files.is_empty()).then(place).into_iter().flatten()
    }

    /// The columns for pairs of these rows, given what the two sides are called.
    pub(super) fn pair_columns(&self, sides: [&str; 2]) -> Vec<Column> {
        let ids = sides.into_iter().map(|side| self.id_column(side));
        let places = sides.into_iter().flat_map(|side| self.place_columns(side));
        ids.chain([Column::number("similarity")]).chain(places).collect()
    }

    pub(super) fn pair_cells(&self, pair: Pair) -> impl Iterator<Item = Cell<'_>> {
        let rows = [pair.left, pair.right].into_iter();
        let places = rows.clone().flat_map(|row| self.place_cells(Some(row)));
        rows.map(|row| self.id(row).cell()).chain([Cell::Number(pair.similarity)]).chain(places)
    }
}
