//! Takes the text out of JSON Lines, and leaves every other value unparsed.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use serde_json::Map;
use serde_json::value::RawValue;

use super::block::{Block, lines_of};
use super::reader::Request;
use crate::{Problem, Result};

pub(super) fn decode(block: &mut Block, request: &Request) -> Result<()> {
    let encoding = request.options.encoding;
    for (number, line) in records_of(&block.raw, block.first_line) {
        let valid = encoding.validate(line).ok_or(Problem::InvalidEncoding(encoding.name()));
        match valid.and_then(|line| Ok((line, parse(line, request)?))) {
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
    let first = first.and_then(|(_, line)| request.options.encoding.validate(line));
    first.is_some_and(|line| parse(line, request).is_ok_and(|found| found.text.is_some()))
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
            if let Ok(record) = serde_json::from_slice::<Map<_, _>>(without_mark(line)) {
                self.is_over = record.contains_key(&request.options.field);
                self.records += 1;
                self.first.get_or_insert_with(|| (number, record.keys().cloned().collect()));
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

struct Found<'a> {
    text: Option<Cow<'a, str>>,
    /// As JSON, or empty.
    id: Cow<'a, str>,
    clash: Result<(), Problem>,
}

fn parse<'a>(line: &'a str, request: &Request) -> Result<Found<'a>, Problem> {
    let mut parser = serde_json::Deserializer::from_str(line);
    let found = parser.deserialize_map(FindText(request));
    found.and_then(|found| parser.end().map(|()| found)).map_err(|error| {
        if error.is_data() && line.starts_with('{') {
            return Problem::FieldNotText(request.options.field.clone());
        }
        let reason = error.to_string().replace("line 1 column", "column");
        Problem::InvalidJson(
            reason.replace("unexpected end of hex escape", "half a surrogate pair"),
        )
    })
}

/// A string that is borrowed from the line unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct FindText<'a>(&'a Request<'a>);

impl<'de> Visitor<'de> for FindText<'_> {
    type Value = Found<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Found<'de>, A::Error> {
        let mut found = Found { text: None, id: "".into(), clash: Ok(()) };
        while let Some(Text(name)) = map.next_key()? {
            found.clash = found.clash.and(self.0.check_clash(&name));
            let is_id = self.0.id_field == Some(&name);
            if name == self.0.options.field {
                found.text = map.next_value::<Option<Text>>()?.map(|text| text.0);
                if is_id {
                    found.id = serde_json::Value::from(found.text.as_deref()).to_string().into();
                }
            } else if is_id {
                found.id = map.next_value::<&RawValue>()?.get().into();
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}
