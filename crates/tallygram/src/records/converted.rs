//! Records of any format as a table, whose header is known only when all have been seen.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::{Cell, Column, Field, Kind, RowFormat, RowWriter, Style};
use crate::input::members_of;
use crate::store::{FileProblem, Output, map};
use crate::{Error, Result, Runtime};

/// Those of a workbook, below its header.
const MOST_SHEET_ROWS: usize = (1 << 20) - 1;
/// Those of a workbook. In CSV, more would cost time and space for every record.
const MOST_COLUMNS: usize = 16_384;

/// The names of the fields of some records, in order of arrival, and how many records there are.
#[derive(Default)]
pub(super) struct Census {
    names: IndexSet<Vec<u8>, foldhash::fast::RandomState>,
    records: usize,
}

impl Census {
    /// The block's `first` record is looked at too, so that a table without rows has a header.
    pub(super) fn of(first: Option<&str>, json_lines: &[u8]) -> Self {
        let mut census = Self { records: lines(json_lines).count(), ..Self::default() };
        for line in first.map(str::as_bytes).into_iter().chain(lines(json_lines)) {
            for (name, _) in members_of(line, &mut String::new()) {
                if !census.names.contains(&*name) {
                    census.names.insert(name.into_owned());
                }
            }
        }
        census
    }
}

/// Records that wait as JSON Lines in a scratch file.
pub(super) struct Converted {
    census: Census,
    added: Vec<Field>,
    spool: Option<File>,
    /// Where each block of them starts, and the last ends.
    bounds: Vec<usize>,
    folder: PathBuf,
    runtime: Runtime,
}

impl Converted {
    pub(super) fn new(added: &[Field], runtime: &Runtime) -> Self {
        let (added, folder, runtime) = (added.to_vec(), runtime.scratch_dir(), runtime.clone());
        Self { census: Census::default(), added, spool: None, bounds: vec![0], folder, runtime }
    }

    pub(super) fn append(&mut self, json_lines: &[u8], census: Census, name: &Path) -> Result<()> {
        self.census.names.extend(census.names);
        self.census.records += census.records;
        if self.census.names.len() > MOST_COLUMNS {
            return Err(FileProblem::TooManyColumns.in_file(name));
        }
        if self.census.records > MOST_SHEET_ROWS && RowFormat::of_path(name)? == RowFormat::Workbook
        {
            return Err(FileProblem::TooMuchForWorkbook("1,048,576 rows").in_file(name));
        }
        let failed = Error::io("use scratch space in", &self.folder);
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(tempfile::tempfile_in(&self.folder).map_err(&failed)?),
        };
        self.bounds.push(self.bounds[self.bounds.len() - 1] + json_lines.len());
        spool.write_all(json_lines).map_err(&failed)
    }

    pub(super) fn finish(self, output: Output, needs_mark: bool) -> Result<()> {
        let (mut names, mut rows) = (
            self.census.names,
            RowWriter::new(output)?.or(RowFormat::Separated(b',')).marked(needs_mark),
        );
        for field in &self.added {
            names.shift_remove(field.name.as_bytes());
            names.insert(field.name.clone().into_bytes());
        }
        let column = |name: &Vec<u8>| Column::labelled(String::from_utf8_lossy(name), Kind::Text);
        rows.start(&Vec::from_iter(names.iter().map(column)), Style::Bare)?;
        let spool =
            self.spool.map(|spool| map(&spool, &self.folder)).transpose()?.unwrap_or_default();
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
