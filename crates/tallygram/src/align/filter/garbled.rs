//! Mojibake: UTF-8 that was once read as if it had a byte for each character.

use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1250, WINDOWS_1252};
use foldhash::{HashMap, HashSet};

use crate::align::pairs::spellings;
use crate::text::Vocabulary;

/// Misreadings in other scripts change every letter, and so look like another language.
const MISREADINGS: [&Encoding; 3] = [WINDOWS_1252, WINDOWS_1250, MACINTOSH];

/// For each word of a side, whether it is garbled.
pub(super) fn of_words(words: Vocabulary) -> Vec<bool> {
    let bytes = Vec::from_iter(0x80..=0xff);
    let tables = MISREADINGS.map(|encoding| {
        let characters = encoding.decode_without_bom_handling(&bytes).0;
        HashMap::from_iter(characters.chars().zip(0x80..=0xff))
    });
    let (mut used, mut original) = (None, Vec::new());
    // Sound text, such as `é »`, can be valid UTF-8 by chance, but then of an outlandish character.
    let mut is_likely = |c: char| {
        let all =
            || HashSet::from_iter(spellings(words).flat_map(str::chars).filter(|c| !c.is_ascii()));
        matches!(c, '\u{a0}'..'\u{180}' | '\u{370}'..'\u{460}' | '\u{2000}'..'\u{2200}')
            || used.get_or_insert_with(all).contains(&c)
    };
    let is_garbled = |word: &str| {
        let is_misread = |table: &HashMap<char, u8>| {
            original.clear();
            for c in word.chars() {
                let byte = if c.is_ascii() { Some(c as u8) } else { table.get(&c).copied() };
                let Some(byte) = byte else { return false };
                original.push(byte);
            }
            // Bytes that the misreading had no character for may be lost.
            let votes = original.utf8_chunks().map(|chunk| {
                let repaired = chunk.valid().chars().filter(|&c| !c.is_ascii() && is_likely(c));
                repaired.count() as isize - isize::from(!chunk.invalid().is_empty())
            });
            votes.sum::<isize>() > 0
        };
        !word.is_ascii()
            && (word.contains(|c| matches!(c, '\u{80}'..'\u{a0}' | char::REPLACEMENT_CHARACTER))
                || tables.iter().any(is_misread))
    };
    spellings(words).map(is_garbled).collect()
}
