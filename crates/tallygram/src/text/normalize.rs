//! Rewrites text in CCNet's manner.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::{Normalize, Step, Steps, leading};
use crate::runtime::Memo;

/// What becomes of a character.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    One(char),
    Dropped,
    Digit,
    /// A control character that is white space.
    Break,
    Control,
    Several,
    /// Its neighbours decide: a final sigma, or a mark that decomposition may move.
    Contextual,
}

impl Normalize {
    /// Replaces `out` by the rewritten text. A preset takes every step that its authors do.
    pub fn apply(self, text: &str, out: &mut String) {
        self.exactly().apply(text, out);
    }
}

impl Steps {
    pub(super) fn apply(self, text: &str, out: &mut String) {
        // datatrove strips once the marks are gone.
        let strips_marks = self.has(Step::Numbers) && self.has(Step::Accents);
        let text = text.trim_matches(|c| is_space(c) || (strips_marks && is_mark(c)));
        if !self.rewrite(text, false, out) {
            let text = if self.has(Step::Lowercase) { text.to_lowercase() } else { text.into() };
            let text = if self.has(Step::Accents) { text.nfd().collect() } else { text };
            self.rewrite(&text, true, out);
        }
    }

    /// Gives up at a character whose neighbours matter, unless they have been seen to already.
    fn rewrite(self, whole: &str, is_settled: bool, out: &mut String) -> bool {
        out.clear();
        let mut text = whole;
        loop {
            let is_plain = |byte: u8| matches!(byte, b' '..=b'~') & !byte.is_ascii_digit();
            let (plain, rest) = text.split_at(leading(text.as_bytes(), is_plain));
            out.push_str(plain);
            text = rest;
            while let Some(c) =
                text.chars().next().filter(|&c| !(c.is_ascii() && is_plain(c as u8)))
            {
                text = &text[c.len_utf8()..];
                match self.fate(c) {
                    Fate::One(folded) => out.push(folded),
                    Fate::Dropped => {}
                    Fate::Digit if self.has(Step::Numbers) => {
                        out.push('0');
                        text = self.after_number(text);
                    }
                    Fate::Digit if self.has(Step::Digits) => out.push('0'),
                    Fate::Break if self.has(Step::Join) => {}
                    Fate::Break => {
                        let before = &whole[..whole.len() - text.len() - c.len_utf8()];
                        text = text.trim_start_matches(|c| self.fate(c) == Fate::Break);
                        if !(before.ends_with(is_unspaced) && text.starts_with(is_unspaced)) {
                            out.push(' ');
                        }
                    }
                    Fate::Control if self.has(Step::Controls) => {}
                    Fate::Digit | Fate::Control => out.push(c),
                    Fate::Contextual if !is_settled => return false,
                    Fate::Several | Fate::Contextual => self.fold(c, out),
                }
            }
            if text.is_empty() {
                if self.has(Step::Lowercase) {
                    out.make_ascii_lowercase();
                }
                return true;
            }
        }
    }

    /// The text after the rest of a number: digits, then perhaps one separator and more digits.
    fn after_number(self, text: &str) -> &str {
        let is_digit = |c| self.fate(c) == Fate::Digit;
        let rest = text.trim_start_matches(is_digit);
        let fraction = rest.strip_prefix(['.', ',', '،', '٫', '⎖', '⎗', '⎘']);
        fraction
            .filter(|rest| rest.starts_with(is_digit))
            .map_or(rest, |rest| rest.trim_start_matches(is_digit))
    }

    #[inline]
    fn fate(self, c: char) -> Fate {
        /// Unicode's tables are slow to search, so each page of them is searched once for each
        /// choice of the steps that `fold` takes.
        static PAGES: [[Memo<[Fate; 256]>; 8]; 512] = [const { [const { Memo::new() }; 8] }; 512];
        let (page, place) = (c as usize >> 8, c as usize & 0xff);
        let Some(known) = PAGES.get(page) else { return self.find_fate(c) };
        let folding = [Step::Lowercase, Step::Accents, Step::Punctuation];
        let choice = folding.iter().fold(0, |bits, &step| 2 * bits + usize::from(self.has(step)));
        let at = |place| {
            char::from_u32((page << 8 | place) as u32).map_or(Fate::Dropped, |c| self.find_fate(c))
        };
        known[choice].get_or_init(|| std::array::from_fn(at))[place]
    }

    fn find_fate(self, c: char) -> Fate {
        let mut folded = String::new();
        self.fold(c, &mut folded);
        let mut chars = folded.chars();
        let may_move = |c| self.has(Step::Accents) && canonical_combining_class(c) != 0;
        match (chars.next(), chars.next()) {
            _ if c.is_control() && is_space(c) => Fate::Break,
            _ if c.is_control() => Fate::Control,
            _ if c.general_category() == GeneralCategory::DecimalNumber => Fate::Digit,
            _ if c == 'Σ' || folded.chars().any(may_move) => Fate::Contextual,
            (None, _) => Fate::Dropped,
            (Some(only), None) => Fate::One(only),
            _ => Fate::Several,
        }
    }

    /// Appends what a character becomes, unless it is a digit or a control character.
    fn fold(self, c: char, out: &mut String) {
        let drops_accents = self.has(Step::Accents);
        // Korean syllables are common, and come apart into letters that nothing else changes.
        if drops_accents && ('가'..='힣').contains(&c) {
            return decompose_canonical(c, |letter| out.push(letter));
        }
        let mut push = |part| match ascii_punctuation(part) {
            Some(ascii) if self.has(Step::Punctuation) => out.push_str(ascii),
            _ if drops_accents && is_mark(part) => {}
            _ => out.push(part),
        };
        let mut push_parts =
            |c| if drops_accents { decompose_canonical(c, &mut push) } else { push(c) };
        if self.has(Step::Lowercase) {
            c.to_lowercase().for_each(push_parts)
        } else {
            push_parts(c)
        }
    }
}

/// Chinese, Japanese, Thai, Lao, Burmese and Khmer are wrapped where there was no space.
fn is_unspaced(c: char) -> bool {
    matches!(
        u32::from(c),
        0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3001..=0x9fff | 0xff01..=0xff9f
    )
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
    fn each_step_works_alone() {
        let text = " ÉΣ 1,25…\0\r\nZ 한 猫\n犬 ";
        for (steps, expected) in [
            ("lines", "ÉΣ 1,25…\0 Z 한 猫犬"),
            ("lowercase", "éς 1,25…\0 z 한 猫犬"),
            ("accents", "EΣ 1,25…\0 Z \u{1112}\u{1161}\u{11ab} 猫犬"),
            ("digits", "ÉΣ 0,00…\0 Z 한 猫犬"),
            ("numbers", "ÉΣ 0…\0 Z 한 猫犬"),
            ("punctuation", "ÉΣ 1,25...\0 Z 한 猫犬"),
            ("controls", "ÉΣ 1,25… Z 한 猫犬"),
            ("join", "ÉΣ 1,25…\0Z 한 猫犬"),
        ] {
            let (rules, mut out) = (steps.parse::<Normalize>().unwrap(), String::new());
            rules.apply(text, &mut out);
            assert_eq!((&*out, &*rules.to_string()), (expected, steps));
        }
    }

    #[test]
    fn datatrove_strips_after_dropping_marks() {
        assert_eq!(both("\u{301} a\u{1f}"), [" a", "a"]);
        assert_eq!(both("\0 a")[1], " a");
    }
}
