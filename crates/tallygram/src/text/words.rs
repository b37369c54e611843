//! Words by Unicode's rules (UAX 29).
//!
//! Most characters join or part in a way that only their own class decides. `unicode-segmentation`
//! is asked once for that class, and is given the few stretches of text where more matters.

use unicode_segmentation::UnicodeSegmentation;

use super::char_cache::CharCache;
use super::{SENTENCE_END, SENTENCE_START, Separators, UNKNOWN};

/// ASCII white space, to which not even a mark attaches.
const SPACE: u8 = 1;
/// It joins nothing, and is no word.
const BREAK: u8 = 2;
/// It is a word by itself, as an ideograph is.
const ALONE: u8 = 3;
/// A run of these letters and digits is within one word.
const LETTER: u8 = 4;
/// So is a run of katakana, which does not join other letters.
const KANA: u8 = 5;
/// It goes with the character before it.
const MARK: u8 = 6;
/// It may join the letters or digits on its two sides, as a point does.
const MIDDLE: u8 = 7;
const OTHER: u8 = 8;

/// It can join even an emoji to what comes before.
const ZERO_WIDTH_JOINER: char = '\u{200d}';

#[inline(always)]
fn class_of(c: char) -> u8 {
    static CLASSES: CharCache = CharCache::new();
    CLASSES.get(c, find_class)
}

/// Whether it is a word by itself, as an ideograph is.
pub(crate) fn is_word_alone(c: char) -> bool {
    class_of(c) == ALONE
}

/// Whether it is katakana, whose runs are words.
pub(crate) fn is_kana(c: char) -> bool {
    class_of(c) == KANA
}

fn find_class(c: char) -> u8 {
    let joins = |before: &str, after: &str| {
        format!("{before}{c}{after}").split_word_bounds().nth(1).is_none()
    };
    let is_word = String::from(c).unicode_words().next().is_some();
    match (joins("", "a"), joins("", "ア")) {
        _ if u8::try_from(c).is_ok_and(|byte| Separators::Text.contains(byte)) => SPACE,
        _ if c == ZERO_WIDTH_JOINER => OTHER,
        (true, false) if is_word => LETTER,
        (false, true) if is_word => KANA,
        (true, _) | (_, true) => OTHER,
        _ if joins("!", "") => MARK,
        _ if joins(&String::from(c), "") => OTHER,
        _ if joins("a", "a") || joins("1", "1") || joins("א", "א") => {
            if is_word {
                OTHER
            } else {
                MIDDLE
            }
        }
        _ if is_word => ALONE,
        _ => BREAK,
    }
}

/// Appends each word and a space. `<s>`, `</s>` and `<unk>` stay whole between white space.
pub(crate) fn push_words(text: &str, out: &mut String) {
    let next =
        |at: usize| text[at..].chars().next().map_or((SPACE, 0), |c| (class_of(c), c.len_utf8()));
    let mut start = 0;
    while start < text.len() {
        let (class, length) = next(start);
        let mut end = start + length;
        if class == SPACE {
            start = end;
            continue;
        }
        let is_word = matches!(class, ALONE | LETTER | KANA);
        let following = loop {
            if class == LETTER {
                end +=
                    text.as_bytes()[end..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
            }
            match next(end) {
                (MARK, length) if is_word => end += length,
                (same @ (LETTER | KANA), length) if same == class => end += length,
                other => break other,
            }
        };
        let is_plain = match (class, following) {
            (MARK | OTHER, _) | (_, (MARK | OTHER, _)) => false,
            // An apostrophe joins a Hebrew letter, whatever follows.
            (LETTER, (MIDDLE, length)) => {
                text.as_bytes()[end] != b'\''
                    && matches!(next(end + length).0, SPACE | BREAK | ALONE)
            }
            _ => true,
        };
        if let Some(marker) = marker_at(text, start) {
            out.extend([marker, " "]);
            end = start + marker.len();
        } else if !is_plain {
            end = sure_boundary(text, start);
            text[start..end].unicode_words().for_each(|word| out.extend([word, " "]));
        } else if is_word {
            out.push_str(&text[start..end]);
            out.push(' ');
        }
        start = end;
    }
}

/// The first place after `start` at which no rule can join the two sides.
fn sure_boundary(text: &str, start: usize) -> usize {
    let rest = &text[start..];
    let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
    let found = pairs.find(|&(before, (_, c))| match class_of(c) {
        BREAK | ALONE => before != ZERO_WIDTH_JOINER,
        class => class == SPACE,
    });
    found.map_or(text.len(), |(_, (at, _))| start + at)
}

#[inline(always)]
fn marker_at(text: &str, at: usize) -> Option<&'static str> {
    let is_gap = |at| text.as_bytes().get(at).is_none_or(|&byte| Separators::Text.contains(byte));
    if text.as_bytes()[at] != b'<' || !is_gap(at.wrapping_sub(1)) {
        return None;
    }
    let is_here = |marker: &&str| text[at..].starts_with(marker) && is_gap(at + marker.len());
    [UNKNOWN, SENTENCE_START, SENTENCE_END].into_iter().find(is_here)
}
