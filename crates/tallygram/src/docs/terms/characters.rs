//! What is known of each character, in a table that is filled as scripts are met.

use std::sync::OnceLock;

use unicode_normalization::char::{canonical_combining_class, is_combining_mark};
use unicode_normalization::{IsNormalized, is_nfc_quick};

const PAGE: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Class {
    /// Its lower case, unless that is several characters or depends on those around it.
    lower: Option<char>,
    pub(super) is_word: bool,
    /// Whether it is a letter with a case. No word ends between two such.
    pub(super) is_cased: bool,
    /// Whether a text of only such characters is in NFC.
    pub(super) is_composed: bool,
}

#[inline]
pub(super) fn class_of(c: char) -> Class {
    const PAGES: usize = char::MAX as usize / PAGE + 1;
    static TABLE: [OnceLock<Box<[Class; PAGE]>>; PAGES] = [const { OnceLock::new() }; PAGES];
    let page = c as usize / PAGE;
    let describe = |at| describe(char::from_u32((page * PAGE + at) as u32).unwrap_or_default());
    TABLE[page].get_or_init(|| Box::new(std::array::from_fn(describe)))[c as usize % PAGE]
}

fn describe(c: char) -> Class {
    let mut lower = c.to_lowercase();
    let is_word = is_word_character(c);
    Class {
        lower: if lower.len() == 1 && c != 'Σ' { lower.next() } else { None },
        is_word,
        is_cased: is_word && (c.is_lowercase() || c.is_uppercase()),
        is_composed: canonical_combining_class(c) == 0
            && is_nfc_quick([c].into_iter()) == IsNormalized::Yes,
    }
}

/// Whether it is a letter, a number or `_`: what `\w` matches in Python.
pub fn is_word_character(c: char) -> bool {
    // Besides letters, Unicode calls some marks alphabetic, and these symbols.
    let is_enclosed = matches!(c, 'Ⓐ'..='ⓩ' | '\u{1f130}'..='\u{1f189}');
    c == '_' || c.is_numeric() || (c.is_alphabetic() && !is_combining_mark(c) && !is_enclosed)
}

/// Whether it is white space, as Python sees it.
#[inline]
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

/// [`str::to_lowercase`], into a buffer and faster.
pub(super) fn lowercase<'a>(text: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    for c in text.chars() {
        let Some(lower) = class_of(c).lower else {
            *buffer = text.to_lowercase();
            break;
        };
        buffer.push(lower);
    }
    buffer
}
