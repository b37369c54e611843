//! Takes the text out of a JSON object, and leaves every other value unparsed.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::InputProblem;
use super::Request;

pub(super) struct Found<'a> {
    pub(super) text: Option<Cow<'a, str>>,
    /// As JSON, or empty.
    pub(super) id: Cow<'a, str>,
    pub(super) clash: Result<(), InputProblem>,
}

pub(super) fn parse<'a>(line: &'a str, request: &Request) -> Result<Found<'a>, InputProblem> {
    let mut parser = serde_json::Deserializer::from_str(line);
    let found =
        parser.deserialize_map(FindText { field: &request.options.field, request: Some(request) });
    found.and_then(|found| parser.end().map(|()| found)).map_err(|error| {
        if error.is_data() && line.starts_with('{') {
            return InputProblem::FieldNotText(request.options.field.clone());
        }
        let reason = error.to_string().replace("line 1 column", "column");
        InputProblem::InvalidJson(
            reason.replace("unexpected end of hex escape", "half a surrogate pair"),
        )
    })
}

/// A string that is borrowed from the line unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Bytes, since a name that is not wanted may hold half a surrogate pair.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, [u8]>);

/// The wanted field's name within the field `name`, if it is a path such as `name.rest`.
fn within<'a>(field: &'a str, name: &[u8]) -> Option<&'a str> {
    field.get(name.len()..)?.strip_prefix('.').filter(|_| field.as_bytes().starts_with(name))
}

/// Visits a value, if it is an object.
fn visit_object<'de, V: Visitor<'de>>(
    json: &'de str,
    visitor: V,
) -> Option<serde_json::Result<V::Value>> {
    json.starts_with('{').then(|| serde_json::Deserializer::from_str(json).deserialize_map(visitor))
}

struct FindText<'a> {
    field: &'a str,
    /// There is none for an object within a record.
    request: Option<&'a Request<'a>>,
}

impl<'de> Visitor<'de> for FindText<'_> {
    type Value = Found<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Found<'de>, A::Error> {
        let (mut found, mut nested) = (Found { text: None, id: "".into(), clash: Ok(()) }, None);
        let id_field = self.request.and_then(|request| request.id_field);
        while let Some(Name(name)) = map.next_key()? {
            found.clash = found.clash.and(self.request.map_or(Ok(()), |r| r.check_clash(&name)));
            let is_id = id_field.is_some_and(|id| *id.as_bytes() == *name);
            if *name == *self.field.as_bytes() {
                found.text = map.next_value::<Option<Text>>()?.map(|text| text.0);
                if is_id {
                    found.id = serde_json::Value::from(found.text.as_deref()).to_string().into();
                }
            } else if let Some(field) = within(self.field, &name) {
                let inner = visit_object(
                    map.next_value::<&RawValue>()?.get(),
                    FindText { field, request: None },
                );
                nested = inner.transpose().map_err(A::Error::custom)?.and_then(|inner| inner.text);
            } else if is_id {
                found.id = map.next_value::<&RawValue>()?.get().into();
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Found { text: found.text.or(nested), ..found })
    }
}

/// The names of a record's fields, and in place of an object's name the paths into it.
pub(super) fn names_in(line: &[u8], request: &Request) -> Option<Vec<String>> {
    let (line, mut strict) = (simdutf8::basic::from_utf8(line).ok()?.trim_start(), String::new());
    let names = |line: &str| {
        visit_object(line, Names { wanted: &request.options.field, is_record: true })?.ok()
    };
    names(line).or_else(|| write_strictly(line, &mut strict).then(|| names(&strict))?)
}

/// It goes one object deep, and further only on the way to the wanted field.
struct Names<'a> {
    wanted: &'a str,
    is_record: bool,
}

impl<'de> Visitor<'de> for Names<'_> {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<String>, A::Error> {
        let mut names = Vec::new();
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            let (wanted, name) = (within(self.wanted, &name), String::from_utf8_lossy(&name));
            let wanted = wanted.or((self.is_record && name != self.wanted).then_some(""));
            let inner = wanted.and_then(|wanted| {
                visit_object(value.get(), Names { wanted, is_record: false })?.ok()
            });
            match inner.filter(|inner| !inner.is_empty()) {
                Some(inner) => names.extend(inner.iter().map(|inner| format!("{name}.{inner}"))),
                None => names.push(name.into_owned()),
            }
        }
        Ok(names)
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. This copies a line with `null` for each,
/// and says whether it had any.
pub(super) fn write_strictly(line: &str, strict: &mut String) -> bool {
    let (bytes, mut copied, mut at) = (line.as_bytes(), 0, 0);
    while let Some(rest @ [first, ..]) = bytes.get(at..) {
        let is_here = |word: &&str| rest.starts_with(word.as_bytes());
        if *first == b'"' {
            at += string_length(rest);
        } else if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(is_here) {
            strict.extend([&line[copied..at], "null"]);
            at += word.len();
            copied = at;
        } else {
            at += 1;
        }
    }
    strict.push_str(if copied > 0 { &line[copied..] } else { "" });
    copied > 0
}

/// Of the string that `json` opens with, quotes included.
fn string_length(json: &[u8]) -> usize {
    let mut escaped = 0;
    for at in memchr::memchr2_iter(b'"', b'\\', json) {
        match json[at] {
            _ if at == escaped => {}
            b'"' => return at + 1,
            _ => escaped = at + 1,
        }
    }
    json.len()
}
