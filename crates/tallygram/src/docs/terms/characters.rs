//! What is known of each character.

use unicode_normalization::char::{canonical_combining_class, is_combining_mark};
use unicode_normalization::{IsNormalized, is_nfc_quick};

use crate::text::char_cache::CharCache;

const KNOWN: u8 = 1;
const WORD: u8 = 2;
const COMPOSED: u8 = 4;

#[inline(always)]
fn class_of(c: char) -> u8 {
    static CLASSES: CharCache = CharCache::new();
    CLASSES.get(c, |c| {
        // Besides letters, Unicode calls some marks alphabetic, and these symbols.
        let is_enclosed = matches!(c, 'Ⓐ'..='ⓩ' | '\u{1f130}'..='\u{1f189}');
        let is_letter = c.is_alphabetic() && !is_combining_mark(c) && !is_enclosed;
        let is_word = c == '_' || c.is_numeric() || is_letter;
        let is_composed =
            canonical_combining_class(c) == 0 && is_nfc_quick([c].into_iter()) == IsNormalized::Yes;
        KNOWN | (WORD * u8::from(is_word)) | (COMPOSED * u8::from(is_composed))
    })
}

/// Whether it is a letter, a number or `_`: what `\w` matches in Python.
#[inline]
pub fn is_word_character(c: char) -> bool {
    class_of(c) & WORD != 0
}

/// Whether a text of only such characters is in NFC.
#[inline]
pub(super) fn is_composed(c: char) -> bool {
    class_of(c) & COMPOSED != 0
}

/// Whether it is white space, as Python sees it.
#[inline]
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

/// Without a branch, unlike the standard library's, so that loops over bytes are vectorised.
#[inline(always)]
pub(super) fn is_ascii_letter(byte: u8) -> bool {
    (byte | 0x20).wrapping_sub(b'a') < 26
}
