//! The apostrophe that keeps a spreadsheet from running a text in CSV or TSV as a formula.

/// Whether a text is written with an apostrophe before it. One that only looks guarded gets another,
/// so that dropping the first gives every text back.
#[inline]
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_amount(bare)
}

/// Whether a cell starts with such an apostrophe.
#[inline]
pub(super) fn has_guard(cell: &[u8]) -> bool {
    cell.starts_with(b"'") && str::from_utf8(cell).is_ok_and(needs_guard)
}

/// Whether it is a number, however a spreadsheet writes one: `-1,50`, `-1,234.5` or `+5%`.
fn is_amount(text: &str) -> bool {
    let digits = text.strip_suffix('%').unwrap_or(text).replace([',', '.'], "");
    digits.parse().is_ok_and(f64::is_finite)
}
