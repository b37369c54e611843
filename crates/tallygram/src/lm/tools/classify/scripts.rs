//! Whether a text is written as a model's own text is.
//!
//! Japanese has Latin words in it and shares Han with Chinese, so a model of Japanese knows much
//! of English and of Chinese. What gives those away is what they lack.

use crate::lm::tools::own_text::Kind;

/// A script with less than one in so many of a model's own letters is foreign to it.
const OWN_SCRIPT: usize = 20;
/// One in so many of a text's letters must be in a main script.
const MAIN_SCRIPT: usize = 6;
/// Japanese has a kana for every so many Han, except in a name or a heading of so many.
const HAN_FOR_KANA: usize = 10;
const HEADING: usize = 10;
pub(super) const LATIN: u32 = 0;
/// The scripts that are written in syllables. Kana count as Han.
const HAN: u32 = 0x3000;
const HANGUL: u32 = 0x1100;

/// How a model's own text is written.
pub(super) struct Scripts {
    /// Each script, and whether it is a main one: at least half as common as the commonest.
    pub(super) own: Vec<(u32, bool)>,
    /// As opposed to numbers or symbols.
    is_of_letters: bool,
    is_japanese: bool,
    is_chinese: bool,
}

impl Scripts {
    pub(super) fn of(own_text: &str) -> Self {
        let Letters { scripts, kana, han, others } = Letters::of(own_text);
        let all: usize = scripts.iter().map(|each| each.1).sum();
        let most = scripts.iter().map(|each| each.1).max().unwrap_or(0);
        let own = scripts.into_iter().filter(|each| OWN_SCRIPT * each.1 >= all);
        let own = Vec::from_iter(own.map(|(script, letters)| (script, 2 * letters >= most)));
        // A model of both languages is taken for neither.
        let has_han = own.contains(&(HAN, true));
        let is_japanese = has_han && 2 * kana > han;
        let is_chinese = has_han && HAN_FOR_KANA * kana < han;
        Self { own, is_of_letters: all > others, is_japanese, is_chinese }
    }

    pub(super) fn have_syllables(&self) -> bool {
        self.own.iter().any(|own| [HAN, HANGUL].contains(&own.0))
    }

    pub(super) fn admit(&self, text: &str) -> bool {
        if !self.is_of_letters {
            return true;
        }
        if text.is_ascii() {
            return self.own.contains(&(LATIN, true))
                && text.bytes().any(|byte| byte.is_ascii_alphabetic());
        }
        let Letters { scripts, kana, han, .. } = Letters::of(text);
        let (mut all, mut main) = (0, 0);
        for (script, letters) in scripts {
            all += letters;
            main += if self.own.contains(&(script, true)) { letters } else { 0 };
        }
        let lacks_kana = self.is_japanese && han > HAN_FOR_KANA * kana + HEADING;
        let has_kana = self.is_chinese && 2 * kana > han;
        MAIN_SCRIPT * main > all && !lacks_kana && !has_kana
    }
}

/// What a text is written in.
#[derive(Default)]
struct Letters {
    /// Each script, with how many letters its characters are worth.
    scripts: Vec<(u32, usize)>,
    kana: usize,
    han: usize,
    /// Digits and symbols.
    others: usize,
}

impl Letters {
    fn of(text: &str) -> Self {
        let mut counts = Self::default();
        for c in text.chars() {
            let kind = Kind::of(c);
            if !kind.is_letter() {
                counts.others += usize::from(kind != Kind::Space);
                continue;
            }
            let script = script(c);
            match counts.scripts.iter_mut().find(|each| each.0 == script) {
                Some(each) => each.1 += kind.letters(),
                None => counts.scripts.push((script, kind.letters())),
            }
            match u32::from(c) {
                0x3040..0x3100 | 0xff66..0xffa0 => counts.kana += 1,
                _ => counts.han += usize::from(script == HAN),
            }
        }
        counts
    }
}

/// A number for a letter's script. Most scripts have one of Unicode's blocks to themselves.
pub(super) fn script(letter: char) -> u32 {
    match u32::from(letter) {
        ..0x370 | 0x1e00..0x1f00 | 0xff21..0xff5b => LATIN,
        0x370..0x400 | 0x1f00..0x2000 => 0x370,
        0x400..0x530 => 0x400,
        0x600..0x780 | 0xfb50..0xff00 => 0x600,
        0x1100..0x1200 | 0xac00..0xd7b0 => HANGUL,
        0x1200..0x13a0 => 0x1200,
        0x3000..0xa000 | 0xff66..0xffa0 | 0x20000.. => HAN,
        other => other & !0x7f,
    }
}
