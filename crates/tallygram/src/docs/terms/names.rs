//! The words in a name that do not name: legal forms, `the` and `and`.

use foldhash::HashMap;

use super::Terms;
use crate::text::Span;

/// Where in a name a form may stand.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// Last, or before other forms.
    Last,
    FirstOrLast,
    NotFirst,
}

/// Each line is one form, with its spellings as they are once folded. Those of a list marked
/// `false` are also ordinary words or parts of names, as in `iPhone SE`.
const FORMS: [(Position, bool, &str); 5] = [
    (
        Position::NotFirst,
        true,
        "ltd,limited,coltd\ninc,incorporated\ncorp,corporation\nllc,limited liability company\nllp\n\
         plc,public limited company\npty,proprietary limited\npvt,private limited\npte\nsdn bhd,bhd,berhad\nltda\nsarl\nsrl\nsro\noyj\n\
         gmbh,mbh,gesmbh,gesellschaft mit beschrankter haftung\n\
         gmbh & co kg,gmbh und co kg,gmbh co kg,gmbh u co kg,gmbh and co kg,gmbh + co kg\n\
         kgaa\nohg\ngbr\nsp zoo\nsa de cv,sade cv\ns de rl de cv\nug haftungsbeschrankt\nkabushiki kaisha\n\
         eurl\nbvba\nkft\nzrt\ntbk",
    ),
    (
        Position::Last,
        false,
        "co,company,cie\nag,aktiengesellschaft\nkg\nse\nug\nev\neg\nsa,societe anonyme\nsas\nsl\n\
         spa\nsnc\nbv\nnv\nlp\nas,a / s\nasa\naps\nkk\nlda\ndoo",
    ),
    (Position::FirstOrLast, false, "ab,aktiebolag\noy\npt\nао\nтов\noao\nzao\npao"),
    (Position::FirstOrLast, true, "ооо,ooo\nоао\nзао\nпао\njsc\npjsc\nojsc"),
    (
        Position::FirstOrLast,
        true,
        "株式会社,㈱\n有限会社\n合同会社\n股份有限公司\n有限公司,有限责任公司\n주식회사",
    ),
];
const MOST_WORDS: usize = 5;

/// What a word, or a run of them, does in a name.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::docs) enum Role {
    /// It names.
    Core,
    /// `the` or `and`, in its usual spelling.
    Link(&'static str),
    Form(Form),
}

/// A legal form.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::docs) struct Form {
    pub(in crate::docs) usual: &'static str,
    /// A bit that no other form has.
    pub(in crate::docs) bit: u128,
    /// Whether it can be nothing else.
    pub(in crate::docs) is_sure: bool,
    position: Position,
}

/// The forms, by their spellings.
pub(super) struct Forms {
    whole: HashMap<&'static [u8], Form>,
    /// A bit for a hash of each spelling's last word, which rules most words out.
    last_words: [u64; 64],
    /// Those that are written without a space before or after them.
    attached: Vec<&'static str>,
}

impl Forms {
    pub(super) fn new() -> Self {
        let mut forms =
            Self { whole: HashMap::default(), last_words: [0; _], attached: Vec::new() };
        let lines = FORMS.iter().flat_map(|&(at, is_sure, list)| {
            list.lines().map(move |spellings| (at, is_sure, spellings))
        });
        for (number, (position, is_sure, spellings)) in lines.enumerate() {
            let usual = spellings.split(',').next().unwrap_or_default();
            for spelling in spellings.split(',') {
                let form = Form { usual, bit: 1 << number, is_sure, position };
                forms.whole.insert(spelling.as_bytes(), form);
                let (word, bit) =
                    sketch(spelling.rsplit(' ').next().unwrap_or_default().as_bytes());
                forms.last_words[word] |= bit;
                forms.attached.extend(spelling.starts_with(|c| c > '\u{3000}').then_some(spelling));
            }
        }
        forms
    }

    /// The text with a space between a name and a form that is attached to it, if there is one.
    pub(super) fn detached(&self, text: &str) -> Option<String> {
        let text = Some(text.trim()).filter(|text| !text.is_ascii())?;
        self.attached.iter().find_map(|form| {
            let name = text.strip_prefix(form).or_else(|| text.strip_suffix(form))?;
            Some(format!("{name} {form}"))
        })
    }

    /// Gives `take` each word and its role, from the last to the first. A form of several words
    /// comes once. A name is never left without a word that names.
    pub(super) fn roles(&self, text: &[u8], words: &[Span], mut take: impl FnMut(Span, Role)) {
        let (mut end, mut has_core, mut phrase) = (words.len(), false, Vec::new());
        while end > 0 {
            let last = words[end - 1];
            let (word, bit) = sketch(last.of(text));
            let longest = if self.last_words[word] & bit == 0 { 0 } else { end.min(MOST_WORDS) };
            let form = (end - longest..end).find_map(|start| {
                phrase.clear();
                for word in &words[start..end] {
                    phrase.extend(word.of(text).iter().map(u8::to_ascii_lowercase).chain([b' ']));
                }
                let form = *self.whole.get(phrase.trim_ascii_end())?;
                let (is_first, is_last) = (start == 0 && has_core, start > 0 && !has_core);
                let fits = match form.position {
                    // After a number, `kg` is a unit.
                    Position::Last => is_last && !words[start - 1].of(text)[0].is_ascii_digit(),
                    Position::FirstOrLast => is_first || is_last,
                    // Within a name, `Limited` is an ordinary word, and `Ltd` is not.
                    Position::NotFirst => is_last || (start > 0 && last.of(text).len() <= 4),
                };
                fits.then_some((start, Role::Form(form)))
            });
            let link = || link(last.of(text)).filter(|_| has_core || end > 1).map(Role::Link);
            let (start, role) = form.unwrap_or_else(|| (end - 1, link().unwrap_or(Role::Core)));
            has_core |= role == Role::Core;
            take(last, role);
            end = start;
        }
    }
}

fn link(word: &[u8]) -> Option<&'static str> {
    match word {
        b"&" | [b'a' | b'A', b'n' | b'N', b'd' | b'D'] => Some("and"),
        [b't' | b'T', b'h' | b'H', b'e' | b'E'] => Some("the"),
        _ => None,
    }
}

/// A place among 4,096 bits, whatever the case.
#[inline]
fn sketch(word: &[u8]) -> (usize, u64) {
    let ends = [word[0], word[word.len() / 2], word[word.len() - 1]].map(|byte| byte | 0x20);
    let key = u32::from_le_bytes([ends[0], ends[1], ends[2], word.len() as u8]);
    let place = key.wrapping_mul(0x9e37_79b1) >> 20;
    (place as usize / 64, 1 << (place % 64))
}

/// Whether a text only says that a value is missing. `NA`, `None` and `Null` can be names. Words
/// that say so count only with folded terms, so that the others give the cosine of any words.
pub(in crate::docs) fn is_placeholder(text: &str, terms: &Terms) -> bool {
    const MARKS: [&str; 12] =
        ["n/a", "n / a", "n.a", "n.a.", "n. a.", "#n/a", "n/d", "k.a.", "k. a.", "\\n", "?", "."];
    const WORDS: [&str; 8] = [
        "tbd",
        "unknown",
        "not available",
        "not applicable",
        "(blank)",
        "(none)",
        "(null)",
        "<na>",
    ];
    let text = text.trim();
    let is_dash = |c| matches!(c, '-' | '_' | '\u{2010}'..='\u{2015}' | '−' | '－');
    let is_among = |all: &[&str]| all.iter().any(|spelling| text.eq_ignore_ascii_case(spelling));
    text.len() <= 16
        && (text.chars().all(is_dash)
            || is_among(&MARKS)
            || (terms.are_folded() && (text == "NaN" || is_among(&WORDS))))
}
