//! What a Parquet or Arrow file says about all its rows.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use arrow_schema::{DataType, FieldRef, Fields, Schema};

use super::ParquetHead;
use super::meaning::Meaning;
use crate::Error;
use crate::input::InputProblem;

pub(crate) struct Head {
    pub(crate) path: PathBuf,
    /// The columns' types, as Arrow's readers give them.
    pub(crate) schema: Schema,
    pub(crate) storage: Storage,
    /// The columns, and then the members of structs.
    pub(super) columns: Vec<Column>,
    /// One for each leaf: each type, at any depth, that holds values and no other types.
    pub(super) meanings: Vec<Meaning>,
}

pub(crate) enum Storage {
    Parquet(ParquetHead),
    Arrow { is_stream: bool },
}

pub(super) struct Column {
    pub(super) name: String,
    /// How many structs it is in.
    pub(super) depth: usize,
    pub(super) leaves: Range<usize>,
    /// Whether it has one value in a row.
    pub(super) is_single: bool,
    pub(super) is_struct: bool,
}

impl Head {
    pub(super) fn new(path: &Path, schema: Schema, storage: Storage) -> Self {
        let (mut columns, mut meanings) = (Vec::new(), Vec::new());
        describe(schema.fields(), "", 0, &mut columns, &mut meanings);
        columns.sort_by_key(|column| (column.depth > 0, column.leaves.start, column.depth));
        Self { path: path.to_owned(), schema, storage, columns, meanings }
    }

    pub(crate) fn parquet(&self) -> Option<&ParquetHead> {
        if let Storage::Parquet(parquet) = &self.storage { Some(parquet) } else { None }
    }

    /// The columns, without the members of structs.
    pub(super) fn roots(&self) -> &[Column] {
        &self.columns[..self.schema.fields().len()]
    }

    /// What must be read to have the given columns. An Arrow file gives a struct only whole.
    pub(super) fn leaves_for(&self, columns: &[usize]) -> Vec<usize> {
        let leaves = columns.iter().flat_map(|&column| self.columns[column].leaves.clone());
        let leaves = BTreeSet::from_iter(leaves);
        if self.parquet().is_some() {
            return leaves.into_iter().collect();
        }
        let roots = self.roots().iter().map(|root| root.leaves.clone());
        roots.filter(|root| leaves.range(root.clone()).next().is_some()).flatten().collect()
    }

    pub(super) fn unreadable(&self, cause: String) -> Error {
        let format = if self.parquet().is_some() { "Parquet" } else { "Arrow" };
        InputProblem::UnreadableAs { format, cause }.in_file(&self.path)
    }
}

fn describe(
    fields: &Fields,
    prefix: &str,
    depth: usize,
    columns: &mut Vec<Column>,
    meanings: &mut Vec<Meaning>,
) {
    for field in fields {
        let (name, start) = (format!("{prefix}{}", field.name()), meanings.len());
        match field.data_type() {
            DataType::Struct(members) if !members.is_empty() => {
                describe(members, &format!("{name}."), depth + 1, columns, meanings);
            }
            _ => push_meanings(field, meanings),
        }
        let is_struct = matches!(field.data_type(), DataType::Struct(_));
        let is_single = !field.data_type().is_nested();
        columns.push(Column { name, depth, leaves: start..meanings.len(), is_single, is_struct });
    }
}

fn push_meanings(field: &FieldRef, meanings: &mut Vec<Meaning>) {
    match &children_of(field.data_type())[..] {
        [] => meanings.push(Meaning::of(field.data_type(), field.extension_type_name())),
        children => children.iter().for_each(|child| push_meanings(child, meanings)),
    }
}

/// The fields that a type is made of.
pub(crate) fn children_of(kind: &DataType) -> Vec<FieldRef> {
    use DataType::*;
    match kind {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => vec![item.clone()],
        FixedSizeList(item, _) | Map(item, _) | RunEndEncoded(_, item) => vec![item.clone()],
        Struct(members) => members.to_vec(),
        Union(members, _) => members.iter().map(|(_, member)| member.clone()).collect(),
        Dictionary(_, values) => children_of(values),
        _ => Vec::new(),
    }
}
