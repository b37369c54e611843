//! Gives the values of a batch row by row, as text or as JSON, however they are laid out.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, StructArray, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::DataType;

use super::Choice;
use super::meaning::{Meaning, Stored, push_quoted, unsigned};
use crate::input::{InputProblem, Request};

type PerRow<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

pub(super) struct Cells<'a> {
    root: Node<'a>,
    count: usize,
    /// For each column that was asked for, the way to it through structs.
    paths: Vec<Vec<usize>>,
}

/// An array.
struct Node<'a> {
    nulls: Option<&'a NullBuffer>,
    first_leaf: usize,
    form: Form<'a>,
}

enum Form<'a> {
    Null,
    /// With the width of every value, if they are numbers.
    Leaf(Meaning, Option<usize>, PerRow<'a, &'a [u8]>),
    List(PerRow<'a, Range<usize>>, Box<Node<'a>>),
    Map(PerRow<'a, Range<usize>>, Box<[Node<'a>; 2]>),
    /// Each member has its name as a JSON key.
    Struct(Vec<(String, Node<'a>)>),
    /// A dictionary, runs or a union: each row is some row of one of the arrays.
    Indirect(PerRow<'a, (usize, usize)>, Vec<Node<'a>>),
}

impl<'a> Cells<'a> {
    pub(super) fn of(rows: &'a StructArray, choice: &Choice) -> Self {
        let root = Node::of(rows, &mut &choice.leaves[..], &choice.head.meanings);
        let path = |&column: &usize| {
            let (column, mut node) = (&choice.head.columns[column], &root);
            Vec::from_iter((0..=column.depth).map(|_| {
                let at =
                    node.members().partition_point(|(_, m)| m.first_leaf <= column.leaves.start);
                node = &node.members()[at - 1].1;
                at - 1
            }))
        };
        Self { paths: choice.columns.iter().map(path).collect(), count: rows.len(), root }
    }

    /// How many of the first rows it takes to reach so many bytes.
    pub(super) fn rows_within(&self, bytes: usize) -> usize {
        let mut size = 0;
        let last = (0..self.count).find(|&row| {
            size += self.root.size(row);
            size >= bytes
        });
        last.map_or(self.count, |last| last + 1)
    }

    /// Where the value of the `nth` column that was asked for lies, unless it is null.
    fn find(&self, row: usize, nth: usize) -> Option<(&Form<'a>, usize)> {
        let mut node = &self.root;
        for &at in &self.paths[nth] {
            node = &node.is_valid(row).then_some(node)?.members()[at].1;
        }
        node.find(row)
    }

    /// The value in the first column that was asked for, which must hold strings or numbers.
    pub(super) fn text(
        &self,
        row: usize,
        request: &Request,
    ) -> Result<Option<Cow<'a, str>>, InputProblem> {
        use Meaning::{Bytes, Decimal, Float, Signed, Text, Unsigned};
        match self.find(row, 0) {
            None => Ok(None),
            Some((Form::Leaf(Text | Bytes, _, bytes), row)) => {
                Stored { bytes: bytes(row), is_number: false }.text().map(|text| Some(text.into()))
            }
            Some((number @ Form::Leaf(Signed | Unsigned | Float | Decimal { .. }, ..), row)) => {
                let mut text = String::new();
                number.push_text(row, &mut text).map(|()| Some(text.into()))
            }
            Some(_) => Err(request.not_text()),
        }
    }

    /// Appends a value of any type, or nothing for a null. A nested one is JSON.
    pub(super) fn push_text(
        &self,
        row: usize,
        nth: usize,
        out: &mut String,
    ) -> Result<(), InputProblem> {
        self.find(row, nth).map_or(Ok(()), |(form, row)| form.push_text(row, out))
    }

    /// Appends nothing for a null.
    pub(super) fn push_json(
        &self,
        row: usize,
        nth: usize,
        out: &mut String,
    ) -> Result<(), InputProblem> {
        self.find(row, nth).map_or(Ok(()), |(form, row)| form.push_json(row, out))
    }

    /// Appends all the row's columns.
    pub(super) fn push_object(&self, row: usize, out: &mut String) -> Result<(), InputProblem> {
        self.root.push_json(row, out)
    }
}

impl<'a> Node<'a> {
    /// Takes the array's own from the start of `leaves`.
    fn of(array: &'a dyn Array, leaves: &mut &[usize], meanings: &[Meaning]) -> Self {
        let first_leaf = leaves.first().copied().unwrap_or_default();
        let mut node = |array: &'a dyn Array| Self::of(array, leaves, meanings);
        let mut list = |items, array| Form::List(items, Box::new(node(array)));
        let form = match array.data_type() {
            DataType::List(_) => {
                let array = array.as_list::<i32>();
                list(between(array.value_offsets()), array.values())
            }
            DataType::LargeList(_) => {
                let array = array.as_list::<i64>();
                list(between(array.value_offsets()), array.values())
            }
            DataType::ListView(_) => {
                let array = array.as_list_view::<i32>();
                list(spans(array.value_offsets(), array.value_sizes()), array.values())
            }
            DataType::LargeListView(_) => {
                let array = array.as_list_view::<i64>();
                list(spans(array.value_offsets(), array.value_sizes()), array.values())
            }
            &DataType::FixedSizeList(_, size) => {
                let items = move |row| row * size as usize..(row + 1) * size as usize;
                list(Box::new(items), array.as_fixed_size_list().values())
            }
            DataType::Map(..) => {
                let map = array.as_map();
                Form::Map(
                    between(map.value_offsets()),
                    [node(map.keys()), node(map.values())].into(),
                )
            }
            DataType::Struct(fields) if !fields.is_empty() => {
                let keys = keys_of(fields.iter().map(|field| field.name()));
                Form::Struct(
                    keys.zip(array.as_struct().columns().iter().map(|c| node(c))).collect(),
                )
            }
            DataType::Dictionary(..) => {
                let array = array.as_any_dictionary();
                let (_, key) = bytes_of(array.keys());
                let place = move |row| (0, unsigned(key(row)) as usize);
                Form::Indirect(Box::new(place), vec![node(array.values())])
            }
            DataType::RunEndEncoded(ends, _) => {
                let place = |row| match ends.data_type() {
                    DataType::Int16 => (0, array.as_run::<Int16Type>().get_physical_index(row)),
                    DataType::Int32 => (0, array.as_run::<Int32Type>().get_physical_index(row)),
                    _ => (0, array.as_run::<Int64Type>().get_physical_index(row)),
                };
                Form::Indirect(Box::new(place), vec![node(array.as_any_ree().values())])
            }
            DataType::Union(fields, _) if !fields.is_empty() => {
                let union = array.as_union();
                let place = |row| {
                    let member = fields.iter().position(|(id, _)| id == union.type_id(row));
                    (member.unwrap_or_default(), union.value_offset(row))
                };
                let members = fields.iter().map(|(id, _)| node(union.child(id)));
                Form::Indirect(Box::new(place), members.collect())
            }
            kind => {
                leaves.split_off_first();
                match kind {
                    DataType::Null | DataType::Union(..) => Form::Null,
                    DataType::Struct(_) => Form::Struct(Vec::new()),
                    _ => {
                        let (width, bytes) = bytes_of(array);
                        Form::Leaf(meanings[first_leaf], width, bytes)
                    }
                }
            }
        };
        Self { nulls: array.nulls(), first_leaf, form }
    }

    fn members(&self) -> &[(String, Self)] {
        if let Form::Struct(members) = &self.form { members } else { &[] }
    }

    fn is_valid(&self, row: usize) -> bool {
        self.nulls.is_none_or(|nulls| nulls.is_valid(row))
    }

    /// Where a row's value lies, unless it is null.
    fn find(&self, row: usize) -> Option<(&Form<'a>, usize)> {
        match &self.form {
            _ if !self.is_valid(row) => None,
            Form::Null => None,
            Form::Indirect(place, arrays) => {
                let (array, row) = place(row);
                arrays[array].find(row)
            }
            form => Some((form, row)),
        }
    }

    /// About how many bytes a row takes once it is written out.
    fn size(&self, row: usize) -> usize {
        1 + match self.find(row) {
            Some((Form::Leaf(_, width, bytes), row)) => width.unwrap_or_else(|| bytes(row).len()),
            Some((Form::List(rows, items), row)) => match items.form {
                Form::Leaf(_, Some(width), _) => width * rows(row).len(),
                _ => rows(row).map(|row| items.size(row)).sum(),
            },
            Some((Form::Map(rows, pair), row)) => {
                rows(row).map(|row| pair[0].size(row) + pair[1].size(row)).sum()
            }
            Some((Form::Struct(members), row)) => members.iter().map(|(_, m)| m.size(row)).sum(),
            _ => 0,
        }
    }

    fn push_json(&self, row: usize, out: &mut String) -> Result<(), InputProblem> {
        match self.find(row) {
            Some((form, row)) => form.push_json(row, out)?,
            None => out.push_str("null"),
        }
        Ok(())
    }
}

impl Form<'_> {
    fn push_text(&self, row: usize, out: &mut String) -> Result<(), InputProblem> {
        let Self::Leaf(meaning, width, bytes) = self else { return self.push_json(row, out) };
        let value = Stored { bytes: bytes(row), is_number: width.is_some() };
        // Older writers do not mark their strings.
        let is_text = *meaning == Meaning::Bytes && value.text().is_ok();
        if is_text { Meaning::Text } else { *meaning }.push_text(value, out)
    }

    fn push_json(&self, row: usize, out: &mut String) -> Result<(), InputProblem> {
        match self {
            Self::Leaf(meaning, width, bytes) => {
                meaning.push_json(Stored { bytes: bytes(row), is_number: width.is_some() }, out)
            }
            Self::List(rows, items) => {
                push_all(['[', ']'], rows(row), out, &|row, out| items.push_json(row, out))
            }
            Self::Map(rows, pair) => push_all(['{', '}'], rows(row), out, &|row, out| {
                let mut key = String::new();
                pair[0].find(row).map_or(Ok(()), |(form, row)| form.push_text(row, &mut key))?;
                push_quoted(&key, out);
                out.push(':');
                pair[1].push_json(row, out)
            }),
            Self::Struct(members) => push_all(['{', '}'], 0..members.len(), out, &|at, out| {
                out.push_str(&members[at].0);
                members[at].1.push_json(row, out)
            }),
            Self::Null | Self::Indirect(..) => unreachable!("no value lies in these"),
        }
    }
}

/// Appends parts with commas between them, in brackets.
fn push_all(
    [open, close]: [char; 2],
    parts: Range<usize>,
    out: &mut String,
    push: &dyn Fn(usize, &mut String) -> Result<(), InputProblem>,
) -> Result<(), InputProblem> {
    out.push(open);
    for part in parts.clone() {
        out.extend((part > parts.start).then_some(','));
        push(part, out)?;
    }
    out.push(close);
    Ok(())
}

/// A second `name` becomes `name.1`, as in tables.
fn keys_of<'a>(names: impl Iterator<Item = &'a String>) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    names.map(move |name| {
        let mut names = [name.clone()].into_iter().chain((1..).map(|n| format!("{name}.{n}")));
        let mut key = String::new();
        push_quoted(&names.find(|name| taken.insert(name.clone())).unwrap_or_default(), &mut key);
        key + ":"
    })
}

fn between<O: ArrowNativeType>(offsets: &[O]) -> PerRow<'_, Range<usize>> {
    Box::new(|row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn spans<'a, O: ArrowNativeType>(starts: &'a [O], sizes: &'a [O]) -> PerRow<'a, Range<usize>> {
    Box::new(|row| starts[row].as_usize()..starts[row].as_usize() + sizes[row].as_usize())
}

/// The bytes of each value, and their width if the values are numbers.
fn bytes_of<'a>(array: &'a dyn Array) -> (Option<usize>, PerRow<'a, &'a [u8]>) {
    macro_rules! strings {
        ($array:expr) => {{
            let array = $array;
            (None, Box::new(move |row| array.value(row).as_ref()))
        }};
    }
    match array.data_type() {
        DataType::Utf8 => strings!(array.as_string::<i32>()),
        DataType::LargeUtf8 => strings!(array.as_string::<i64>()),
        DataType::Utf8View => strings!(array.as_string_view()),
        DataType::Binary => strings!(array.as_binary::<i32>()),
        DataType::LargeBinary => strings!(array.as_binary::<i64>()),
        DataType::BinaryView => strings!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => strings!(array.as_fixed_size_binary()),
        DataType::Boolean => {
            let flags = array.as_boolean();
            (Some(1), Box::new(move |row| if flags.value(row) { &[1] } else { &[0] }))
        }
        kind => {
            let all: &[u8] = downcast_primitive_array!(array => array.values().inner(), _ => &[]);
            let width = kind.primitive_width().unwrap_or_default();
            (Some(width), Box::new(move |row| &all[row * width..][..width]))
        }
    }
}
