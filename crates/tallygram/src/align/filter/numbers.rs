//! Whether two sides give other amounts, however each language writes them.

use foldhash::HashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// What may stand between the groups of one number's digits.
const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{66b}', '\u{66c}'];

/// They count in tens of thousands, so the same amount has other zeros.
const MYRIADS: [char; 8] = ['万', '萬', '億', '亿', '兆', '만', '억', '조'];

/// Whether a word has anything that [`differ`] compares.
pub(super) fn is_amount(word: &str) -> bool {
    word.chars().any(|c| c.is_numeric() || is_currency(c))
}

/// Whether each side has a number, or a currency's sign, that the other lacks. If only one side
/// has, the other may spell it out.
pub(super) fn differ(sides: &[String; 2]) -> bool {
    let has_myriads = sides.iter().any(|side| side.contains(MYRIADS));
    let sides = sides.each_ref().map(|side| Amounts::of(side));
    let each_has = |lacked: &dyn Fn(&Amounts, &Amounts) -> bool| {
        lacked(&sides[0], &sides[1]) && lacked(&sides[1], &sides[0])
    };
    each_has(&|one, other| one.signs.iter().any(|sign| !other.signs.contains(sign)))
        || each_has(&|one, other| one.numbers.iter().any(|number| !other.has(number, has_myriads)))
}

fn is_currency(c: char) -> bool {
    c == '$' || (!c.is_ascii() && c.general_category() == GeneralCategory::CurrencySymbol)
}

#[derive(Default)]
struct Amounts {
    /// Each as its runs of ASCII digits: `1,500.25` has three.
    numbers: Vec<Vec<String>>,
    /// The same without their separators, so that a long table of numbers is soon compared.
    wholes: HashSet<String>,
    signs: Vec<char>,
}

impl Amounts {
    fn of(text: &str) -> Self {
        let (mut amounts, mut before) = (Self::default(), [None, None]);
        // This makes plain the wide digits and signs, and the spaces that do not break.
        for c in text.nfkc() {
            let is_digit = |c: Option<char>| c.and_then(digit).is_some();
            if let Some(digit) = digit(c) {
                let is_separated = before[1].is_some_and(|c| SEPARATORS.contains(&c));
                match amounts.numbers.last_mut() {
                    Some(runs) if is_digit(before[1]) => runs.last_mut().unwrap().push(digit),
                    Some(runs) if is_digit(before[0]) && is_separated => runs.push(digit.into()),
                    _ => amounts.numbers.push(vec![digit.into()]),
                }
            } else if is_currency(c) {
                amounts.signs.push(c);
            }
            before = [before[1], Some(c)];
        }
        amounts.wholes = amounts.numbers.iter().map(|runs| runs.concat()).collect();
        amounts
    }

    /// Whether it has the number whole, or each of its runs, as for `5.3.1998` and `3/5/98`.
    fn has(&self, number: &[String], has_myriads: bool) -> bool {
        let whole = number.concat();
        let runs = || self.numbers.iter().flatten();
        // 1.5 million is 150万, and 2 billion 2000 millions.
        let is_whole = |other: &Vec<String>| {
            let digits = other.concat();
            let may_be_scaled = has_myriads
                || number.len() + other.len() > 2
                || whole.len().abs_diff(digits.len()).is_multiple_of(3);
            is_same(&whole, &digits)
                || (may_be_scaled && whole.trim_matches('0') == digits.trim_matches('0'))
        };
        self.wholes.contains(&whole)
            || self.numbers.iter().any(is_whole)
            || number.iter().all(|run| runs().any(|other| is_same(run, other)))
            || (number.len() == 2 && number[1] == "00" && self.has(&number[..1], false))
    }
}

/// Of any script. Unicode keeps each script's ten digits together, from 0 up.
fn digit(c: char) -> Option<char> {
    let is_decimal = |c: &char| c.general_category() == GeneralCategory::DecimalNumber;
    if c.is_ascii() || !c.is_numeric() {
        return c.is_ascii_digit().then_some(c);
    }
    let place = ('\0'..=c).rev().take_while(is_decimal).count().checked_sub(1)?;
    char::from_digit(place as u32 % 10, 10)
}

/// Whether two runs of digits can stand for one value.
fn is_same(one: &str, other: &str) -> bool {
    let is_short_year = |short: &str, year: &str| {
        short.len() == 2 && year.len() == 4 && year.starts_with(['1', '2']) && year.ends_with(short)
    };
    let is_afternoon = |early: &str, late: &str| matches!((early.parse::<u8>(), late.parse::<u8>()), (Ok(early @ 1..12), Ok(late)) if early + 12 == late);
    one.trim_start_matches('0') == other.trim_start_matches('0')
        || [(one, other), (other, one)]
            .iter()
            .any(|(a, b)| is_short_year(a, b) || is_afternoon(a, b))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_other_amounts_differ() {
        let differ = |sides: [&str; 2]| super::differ(&sides.map(str::to_owned));
        for same in [
            ["$750,000.50 in 1997-98", "750\u{a0}000,50 $ en 1997-1998"],
            ["1.5 million on March 5", "3月５日に150万"],
            ["at 2:30 p.m.", "à 14 h 30"],
            ["at 2.00 p.m.", "à 14 h"],
            ["pages 1, 2 and 37", "صفحات ١ و٢ و٣٧"],
            ["two of 15", "2 von 15"],
            ["5.3.1998", "03/05/98"],
        ] {
            assert!(!differ(same), "{same:?}");
        }
        for other in [["3.5 in 1998", "7,5 en 1998"], ["€5", "$5"], ["3", "30"], ["37", "٣٨"]] {
            assert!(differ(other), "{other:?}");
        }
    }
}
