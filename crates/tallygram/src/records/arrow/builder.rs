//! Builds a typed array from cells, which for lists and objects are JSON.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use arrow_array::builder::{
    BooleanBuilder, Float64Builder, Int64Builder, StringBuilder, UInt64Builder,
};
use arrow_array::{ArrayRef, ListArray, StructArray};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, Field};
use indexmap::IndexMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Columns;
use crate::records::{Cell, Kind};

pub(super) enum Builder {
    Flag(BooleanBuilder),
    Signed(Int64Builder),
    Unsigned(UInt64Builder),
    Number(Float64Builder),
    Text(StringBuilder),
    List { items: Box<Self>, lengths: Vec<usize>, nulls: NullBufferBuilder },
    Object { members: IndexMap<String, Self>, nulls: NullBufferBuilder },
}

impl Builder {
    pub(super) fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Flag => Self::Flag(BooleanBuilder::new()),
            Kind::Count => Self::Signed(Int64Builder::new()),
            Kind::Number => Self::Number(Float64Builder::new()),
            Kind::Text => Self::Text(StringBuilder::new()),
            Kind::List(&item) => Self::list(Self::of_kind(item)),
        }
    }

    pub(super) fn list(items: Self) -> Self {
        Self::List { items: Box::new(items), lengths: Vec::new(), nulls: NullBufferBuilder::new(0) }
    }

    pub(super) fn object(members: IndexMap<String, Self>) -> Self {
        Self::Object { members, nulls: NullBufferBuilder::new(0) }
    }

    /// A cell that is not of the array's type is null.
    pub(super) fn push(&mut self, cell: Cell) {
        let json = if let Cell::Json(json) = cell { json } else { "null" };
        match self {
            Self::Flag(flags) => flags.append_option(json.parse().ok()),
            Self::Signed(numbers) => numbers.append_option(cell.count()),
            Self::Unsigned(numbers) => numbers.append_option(json.parse().ok()),
            Self::Number(numbers) => numbers.append_option(cell.number()),
            Self::Text(texts) => texts.append_option(cell.text()),
            Self::List { items, lengths, nulls } => {
                let found = items_of(json);
                nulls.append(found.is_some());
                lengths.push(found.as_ref().map_or(0, Vec::len));
                found.into_iter().flatten().for_each(|item| items.push(Cell::Json(item.get())));
            }
            Self::Object { members, nulls } => {
                let found = members_of(json);
                nulls.append(found.is_some());
                for (name, member) in members {
                    let json = found.as_ref().and_then(|found| found.get(&**name));
                    member.push(json.map_or(Cell::Null, |json| Cell::Json(json)));
                }
            }
        }
    }

    pub(super) fn finish(self) -> ArrayRef {
        match self {
            Self::Flag(mut flags) => Arc::new(flags.finish()),
            Self::Signed(mut numbers) => Arc::new(numbers.finish()),
            Self::Unsigned(mut numbers) => Arc::new(numbers.finish()),
            Self::Number(mut numbers) => Arc::new(numbers.finish()),
            Self::Text(mut texts) => Arc::new(texts.finish()),
            Self::List { items, lengths, mut nulls } => {
                let (items, ends) = (items.finish(), OffsetBuffer::from_lengths(lengths));
                let item = Field::new("element", DataType::clone(items.data_type()), true);
                Arc::new(ListArray::new(item.into(), ends, items, nulls.finish()))
            }
            Self::Object { members, mut nulls } => {
                let Columns { fields, arrays, .. } = columns_of(members);
                Arc::new(StructArray::new(fields.into(), arrays, nulls.finish()))
            }
        }
    }
}

pub(super) fn columns_of(members: IndexMap<String, Builder>) -> Columns {
    let mut columns = Columns::default();
    members.into_iter().for_each(|(name, member)| columns.push(&name, member.finish()));
    columns
}

/// If it is an array.
pub(super) fn items_of(json: &str) -> Option<Vec<&RawValue>> {
    json.starts_with('[').then(|| serde_json::from_str(json).ok())?
}

type Members<'a> = IndexMap<Cow<'a, str>, &'a str, foldhash::fast::RandomState>;

/// If it is an object. The values stay unparsed, so that no number is rounded.
pub(super) fn members_of(json: &str) -> Option<Members<'_>> {
    #[derive(serde::Deserialize)]
    struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
    struct All;

    impl<'de> Visitor<'de> for All {
        type Value = Members<'de>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'de>, A::Error> {
            let mut members = Members::default();
            while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
                members.insert(name, value.get());
            }
            Ok(members)
        }
    }
    let is_object = json.trim_start().starts_with('{');
    is_object.then(|| serde_json::Deserializer::from_str(json).deserialize_map(All).ok())?
}
