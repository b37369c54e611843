//! Text that cannot steer a terminal.

use std::borrow::Cow;

/// With escapes for the characters that would steer a terminal, or break or reorder a line.
#[inline]
pub fn printable(text: &str) -> Cow<'_, str> {
    if may_steer(text, |_| false) { escaped(text, |_| false) } else { text.into() }
}

/// The same, but for the tabs and line ends that lay it out.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    if !may_steer(text, |byte| byte == b'\t' || byte == b'\n') {
        return text.into();
    }
    escaped(text, |rest| matches!(rest.as_bytes(), [b'\t' | b'\n', ..] | [b'\r', b'\n', ..]))
}

/// Every character that steers starts with one of these bytes.
#[inline]
fn may_steer(text: &str, is_layout: impl Fn(u8) -> bool) -> bool {
    let is_doubtful = |byte| matches!(byte, ..b' ' | 0x7f | 0xc2 | 0xe2) & !is_layout(byte);
    text.bytes().fold(false, |any, byte| any | is_doubtful(byte))
}

fn escaped(text: &str, is_layout: fn(&str) -> bool) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let (mut shown, mut copied) = (String::new(), 0);
    for (at, found) in text.match_indices(steers).filter(|&(at, _)| !is_layout(&text[at..])) {
        shown.push_str(&text[copied..at]);
        shown.extend(found.escape_default());
        copied = at + found.len();
    }
    if copied == 0 { text.into() } else { (shown + &text[copied..]).into() }
}
