//! Records' own fields, as the columns of one table.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Id, Records};
use crate::ragged::runs;
use crate::records::{Column, Kind};
use crate::{Result, Runtime};

/// The bytes of JSON that a thread takes at a time.
const TASK: usize = 1 << 20;

type Kinds<'a> = IndexMap<Cow<'a, str>, Kind, foldhash::fast::RandomState>;

/// The fields of records that were read [with them](super::Documents::with_fields), but for the
/// id. A line of text has one, `text`. A name that a record repeats gains a number.
pub struct Columns<'a> {
    records: &'a Records,
    kinds: Kinds<'a>,
    id: Option<usize>,
}

impl<'a> Columns<'a> {
    /// Every field that any of the records has.
    pub fn of(records: &'a Records, runtime: &Runtime) -> Result<Self> {
        let (fields, mut kinds) = (&records.fields, Kinds::default());
        let rows_each = fields.len() * TASK / fields.text.len().max(1);
        let parts = runtime.map(runs(fields.len(), rows_each, |_| 0), |rows| {
            let (mut kinds, mut cells) = (Kinds::default(), Vec::new());
            for row in rows {
                cells.fill(None);
                read_cells(fields.get(row), &mut cells, |name| {
                    let entry = kinds.entry(name);
                    Some(entry.index()).inspect(|_| _ = entry.or_insert(Kind::Count))
                });
                for (kind, cell) in kinds.values_mut().zip(&cells) {
                    *kind = wider(*kind, cell.map_or(Kind::Count, kind_of));
                }
            }
            Ok(kinds)
        })?;
        for (name, kind) in parts.into_iter().flatten() {
            kinds.entry(name).and_modify(|known| *known = wider(*known, kind)).or_insert(kind);
        }
        let id = records.id_field().unwrap_or("id");
        let alike = || kinds.keys().position(|name| name.eq_ignore_ascii_case(id));
        let id = kinds.get_index_of(id).or_else(alike).filter(|_| records.counts.with_ids > 0);
        Ok(Self { records, kinds, id })
    }

    /// Their names, in the order in which they first come.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.without_id(self.kinds.keys().map(|name| &**name))
    }

    /// A row's value in each column, as JSON. No row has no values.
    pub fn cells(&self, row: Option<usize>) -> impl Iterator<Item = Option<&'a str>> {
        let mut cells = vec![None; self.kinds.len()];
        let fields = row.and_then(|row| self.records.fields.get(row));
        read_cells(fields, &mut cells, |name| self.kinds.get_index_of(&name));
        self.without_id(cells.into_iter())
    }

    /// As columns of rows, each with a prefix to its name.
    pub(super) fn prefixed(&self, prefix: &str) -> impl Iterator<Item = Column> {
        let column = move |(name, &kind)| Column::labelled(format!("{prefix}_{name}"), kind);
        self.without_id(self.kinds.iter().map(column))
    }

    fn without_id<T>(&self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.enumerate().filter(|(at, _)| Some(*at) != self.id).map(|(_, item)| item)
    }
}

/// The narrowest kind of column that holds a value exactly.
fn kind_of(json: &str) -> Kind {
    let is_number = json.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    match json {
        "null" => Kind::Count,
        _ if is_number && json.contains(['.', 'e', 'E']) => Kind::Number,
        _ if is_number && json.parse::<i64>().is_ok() => Kind::Count,
        _ => Kind::Text,
    }
}

fn wider(one: Kind, other: Kind) -> Kind {
    if one == Kind::Count || other == Kind::Text { other } else { one }
}

/// Puts each value of a JSON object in the cell that `column_of` gives for its name.
fn read_cells<'a>(
    object: Option<&'a str>,
    cells: &mut Vec<Option<&'a str>>,
    column_of: impl FnMut(Cow<'a, str>) -> Option<usize>,
) {
    if let Some(object) = object.filter(|object| !object.is_empty()) {
        _ = serde_json::Deserializer::from_str(object).deserialize_map(Cells { cells, column_of });
    }
}

struct Cells<'a, 'b, F> {
    cells: &'b mut Vec<Option<&'a str>>,
    column_of: F,
}

impl<'a, F: FnMut(Cow<'a, str>) -> Option<usize>> Visitor<'a> for Cells<'a, '_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut repeats = HashMap::<Cow<str>, usize>::default();
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let name: Cow<str> = match Id::Json(name.get()).text() {
                Cow::Borrowed(name) => name.trim().into(),
                Cow::Owned(name) => name.trim().to_owned().into(),
            };
            let mut candidate = name.clone();
            while let Some(column) = (self.column_of)(candidate) {
                self.cells.resize(self.cells.len().max(column + 1), None);
                if self.cells[column].is_none() {
                    self.cells[column] = Some(value.get());
                    break;
                }
                let number = repeats.entry(name.clone()).or_insert(1);
                *number += 1;
                candidate = format!("{name}_{number}").into();
            }
        }
        Ok(())
    }
}
