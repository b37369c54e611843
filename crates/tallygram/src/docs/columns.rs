//! Records' own fields, as the columns of one table.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Id, Records};

/// The fields of records that were read [with them](super::Documents::with_fields), but for the
/// id. A line of text has one, `text`. A name that a record repeats gains a number.
pub struct Columns<'a> {
    records: &'a Records,
    names: IndexSet<Cow<'a, str>, foldhash::fast::RandomState>,
    id: Option<usize>,
    cells: Vec<Option<&'a str>>,
}

impl<'a> Columns<'a> {
    /// Every field that any of the records has.
    pub fn of(records: &'a Records) -> Self {
        let mut columns = Self { records, names: IndexSet::default(), id: None, cells: Vec::new() };
        (0..records.len()).for_each(|row| columns.load(row));
        if records.counts.with_ids > 0 {
            let (names, id) = (&columns.names, records.id_field().unwrap_or("id"));
            let alike = || names.iter().position(|name| name.eq_ignore_ascii_case(id));
            columns.id = names.get_index_of(id).or_else(alike);
        }
        columns
    }

    /// Their names, in the order in which they first come.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.without_id(self.names.iter().map(|name| &**name))
    }

    /// A row's value in each column, as JSON.
    pub fn cells(&mut self, row: usize) -> impl Iterator<Item = Option<&'a str>> {
        self.load(row);
        self.without_id(self.cells.iter().copied())
    }

    fn without_id<T>(&self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.enumerate().filter(|(at, _)| Some(*at) != self.id).map(|(_, item)| item)
    }

    fn load(&mut self, row: usize) {
        self.cells.fill(None);
        if let Some(fields) = self.records.fields.get(row) {
            _ = serde_json::Deserializer::from_str(fields).deserialize_map(self);
        }
    }

    fn column_of(&mut self, name: Cow<'a, str>) -> usize {
        let (column, is_new) = self.names.insert_full(name);
        self.cells.extend(is_new.then_some(None));
        column
    }
}

impl<'a> Visitor<'a> for &mut Columns<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let mut repeats = HashMap::<usize, usize>::default();
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let first = self.column_of(match Id::Json(name.get()).text() {
                Cow::Borrowed(name) => name.trim().into(),
                Cow::Owned(name) => name.trim().to_owned().into(),
            });
            let mut column = first;
            while self.cells[column].is_some() {
                let number = repeats.entry(first).or_insert(1);
                *number += 1;
                column = self.column_of(format!("{}_{number}", self.names[first]).into());
            }
            self.cells[column] = Some(value.get());
        }
        Ok(())
    }
}
