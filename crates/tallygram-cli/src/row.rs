//! Appends values to rows of output, which can number billions, without allocating.

pub fn push_count(row: &mut Vec<u8>, count: u64) {
    row.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
}

/// In the fewest digits that read back as the same number.
pub fn push_number(row: &mut Vec<u8>, number: impl zmij::Float) {
    row.extend_from_slice(zmij::Buffer::new().format(number).as_bytes());
}

/// JSON has no infinity, so that is `null`.
pub fn push_json(row: &mut Vec<u8>, value: impl serde::Serialize) {
    serde_json::to_writer(row, &value).expect("plain data can be written to memory");
}
