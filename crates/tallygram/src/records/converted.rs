//! Keeps records as JSON Lines until all their fields are known, and makes a table of them.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Cell, Column, Field, Kind, RowFormat, RowWriter, Style};
use crate::input::members_of;
use crate::store::{FileProblem, Output, map};
use crate::{Error, Result, Runtime};

/// Those of a workbook, below its header.
const MOST_SHEET_ROWS: usize = (1 << 20) - 1;
/// Those of a workbook. In CSV, more would cost time and space for every record.
const MOST_COLUMNS: usize = 16_384;

/// What has been seen at one place in some records, or of the records themselves.
#[derive(Default)]
pub(super) struct Census {
    /// How many values, nulls included.
    count: usize,
    /// A bit for each [`Sort`].
    sorts: u16,
    /// Those of objects, in order of arrival.
    pub(super) members: IndexMap<Vec<u8>, Census, foldhash::fast::RandomState>,
    /// Those of arrays.
    pub(super) items: Option<Box<Census>>,
}

#[derive(Clone, Copy)]
pub(super) enum Sort {
    Null,
    Flag,
    Whole,
    /// A whole number that a float may round.
    Large,
    Fraction,
    /// A string, or a whole number beyond 64 bits.
    Text,
    Array,
    Object,
    /// It lies deeper than was looked.
    Unseen,
}

impl Census {
    /// For a table. The block's `first` record is looked at too, so that there is always a header.
    pub(super) fn of(first: Option<&str>, json_lines: &[u8]) -> Self {
        let mut census = Self::to_depth(first.unwrap_or_default().as_bytes(), 1);
        census.count = 0;
        census.merge(Self::to_depth(json_lines, 1));
        census
    }

    pub(super) fn to_depth(json_lines: &[u8], depth: usize) -> Self {
        let mut census = Self::default();
        lines(json_lines).for_each(|line| census.add(line.trim_ascii_start(), depth));
        census
    }

    fn add(&mut self, json: &[u8], depth: usize) {
        let sort = match json.first() {
            _ if depth == 0 => Sort::Unseen,
            None | Some(b'n') => Sort::Null,
            Some(b't' | b'f') => Sort::Flag,
            Some(b'"') => Sort::Text,
            Some(b'{') => {
                for (name, json) in members_of(json, &mut String::new()) {
                    let known = self.members.get_index_of(&*name);
                    let at = known.unwrap_or_else(|| {
                        self.members.insert_full(name.into_owned(), Self::default()).0
                    });
                    self.members[at].add(json.as_bytes(), depth - 1);
                }
                Sort::Object
            }
            Some(b'[') => {
                let items = self.items.get_or_insert_default();
                for item in serde_json::from_slice::<Vec<&RawValue>>(json).unwrap_or_default() {
                    items.add(item.get().as_bytes(), depth - 1);
                }
                Sort::Array
            }
            _ if json.iter().any(|byte| b".eE".contains(byte)) => Sort::Fraction,
            _ => match String::from_utf8_lossy(json).parse().map(i64::unsigned_abs) {
                Ok(size) if size > 1 << f64::MANTISSA_DIGITS => Sort::Large,
                Ok(_) => Sort::Whole,
                Err(_) => Sort::Text,
            },
        };
        self.count += 1;
        self.sorts |= 1 << sort as u16;
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sorts |= other.sorts;
        for (name, member) in other.members {
            self.members.entry(name).or_default().merge(member);
        }
        if let Some(items) = other.items {
            self.items.get_or_insert_default().merge(*items);
        }
    }

    #[cfg(feature = "parquet")]
    pub(super) fn has(&self, sort: Sort) -> bool {
        self.sorts & 1 << sort as u16 != 0
    }

    /// How many columns its values take.
    pub(super) fn width(&self) -> usize {
        self.members.values().chain(self.items.as_deref()).map(Self::width).sum::<usize>().max(1)
    }
}

/// Records that wait as JSON Lines in a scratch file.
#[derive(Default)]
pub(super) struct Spool {
    pub(super) census: Census,
    pub(super) file: Option<File>,
}

impl Spool {
    pub(super) fn append(
        &mut self,
        json_lines: &[u8],
        census: Census,
        runtime: &Runtime,
    ) -> Result<()> {
        self.census.merge(census);
        let folder = runtime.scratch_dir();
        let failed = Error::io("use scratch space in", &folder);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&folder).map_err(&failed)?),
        };
        file.write_all(json_lines).map_err(failed)
    }
}

/// A table, whose header is known only when all its records have been seen.
pub(super) struct Converted {
    spool: Spool,
    added: Vec<Field>,
    /// Where each block of the spool starts, and the last ends.
    bounds: Vec<usize>,
    runtime: Runtime,
}

impl Converted {
    pub(super) fn new(added: &[Field], runtime: &Runtime) -> Self {
        let (added, runtime) = (added.to_vec(), runtime.clone());
        Self { spool: Spool::default(), added, bounds: vec![0], runtime }
    }

    pub(super) fn append(&mut self, json_lines: &[u8], census: Census, name: &Path) -> Result<()> {
        self.spool.append(json_lines, census, &self.runtime)?;
        self.bounds.push(self.bounds[self.bounds.len() - 1] + json_lines.len());
        let census = &self.spool.census;
        if census.width() > MOST_COLUMNS {
            return Err(FileProblem::TooManyColumns.in_file(name));
        }
        if census.count > MOST_SHEET_ROWS && RowFormat::of_path(name)? == RowFormat::Workbook {
            return Err(FileProblem::TooMuchForWorkbook("1,048,576 rows").in_file(name));
        }
        Ok(())
    }

    pub(super) fn finish(self, output: Output, needs_mark: bool) -> Result<()> {
        let mut names = self.spool.census.members;
        let mut rows = RowWriter::new(output)?
            .or(RowFormat::Separated(b','))
            .marked(needs_mark)
            .noting_guards(&self.runtime);
        for field in &self.added {
            names.shift_remove(field.name.as_bytes());
            names.insert(field.name.clone().into_bytes(), Census::default());
        }
        let column = |name: &Vec<u8>| Column::labelled(String::from_utf8_lossy(name), Kind::Text);
        rows.start(&Vec::from_iter(names.keys().map(column)), Style::Bare)?;
        let spool = self.spool.file.map(|file| map(&file, &self.runtime.scratch_dir()));
        let spool = spool.transpose()?.unwrap_or_default();
        rows.extend(self.bounds.len() - 1, usize::MAX, &self.runtime, |block, batch| {
            for line in lines(&spool[self.bounds[block]..self.bounds[block + 1]]) {
                let mut strict = String::new();
                let mut cells = vec![Cell::Null; names.len()];
                for (name, json) in members_of(line, &mut strict) {
                    cells[names.get_index_of(&*name).expect("it was counted")] = Cell::Json(json);
                }
                batch.push(cells);
            }
        })?;
        rows.finish()
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}
