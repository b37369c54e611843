//! Takes the wanted fields out of a JSON object, and leaves every other value unparsed.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::input::{InputProblem, Request};

/// The fields of an object, each with its value as JSON.
#[derive(Default)]
pub(super) struct Object<'a> {
    pub(super) fields: Vec<(Cow<'a, [u8]>, &'a str)>,
    /// The field that was parsed on the way, if one was asked for. It is null among the others.
    text: Option<Cow<'a, str>>,
}

impl<'a> Object<'a> {
    /// Naming the field of the text saves a second look at it.
    pub(super) fn of(json: &'a str, text_field: Option<&str>) -> Result<Self, InputProblem> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let object = parser.deserialize_map(Fields { text_field });
        match object.and_then(|object| parser.end().map(|()| object)) {
            Err(error) if error.is_data() && text_field.is_some() => Self::of(json, None),
            object => object.map_err(invalid),
        }
    }

    /// The value of the field of that name, or else at that path.
    pub(super) fn get(&self, path: &str) -> Option<&'a str> {
        let mut fields = self.fields.iter().rev();
        let named = fields.clone().find(|(name, _)| **name == *path.as_bytes());
        named.map(|&(_, value)| value).or_else(|| {
            fields.find_map(|(name, value)| {
                let rest = path.strip_prefix(str::from_utf8(name).ok()?)?.strip_prefix('.')?;
                Self::of(value, None).ok()?.get(rest)
            })
        })
    }

    /// A string, or a number as it is spelled. What is null or missing has no text.
    fn text_in(&self, path: &str, request: &Request) -> Result<Option<Cow<'a, str>>, InputProblem> {
        let value = self.get(path).unwrap_or("null");
        match value.as_bytes()[0] {
            b'n' => Ok(None),
            b'"' => serde_json::from_str(value).map(|Text(text)| Some(text)).map_err(invalid),
            b'-' | b'0'..=b'9' => Ok(Some(value.into())),
            b't' | b'f' if request.columns.is_some() => Ok(Some(value.into())),
            _ => Err(request.no_text_in(path)),
        }
    }

    pub(super) fn take_text(
        &mut self,
        request: &Request,
    ) -> Result<Option<Cow<'a, str>>, InputProblem> {
        self.text
            .take()
            .map_or_else(|| self.text_in(&request.options.field, request), |it| Ok(Some(it)))
    }

    /// The names of its fields, and in place of an object's name the paths one step into it.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.fields.iter().flat_map(|(name, value)| {
            let name = String::from_utf8_lossy(name);
            let path =
                |(inner, _): &(Cow<[u8]>, _)| format!("{name}.{}", String::from_utf8_lossy(inner));
            match value.starts_with('{').then(|| Self::of(value, None).ok()).flatten() {
                Some(inner) if !inner.fields.is_empty() => inner.fields.iter().map(path).collect(),
                _ => vec![name.to_string()],
            }
        })
    }

    /// Its values under these names, which must be all that it has if all are wanted.
    pub(super) fn cells(
        &self,
        names: &[String],
        request: &Request,
    ) -> Result<Vec<Cow<'a, str>>, InputProblem> {
        let is_new = |name: &String| !names.contains(name) && self.get(name) != Some("null");
        if let Some(late) = request.wanted().is_empty().then(|| self.names().find(is_new)).flatten()
        {
            return Err(InputProblem::LateField(late));
        }
        names.iter().map(|name| Ok(self.text_in(name, request)?.unwrap_or_default())).collect()
    }
}

fn invalid(error: serde_json::Error) -> InputProblem {
    let cause = error.to_string().replace("line 1 column", "column");
    InputProblem::InvalidJson(
        cause.replace("unexpected end of hex escape", "half a surrogate pair"),
    )
}

/// A string that is borrowed from the line unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Bytes, since a name that is not wanted may hold half a surrogate pair.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, [u8]>);

struct Fields<'a> {
    text_field: Option<&'a str>,
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
        let mut object = Object { fields: Vec::with_capacity(8), text: None };
        while let Some(Name(name)) = map.next_key()? {
            if self.text_field.is_some_and(|field| *field.as_bytes() == *name) {
                object.text = map.next_value::<Option<Text>>()?.map(|text| text.0);
                object.fields.push((name, "null"));
            } else {
                object.fields.push((name, map.next_value::<&RawValue>()?.get()));
            }
        }
        Ok(object)
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. This copies a line with `null` for each,
/// and says whether it had any.
pub(crate) fn write_strictly(line: &str, strict: &mut String) -> bool {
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
