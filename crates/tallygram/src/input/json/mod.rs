//! Reads JSON Lines, and arrays of objects.

mod array;
mod object;

use std::borrow::Cow;

use indexmap::IndexSet;

use super::block::HUGE_BYTES;
use super::open::Blocks;
use super::{Block, Decoded, InputProblem, Lines, Request, Shape, lines_of};
use crate::{Result, Runtime};
use object::Object;
pub(crate) use object::write_strictly;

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

    fn is_searching(&self) -> bool {
        self.records_seen < FIRST_RECORDS && !self.missing.is_empty()
    }

    /// Learns the names of the fields, as far as it must.
    fn survey(&mut self, lines: &[u8], first_line: u64, request: &Request) {
        let lists_all = request.wanted().is_empty() && self.records_seen == 0;
        for (number, line) in records_of(lines, first_line) {
            if self.records_seen == FIRST_RECORDS || (self.missing.is_empty() && !lists_all) {
                break;
            }
            let mut strict = String::new();
            let Some(object) = object_in(line, &mut strict) else { continue };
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
        self.survey(&block.raw, block.first_line, request);
        // Its empty cells must not be taken for the fault, so a missing column is looked for now.
        let (mut has_more, mut more) = (has_lines, Vec::new());
        while request.columns.is_some()
            && self.is_searching()
            && has_more
            && block.raw.len() < HUGE_BYTES
        {
            let first_line = self.lines.read(&mut more)?;
            self.survey(&more, first_line.unwrap_or_default(), request);
            has_more = first_line.is_some();
            block.raw.append(&mut more);
        }
        let is_over = !self.is_searching() || (self.records_seen > 0 && !has_more);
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
        let pushed = request.validate(block.encoding, line);
        match pushed.and_then(|line| push(line, number, decoded, request)) {
            Err(clash @ InputProblem::FieldClash(_)) => return Err(clash.at(path, number)),
            Err(problem) => decoded.reject(problem.at(path, number), request)?,
            Ok(()) => decoded.last().line = number,
        }
    }
    Ok(())
}

fn push(
    line: &str,
    number: u64,
    decoded: &mut Decoded,
    request: &Request,
) -> Result<(), InputProblem> {
    let (field, mut strict) = (&*request.options.field, String::new());
    let text_field =
        Some(field).filter(|_| request.columns.is_none() && request.id_field != Some(field));
    let (mut object, parsed) = leniently(line, text_field, &mut strict)?;
    object.fields.iter().try_for_each(|(name, _)| request.check_clash(name))?;
    let kept = if request.is_copying { line } else { parsed };
    let fields = if request.keeps.json || request.keeps.own { kept } else { "" };
    match request.columns {
        None => decoded.push(object.take_text(request)?.as_deref(), fields),
        Some(_) => {
            decoded.push_cells(number, object.cells(decoded.rows().names(), request)?, fields)
        }
    }
    decoded.name_last(request.id_field.and_then(|id| object.get(id)).unwrap_or_default());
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
    let (first, mut strict) = (records_of(lines, 0).next(), String::new());
    let object = first
        .filter(|(_, line)| line.starts_with(b"{"))
        .and_then(|(_, line)| object_in(line, &mut strict));
    object.is_some_and(|object| object.get(&request.options.field).is_some())
}

/// The fields of a line's object, each with its value as JSON, and null for Python's `NaN`.
/// `strict` is scratch.
pub(crate) fn members_of<'a>(
    line: &'a [u8],
    strict: &'a mut String,
) -> impl Iterator<Item = (Cow<'a, [u8]>, &'a str)> {
    object_in(line, strict).unwrap_or_default().fields.into_iter()
}

/// The same for a record that was not [copied](super::Reader::copying), and so is strict JSON.
pub(crate) fn strict_members_of(json: &str) -> Vec<(Cow<'_, [u8]>, &str)> {
    Object::of(json, None).unwrap_or_default().fields
}

fn object_in<'a>(line: &'a [u8], strict: &'a mut String) -> Option<Object<'a>> {
    Some(leniently(simdutf8::basic::from_utf8(line).ok()?, None, strict).ok()?.0)
}

/// A line's object, and the line as strict JSON, which may be in `strict`.
fn leniently<'a>(
    line: &'a str,
    text_field: Option<&str>,
    strict: &'a mut String,
) -> Result<(Object<'a>, &'a str), InputProblem> {
    strict.clear();
    match Object::of(line, text_field) {
        Err(_) if write_strictly(line, strict) => Ok((Object::of(strict, text_field)?, strict)),
        object => Ok((object?, line)),
    }
}
