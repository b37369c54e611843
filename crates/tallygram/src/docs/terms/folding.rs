//! Rewrites the characters beyond ASCII, so that it does not matter how a text was typed or set.
//!
//! Ligatures and wide letters become plain ones, invisible characters go, and punctuation becomes
//! ASCII's or a space. What is left beyond ASCII is a part of a word, or a symbol between spaces.

use unicode_normalization::char::{decompose_canonical, decompose_compatible};
use unicode_normalization::{UnicodeNormalization, is_nfkc};
use unicode_properties::{GeneralCategory as Category, UnicodeGeneralCategory};

use super::characters::is_composed;
use super::{Analyzer, Terms};
use crate::text::char_cache::CharCache;
use crate::text::lowercase::push_lowercase;
use crate::text::words::{is_kana, is_word_alone};

const LETTER: u8 = 1;
/// A Latin letter that has a spelling in ASCII.
const LATIN: u8 = 2;
/// A letter of another script that is the same letter without its accent.
const ACCENTED: u8 = 3;
/// It is a word by itself, since its script has no spaces.
const ALONE: u8 = 4;
const KANA: u8 = 5;
/// A mark that writers often leave out.
const ACCENT: u8 = 6;
/// A mark that makes another letter, as in Indic scripts.
const MARK: u8 = 7;
const INVISIBLE: u8 = 8;
const SYMBOL: u8 = 9;
/// An emoji or the like, which people search for.
const PICTURE: u8 = 10;
const PUNCTUATION: u8 = 11;
const NUMBER: u8 = 12;
const KIND: u8 = 15;
/// It may combine with its neighbours, or is another form of plain letters.
const UNSETTLED: u8 = 16;

#[derive(Default)]
pub(super) struct Folder {
    settled: String,
    lowered: String,
}

impl Folder {
    /// Appends a text. Letters of ASCII may keep their case.
    pub(super) fn push(&mut self, analyzer: &Analyzer, mut text: &str, out: &mut String) {
        loop {
            let bytes = text.as_bytes();
            let other = encoding_rs::Encoding::ascii_valid_up_to(bytes);
            if other == bytes.len() {
                return out.push_str(text);
            }
            // The character before may take an accent, or decide the form of a sigma.
            let start = other.saturating_sub(1);
            let length = bytes[other..].windows(4).position(<[u8]>::is_ascii);
            let end = length.map_or(bytes.len(), |length| other + length + 1);
            out.push_str(&text[..start]);
            self.push_other(analyzer, &text[start..end], out);
            text = &text[end..];
        }
    }

    fn push_other<'a>(&'a mut self, analyzer: &Analyzer, mut text: &'a str, out: &mut String) {
        if text.chars().any(|c| class_of(c) & UNSETTLED != 0) {
            self.lowered.clear();
            for c in text.chars() {
                match class_of(c) {
                    class if class & KIND == INVISIBLE => {}
                    class if class & UNSETTLED == 0 => self.lowered.push(c),
                    _ => decompose_compatible(c, |part| self.lowered.push(part)),
                }
            }
            self.settled.clear();
            self.settled.extend(self.lowered.nfc());
            text = &self.settled;
        }
        if analyzer.lowercase {
            self.lowered.clear();
            push_lowercase(text, &mut self.lowered);
            text = &self.lowered;
        }
        // Names are cut into characters, which must keep their neighbours.
        let parts_scripts = analyzer.terms != Terms::Names;
        let (drops_accents, mut script) = (!analyzer.keeps_accents, LETTER);
        // Most words of a script without spaces have two characters or more, and their order counts.
        let (adds_pairs, mut last) =
            (analyzer.terms == Terms::Folded && analyzer.ngrams.1 == 1, ' ');
        for c in text.chars() {
            let kind = class_of(c) & KIND;
            if parts_scripts && !matches!(kind, ACCENT | MARK | INVISIBLE) {
                let next = if matches!(kind, ALONE | KANA) { kind } else { LETTER };
                if adds_pairs && next == ALONE && script == ALONE {
                    out.extend([' ', last, c]);
                }
                if next == ALONE || next != script {
                    out.push(' ');
                }
                (script, last) = (next, c);
            }
            match kind {
                ACCENTED if c == 'ς' => out.push('σ'),
                LATIN if drops_accents => out.push_str(any_ascii::any_ascii_char(c)),
                ACCENTED if drops_accents => out.push(base_of(c)),
                ACCENT if drops_accents => {}
                INVISIBLE => {}
                PUNCTUATION => out.push(plain_punctuation(c)),
                SYMBOL if analyzer.terms == Terms::Folded => out.push(' '),
                SYMBOL | PICTURE => out.extend([' ', c, ' ']),
                _ => out.push(c),
            }
        }
        if script != LETTER {
            out.push(' ');
        }
    }
}

/// Whether a folded word is a number or a sign.
#[inline(always)]
pub(in crate::docs) fn is_figure(word: &[u8]) -> bool {
    if word[0].is_ascii() {
        return !word[0].is_ascii_alphabetic();
    }
    let start = word[..word.len().min(4)].utf8_chunks().next().map_or("", |start| start.valid());
    start.starts_with(|c| matches!(class_of(c) & KIND, NUMBER | SYMBOL | PICTURE))
}

#[inline(always)]
fn class_of(c: char) -> u8 {
    static CLASSES: CharCache = CharCache::new();
    CLASSES.get(c, |c| {
        // Raised digits and fractions would change their meaning: 10² is not 102.
        let is_text = c.is_alphabetic() || c.general_category() == Category::DecimalNumber;
        let is_variant = is_text && !is_nfkc(c.encode_utf8(&mut [0; 4]));
        kind_of(c) | (UNSETTLED * u8::from(is_variant || !is_composed(c)))
    })
}

fn kind_of(c: char) -> u8 {
    match (c, c.general_category()) {
        _ if c.is_ascii() => LETTER,
        _ if plain_punctuation(c) != ' ' => PUNCTUATION,
        // A space without width parts words, and a claim to a name is no part of it.
        ('\u{200b}' | '©' | '®' | '™', _) => PUNCTUATION,
        // Tags tell the flags of regions apart.
        ('‰' | '§' | '′' | '″' | '\u{e0020}'..='\u{e007f}', _) => SYMBOL,
        // Arabic's stretching stroke, and the selectors of a character's look.
        ('\u{640}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}', _) => INVISIBLE,
        (_, Category::Format) => INVISIBLE,
        // The accents of Europe's scripts, and the vowel points of Hebrew and Arabic.
        ('\u{300}'..='\u{36f}' | '\u{591}'..='\u{670}', Category::NonspacingMark) => ACCENT,
        (_, Category::NonspacingMark | Category::SpacingMark | Category::EnclosingMark) => MARK,
        ('\u{2600}'..='\u{27bf}' | '\u{1f000}'.., Category::OtherSymbol) => PICTURE,
        (_, Category::MathSymbol | Category::CurrencySymbol | Category::ModifierSymbol) => SYMBOL,
        (_, Category::OtherSymbol | Category::PrivateUse | Category::Unassigned) => SYMBOL,
        _ if !c.is_alphanumeric() => PUNCTUATION,
        ('\u{c0}'..='\u{2af}' | '\u{1e00}'..='\u{1eff}', _) if has_ascii_letters(c) => LATIN,
        ('\u{370}'..='\u{3ff}' | '\u{1f00}'..='\u{1fff}', _) => ACCENTED,
        // Cyrillic's other marks make letters of their own, such as й.
        ('ё' | 'Ё' | 'ѐ' | 'ѝ' | 'آ' | 'أ' | 'إ', _) => ACCENTED,
        _ if is_kana(c) => KANA,
        _ if c.is_numeric() => NUMBER,
        _ if is_word_alone(c) => ALONE,
        _ => LETTER,
    }
}

fn has_ascii_letters(c: char) -> bool {
    let plain = any_ascii::any_ascii_char(c);
    !plain.is_empty() && plain.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn base_of(c: char) -> char {
    let mut base = None;
    decompose_canonical(c, |part| base = base.or(Some(part)));
    base.unwrap_or(c)
}

fn plain_punctuation(c: char) -> char {
    match c {
        '‘' | '’' | 'ʼ' | 'ʻ' | '´' | '׳' => '\'',
        '“' | '”' => '"',
        '\u{2010}'..='\u{2013}' | '−' => '-',
        '！'..='～' if !c.is_alphanumeric() => char::from((c as u32 - 0xfee0) as u8),
        _ => ' ',
    }
}
