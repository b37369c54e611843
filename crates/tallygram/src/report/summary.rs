//! What a job did, said once for people and for programs.

use std::fmt::{self, Display};

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::figures::{grouped, percent, rounded, size};

/// Facts under their keys. It serialises as the command's `--json` object, which is also Python's
/// dictionary, and displays as the command's aligned lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    facts: IndexMap<String, Value>,
    lines: Vec<(String, String)>,
}

/// A fact of a [`Summary`]. Unlike JSON's, its numbers may be infinite.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Value {
    Null,
    Switch(bool),
    Count(u64),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Summary(Summary),
}

impl Summary {
    /// The facts, in the order in which they were added.
    pub fn facts(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.facts.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Adds a fact, and a line whose label is the key in words.
    pub fn add(&mut self, key: &str, value: impl Into<Value>, shown: impl ToString) -> &mut Self {
        self.line(key.replace('_', " "), shown).fact(key, value)
    }

    /// Adds a fact that has no line.
    pub fn fact(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.facts.insert(key.to_owned(), value.into());
        self
    }

    /// Adds a line that only people see.
    pub fn line(&mut self, label: impl ToString, shown: impl ToString) -> &mut Self {
        self.lines.push((label.to_string(), shown.to_string()));
        self
    }

    /// Adds a count.
    pub fn count(&mut self, key: &str, count: u64) -> &mut Self {
        self.add(key, count, grouped(count))
    }

    /// Adds a count that has no line when it is zero.
    pub fn rare_count(&mut self, key: &str, count: u64) -> &mut Self {
        if count == 0 { self.fact(key, count) } else { self.count(key, count) }
    }

    /// Adds a count whose line also gives its share of a whole.
    pub fn share(&mut self, key: &str, part: u64, whole: u64) -> &mut Self {
        self.add(key, part, format!("{} ({})", grouped(part), percent(part, whole)))
    }

    /// Adds a number, which its line rounds.
    pub fn number(&mut self, key: &str, number: f64) -> &mut Self {
        self.add(key, number, rounded(number))
    }

    /// Adds a size in bytes, whose line has a label of its own.
    pub fn size(&mut self, key: &str, label: &str, bytes: u64) -> &mut Self {
        self.fact(key, bytes).line(label, size(bytes))
    }

    /// Adds a name or other text.
    pub fn text(&mut self, key: &str, text: impl ToString) -> &mut Self {
        self.add(key, text.to_string(), text)
    }

    /// Adds a yes or a no.
    pub fn switch(&mut self, key: &str, is_on: bool) -> &mut Self {
        self.add(key, is_on, if is_on { "yes" } else { "no" })
    }

    /// Adds another summary as one fact, and its lines indented under a heading.
    pub fn section(&mut self, key: &str, inner: Self) -> &mut Self {
        self.line("", "").line(key, "");
        for (label, shown) in &inner.lines {
            self.line(format!("  {label}"), shown);
        }
        self.fact(key, inner)
    }

    /// Adds all the facts and lines of another summary.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.facts.extend(other.facts);
        self.lines.extend(other.lines);
        self
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.facts())
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        self.lines.iter().try_for_each(|(label, shown)| {
            writeln!(f, "{}", format!("{label:width$}  {shown}").trim_end())
        })
    }
}

macro_rules! values {
    ($($variant:ident: $($kind:ty),+;)+) => {$($(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

values! {
    Switch: bool;
    Count: u8, u32, u64;
    Number: f32, f64;
    Text: &str, String;
    Summary: Summary;
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(values: Vec<T>) -> Self {
        Self::List(values.into_iter().map(T::into).collect())
    }
}

impl<T: Into<Self> + Clone> From<&[T]> for Value {
    fn from(values: &[T]) -> Self {
        values.to_vec().into()
    }
}
