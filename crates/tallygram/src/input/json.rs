//! Takes the text out of JSON Lines, and leaves every other value unparsed.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::block::{Block, lines_of};
use super::reader::Request;
use crate::{Problem, Result};

pub(super) fn decode(block: &mut Block, request: &Request) -> Result<()> {
    let encoding = request.options.encoding;
    let (mut first_record, mut field_seen) = (None, false);
    for (number, line) in (block.first_line..).zip(lines_of(&block.raw)) {
        let line = line.trim_ascii();
        if line.is_empty() {
            continue;
        }
        let valid = encoding.validate(line).ok_or(Problem::InvalidEncoding(encoding.name()));
        match valid.and_then(|line| Ok((line, parse(line, request)?))) {
            Ok((line, found)) => {
                found.clash.map_err(|problem| problem.at(&block.path, number))?;
                first_record.get_or_insert((number, line));
                field_seen |= found.has_field;
                let fields = if request.keeps_fields() { line } else { "" };
                block.decoded.push(found.text.as_deref(), fields);
            }
            Err(problem) => block.decoded.reject(problem.at(&block.path, number), request)?,
        }
    }
    // A record may lack its text, but a file that starts with none that has it has another field.
    match first_record {
        Some((number, line)) if block.first_line == 1 && !field_seen => {
            let record: serde_json::Map<_, _> = serde_json::from_str(line).unwrap_or_default();
            let names: Vec<_> = record.into_iter().map(|(name, _)| name).collect();
            Err(request.not_among(&names).at(&block.path, number))
        }
        _ => Ok(()),
    }
}

struct Found<'a> {
    has_field: bool,
    text: Option<Cow<'a, str>>,
    clash: Result<(), Problem>,
}

fn parse<'a>(line: &'a str, request: &Request) -> Result<Found<'a>, Problem> {
    let mut parser = serde_json::Deserializer::from_str(line);
    let found = parser.deserialize_map(FindText(request));
    found.and_then(|found| parser.end().map(|()| found)).map_err(|error| {
        if error.is_data() && line.starts_with('{') {
            return Problem::FieldNotText(request.options.field.clone());
        }
        Problem::InvalidJson(error.to_string().replace("line 1 column", "column"))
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
        let mut found = Found { has_field: false, text: None, clash: Ok(()) };
        while let Some(Text(name)) = map.next_key()? {
            found.clash = found.clash.and(self.0.check_clash(&name));
            if name == self.0.options.field {
                found.has_field = true;
                found.text = map.next_value::<Option<Text>>()?.map(|text| text.0);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}
