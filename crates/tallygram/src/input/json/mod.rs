//! Reads JSON Lines, and arrays of objects.

mod array;
mod object;

use std::borrow::Cow;

use indexmap::IndexSet;

use super::open::Blocks;
use super::{Block, InputProblem, Lines, Request, Shape, lines_of};
use crate::{Result, Runtime};
pub(crate) use object::write_strictly;
use object::{Object, find_text};

/// A record may lack a field, but a file whose first records all do has it under another name.
const FIRST_RECORDS: usize = 1000;

pub(super) struct JsonLines {
    lines: Lines,
    /// The wanted fields that no record has had yet.
    missing: Vec<String>,
    records_seen: usize,
    first_line: u64,
    /// The fields of the first records.
    names: IndexSet<String>,
}

impl JsonLines {
    pub(super) fn new(lines: Lines, request: &Request) -> Self {
        let missing = request.wanted().to_vec();
        Self { lines, missing, records_seen: 0, first_line: 0, names: IndexSet::new() }
    }

    /// Learns the names of the fields, as far as it must.
    fn survey(&mut self, block: &Block, request: &Request) {
        let lists_all = request.wanted().is_empty() && self.records_seen == 0;
        for (number, line) in records_of(&block.raw, block.first_line) {
            if self.records_seen == FIRST_RECORDS || (self.missing.is_empty() && !lists_all) {
                break;
            }
            let mut strict = String::new();
            let Some(object) = leniently(line, &mut strict) else { continue };
            self.missing.retain(|wanted| object.get(wanted).is_none());
            if lists_all || self.records_seen == 0 {
                self.names.extend(object.names());
            }
            self.first_line = if self.records_seen == 0 { number } else { self.first_line };
            self.records_seen += 1;
        }
    }
}

impl Blocks for JsonLines {
    fn read(&mut self, block: &mut Block, request: &Request, _: &Runtime) -> Result<bool> {
        let has_lines = self.lines.fill(block, Shape::JsonLines)?;
        self.survey(block, request);
        let is_over = self.records_seen == FIRST_RECORDS || (self.records_seen > 0 && !has_lines);
        let names = || Vec::from_iter(self.names.iter().cloned());
        if let Some(wanted) = self.missing.first().filter(|_| is_over) {
            return Err(request.not_among(wanted, &names()).at(&block.path, self.first_line));
        }
        if let Some(columns) = request.columns {
            block.decoded.cells.names = if columns.is_empty() { names() } else { columns.to_vec() };
        }
        Ok(has_lines)
    }
}

pub(super) fn decode(block: &mut Block, request: &Request) -> Result<()> {
    let Block { raw, decoded, path, .. } = block;
    for (number, line) in records_of(raw, block.first_line) {
        let (mut strict, names) = (String::new(), decoded.rows().names());
        let parse = |line| match request.columns {
            None => find_text(line, request),
            Some(_) => Object::of(line)?.cells(names, request),
        };
        let parsed = request.validate(block.encoding, line).and_then(|line| match parse(line) {
            Err(InputProblem::InvalidJson(_)) if write_strictly(line, &mut strict) => {
                Ok((if request.is_copying { line } else { &strict }, parse(&strict)?))
            }
            found => Ok((line, found?)),
        });
        match parsed {
            Ok((line, found)) => {
                found.clash.map_err(|problem| problem.at(path, number))?;
                let fields = if request.keeps.json || request.keeps.own { line } else { "" };
                match request.columns {
                    None => decoded.push(found.text.as_deref(), fields),
                    Some(_) => decoded.push_cells(number, found.cells, fields),
                }
                decoded.lines.push(number);
                decoded.labels.name_last(&found.id);
            }
            Err(problem) => decoded.reject(problem.at(path, number), request)?,
        }
    }
    Ok(())
}

/// The lines that are not blank, with their numbers.
pub(super) fn records_of(lines: &[u8], first_line: u64) -> impl Iterator<Item = (u64, &[u8])> {
    // Files that were joined end to end have a byte-order mark at the start of each.
    let trimmed = lines_of(lines)
        .map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii());
    (first_line..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

/// Whether the first line is a record with text, which no plain text is likely to start with.
pub(super) fn starts_with_record(lines: &[u8], request: &Request) -> bool {
    records_of(lines, 0).next().filter(|(_, line)| line.starts_with(b"{")).is_some_and(
        |(_, line)| {
            leniently(line, &mut String::new())
                .is_some_and(|it| it.get(&request.options.field).is_some())
        },
    )
}

/// The fields of a line's object, each with its value as JSON, and null for Python's `NaN`.
/// `strict` is scratch.
pub(crate) fn members_of<'a>(
    line: &'a [u8],
    strict: &'a mut String,
) -> impl Iterator<Item = (Cow<'a, [u8]>, &'a str)> {
    leniently(line, strict).unwrap_or_default().0.into_iter()
}

/// A line's object, if it has one. `strict` is scratch.
fn leniently<'a>(line: &'a [u8], strict: &'a mut String) -> Option<Object<'a>> {
    let line = simdutf8::basic::from_utf8(line).ok()?;
    strict.clear();
    Object::of(line)
        .ok()
        .or_else(|| write_strictly(line, strict).then(|| Object::of(strict).ok())?)
}
