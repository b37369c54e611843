//! Adds fields to the Arrow schema in a Parquet file's metadata.
//!
//! That schema holds what Parquet's own types cannot say, such as time zones and categories, and
//! readers drop or refuse one that lacks a column. It is an Arrow IPC message: a FlatBuffer, in
//! which references only point forward. So a new message is put before the old one, and refers to
//! the old fields where they lie, whatever their types are.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Field, Kind};

const CONTINUATION: [u8; 4] = [0xff; 4];
/// Numbers from Arrow's `Message.fbs` and `Schema.fbs`.
const SCHEMA_MESSAGE: u32 = 1;
const INT: u32 = 2;
const FLOATING_POINT: u32 = 3;
const UTF8: u32 = 5;
const DOUBLE: u32 = 2;
/// Stands in a slot until it is linked.
const LINK: Option<u32> = Some(0);

pub(super) fn with_fields(stored: &str, added: &[Field]) -> Option<String> {
    let framed = BASE64_STANDARD.decode(stored).ok()?;
    let old = Old(framed.strip_prefix(&CONTINUATION).unwrap_or(&framed).get(4..)?);
    let message = old.follow(0)?;
    let version = old.short(old.slot(message, 0)?)?;
    let schema = old.follow(old.slot(message, 2)?)?;
    let fields = old.follow(old.slot(schema, 1)?)?;
    let metadata = old.slot(schema, 2).and_then(|slot| old.follow(slot));
    let own = (0..old.word(fields)? as usize).map(|index| old.follow(fields + 4 + 4 * index));
    let own: Vec<_> = own.collect::<Option<_>>()?;

    let mut new = New(vec![0; 4]);
    let message = new.table(0, &[Some(version as u32), Some(SCHEMA_MESSAGE), LINK]);
    let schema = new.table(message + 8, &[None, LINK, metadata.and(LINK)]);
    let count = own.len() + added.len();
    let fields = new.vector(schema + 4, count, &vec![0; 4 * count]);
    for (index, field) in added.iter().enumerate() {
        new.field(fields + 4 * (own.len() + index), field);
    }
    new.align(8);
    let start = new.0.len();
    own.iter().enumerate().for_each(|(index, at)| new.link(fields + 4 * index, start + at));
    metadata.into_iter().for_each(|at| new.link(schema + 8, start + at));
    new.0.extend(old.0);
    new.align(8);
    let length = u32::try_from(new.0.len()).ok()?.to_le_bytes();
    Some(BASE64_STANDARD.encode([&CONTINUATION, &length, &*new.0].concat()))
}

struct Old<'a>(&'a [u8]);

impl Old<'_> {
    fn word(&self, at: usize) -> Option<u32> {
        self.0.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn short(&self, at: usize) -> Option<usize> {
        self.0.get(at..)?.first_chunk().map(|&bytes| u16::from_le_bytes(bytes).into())
    }

    fn follow(&self, reference: usize) -> Option<usize> {
        reference.checked_add(self.word(reference)? as usize).filter(|&at| at < self.0.len())
    }

    /// Where a table's field of that number is, if it has one.
    fn slot(&self, table: usize, number: usize) -> Option<usize> {
        let index = table.checked_add_signed(-(self.word(table)? as i32 as isize))?;
        let entry = Some(4 + 2 * number).filter(|&entry| Some(entry) < self.short(index))?;
        self.short(index + entry).filter(|&offset| offset > 0).map(|offset| table + offset)
    }
}

/// Each method appends something, links the reference at `from` to it, and returns where its
/// first slot or element is.
struct New(Vec<u8>);

impl New {
    fn field(&mut self, from: usize, field: &Field) {
        let (kind, parameters): (_, &[_]) = match field.kind {
            Kind::Count => (INT, &[Some(64), Some(true.into())]),
            Kind::Number => (FLOATING_POINT, &[Some(DOUBLE)]),
            Kind::Text => (UTF8, &[]),
        };
        // Its name, whether it may be null, its type, any dictionary, and its children.
        let slots = self.table(from, &[LINK, Some(true.into()), Some(kind), LINK, None, LINK]);
        self.vector(slots, field.name.len(), &[field.name.as_bytes(), b"\0"].concat());
        self.table(slots + 12, parameters);
        self.vector(slots + 20, 0, &[]);
    }

    /// Every slot takes four bytes. A narrower one is read from the first of them.
    fn table(&mut self, from: usize, slots: &[Option<u32>]) -> usize {
        self.align(4);
        let (index, count) = (self.0.len(), slots.len() as u16);
        let offsets = slots.iter().zip(1..).map(|(slot, place)| slot.map_or(0, |_| 4 * place));
        let entries = [4 + 2 * count, 4 + 4 * count].into_iter().chain(offsets);
        self.0.extend(entries.flat_map(u16::to_le_bytes));
        self.align(4);
        let slots = Vec::from_iter(slots.iter().flat_map(|slot| slot.unwrap_or(0).to_le_bytes()));
        // A table opens with the distance back to its index, as a vector does with its length.
        self.vector(from, self.0.len() - index, &slots)
    }

    fn vector(&mut self, from: usize, length: usize, bytes: &[u8]) -> usize {
        self.align(4);
        self.link(from, self.0.len());
        self.0.extend((length as u32).to_le_bytes());
        self.0.extend(bytes);
        self.0.len() - bytes.len()
    }

    fn link(&mut self, from: usize, to: usize) {
        self.0[from..from + 4].copy_from_slice(&((to - from) as u32).to_le_bytes());
    }

    fn align(&mut self, bytes: usize) {
        self.0.resize(self.0.len().next_multiple_of(bytes), 0);
    }
}
