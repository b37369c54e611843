//! Decides what each mark of ASCII punctuation in a [folded](super::folding) text does: it parts
//! two words, joins them, or is a sign that counts as a word.
//!
//! One vectorised pass settles nearly every byte, and leaves the rest to be looked at one by one.

use super::characters::is_ascii_letter;
use super::folding::Folder;
use super::{Analyzer, Terms};

const UNSETTLED: u8 = 1;
/// Lets a rule look three bytes to either side.
const MARGIN: &str = "   ";

#[derive(Default)]
pub(super) struct Punctuation {
    folder: Folder,
    text: String,
    /// A byte for each of the text's: itself, a space, or [`UNSETTLED`].
    mapped: Vec<u8>,
}

impl Punctuation {
    /// Appends a text with spaces between its words.
    pub(super) fn push(&mut self, analyzer: &Analyzer, text: &str, out: &mut Vec<u8>) {
        self.text.clear();
        self.text.push_str(MARGIN);
        self.folder.push(analyzer, text, &mut self.text);
        self.text.push_str(MARGIN);
        match analyzer.terms {
            Terms::Folded => self.map(analyzer, |[_, before, byte, after, second, third]| {
                let is_initial = (after == b' ') & ((third == b'.') | !second.is_ascii());
                let may_join = (byte == b'.') & is_letter(before) & (is_letter(after) | is_initial);
                let may_end = (byte == b'+') | (byte == b'#');
                may_join | (is_inner(before) & (may_end | (is_apostrophe(byte) & is_letter(after))))
            }),
            Terms::Names => self.map(analyzer, |[earlier, before, byte, after, second, _]| {
                let is_lone = |letter, other| is_letter(letter) & !is_inner(other);
                is_punctuation(byte) | (is_lone(before, earlier) & is_lone(after, second))
            }),
            _ => self.map(analyzer, |bytes| is_punctuation(bytes[2])),
        }
        let (text, mapped, mut copied) = (&self.text, &self.mapped, MARGIN.len());
        for at in memchr::memchr_iter(UNSETTLED, mapped) {
            if at < copied {
                continue;
            }
            out.extend_from_slice(&mapped[copied..at]);
            let mark =
                Mark { before: &text[..at], byte: text.as_bytes()[at], after: &text[at + 1..] };
            copied = at + 1;
            if analyzer.terms != Terms::Folded && mark.is_sign() {
                let run = mark.after.bytes().take_while(|&byte| byte == mark.byte).count();
                copied += run;
                out.push(b' ');
                out.extend_from_slice(&text.as_bytes()[at..copied]);
                out.push(b' ');
            } else if mark.joins(&analyzer.terms) {
                copied += usize::from(mark.after.starts_with(' '));
            } else if analyzer.terms != Terms::Folded || mark.byte == b'.' || mark.opens_initials()
            {
                out.push(b' ');
            } else if is_apostrophe(mark.byte) {
                copied = self.push_parts(at, analyzer.ngrams.1 == 1, out);
            } else {
                mark.push_sharp(analyzer.ngrams.1 == 1, out);
            }
        }
        out.extend_from_slice(&mapped[copied.min(mapped.len())..]);
    }

    /// Rewrites the word whose first apostrophe is `at`, and gives its end. It becomes its parts
    /// of more than a letter, so that `firm` finds `firm's`. If there `is_room` for a further term
    /// it is also there whole, so that `obrien` finds `O'Brien`.
    fn push_parts(&self, at: usize, is_room: bool, out: &mut Vec<u8>) -> usize {
        let is_within = |&(&mapped, &byte): &(&u8, &u8)| {
            mapped != b' ' && (mapped != UNSETTLED || is_apostrophe(byte))
        };
        let rest = self.mapped[at..].iter().zip(&self.text.as_bytes()[at..]).take_while(is_within);
        let (mut word, end) = (out.split_off(last_word(out)), at + rest.count());
        word.extend(&self.mapped[at..end]);
        let (start, parts) = (out.len(), word.split(|&byte| byte == UNSETTLED));
        // `can't` is not about `can`.
        if !word.ends_with(&[b'n', UNSETTLED, b't']) {
            let is_long = |part: &&[u8]| String::from_utf8_lossy(part).chars().nth(1).is_some();
            parts.clone().filter(is_long).for_each(|part| out.extend(part.iter().chain(b" ")));
        }
        if is_room || out.len() == start {
            out.extend(parts.flatten());
        }
        end
    }

    /// `is_unsettled` gets a byte that is no part of a word, with two before it and three after.
    #[inline(always)]
    fn map(&mut self, analyzer: &Analyzer, is_unsettled: impl Fn([u8; 6]) -> bool) {
        let shift = if analyzer.lowercase { b'a' - b'A' } else { 0 };
        let length = self.text.len() - 2 * MARGIN.len();
        let near = [1, 2, 3, 4, 5, 6].map(|start| &self.text.as_bytes()[start..start + length]);
        self.mapped.clear();
        self.mapped.resize(MARGIN.len() + length, b' ');
        for (at, mapped) in (0..length).zip(&mut self.mapped[MARGIN.len()..]) {
            let [earlier, before, byte] = [near[0][at], near[1][at], near[2][at]];
            let [after, second, third] = [near[3][at], near[4][at], near[5][at]];
            let joins_digits = (byte == b'.') | (byte == b',') | (byte == b'\'');
            let is_kept = is_inner(byte)
                | (joins_digits & before.is_ascii_digit() & after.is_ascii_digit())
                | ((byte == b'_') & is_inner(before) & is_inner(after));
            let cased = byte | if byte.wrapping_sub(b'A') < 26 { shift } else { 0 };
            let is_unsettled = is_unsettled([earlier, before, byte, after, second, third]);
            let other = if is_unsettled { UNSETTLED } else { b' ' };
            *mapped = if is_kept { cased } else { other };
        }
    }
}

/// A byte between words, with the text on its two sides.
struct Mark<'a> {
    before: &'a str,
    byte: u8,
    after: &'a str,
}

impl Mark<'_> {
    fn previous(&self) -> u8 {
        self.before.as_bytes()[self.before.len() - 1]
    }

    fn next(&self) -> u8 {
        self.after.as_bytes()[0]
    }

    /// Whether the text would say something else without it.
    #[inline]
    fn is_sign(&self) -> bool {
        let (previous, next) = (self.previous(), self.next());
        match self.byte {
            b'$' | b'%' | b'+' | b'<' | b'=' | b'>' | b'^' | b'|' | b'~' => true,
            b'#' | b'@' | b'*' | b'&' => true,
            b'/' => !(is_letter(previous) && is_letter(next)) || self.is_between_variables(),
            b'-' => self.is_minus(),
            b'!' => next == b'=',
            b'.' => next.is_ascii_digit() && !is_inner(previous) && previous != b'.',
            // Feet and inches.
            b'\'' | b'"' => previous.is_ascii_digit() && !is_letter(next),
            b'(' if self.opens_debit() => true,
            // Smiles and frowns.
            b'(' | b')' => self.before.trim_end_matches('-').ends_with([':', ';']),
            _ => false,
        }
    }

    /// As in `-500`, `ls -l`, `x - y` and the grade `A-`, but not as a hyphen or a dash.
    fn is_minus(&self) -> bool {
        let (previous, next) = (self.previous(), self.next());
        let is_amount =
            |c: char| c.is_numeric() || c == '$' || !(c.is_ascii() || c.is_alphabetic());
        let amount_follows = || self.after.chars().find(|&c| c != ' ').is_some_and(is_amount);
        match (is_inner(previous), is_inner(next)) {
            _ if next == b'-' => previous == b' ' && is_letter(self.after.as_bytes()[1]),
            _ if previous == b'-' => false,
            (false, true) => true,
            (false, false) => next == b'.' || amount_follows() || self.is_between_variables(),
            (true, false) => previous.is_ascii_digit() || letters(self.before.chars().rev()) < 3,
            (true, true) => self.is_between_variables(),
        }
    }

    /// As in `balance (500)`, but not in a year or a telephone number.
    fn opens_debit(&self) -> bool {
        let is_amount = |byte: &u8| byte.is_ascii_digit() || matches!(byte, b'.' | b',');
        let length = self.after.bytes().take_while(is_amount).count();
        let rest = self.after[length..].strip_prefix(')').filter(|_| length > 0 && length != 4);
        rest.is_some_and(|rest| !rest.bytes().take(2).any(|byte| byte.is_ascii_digit()))
    }

    /// As the apostrophe does in `l'O.N.U.`
    fn opens_initials(&self) -> bool {
        let mut after = self.after.chars().skip(1);
        after.next() == Some('.')
            && after.next().is_some_and(char::is_alphabetic)
            && after.next() == Some('.')
    }

    fn is_between_variables(&self) -> bool {
        let before = self.before.strip_suffix(' ').unwrap_or(self.before);
        let after = self.after.strip_prefix(' ').unwrap_or(self.after);
        letters(before.chars().rev()) == 1 && letters(after.chars()) == 1
    }

    /// Whether it is dropped, with any space after it, so that its two sides are one word.
    fn joins(&self, terms: &Terms) -> bool {
        let is_name = *terms == Terms::Names;
        let is_within = is_inner(self.previous()) && is_inner(self.next());
        match self.byte {
            _ if *terms == Terms::Wording => false,
            b'.' | b' ' => self.is_between_initials(is_name),
            b'-' => is_name && is_within && self.is_in_code(),
            byte => is_name && is_within && is_apostrophe(byte),
        }
    }

    /// As in `A.G.`, `Ph.D.` and `J. R.`; in a name, with or without the points.
    fn is_between_initials(&self, is_name: bool) -> bool {
        let after = self.after.strip_prefix(' ').unwrap_or(self.after);
        let lengths = (letters(self.before.chars().rev()), letters(after.chars()));
        let has_point = after.chars().nth(1) == Some('.');
        match self.byte == b'.' && self.next() != b' ' {
            // Before a last letter that is a word, as in `do it.I went`, a sentence has ended.
            true if lengths == (2, 1) => {
                has_point || after.chars().skip(1).take(3).all(|c| !c.is_alphabetic())
            }
            true if has_point && self.before.chars().nth_back(1) == Some('\'') => true,
            true => matches!(lengths, (1, 1) | (1, 2)),
            false => lengths == (1, 1) && (is_name || has_point),
        }
    }

    /// As in the model number `KX-TG9333`, which others write without its hyphen.
    fn is_in_code(&self) -> bool {
        let is_part = |byte: &u8| is_inner(*byte);
        let near = self.before.bytes().rev().take_while(is_part).take(8);
        let mut near = near.chain(self.after.bytes().take_while(is_part).take(8));
        let parts_numbers = self.previous().is_ascii_digit() && self.next().is_ascii_digit();
        !parts_numbers && near.any(|byte| byte.is_ascii_digit())
    }

    /// Ends the last word. If there `is_room`, adds it again with this sign, as `c++` or `c#`.
    fn push_sharp(&self, is_room: bool, out: &mut Vec<u8>) {
        let word = last_word(out)..out.len();
        let (signs, after) = (1 + usize::from(self.next() == self.byte), self.after.as_bytes());
        out.push(b' ');
        if is_room && is_letter(out[word.start]) && !is_letter(after[signs - 1]) {
            out.extend_from_within(word);
            out.extend(std::iter::repeat_n(self.byte, signs).chain([b' ']));
        }
    }
}

/// Where the last word of a spaced text starts.
fn last_word(spaced: &[u8]) -> usize {
    spaced.iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1)
}

/// How many letters these characters start with, up to 3, which is also the answer where they run
/// on into a number or across an apostrophe.
fn letters(characters: impl Iterator<Item = char>) -> usize {
    for (count, c) in characters.take(3).enumerate() {
        if !c.is_alphabetic() {
            return if count > 0 && (c.is_numeric() || c == '\'') { 3 } else { count };
        }
    }
    3
}

#[inline(always)]
fn is_letter(byte: u8) -> bool {
    is_ascii_letter(byte) | !byte.is_ascii()
}

/// Whether it is within a word, wherever it stands.
#[inline(always)]
fn is_inner(byte: u8) -> bool {
    is_letter(byte) | byte.is_ascii_digit()
}

/// Of the bytes that are in no word.
#[inline(always)]
fn is_punctuation(byte: u8) -> bool {
    byte > b' '
}

#[inline(always)]
fn is_apostrophe(byte: u8) -> bool {
    (byte == b'\'') | (byte == b'`')
}
