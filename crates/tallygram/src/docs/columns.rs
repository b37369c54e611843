//! Records' own fields, as the columns of one table.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Records;
use crate::input::strict_members_of;
use crate::ragged::runs;
use crate::records::{Column, Kind};
use crate::{Result, Runtime};

/// The bytes of JSON that a thread takes at a time.
const TASK: usize = 1 << 20;

/// A column of nulls has no kind yet.
type Kinds = IndexMap<String, Option<Kind>, foldhash::fast::RandomState>;

/// The fields of records that were read [with them](super::Documents::with_fields), but for the
/// id. A line of text has one, `text`. A second `name` in a record becomes `name.1`.
pub struct Columns<'a> {
    records: &'a Records,
    kinds: Kinds,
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
                    kinds
                        .get_index_of(name)
                        .or_else(|| Some(kinds.insert_full(name.into(), None).0))
                });
                for (kind, cell) in kinds.values_mut().zip(&cells) {
                    *kind = wider(*kind, cell.and_then(kind_of));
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
        read_cells(fields, &mut cells, |name| self.kinds.get_index_of(name));
        self.without_id(cells.into_iter())
    }

    /// As columns of rows, each with a prefix to its name.
    pub(super) fn prefixed(&self, prefix: &str) -> impl Iterator<Item = Column> {
        let column = move |(name, kind): (_, &Option<Kind>)| {
            Column::labelled(format!("{prefix}_{name}"), kind.unwrap_or(Kind::Count))
        };
        self.without_id(self.kinds.iter().map(column))
    }

    fn without_id<T>(&self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.enumerate().filter(|(at, _)| Some(*at) != self.id).map(|(_, item)| item)
    }
}

/// The narrowest kind of column that holds a value exactly.
fn kind_of(json: &str) -> Option<Kind> {
    let is_number = json.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    Some(match json {
        "null" => return None,
        "true" | "false" => Kind::Flag,
        _ if is_number && json.contains(['.', 'e', 'E']) => Kind::Number,
        _ if is_number && json.parse::<i64>().is_ok() => Kind::Count,
        _ => Kind::Text,
    })
}

fn wider(one: Option<Kind>, other: Option<Kind>) -> Option<Kind> {
    one.into_iter().chain(other).reduce(|one, other| match (one, other) {
        _ if one == other => one,
        (Kind::Count, Kind::Number) | (Kind::Number, Kind::Count) => Kind::Number,
        _ => Kind::Text,
    })
}

/// Puts each value of a JSON object in the cell that `column_of` gives for its name.
fn read_cells<'a>(
    object: Option<&'a str>,
    cells: &mut Vec<Option<&'a str>>,
    mut column_of: impl FnMut(&str) -> Option<usize>,
) {
    let mut repeats = HashMap::<String, usize>::default();
    for (name, json) in object.into_iter().flat_map(strict_members_of) {
        let name = String::from_utf8_lossy(&name);
        let mut column = column_of(name.trim());
        while column.is_some_and(|at| matches!(cells.get(at), Some(Some(_)))) {
            let number = repeats.entry(name.trim().to_owned()).or_default();
            *number += 1;
            column = column_of(&format!("{}.{number}", name.trim()));
        }
        if let Some(at) = column {
            cells.resize(cells.len().max(at + 1), None);
            cells[at] = Some(json);
        }
    }
}
