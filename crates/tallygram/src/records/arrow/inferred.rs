//! Finds the column types that hold all of some JSON objects, which wait in a scratch file meanwhile.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use arrow_array::builder::UInt64Builder;
use indexmap::IndexMap;

use super::builder::{Builder, columns_of, items_of, members_of};
use super::{Body, ColumnRows, Columns, Own, unwritable};
use crate::input::BLOCK_BYTES;
use crate::records::{Cell, Field, Kind};
use crate::{Error, Result, Runtime};

/// An object that is deeper, or has more names in all its rows, is kept as JSON text.
const MOST_DEPTH: usize = 16;
const MOST_MEMBERS: usize = 1000;
const MOST_COLUMNS: usize = 16_384;
/// It ends each value, and is in no JSON.
const END: char = '\0';

/// What all the values at one place have in common.
#[derive(Default)]
enum Type {
    #[default]
    Null,
    Flag,
    Number(Numbers),
    List(Box<Type>),
    Object(Members),
    /// Strings, or else values of several types.
    Text,
}

type Members = IndexMap<String, Type>;

#[derive(Clone, Copy)]
struct Numbers {
    has_fraction: bool,
    least_whole: i128,
    greatest_whole: i128,
}

impl Type {
    fn of(json: &str, depth: usize) -> Self {
        let inner = |json| Self::of(json, depth + 1);
        match json.as_bytes().first() {
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Flag,
            Some(b'-' | b'0'..=b'9') => {
                let has_fraction = json.contains(['.', 'e', 'E']);
                let whole = if has_fraction { 0 } else { json.parse().unwrap_or(i128::MAX) };
                Self::Number(Numbers { has_fraction, least_whole: whole, greatest_whole: whole })
            }
            _ if depth == MOST_DEPTH => Self::Text,
            _ => match (items_of(json), members_of(json)) {
                (Some(items), _) => {
                    let mut common = Self::Null;
                    items.iter().for_each(|item| common.add(inner(item.get())));
                    Self::List(Box::new(common))
                }
                (_, Some(members)) if members.len() <= MOST_MEMBERS => Self::Object(
                    members.into_iter().map(|(name, json)| (name.into(), inner(json))).collect(),
                ),
                _ => Self::Text,
            },
        }
    }

    fn add(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Null) | (Self::Flag, Self::Flag) => {}
            (Self::Null, other) => *self = other,
            (Self::Number(own), Self::Number(other)) => {
                own.has_fraction |= other.has_fraction;
                own.least_whole = own.least_whole.min(other.least_whole);
                own.greatest_whole = own.greatest_whole.max(other.greatest_whole);
            }
            (Self::List(own), Self::List(other)) => own.add(*other),
            (Self::Object(own), Self::Object(other)) => {
                add_members(own, other);
                if own.len() > MOST_MEMBERS {
                    *self = Self::Text;
                }
            }
            _ => *self = Self::Text,
        }
    }

    fn builder(&self) -> Builder {
        match self {
            Self::Flag => Builder::of_kind(Kind::Flag),
            &Self::Number(Numbers { has_fraction, least_whole, greatest_whole }) => {
                let fit = |least: i128, bits: u32| {
                    least <= least_whole && greatest_whole < 1_i128 << bits
                };
                match has_fraction {
                    true if fit(-1 << 53, 53) => Builder::of_kind(Kind::Number),
                    false if fit(-1 << 63, 63) => Builder::of_kind(Kind::Count),
                    false if fit(0, 64) => Builder::Unsigned(UInt64Builder::new()),
                    _ => Builder::of_kind(Kind::Text),
                }
            }
            Self::List(items) => Builder::list(items.builder()),
            // Parquet has no struct without members.
            Self::Object(members) if !members.is_empty() => Builder::object(builders(members)),
            _ => Builder::of_kind(Kind::Text),
        }
    }
}

fn add_members(own: &mut Members, other: Members) {
    other.into_iter().for_each(|(name, other)| own.entry(name).or_default().add(other));
}

fn builders(members: &Members) -> IndexMap<String, Builder> {
    members.iter().map(|(name, member)| (name.clone(), member.builder())).collect()
}

/// Some rows: for each an object, and then the added fields.
#[derive(Default)]
pub(super) struct Objects {
    values: Vec<u8>,
    columns: Members,
    has_invalid: bool,
}

impl Objects {
    pub(super) fn push<'a>(&mut self, object: &str, cells: impl Iterator<Item = Cell<'a>>) {
        let members = members_of(object);
        self.has_invalid |= members.is_none();
        for (name, json) in members.into_iter().flatten() {
            match self.columns.get_mut(&*name) {
                Some(column) => column.add(Type::of(json, 0)),
                None => drop(self.columns.insert(name.into(), Type::of(json, 0))),
            }
        }
        self.values.extend(object.as_bytes());
        self.values.push(END as u8);
        for cell in cells {
            match cell.number() {
                Some(number) if number.is_infinite() => {
                    self.values.extend(number.to_string().bytes())
                }
                _ => cell.push_json(&mut self.values),
            }
            self.values.push(END as u8);
        }
    }
}

pub(super) struct Spool {
    file: File,
    folder: PathBuf,
    /// Of the pieces that will each be encoded as one.
    lengths: Vec<usize>,
    columns: Members,
}

impl Spool {
    pub(super) fn new(runtime: &Runtime) -> Result<Self> {
        let folder = runtime.scratch_dir();
        let file = tempfile::tempfile_in(&folder).map_err(failed(&folder))?;
        Ok(Self { file, folder, lengths: Vec::new(), columns: Members::default() })
    }

    /// `name` is the output's.
    pub(super) fn append(&mut self, objects: Objects, name: &Path) -> Result<()> {
        add_members(&mut self.columns, objects.columns);
        if objects.has_invalid {
            return Err(unwritable(name)("a field's name is not valid Unicode".to_owned()));
        } else if self.columns.len() > MOST_COLUMNS {
            return Err(unwritable(name)(format!(
                "they have over {MOST_COLUMNS} different fields"
            )));
        }
        match self.lengths.last_mut() {
            Some(last) if *last < 4 * BLOCK_BYTES => *last += objects.values.len(),
            _ => self.lengths.push(objects.values.len()),
        }
        self.file.write_all(&objects.values).map_err(failed(&self.folder))
    }

    /// Encodes the rows on all threads, and appends them in order.
    pub(super) fn replay(
        self,
        added: &[Field],
        runtime: &Runtime,
        encode: &(dyn Fn(Columns, ColumnRows) -> Result<Body> + Sync),
        append: &mut (dyn FnMut(Body) -> Result<()> + Send),
    ) -> Result<()> {
        let Self { mut file, folder, lengths, columns } = self;
        file.rewind().map_err(failed(&folder))?;
        let pieces = lengths.into_iter().map(|length| {
            let mut piece = vec![0; length];
            file.read_exact(&mut piece).map(|()| piece).map_err(failed(&folder))
        });
        let work = |(): &mut (), piece: Result<Vec<u8>>, body: &mut Option<Body>| {
            let piece = String::from_utf8(piece?).expect("JSON is UTF-8");
            let (mut own, mut rows) = (Builder::object(builders(&columns)), ColumnRows::new(added));
            let mut values = piece.split_terminator(END).map(Cell::Json);
            while let Some(object) = values.next() {
                own.push(object);
                rows.push(Own::Nothing, &mut values);
            }
            let Builder::Object { members, .. } = own else { unreachable!("it was made as one") };
            *body = Some(encode(columns_of(members), rows)?);
            Ok(())
        };
        runtime.for_each(pieces, work, |body| body.take().map_or(Ok(()), &mut *append)).map(drop)
    }
}

fn failed(folder: &Path) -> impl Fn(std::io::Error) -> Error {
    Error::io("use scratch space in", folder)
}
