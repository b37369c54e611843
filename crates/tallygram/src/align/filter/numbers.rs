//! Whether two sides give other amounts, however each language writes them.

use foldhash::HashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// What may stand between the groups of one number's digits.
const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{66b}', '\u{66c}'];

/// They count in tens of thousands, so the same amount has other zeros.
const MYRIADS: [char; 8] = ['万', '萬', '億', '亿', '兆', '만', '억', '조'];

/// What follows a number that is scaled, and one that is a time of day: whole words, and their starts.
const SCALES: (&str, &str) = (
    "k m b bn mn md mil mila mille bin ribu juta tys mln mld mio mrd mdr tn",
    "thousand tausend duizend tusen tisíc ezer million millón millon milliard milliár millió milio \
     milió milia milj milh billi billó billo bilh bilj trilli lakh crore nghìn triệu tỷ тыс тис хил млн \
     млрд миллио миллиа милио милиа мільй мілья χιλιάδ εκατομ δισεκ ألف آلاف مليو مليار ملايين \
     هزار میلی אלף מיליו हज़ार लाख करोड़ พัน หมื่น แสน ล้าน 千 百 천 백",
);
const TIMES: (&str, &str) =
    ("h pm uhr uur ч", "p.m o'clock o’clock heure horas час 時 时 点 點 시");

/// Whether a word has anything that [`differ`] compares.
pub(super) fn is_amount(word: &str) -> bool {
    word.chars().any(|c| c.is_numeric() || is_currency(c))
}

/// Whether each side has a number, or a currency's sign, that the other lacks. If only one side
/// has, the other may spell it out.
pub(super) fn differ(sides: &[String; 2]) -> bool {
    let sides = sides.each_ref().map(|side| Amounts::of(side));
    let context = Context {
        has_scale: sides.iter().any(|side| side.context.has_scale),
        has_time: sides.iter().any(|side| side.context.has_time),
    };
    let each_has = |lacked: &dyn Fn(&Amounts, &Amounts) -> bool| {
        lacked(&sides[0], &sides[1]) && lacked(&sides[1], &sides[0])
    };
    sides[0].negates(&sides[1])
        || sides[1].negates(&sides[0])
        || each_has(&|one, other| {
            one.currencies.iter().any(|sign| !other.currencies.contains(sign))
        })
        || each_has(&|one, other| one.numbers.iter().any(|number| !other.has(number, context)))
}

fn is_currency(c: char) -> bool {
    c == '$' || (!c.is_ascii() && c.general_category() == GeneralCategory::CurrencySymbol)
}

/// What the words of a pair allow its numbers to do.
#[derive(Clone, Copy, Default)]
struct Context {
    /// 1.5 million is 150万, and 2 billion 2000 millions.
    has_scale: bool,
    /// 2 p.m. is 14 h.
    has_time: bool,
}

#[derive(Default)]
struct Amounts {
    /// Each as its runs of ASCII digits: `1,500.25` has three.
    numbers: Vec<Vec<String>>,
    /// The digits of those that have a minus sign, of those that have none, and of those after a
    /// dash that may be one.
    by_sign: [HashSet<String>; 3],
    currencies: Vec<char>,
    context: Context,
}

impl Amounts {
    fn of(text: &str) -> Self {
        // This makes plain the wide digits and signs, and the spaces that do not break.
        let text = String::from_iter(text.nfkc()).to_lowercase();
        let (mut amounts, mut rest) = (Self::default(), text.as_str());
        amounts.currencies.extend(text.chars().filter(|&c| is_currency(c)));
        amounts.context.has_scale = text.contains(MYRIADS);
        while let Some(start) = rest.find(is_digit) {
            let (before, mut runs) = (&rest[..start], Vec::new());
            let is_first = rest.len() == text.len();
            rest = &rest[start..];
            loop {
                runs.push(String::from_iter(rest.chars().map_while(digit)));
                rest = rest.trim_start_matches(is_digit);
                match rest.strip_prefix(SEPARATORS).filter(|rest| rest.starts_with(is_digit)) {
                    Some(next) => rest = next,
                    None => break,
                }
            }
            // A hyphen that follows a word or a number may join them.
            let is_apart = |text: &str| {
                (is_first && text.is_empty()) || (text.ends_with([' ', '(']) && text != " ")
            };
            let sign = match before.strip_suffix(['-', '−']) {
                Some(text) if is_apart(text) => 0,
                None if !before.trim_end().ends_with(['-', '−', '–', '—', '‐']) => 1,
                _ => 2,
            };
            amounts.by_sign[sign].insert(runs.concat());
            amounts.numbers.push(runs);
            let after = rest.trim_start();
            let word = after.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
            let is_among = |(words, starts): (&str, &str)| {
                words.split(' ').any(|other| other == word)
                    || starts.split(' ').any(|start| after.starts_with(start))
            };
            amounts.context.has_scale |= is_among(SCALES);
            amounts.context.has_time |= is_among(TIMES)
                || rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_digit));
        }
        amounts.numbers.sort_unstable();
        amounts
    }

    /// Whether it has the number whole, or each of its runs, as for `5.3.1998` and `3/5/98`.
    fn has(&self, number: &[String], context: Context) -> bool {
        let whole = number.concat();
        // With a single separator, it is a decimal point unless three digits follow.
        let may_be_whole =
            |runs: &[String]| runs.len() != 2 || runs[1].len() > 2 || context.has_time;
        let is_whole = |other: &Vec<String>| {
            let digits = other.concat();
            (may_be_whole(number) && may_be_whole(other) && is_same(&whole, &digits, context))
                || (whole.trim_matches('0') == digits.trim_matches('0')
                    && (context.has_scale || decimal(number) == decimal(other)))
        };
        let runs = || self.numbers.iter().flatten();
        // The first test is quick, for a long table of numbers.
        self.numbers.binary_search_by(|other| other[..].cmp(number)).is_ok()
            || self.numbers.iter().any(is_whole)
            || number.iter().all(|run| runs().any(|other| is_same(run, other, context)))
            || (number.len() == 2 && number[1] == "00" && self.has(&number[..1], context))
    }

    /// Whether a number is negative here, and only positive there.
    fn negates(&self, other: &Self) -> bool {
        let is_only = |amounts: &Self, digits: &String, sign: usize| {
            (0..3).all(|at| amounts.by_sign[at].contains(digits) == (at == sign))
        };
        self.by_sign[0].iter().any(|digits| is_only(self, digits, 0) && is_only(other, digits, 1))
    }
}

/// The digits before and after the point, if the last separator is one.
fn decimal(runs: &[String]) -> (String, &str) {
    match runs {
        [whole @ .., last] if !whole.is_empty() => (whole.concat(), last.trim_end_matches('0')),
        _ => (runs.concat(), ""),
    }
}

fn is_digit(c: char) -> bool {
    digit(c).is_some()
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
fn is_same(one: &str, other: &str, context: Context) -> bool {
    let is_short_year = |short: &str, year: &str| {
        short.len() == 2 && year.len() == 4 && year.starts_with(['1', '2']) && year.ends_with(short)
    };
    let is_afternoon = |early: &str, late: &str| matches!((early.parse::<u8>(), late.parse::<u8>()), (Ok(early @ 1..12), Ok(late)) if early + 12 == late);
    one.trim_start_matches('0') == other.trim_start_matches('0')
        || [(one, other), (other, one)]
            .iter()
            .any(|(a, b)| is_short_year(a, b) || (context.has_time && is_afternoon(a, b)))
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
            ["2.50 or 1,500.0", "2,5 ou 1500"],
            ["2 billion", "2000 millones"],
            ["-5 in 1997 -98, F-16", "–5 en 1997/98, F 16"],
            ["5.3.1998", "03/05/98"],
        ] {
            assert!(!differ(same), "{same:?}");
        }
        for other in [
            ["3.5 in 1998", "7,5 en 1998"],
            ["€5", "$5"],
            ["3", "30"],
            ["1.5", "15"],
            ["2.50", "250"],
            ["5 men", "5000 hombres"],
            ["at -5", "a 5"],
            ["3 swords", "15 espadas"],
            ["37", "٣٨"],
        ] {
            assert!(differ(other), "{other:?}");
        }
    }
}
