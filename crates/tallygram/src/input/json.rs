//! Reads JSON Lines.

use std::path::Path;

use super::InputProblem;
use super::json_object::{names_in, parse, write_strictly};
use super::{Block, Request, lines_of};
use crate::Result;

pub(super) fn decode(block: &mut Block, request: &Request) -> Result<()> {
    for (number, line) in records_of(&block.raw, block.first_line) {
        let mut strict = String::new();
        let parsed = block.encoding.validate(line).and_then(|line| match parse(line, request) {
            Err(InputProblem::InvalidJson(_)) if write_strictly(line, &mut strict) => {
                let kept = if request.is_copying { line } else { &strict };
                Ok((kept, parse(&strict, request)?))
            }
            found => Ok((line, found?)),
        });
        match parsed {
            Ok((line, found)) => {
                found.clash.map_err(|problem| problem.at(&block.path, number))?;
                let fields = if request.keeps.json || request.keeps.own { line } else { "" };
                block.decoded.push(found.text.as_deref(), fields);
                block.decoded.labels.name_last(&found.id);
            }
            Err(problem) => block.decoded.reject(problem.at(&block.path, number), request)?,
        }
    }
    Ok(())
}

/// The lines that are not blank, with their numbers.
pub(super) fn records_of(lines: &[u8], first_line: u64) -> impl Iterator<Item = (u64, &[u8])> {
    let trimmed = lines_of(lines).map(|line| without_mark(line).trim_ascii());
    (first_line..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

/// Whether the first line is a record with text, which no plain text is likely to start with.
pub(super) fn starts_with_record(lines: &[u8], request: &Request) -> bool {
    let first = records_of(lines, 0).next().filter(|(_, line)| line.starts_with(b"{"));
    first
        .and_then(|(_, line)| names_in(line, request))
        .is_some_and(|all| all.contains(&request.options.field))
}

/// Files that were joined end to end have a byte-order mark at the start of each.
fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// A record may lack its text, but a file whose first records all do has it in another field.
#[derive(Default)]
pub(super) struct FieldSearch {
    is_over: bool,
    records: usize,
    /// The first record's line and fields.
    first: Option<(u64, Vec<String>)>,
}

impl FieldSearch {
    const MOST_RECORDS: usize = 1000;

    /// Takes each block of a file in turn, and then `None`.
    pub(super) fn advance(
        &mut self,
        block: Option<&Block>,
        path: &Path,
        request: &Request,
    ) -> Result<()> {
        let lines =
            block.into_iter().flat_map(|block| (block.first_line..).zip(lines_of(&block.raw)));
        for (number, line) in lines {
            if self.is_over || self.records == Self::MOST_RECORDS {
                break;
            }
            if let Some(names) = names_in(without_mark(line), request) {
                self.is_over = names.contains(&request.options.field);
                self.records += 1;
                self.first.get_or_insert((number, names));
            }
        }
        match &self.first {
            Some((line, names))
                if !self.is_over && (block.is_none() || self.records == Self::MOST_RECORDS) =>
            {
                Err(request.not_among(names).at(path, *line))
            }
            _ => Ok(()),
        }
    }
}
