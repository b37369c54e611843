//! Amounts of memory and disk, as people write them.

use crate::{Error, Result};

/// The bytes in `500M`, `1.5G` or `4GiB`: in powers of 1024, as `sort` and `lmplz` take them.
pub fn parse_size(text: &str) -> Result<u64> {
    let upper = text.to_ascii_uppercase();
    let number = upper.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let power = match &upper[number.len()..] {
        "" | "B" => Some(0),
        unit => ["K", "M", "G", "T"].iter().zip(1..).find_map(|(prefix, power)| {
            matches!(unit.strip_prefix(prefix)?, "" | "B" | "IB").then_some(power)
        }),
    };
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1024f64.powi(power));
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as u64)
        .ok_or_else(|| Error::option("size", "give a size such as 500M or 4G"))
}
