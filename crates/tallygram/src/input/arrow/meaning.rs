//! Spells a typed value as text, from its bytes. Times follow ISO 8601.

use std::fmt::Write;

use arrow_array::types::{ArrowPrimitiveType, Float16Type};
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::input::InputProblem;

const DAY_SECONDS: i128 = 86_400;
/// INT96 counts Julian days.
const JULIAN_1970: i128 = 2_440_588;

/// What a value's bytes stand for. A time has so many decimal digits of a second.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Flag,
    Signed,
    Unsigned,
    Float,
    Decimal { scale: i8 },
    Date { per_day: i32 },
    Time { digits: u32 },
    Timestamp { digits: u32, is_utc: bool },
    Duration { digits: u32 },
    Interval,
    Uuid,
    Text,
    Bytes,
}

impl Meaning {
    pub(super) fn of(kind: &DataType, extension: Option<&str>) -> Self {
        use DataType::*;
        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        };
        match kind {
            Dictionary(_, values) => Self::of(values, extension),
            FixedSizeBinary(16) if extension == Some("arrow.uuid") => Self::Uuid,
            Boolean => Self::Flag,
            Int8 | Int16 | Int32 | Int64 => Self::Signed,
            UInt8 | UInt16 | UInt32 | UInt64 => Self::Unsigned,
            Float16 | Float32 | Float64 => Self::Float,
            &(Decimal32(_, scale) | Decimal64(_, scale)) => Self::Decimal { scale },
            &(Decimal128(_, scale) | Decimal256(_, scale)) => Self::Decimal { scale },
            Date32 => Self::Date { per_day: 1 },
            Date64 => Self::Date { per_day: 86_400_000 },
            Time32(unit) | Time64(unit) => Self::Time { digits: digits(unit) },
            Timestamp(unit, zone) => {
                Self::Timestamp { digits: digits(unit), is_utc: zone.is_some() }
            }
            Duration(unit) => Self::Duration { digits: digits(unit) },
            Interval(_) => Self::Interval,
            Utf8 | LargeUtf8 | Utf8View => Self::Text,
            _ => Self::Bytes,
        }
    }

    /// As JSON, which has no NaN and no infinity.
    pub(super) fn push_json(self, value: Stored, out: &mut String) -> Result<(), InputProblem> {
        match self {
            Self::Float if !float(value.bytes).is_finite() => out.push_str("null"),
            Self::Flag | Self::Signed | Self::Unsigned | Self::Float => {
                self.push_text(value, out)?
            }
            Self::Text => push_quoted(value.text()?, out),
            _ => {
                out.push('"');
                self.push_text(value, out)?;
                out.push('"');
            }
        }
        Ok(())
    }

    pub(super) fn push_text(self, value: Stored, out: &mut String) -> Result<(), InputProblem> {
        let bytes = value.bytes;
        match self {
            Self::Flag => out.push_str(if bytes[0] == 0 { "false" } else { "true" }),
            Self::Signed => out.push_str(itoa::Buffer::new().format(signed(bytes) as i64)),
            Self::Unsigned => out.push_str(itoa::Buffer::new().format(unsigned(bytes))),
            Self::Float => out.push_str(zmij::Buffer::new().format(float(bytes))),
            Self::Decimal { scale } => push_decimal(value.wide()?, scale, out),
            Self::Date { per_day } => push_date(signed(bytes).div_euclid(per_day.into()), out),
            Self::Time { digits } => push_time(signed(bytes), digits, out),
            Self::Timestamp { digits, is_utc } => {
                let (ticks, digits) = match bytes.split_at_checked(8) {
                    Some((nanoseconds, day @ [_, ..])) => {
                        let seconds = (signed(day) - JULIAN_1970) * DAY_SECONDS;
                        (seconds * 1_000_000_000 + signed(nanoseconds), 9)
                    }
                    _ => (signed(bytes), digits),
                };
                let per_day = DAY_SECONDS * 10_i128.pow(digits);
                push_date(ticks.div_euclid(per_day), out);
                out.push('T');
                push_time(ticks.rem_euclid(per_day), digits, out);
                out.extend(is_utc.then_some('Z'));
            }
            Self::Duration { digits } => {
                out.push_str(if signed(bytes) < 0 { "-PT" } else { "PT" });
                push_decimal(i256::from_i128(signed(bytes).abs()), digits as i8, out);
                out.push('S');
            }
            Self::Interval => {
                let part = |at: usize| signed(&bytes[at..at + 4]);
                let (months, days, ticks, digits) = match bytes.len() {
                    4 => (part(0), 0, 0, 0),
                    8 => (0, part(0), part(4), 3),
                    12 => (part(0), part(4), unsigned(&bytes[8..]).into(), 3),
                    _ => (part(0), part(4), signed(&bytes[8..]), 9),
                };
                let _ = write!(out, "P{months}M{days}DT");
                push_decimal(i256::from_i128(ticks), digits, out);
                out.push('S');
            }
            Self::Uuid => {
                for (at, byte) in bytes.iter().enumerate() {
                    let _ =
                        write!(out, "{}{byte:02x}", if let 4 | 6 | 8 | 10 = at { "-" } else { "" });
                }
            }
            Self::Text => out.push_str(value.text()?),
            Self::Bytes => BASE64_STANDARD.encode_string(bytes, out),
        }
        Ok(())
    }
}

/// A value as it lies in its array.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) bytes: &'a [u8],
    /// Whether the array is of numbers, whose low byte is first, or else of strings of bytes.
    pub(super) is_number: bool,
}

impl<'a> Stored<'a> {
    pub(super) fn text(self) -> Result<&'a str, InputProblem> {
        simdutf8::basic::from_utf8(self.bytes).or(Err(InputProblem::NotUtf8))
    }

    fn wide(self) -> Result<i256, InputProblem> {
        let (mut all, length) = ([0; 32], self.bytes.len());
        let cause = || "a decimal has more than 32 bytes".to_owned();
        let own = all
            .get_mut(..length)
            .ok_or_else(|| InputProblem::UnreadableAs { format: "Parquet", cause: cause() })?;
        own.copy_from_slice(self.bytes);
        if !self.is_number {
            own.reverse();
        }
        let sign = own.last().map_or(0, |high| (high.cast_signed() >> 7).cast_unsigned());
        all[length..].fill(sign);
        Ok(i256::from_le_bytes(all))
    }
}

pub(super) fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

fn signed(bytes: &[u8]) -> i128 {
    let unused = 64 - 8 * bytes.len();
    ((unsigned(bytes) << unused).cast_signed() >> unused).into()
}

fn float(bytes: &[u8]) -> f64 {
    match bytes.len() {
        2 => <Float16Type as ArrowPrimitiveType>::Native::from_bits(unsigned(bytes) as u16).into(),
        4 => f32::from_bits(unsigned(bytes) as u32).into(),
        _ => f64::from_bits(unsigned(bytes)),
    }
}

/// As a JSON string.
pub(super) fn push_quoted(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).expect("any text can be JSON"));
}

fn push_decimal(number: i256, scale: i8, out: &mut String) {
    let (digits, places) = (number.to_string(), usize::from(scale.unsigned_abs()));
    out.extend(number.is_negative().then_some('-'));
    let digits = digits.trim_start_matches('-');
    let _ = match digits.len().saturating_sub(places) {
        _ if scale <= 0 => write!(out, "{digits}{:0<places$}", ""),
        0 => write!(out, "0.{digits:0>places$}"),
        point => write!(out, "{}.{}", &digits[..point], &digits[point..]),
    };
}

/// Of days since 1970, in any year. Years are counted from March, which puts leap days last.
fn push_date(days: i128, out: &mut String) {
    const DAYS_IN_400_YEARS: i64 = 146_097;
    const MARCH_OF_YEAR_0: i64 = -719_468;
    let days = days as i64 - MARCH_OF_YEAR_0;
    let (era, day) = (days.div_euclid(DAYS_IN_400_YEARS), days.rem_euclid(DAYS_IN_400_YEARS));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let day = day - (153 * month + 2) / 5 + 1;
    let (year, month) = (400 * era + year + (month + 2) / 12, (month + 2) % 12 + 1);
    let _ = match year {
        0..10_000 => write!(out, "{year:04}-{month:02}-{day:02}"),
        _ => write!(out, "{year:+05}-{month:02}-{day:02}"),
    };
}

fn push_time(ticks: i128, digits: u32, out: &mut String) {
    let (ticks, per_second) = (ticks as i64, 10_i64.pow(digits));
    let seconds = ticks / per_second;
    let _ = write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if digits > 0 {
        let _ = write!(out, ".{:01$}", ticks % per_second, digits as usize);
    }
}
