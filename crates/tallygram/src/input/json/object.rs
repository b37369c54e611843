//! Takes the wanted fields out of a JSON object, and leaves every other value unparsed.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::input::{InputProblem, Request};

pub(super) struct Found<'a> {
    pub(super) text: Option<Cow<'a, str>>,
    pub(super) cells: Vec<Cow<'a, str>>,
    /// As JSON, or empty.
    pub(super) id: Cow<'a, str>,
    pub(super) clash: Result<(), InputProblem>,
}

impl Default for Found<'_> {
    fn default() -> Self {
        Self { text: None, cells: Vec::new(), id: "".into(), clash: Ok(()) }
    }
}

pub(super) fn find_text<'a>(line: &'a str, request: &Request) -> Result<Found<'a>, InputProblem> {
    let field = &request.options.field;
    let find =
        |takes_numbers| visit(line, FindText { field, request: Some(request), takes_numbers });
    let is_about_text = |error: &serde_json::Error| error.is_data() && line.starts_with('{');
    find(false)
        .or_else(|error| if is_about_text(&error) { find(true) } else { Err(error) })
        .map_err(|error| if is_about_text(&error) { request.not_text() } else { invalid(error) })
}

fn visit<'de, V: Visitor<'de>>(json: &'de str, visitor: V) -> serde_json::Result<V::Value> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let value = parser.deserialize_map(visitor)?;
    parser.end().map(|()| value)
}

fn invalid(error: serde_json::Error) -> InputProblem {
    let cause = error.to_string().replace("line 1 column", "column");
    InputProblem::InvalidJson(
        cause.replace("unexpected end of hex escape", "half a surrogate pair"),
    )
}

/// A string, or a number as it is spelled. Null has no text.
fn text_of(json: &str) -> serde_json::Result<Option<Cow<'_, str>>> {
    match json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
        true => Ok(Some(json.into())),
        false => Ok(serde_json::from_str::<Option<Text>>(json)?.map(|text| text.0)),
    }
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

struct FindText<'a> {
    field: &'a str,
    /// There is none for an object within a record.
    request: Option<&'a Request<'a>>,
    /// Whether the text may be a number, which takes a second look at it.
    takes_numbers: bool,
}

impl<'de> Visitor<'de> for FindText<'_> {
    type Value = Found<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Found<'de>, A::Error> {
        let (mut found, mut nested) = (Found::default(), None);
        let id_field = self.request.and_then(|request| request.id_field);
        while let Some(Name(name)) = map.next_key()? {
            found.clash = found.clash.and(self.request.map_or(Ok(()), |r| r.check_clash(&name)));
            let is_id = id_field.is_some_and(|id| *id.as_bytes() == *name);
            if *name == *self.field.as_bytes() {
                found.text = match self.takes_numbers {
                    true => {
                        text_of(map.next_value::<&RawValue>()?.get()).map_err(A::Error::custom)?
                    }
                    false => map.next_value::<Option<Text>>()?.map(|text| text.0),
                };
                if is_id {
                    found.id = serde_json::Value::from(found.text.as_deref()).to_string().into();
                }
            } else if let Some(field) = within(self.field, &name) {
                let inner = map.next_value::<&RawValue>()?.get();
                if inner.starts_with('{') {
                    let found = visit(inner, FindText { field, request: None, ..self });
                    nested = found.map_err(A::Error::custom)?.text;
                }
            } else if is_id {
                found.id = map.next_value::<&RawValue>()?.get().into();
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Found { text: found.text.or(nested), ..found })
    }
}

/// The fields of an object, each with its value as JSON.
#[derive(Default)]
pub(super) struct Object<'a>(pub(super) Vec<(Cow<'a, [u8]>, &'a str)>);

impl<'a> Object<'a> {
    pub(super) fn of(json: &'a str) -> Result<Self, InputProblem> {
        visit(json, Self::default()).map_err(invalid)
    }

    /// The value of the field of that name, or else at that path.
    pub(super) fn get(&self, path: &str) -> Option<&'a str> {
        let mut fields = self.0.iter().rev();
        let named = fields.clone().find(|(name, _)| **name == *path.as_bytes());
        named.map(|&(_, value)| value).or_else(|| {
            fields.find_map(|(name, value)| {
                let rest = within(path, name)?;
                Self::of(value).ok()?.get(rest)
            })
        })
    }

    /// The names of its fields, and in place of an object's name the paths one step into it.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, value)| {
            let name = String::from_utf8_lossy(name);
            let path =
                |(inner, _): &(Cow<[u8]>, _)| format!("{name}.{}", String::from_utf8_lossy(inner));
            match value.starts_with('{').then(|| Self::of(value).ok()).flatten() {
                Some(inner) if !inner.0.is_empty() => inner.0.iter().map(path).collect(),
                _ => vec![name.to_string()],
            }
        })
    }

    /// Its values under these names, which must be all that it has if all are wanted.
    pub(super) fn cells(
        &self,
        names: &[String],
        request: &Request,
    ) -> Result<Found<'a>, InputProblem> {
        let is_new = |name: &String| !names.contains(name) && self.get(name) != Some("null");
        if let Some(late) = request.wanted().is_empty().then(|| self.names().find(is_new)).flatten()
        {
            return Err(InputProblem::LateField(late));
        }
        let cell = |name: &String| match self.get(name).unwrap_or("null") {
            switch @ ("true" | "false") => Ok(switch.into()),
            value if value.starts_with(['[', '{']) => Err(request.no_text_in(name)),
            value => Ok(text_of(value).map_err(invalid)?.unwrap_or_default()),
        };
        Ok(Found { cells: names.iter().map(cell).collect::<Result<_, _>>()?, ..Found::default() })
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(self)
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
