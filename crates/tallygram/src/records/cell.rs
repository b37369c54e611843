//! One value of a row, and how each format spells it.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use crate::Value;
use crate::input::needs_guard;
use crate::report::figures::grouped;
use crate::store::printable;

/// Whole numbers up to here are exact.
const MAX_WHOLE: f64 = (1u64 << 53) as f64;
/// A spreadsheet keeps 15 digits, and would round a longer id.
const MAX_SHEET_NUMBER: f64 = 1e15;

/// The value of a field in one row. Programs get every digit of a number, and people a few.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// None.
    Null,
    /// A whole number.
    Count(u64),
    /// A count that may have a fraction, and is written without one if it has none.
    Amount(f64),
    /// A number. NaN is null, and in JSON so is infinity.
    Number(f64),
    /// A number that people see to so many decimal places.
    Rounded(f64, u8),
    /// A fraction that people see as a percentage.
    Percent(f64),
    /// Text.
    Text(&'a str),
    /// Valid JSON on one line. Other formats hold a string without its quotes.
    Json(&'a str),
    /// Texts between tabs, each of which is a cell of its own in a line without headings.
    Tabbed(&'a str),
}

impl<'a> Cell<'a> {
    /// As a column of whole numbers holds it.
    pub(super) fn count(self) -> Option<i64> {
        match self.exact() {
            Self::Count(count) => count.try_into().ok(),
            Self::Json(json) => json.parse().ok(),
            _ => None,
        }
    }

    /// As a column of numbers holds it.
    pub(super) fn number(self) -> Option<f64> {
        match self.exact() {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) if !number.is_nan() => Some(number),
            Self::Json(json) => json.parse().ok(),
            _ => None,
        }
    }

    /// As a column of text holds it.
    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        Some(match self.exact() {
            Self::Count(count) => count.to_string().into(),
            Self::Number(number) if !number.is_nan() => {
                zmij::Buffer::new().format(number).to_owned().into()
            }
            Self::Text(text) => text.into(),
            Self::Json(json) if json != "null" => match json.strip_prefix('"') {
                Some(plain) if !plain.contains('\\') => plain.trim_end_matches('"').into(),
                Some(_) => serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned),
                None => json.into(),
            },
            _ => return None,
        })
    }

    /// Without what only people see: null, a count, a number, text or JSON.
    #[inline(always)]
    fn exact(self) -> Self {
        match self {
            Self::Amount(n) if n.fract() == 0.0 && (0.0..=MAX_WHOLE).contains(&n) => {
                Self::Count(n as u64)
            }
            Self::Amount(x) | Self::Rounded(x, _) | Self::Percent(x) => Self::Number(x),
            Self::Tabbed(text) => Self::Text(text),
            _ => self,
        }
    }

    /// Appends a number in the fewest digits that read back as the same one, and text by `push`.
    #[inline(always)]
    fn push_with(self, row: &mut Vec<u8>, push: impl FnOnce(&str, &mut Vec<u8>)) {
        match self.exact() {
            Self::Count(count) => row.extend(itoa::Buffer::new().format(count).as_bytes()),
            Self::Number(number) if number.is_nan() => row.extend(b"nan"),
            Self::Number(number) => row.extend(zmij::Buffer::new().format(number).as_bytes()),
            Self::Text(text) => push(text, row),
            other => other.text().map_or((), |text| push(&text, row)),
        }
    }

    /// In a line of text, which has no quoting.
    #[inline(always)]
    pub(super) fn push_plain(self, row: &mut Vec<u8>) {
        match self {
            Self::Text(text) => row.extend(printable(text).as_bytes()),
            Self::Tabbed(texts) => row.extend(crate::store::printable_lines(texts).as_bytes()),
            _ => self.push_with(row, |text, row| row.extend(printable(text).as_bytes())),
        }
    }

    #[inline(always)]
    pub(super) fn push_json(self, row: &mut Vec<u8>) {
        match self.exact() {
            Self::Null => row.extend(b"null"),
            Self::Number(number) if !number.is_finite() => row.extend(b"null"),
            Self::Json(json) => row.extend(json.as_bytes()),
            other => other.push_with(row, |text, row| {
                serde_json::to_writer(row, text).expect("memory can be written to");
            }),
        }
    }

    /// In CSV or TSV, where a spreadsheet must neither split a text nor run it as a formula. Says
    /// whether it had to be guarded against that.
    #[inline]
    pub(super) fn push_quoted(self, row: &mut Vec<u8>) -> bool {
        if matches!(self.exact(), Self::Number(number) if number.is_nan()) {
            return false;
        }
        let mut is_guarded = false;
        self.push_with(row, |text, row| {
            is_guarded = needs_guard(text);
            let is_special = |byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r');
            let quote = text.bytes().any(is_special).then_some(b'"');
            row.extend(quote.into_iter().chain(is_guarded.then_some(b'\'')));
            for piece in text.split_inclusive('"') {
                row.extend(piece.as_bytes());
                row.extend(piece.ends_with('"').then_some(b'"'));
            }
            row.extend(quote);
        });
        is_guarded
    }

    /// For people.
    #[inline]
    pub(super) fn push_shown(self, row: &mut Vec<u8>) {
        let _ = match (self, self.exact()) {
            (_, Self::Count(count @ 1000..)) => row.write_all(grouped(count).as_bytes()),
            (Self::Null, _) => row.write_all(b"-"),
            (Self::Number(0.0) | Self::Rounded(0.0, _), _) => row.write_all(b"0"),
            (Self::Rounded(x, 6), _) => push_six_places(x, row),
            (Self::Rounded(x, places), _) => write!(row, "{x:.*}", places.into()),
            (Self::Percent(x), _) => write!(row, "{:.2}%", 100.0 * x),
            (Self::Number(x), _) if (1e-3..1e9).contains(&x.abs()) => push_six_places(x, row),
            (Self::Amount(x), Self::Number(_)) if (1e-3..1e9).contains(&x) => {
                write!(row, "{}", format!("{x:.6}").trim_end_matches('0').trim_end_matches('.'))
            }
            (_, Self::Number(x)) => write!(row, "{x:.3e}"),
            (_, other) => return other.push_plain(row),
        };
    }
}

/// As people see it in a table.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = Vec::new();
        self.push_shown(&mut shown);
        f.pad(&String::from_utf8_lossy(&shown))
    }
}

impl From<Cell<'_>> for Value {
    fn from(cell: Cell) -> Self {
        match cell.exact() {
            Cell::Count(count) => count.into(),
            Cell::Number(number) => number.into(),
            Cell::Json(flag @ ("true" | "false")) => Self::Switch(flag == "true"),
            json => match json.number().filter(|number| number.abs() < MAX_SHEET_NUMBER) {
                Some(number) => Cell::Amount(number).into(),
                None => json.text().map(Cow::into_owned).into(),
            },
        }
    }
}

/// As `{x:.6}` does, which is several times slower, and is needed only near a tie.
#[inline]
fn push_six_places(x: f64, row: &mut Vec<u8>) -> std::io::Result<()> {
    let millionths = (x * 1e6 + 0.5) as u32;
    if !(0.0..1000.0).contains(&x) || (x * 1e6 - f64::from(millionths)).abs() > 0.499 {
        return write!(row, "{x:.6}");
    }
    row.extend(itoa::Buffer::new().format(millionths / 1_000_000).as_bytes());
    row.push(b'.');
    row.write_all(&itoa::Buffer::new().format(1_000_000 + millionths % 1_000_000).as_bytes()[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn six_places_are_those_of_the_standard_library() {
        let ties = (0..20_000).map(|n| (f64::from(n) * 49_999.0 + 1000.5) / 1e6);
        for x in ties.flat_map(|x| [x, x.next_up(), x.sqrt(), -x]).chain([0.9999996, 999.9999996]) {
            assert_eq!(Cell::Number(x).to_string(), format!("{x:.6}"));
        }
    }
}
