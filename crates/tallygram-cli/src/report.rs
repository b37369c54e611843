//! A summary that is written once and shown either as aligned lines or as one JSON object.

use indicatif::HumanCount;
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Report {
    json: Map<String, Value>,
    lines: Vec<(String, String)>,
}

impl Report {
    /// A fact for both forms. In text, its label is the key in words.
    pub fn add(&mut self, key: &str, value: impl Into<Value>, shown: impl ToString) -> &mut Self {
        self.line(key.replace('_', " "), shown).json(key, value)
    }

    pub fn count(&mut self, key: &str, count: u64) -> &mut Self {
        self.add(key, count, HumanCount(count))
    }

    /// A count that the text leaves out when it is zero.
    pub fn rare_count(&mut self, key: &str, count: u64) -> &mut Self {
        if count == 0 { self.json(key, 0) } else { self.count(key, count) }
    }

    pub fn number(&mut self, key: &str, number: f64) -> &mut Self {
        self.add(key, number, rounded(number))
    }

    /// A fact for JSON alone.
    pub fn json(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.json.insert(key.to_owned(), value.into());
        self
    }

    /// A line for the text alone.
    pub fn line(&mut self, label: impl ToString, shown: impl ToString) -> &mut Self {
        self.lines.push((label.to_string(), shown.to_string()));
        self
    }

    /// Another report, as a nested object or as indented lines under a heading.
    pub fn section(&mut self, key: &str, inner: Self) -> &mut Self {
        self.line("", "").line(key, "");
        self.lines
            .extend(inner.lines.into_iter().map(|(label, shown)| (format!("  {label}"), shown)));
        self.json(key, inner.json)
    }

    pub fn render(&self, as_json: bool) -> String {
        if as_json {
            return format!("{}\n", Value::from(self.json.clone()));
        }
        let width = self.lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let line = |(label, shown): &(_, _)| {
            format!("{label:width$}  {shown}").trim_end().to_owned() + "\n"
        };
        self.lines.iter().map(line).collect()
    }
}

pub fn rounded(number: f64) -> String {
    if number.abs() < 1e12 { format!("{number:.4}") } else { format!("{number:.4e}") }
}

/// `1 record`, `2 records`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
