//! Characters, or the 26 letters, as tokens.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::char_cache::CharCache;
use super::{SENTENCE_END, SENTENCE_START, SPACE, UNKNOWN, chunks};

/// What a character is to `letters`, unless it is one of them.
const GAP: u8 = 1;
const SEVERAL: u8 = 2;

pub(super) fn push_chars(line: &str, out: &mut String) {
    Symbols::push_line(line, out, |symbols, chunk| {
        symbols.close_gap();
        for c in chunk.chars() {
            symbols.out.push(c);
            symbols.out.push(' ');
        }
    });
}

pub(super) fn push_letters(line: &str, out: &mut String) {
    static LETTERS: CharCache = CharCache::new();
    let describe = |c| match Vec::from_iter(letters_of(c))[..] {
        [only] => only,
        _ => SEVERAL,
    };
    Symbols::push_line(line, out, |symbols, chunk| {
        for c in chunk.chars() {
            match LETTERS.get(c, describe) {
                SEVERAL => letters_of(c).for_each(|letter| symbols.push_letter(letter)),
                letter => symbols.push_letter(letter),
            }
        }
    });
}

fn letters_of(c: char) -> impl Iterator<Item = u8> {
    let parts = [c].into_iter().nfkd().filter(|&part| !is_combining_mark(part));
    parts.map(|part| if part.is_ascii_alphabetic() { part.to_ascii_lowercase() as u8 } else { GAP })
}

/// Writes one line's characters or letters, with one space token for each gap between them.
struct Symbols<'a> {
    out: &'a mut String,
    started: bool,
    gap: bool,
}

impl<'a> Symbols<'a> {
    #[inline]
    fn push_line(line: &str, out: &'a mut String, push_chunk: impl Fn(&mut Self, &str)) {
        let mut symbols = Self { out, started: false, gap: false };
        for chunk in chunks(line) {
            symbols.gap = true;
            match chunk {
                SENTENCE_START | SENTENCE_END => symbols.out.extend([chunk, " "]),
                UNKNOWN => {
                    symbols.close_gap();
                    symbols.out.extend([chunk, " "]);
                }
                _ => push_chunk(&mut symbols, chunk),
            }
        }
    }

    #[inline]
    fn push_letter(&mut self, letter: u8) {
        if letter == GAP {
            self.gap = true;
        } else {
            self.close_gap();
            self.out.push(char::from(letter));
            self.out.push(' ');
        }
    }

    #[inline]
    fn close_gap(&mut self) {
        if self.gap && self.started {
            self.out.push_str(SPACE);
            self.out.push(' ');
        }
        (self.started, self.gap) = (true, false);
    }
}
