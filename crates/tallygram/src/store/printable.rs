//! Text that cannot steer a terminal.

use std::borrow::Cow;

/// With escapes for the characters that would steer a terminal, or break or reorder a line.
#[inline]
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |_| false)
}

/// The same, but for the tabs and line ends that lay it out.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escaped(text, |rest| rest.starts_with(['\t', '\n']) || rest.starts_with("\r\n"))
}

#[inline]
fn escaped(text: &str, is_layout: impl Fn(&str) -> bool) -> Cow<'_, str> {
    // Every character that steers starts with one of these bytes.
    let may_steer = |byte| matches!(byte, ..b' ' | 0x7f | 0xc2 | 0xe2);
    let steers = |&(at, c): &(usize, char)| {
        (c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
            && !is_layout(&text[at..])
    };
    if !text.bytes().any(may_steer) || !text.char_indices().any(|found| steers(&found)) {
        return text.into();
    }
    let mut shown = String::new();
    for found @ (_, c) in text.char_indices() {
        if steers(&found) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}
