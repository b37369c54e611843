//! Other forms of a text, in which models may know it better.
//!
//! Each comes with its cost: how much more probable it must be, in log10, to be read instead.

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::lm::tools::own_text::Kind;
use crate::text::char_cache::CharCache;

/// What it costs to read a capital as a small letter. Models that know text in capitals therefore
/// still get it as it is.
const LOWERING: f64 = 0.3;
/// Fewer letters than this, left among addresses and code, are no language.
const LEAST_LETTERS: usize = 10;

/// In lower case, if it has more than a few capitals. Models see too few to tell languages by them.
pub(super) fn lowered(text: &str) -> Option<(String, f64)> {
    let (mut capitals, mut chars) = (0, 0);
    for c in text.chars() {
        static CAPITALS: CharCache = CharCache::new();
        capitals += usize::from(CAPITALS.get(c, |c| 1 + u8::from(c.is_uppercase())) - 1);
        chars += 1;
    }
    (capitals > 1 && 4 * capitals > chars)
        .then(|| (text.to_lowercase(), LOWERING * capitals as f64))
}

/// In NFC, if that differs.
pub(super) fn composed(text: &str) -> Option<(String, f64)> {
    static CHANGING: CharCache = CharCache::new();
    let may_change = |c| {
        CHANGING.get(c, |c| 1 + u8::from(is_nfc_quick([c].into_iter()) != IsNormalized::Yes)) > 1
    };
    let composed = (!text.is_ascii() && text.chars().any(may_change)).then(|| text.nfc().collect());
    composed.filter(|composed: &String| composed != text).map(|composed| (composed, 0.0))
}

/// Without its URLs, handles, hashtags, options and identifiers, if it has any. The probabilities
/// of two texts say nothing against each other, so this is always read instead.
pub(super) fn without_code(text: &str) -> Option<(String, f64)> {
    let is_code = |run: &str| {
        run.starts_with('-')
            || run.starts_with("www.")
            || run.bytes().any(|byte| byte.is_ascii_digit() || br"@#/\_=%<>[]{}|&$".contains(&byte))
    };
    // Runs of ASCII, and not words, since some scripts put no space around a URL.
    let is_gap = |c: char| !c.is_ascii_graphic();
    let mut rest = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_gap) {
        let run = piece.trim_end_matches(is_gap);
        let kept = if is_code(run) { &piece[run.len()..] } else { piece };
        if kept != " " || !rest.ends_with(' ') {
            rest += kept;
        }
    }
    let letters = || rest.chars().map(|c| Kind::of(c).letters()).sum::<usize>();
    (rest.len() < text.len() && letters() >= LEAST_LETTERS).then_some((rest, f64::NEG_INFINITY))
}
