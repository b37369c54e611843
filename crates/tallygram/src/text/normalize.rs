//! The two ways in which text is rewritten before CCNet's models score it.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::leading;
use crate::names::named;

/// Strips a text, puts it in lower case, drops its accents, turns its digits to `0` and some
/// punctuation to ASCII, and deletes its control characters, newlines included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Normalize {
    /// As CCNet does (Wenzek et al. 2020): each digit is a `0`.
    Ccnet,
    /// As datatrove does: a whole number, with any fraction, is one `0`.
    Datatrove,
}

named!(Normalize, "normalize", [Ccnet: "ccnet", Datatrove: "datatrove"]);

/// What becomes of a character.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    One(char),
    Dropped,
    Digit,
    Several,
    /// Its neighbours decide: a final sigma, or a mark that decomposition may move.
    Contextual,
}

impl Normalize {
    /// Replaces `out` by the rewritten text.
    pub fn apply(self, text: &str, out: &mut String) {
        // datatrove strips once the marks are gone.
        let strips_marks = self == Self::Datatrove;
        let text = text.trim_matches(|c| is_space(c) || (strips_marks && is_mark(c)));
        if !self.rewrite(text, false, out) {
            self.rewrite(&text.to_lowercase().nfd().collect::<String>(), true, out);
        }
    }

    /// Gives up at a character whose neighbours matter, unless they have been seen to already.
    fn rewrite(self, mut text: &str, is_settled: bool, out: &mut String) -> bool {
        out.clear();
        loop {
            let is_plain = |byte: u8| matches!(byte, b' '..=b'~') & !byte.is_ascii_digit();
            let (plain, rest) = text.split_at(leading(text.as_bytes(), is_plain));
            out.push_str(plain);
            text = rest;
            while let Some(c) =
                text.chars().next().filter(|&c| !(c.is_ascii() && is_plain(c as u8)))
            {
                text = &text[c.len_utf8()..];
                match fate(c) {
                    Fate::One(folded) => out.push(folded),
                    Fate::Dropped => {}
                    Fate::Digit => {
                        out.push('0');
                        text = if self == Self::Datatrove { after_number(text) } else { text };
                    }
                    Fate::Contextual if !is_settled => return false,
                    Fate::Several | Fate::Contextual => fold(c, out),
                }
            }
            if text.is_empty() {
                out.make_ascii_lowercase();
                return true;
            }
        }
    }
}

/// The text after the rest of a number: digits, then perhaps one separator and more digits.
fn after_number(text: &str) -> &str {
    let is_digit = |c| fate(c) == Fate::Digit;
    let rest = text.trim_start_matches(is_digit);
    let fraction = rest.strip_prefix(['.', ',', '،', '٫', '⎖', '⎗', '⎘']);
    fraction
        .filter(|rest| rest.starts_with(is_digit))
        .map_or(rest, |rest| rest.trim_start_matches(is_digit))
}

#[inline]
fn fate(c: char) -> Fate {
    /// Unicode's tables are slow to search, so each page of them is searched once.
    static PAGES: [OnceLock<Box<[Fate; 256]>>; 512] = [const { OnceLock::new() }; 512];
    let (page, place) = (c as usize >> 8, c as usize & 0xff);
    let Some(known) = PAGES.get(page) else { return find_fate(c) };
    let at = |place| char::from_u32((page << 8 | place) as u32).map_or(Fate::Dropped, find_fate);
    known.get_or_init(|| Box::new(std::array::from_fn(at)))[place]
}

fn find_fate(c: char) -> Fate {
    let mut folded = String::new();
    fold(c, &mut folded);
    let mut chars = folded.chars();
    match (chars.next(), chars.next()) {
        _ if c.general_category() == GeneralCategory::DecimalNumber => Fate::Digit,
        _ if c == 'Σ' || folded.chars().any(|c| canonical_combining_class(c) != 0) => {
            Fate::Contextual
        }
        (None, _) => Fate::Dropped,
        (Some(only), None) => Fate::One(only),
        _ => Fate::Several,
    }
}

/// Appends what a character other than a digit becomes.
fn fold(c: char, out: &mut String) {
    // Korean syllables are common, and come apart into letters that nothing else changes.
    if ('가'..='힣').contains(&c) {
        return decompose_canonical(c, |letter| out.push(letter));
    }
    for lower in c.to_lowercase() {
        decompose_canonical(lower, |part| match ascii_punctuation(part) {
            Some(ascii) => out.push_str(ascii),
            None if part.is_control() || is_mark(part) => {}
            None => out.push(part),
        });
    }
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && c.general_category() == GeneralCategory::NonspacingMark
}

/// As Python's `str.strip` has it.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// The marks that the published models were trained without.
fn ascii_punctuation(c: char) -> Option<&'static str> {
    Some(match c {
        '，' | '、' => ",",
        '。' => ".",
        '．' => ". ",
        '…' => "...",
        '„' | '“' | '”' | '«' | '»' | '「' | '」' | '《' | '》' => "\"",
        '´' | '’' => "'",
        '∶' | '：' => ":",
        '；' => ";",
        '？' => "?",
        '！' => "!",
        '（' => "(",
        '）' => ")",
        '\u{3008}' => "<",
        '\u{3009}' => ">",
        '【' => "[",
        '】' => "]",
        '–' | '━' | '►' => "-",
        '—' => " - ",
        '～' => "~",
        '％' => "%",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(text: &str) -> [String; 2] {
        [Normalize::Ccnet, Normalize::Datatrove].map(|rules| {
            let mut out = "stale".to_owned();
            rules.apply(text, &mut out);
            out
        })
    }

    #[test]
    fn they_differ_in_numbers() {
        let [ccnet, datatrove] = both(" Él pagó 1,250.75 — «ΟΔΟΣ»…\n\tY ٣٤. ");
        assert_eq!(ccnet, "el pago 0,000.00  -  \"οδος\"...y 00.");
        assert_eq!(datatrove, "el pago 0.0  -  \"οδος\"...y 0.");
    }

    #[test]
    fn datatrove_strips_after_dropping_marks() {
        assert_eq!(both("\u{301} a\u{1f}"), [" a", "a"]);
        assert_eq!(both("\0 a")[1], " a");
    }
}
