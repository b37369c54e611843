//! Mojibake: UTF-8 that was once read in another encoding.

use encoding_rs::{
    BIG5, EUC_KR, Encoding, GBK, IBM866, KOI8_R, MACINTOSH, SHIFT_JIS, WINDOWS_874, WINDOWS_1250,
    WINDOWS_1251, WINDOWS_1252, WINDOWS_1253, WINDOWS_1256,
};
use foldhash::{HashMap, HashSet};

use crate::align::pairs::spellings;
use crate::text::Vocabulary;

const LATIN: [&Encoding; 3] = [WINDOWS_1252, WINDOWS_1250, MACINTOSH];
/// These are tried only on Latin text, in which they change a letter here and there. In other text
/// they change every letter, which looks like another language, and sound words fit them by chance.
const OTHERS: [&Encoding; 10] = [
    WINDOWS_1251,
    KOI8_R,
    IBM866,
    WINDOWS_1253,
    WINDOWS_1256,
    WINDOWS_874,
    GBK,
    BIG5,
    EUC_KR,
    SHIFT_JIS,
];
/// The first 48 characters after ASCII in code page 437. The next 48 are those of IBM866.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»";
/// The share of a column's letters that make it Latin, and of its words that put a script in use.
const LATIN_SHARE: f32 = 0.8;
const SCRIPT_SHARE: f32 = 0.01;

/// For each word of a side, whether it is garbled.
pub(super) fn of_words(words: Vocabulary) -> Vec<bool> {
    let bytes = Vec::from_iter(0x80..=0xff);
    let upper = |encoding: &'static Encoding| encoding.decode_without_bom_handling(&bytes).0;
    let table = |upper: &str| HashMap::from_iter(upper.chars().zip(0x80..=0xff));
    let tables = LATIN.map(|encoding| table(&upper(encoding)));
    let cp437 =
        table(&String::from_iter(CP437.chars().chain(upper(IBM866).chars().skip(48).take(48))));
    let (column, mut original) = (Column::of(words), Vec::new());
    // Sound text, such as `é »` or `—Él`, can be valid UTF-8 by chance, but then of an outlandish
    // character. A run of Greek or Cyrillic is no chance.
    let is_likely = |c: char, is_run: bool| {
        matches!(c, '\u{a0}'..'\u{180}' | '\u{2000}'..'\u{2200}')
            || (is_run && matches!(c, '\u{370}'..'\u{460}'))
            || column.uses(c)
    };
    let is_garbled = |word: &str| {
        if word.is_ascii() {
            return false;
        }
        let mut is_misread = |table: &HashMap<char, u8>, is_likely: &dyn Fn(char, bool) -> bool| {
            original.clear();
            let byte = |c: char| if c.is_ascii() { Some(c as u8) } else { table.get(&c).copied() };
            word.chars().all(|c| byte(c).map(|byte| original.push(byte)).is_some())
                && is_utf8(&original, is_likely)
        };
        let is_used = |c, _| column.uses(c);
        let is_misread_as = |encoding: &'static Encoding| {
            let (original, _, has_lost) = encoding.encode(word);
            !has_lost && is_utf8(&original, &is_used)
        };
        let is_mixed = column.is_latin
            && word.contains(|c: char| c.is_ascii_alphabetic())
            && word.contains(|c| matches!(c, '\u{370}'..'\u{1e00}' | '\u{2200}'..));
        word.contains(|c| matches!(c, '\u{80}'..'\u{a0}' | char::REPLACEMENT_CHARACTER))
            || tables.iter().any(|table| is_misread(table, &is_likely))
            || (is_mixed && (is_misread(&cp437, &is_used) || OTHERS.into_iter().any(is_misread_as)))
    };
    spellings(words).map(is_garbled).collect()
}

/// Whether more of the bytes make likely characters than make none. Those that the misreading had
/// no character for may be lost.
fn is_utf8(bytes: &[u8], is_likely: &dyn Fn(char, bool) -> bool) -> bool {
    let votes = bytes.utf8_chunks().map(|chunk| {
        let repaired = chunk.valid().chars().filter(|c| !c.is_ascii());
        let is_run = repaired.clone().count() > 2;
        repaired.filter(|&c| is_likely(c, is_run)).count() as isize
            - isize::from(!chunk.invalid().is_empty())
    });
    votes.sum::<isize>() > 0
}

/// What a column's distinct words are written in.
struct Column {
    characters: HashSet<char>,
    /// For each block of 128 characters that take two bytes, whether many words have one.
    blocks: [bool; 16],
    is_latin: bool,
}

impl Column {
    fn of(words: Vocabulary) -> Self {
        let (mut characters, mut blocks, mut letters) = (HashSet::default(), [0; 16], [0u64; 2]);
        for word in spellings(words) {
            let mut has = [false; 16];
            for c in word.chars() {
                letters[0] += u64::from(c.is_ascii_alphabetic());
                if !c.is_ascii() {
                    characters.insert(c);
                    letters[1] += u64::from(matches!(c, '\u{370}'..'\u{1e00}' | '\u{3040}'..));
                    has.get_mut(c as usize / 128).into_iter().for_each(|has| *has = true);
                }
            }
            blocks.iter_mut().zip(has).for_each(|(words, has)| *words += u32::from(has));
        }
        let blocks = blocks.map(|count| count as f32 >= SCRIPT_SHARE * words.len() as f32);
        let is_latin = letters[0] as f32 >= LATIN_SHARE * (letters[0] + letters[1]) as f32;
        Self { characters, blocks, is_latin }
    }

    /// A stray quotation does not put its script in use.
    fn uses(&self, c: char) -> bool {
        self.characters.contains(&c)
            && (c < '\u{180}' || self.blocks.get(c as usize / 128) != Some(&false))
    }
}

#[cfg(test)]
mod tests {
    use crate::text::VocabularyBuilder;

    #[test]
    fn a_repair_must_suit_the_column() {
        for (sound, garbled) in [
            ("—Él —él mismo— —É", "Ã©l"),
            ("précisément nécessairement", "pr├⌐cis prГ©cis pr茅cis pr√©cis"),
            ("Её группы В» Він PNG模式", "Ð³Ñ€ÑƒÐ¿Ð¿Ñ‹"),
        ] {
            let mut words = VocabularyBuilder::default();
            for word in sound.split(' ').chain(garbled.split(' ')) {
                words.intern(word.as_bytes()).unwrap();
            }
            let expected = sound.split(' ').map(|_| false).chain(garbled.split(' ').map(|_| true));
            assert_eq!(super::of_words(words.view()), Vec::from_iter(expected), "{sound}");
        }
    }
}
