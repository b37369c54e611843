//! Junk that a model finds probable, because it is easy to predict and not because it is good.
//!
//! Each test begins with a quick look that clears nearly all prose.

use foldhash::HashSet;

use crate::Result;
use crate::lm::query::score::ScoredText;
use crate::lm::tools::own_text::{Kind, OwnWords};
use crate::lm::{Model, Score};
use crate::names::named;

/// Digits that make up this share of a model's own text are content to it, as letters always are.
const OWN_DIGITS: f64 = 0.2;
const OWN_SYMBOLS: f64 = 0.4;
/// The share of a text that must be content: at most this, and half that of the model's own.
const CONTENT: f64 = 0.45;
/// The same where numbers are content, since they come with signs, points and commas.
const NUMERIC_CONTENT: f64 = 0.2;
/// A number is one cheap token however short it is, so a text must have so many letters for each
/// but the first few, or a quarter of what the model's own has.
const LETTERS_FOR_NUMBER: f64 = 16.0;
const FREE_NUMBERS: usize = 3;
/// Fewer numbers than this can be those of one short sentence.
const TELLING_NUMBERS: usize = 7;
/// Prose of n words has more than √n times this many different ones (Heaps' law). That is asked
/// of texts from so many words up, and so many different ones are enough for any length.
const VARIETY: f64 = 1.7;
const TELLING_WORDS: usize = 24;
const ENOUGH_WORDS: usize = 40;
/// It is asked by a model that makes up text with so many different words.
const OWN_WORDS: usize = 100;
/// The share of its content that a text must not have said before.
const FRESH: f64 = 0.3;
/// A larger share of fresh tokens settles that without a look at the text.
const FRESH_TOKENS: f64 = 0.4;
/// A text is unknown if more than this share of its words are, and at least so many.
const UNKNOWN: f64 = 0.85;
const UNKNOWN_WORDS: u64 = 4;
/// Tokens that are longer on average may hide repetition within them.
const TOKEN_BYTES: usize = 32;
/// About so many characters are remembered, to see whether they come again.
const MEMORY: usize = 1 << 15;
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;

/// Why a text is rejected whatever its score. It is given the first that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// It is mostly numbers, and the model's own text is not.
    Numbers,
    /// It is mostly punctuation and other symbols, and the model's own text is not.
    Symbols,
    /// Most of it repeats what came earlier in it, or it is a few words over and over.
    Repetition,
    /// Nearly all its tokens are unknown to a model that has counted such tokens as `<unk>`.
    Unknown,
}
named!(Flaw, "flaw", [
    Numbers: "numbers",
    Symbols: "symbols",
    Repetition: "repetition" | "repeated",
    Unknown: "unknown",
]);

impl Flaw {
    /// The flaws of these names, which have commas between them, or every one for `all`.
    pub fn named(names: &str) -> Result<Vec<Self>> {
        let mut flaws = Vec::new();
        for name in names.split(',').map(str::trim) {
            if name == "all" { flaws.extend(Self::ALL) } else { flaws.push(name.parse()?) }
        }
        Ok(flaws)
    }
}

/// What a model asks of a text.
pub(super) struct Standards {
    pub(super) allowed: Vec<Flaw>,
    has_digits: bool,
    has_symbols: bool,
    least_content: f64,
    letters_for_number: f64,
    is_varied: bool,
    has_words: bool,
    expects_unknown: bool,
    /// A rolling hash moves by so many bits a token, and a character. It thus covers two words or
    /// five letters as tokens, and 16 characters, or more of an alphabet as small as DNA's.
    token_shift: u32,
    char_shift: u32,
}

impl Standards {
    pub(super) fn of(model: &Model, own: &OwnWords) -> Result<Self> {
        let (mut all, mut digits, mut symbols, mut bytes) = (0.0, 0.0, 0.0, [0.0; 256]);
        for word in &own.sample {
            for c in word.spelling.chars() {
                all += word.weight;
                bytes[usize::from(c as u8)] += word.weight;
                digits += if Kind::of(c) == Kind::Digit { word.weight } else { 0.0 };
                symbols += if Kind::of(c) == Kind::Symbol { word.weight } else { 0.0 };
            }
        }
        let (has_digits, has_symbols) = (digits > OWN_DIGITS * all, symbols > OWN_SYMBOLS * all);
        let other = if has_symbols { digits } else { digits + symbols };
        let prose_content = CONTENT.min((1.0 - other / all) / 2.0);
        let has_words = !model.description().tokenizer.tokens.are_symbols();
        let mut standards = Self {
            letters_for_number: 0.0,
            is_varied: false,
            has_words,
            allowed: Vec::new(),
            expects_unknown: own.unknown_penalty < 0.0,
            has_digits,
            has_symbols,
            least_content: if has_digits { NUMERIC_CONTENT } else { prose_content },
            token_shift: if has_words { 32 } else { 13 },
            char_shift: match bytes.iter().filter(|&&weight| weight > all / 100.0).count() {
                1..=3 => 1,
                4..=8 => 2,
                _ => 4,
            },
        };
        let text = own.made_up(model)?.0;
        standards.is_varied = standards.different_words(&text, OWN_WORDS)[0] == OWN_WORDS;
        if !has_digits {
            let Makeup { content, numbers, .. } = standards.makeup(&text);
            let own = content as f64 / numbers.max(1) as f64;
            standards.letters_for_number = LETTERS_FOR_NUMBER.min(own / 4.0);
        }
        Ok(standards)
    }

    /// `seen` is scratch space.
    pub(super) fn flaw(
        &self,
        scored: &ScoredText,
        score: Score,
        seen: &mut Vec<u32>,
    ) -> Option<Flaw> {
        let (text, ids) = (scored.text(), scored.ids());
        let minds = |flaw: &Flaw| !self.allowed.contains(flaw);
        let [letters, digits, chars] = rough_counts(text.as_bytes());
        let is_prose = 2 * letters > chars && !self.are_too_many(digits, letters);
        let filler = if is_prose { None } else { self.filler(text) };
        // Numbers that are allowed have too few letters to be judged by those.
        if filler.is_some() {
            return filler.filter(minds);
        }
        // Each sentence has a `<s>`, which is not among the tokens, and a `</s>`, which is.
        let words = (2 * score.tokens).saturating_sub(ids.len() as u64);
        let repeats_stretches = |seen: &mut Vec<u32>| {
            let fresh = (FRESH_TOKENS * ids.len() as f64) as usize + 1;
            (text.len() > TOKEN_BYTES * words as usize
                || !has_different(ids, self.token_shift, fresh, seen))
                && self.repeats_itself(text, chars, seen)
        };
        let is_repetitive = minds(&Flaw::Repetition)
            && (repeats_stretches(seen) || self.has_few_words(text, ids, seen));
        let is_unknown = self.expects_unknown
            && score.oov >= UNKNOWN_WORDS
            && score.oov as f64 > UNKNOWN * words as f64;
        let unknown = is_unknown.then_some(Flaw::Unknown).filter(minds);
        is_repetitive.then_some(Flaw::Repetition).or(unknown)
    }

    #[inline]
    fn is_content(&self, kind: Kind) -> bool {
        match kind {
            Kind::Space => false,
            Kind::Letter | Kind::Syllable => true,
            Kind::Digit => self.has_digits,
            Kind::Symbol => self.has_symbols,
        }
    }

    fn makeup(&self, text: &str) -> Makeup {
        let (mut makeup, mut is_in_number) = (Makeup::default(), false);
        for c in text.chars() {
            let kind = Kind::of(c);
            match kind {
                _ if self.is_content(kind) => makeup.content += kind.letters().max(1),
                Kind::Digit => makeup.digits += 1,
                Kind::Symbol => makeup.symbols += 1,
                _ => {}
            }
            makeup.numbers += usize::from(kind == Kind::Digit && !is_in_number);
            is_in_number = kind == Kind::Digit || (is_in_number && matches!(c, '.' | ',' | ':'));
        }
        makeup
    }

    fn are_too_many(&self, numbers: usize, letters: usize) -> bool {
        numbers >= TELLING_NUMBERS
            && self.letters_for_number * (numbers - FREE_NUMBERS) as f64 > letters as f64
    }

    /// What a text is mostly made of, if that is not content.
    fn filler(&self, text: &str) -> Option<Flaw> {
        let Makeup { content, digits, symbols, numbers } = self.makeup(text);
        // A short sentence with a few numbers in it gets the benefit of the doubt.
        let all = (content + digits + symbols) as f64;
        let doubt = if content > 0 { 2.0 * self.least_content * all.sqrt() } else { 0.0 };
        let flaw = if 3 * digits >= symbols { Flaw::Numbers } else { Flaw::Symbols };
        (content as f64 + doubt < self.least_content * all)
            .then_some(flaw)
            .or(self.are_too_many(numbers, content).then_some(Flaw::Numbers))
    }

    /// Whether it is a few words over and over, in whatever order.
    fn has_few_words(&self, text: &str, ids: &[u32], seen: &mut Vec<u32>) -> bool {
        let least = |words: usize| ((VARIETY * (words as f64).sqrt()) as usize).min(ENOUGH_WORDS);
        // Some of the different tokens are `<s>` and punctuation.
        if !self.is_varied
            || ids.len() < TELLING_WORDS
            || (self.has_words && has_different(ids, u64::BITS, least(ids.len()) + 2, seen))
        {
            return false;
        }
        let [different, words] = self.different_words(text, least(text.len() / 2));
        words >= TELLING_WORDS && different < least(words)
    }

    /// How many different words it has, up to `enough`, and among how many.
    fn different_words(&self, text: &str, enough: usize) -> [usize; 2] {
        let (mut different, mut words) = (HashSet::default(), 0);
        for word in text.split(|c| !self.is_content(Kind::of(c))).filter(|word| !word.is_empty()) {
            words += 1;
            if different.insert(word) && different.len() >= enough {
                break;
            }
        }
        [different.len(), words]
    }

    /// Whether too much of its content, of at most `chars`, lies in stretches that came before.
    fn repeats_itself(&self, text: &str, chars: usize, seen: &mut Vec<u32>) -> bool {
        let slots = (2 * chars).next_power_of_two().clamp(2, MEMORY);
        seen.clear();
        seen.resize(slots, 0);
        let stretch = (64 / self.char_shift) as usize;
        let surely_enough = (FRESH * chars as f64) as usize + stretch;
        let (mut hash, mut read, mut repeated, mut last_repeat) = (0u64, 0, 0, 0);
        for c in text.chars().filter(|&c| self.is_content(Kind::of(c))) {
            let mixed = u64::from(c.to_ascii_lowercase()).wrapping_mul(MIX);
            hash = (hash << self.char_shift).wrapping_add(mixed ^ mixed >> 32);
            let key = (hash ^ hash >> 32).wrapping_mul(MIX);
            let (slot, tag) = ((key >> 48) as usize & (slots - 1), (key >> 16) as u32 | 1);
            read += 1;
            if std::mem::replace(&mut seen[slot], tag) == tag {
                repeated += stretch.min(read - last_repeat);
                last_repeat = read;
            } else if read - repeated > surely_enough {
                return false;
            }
        }
        ((read - repeated) as f64) < FRESH * read as f64
    }
}

/// How many characters of each kind a text has, and how many numbers its digits make.
#[derive(Default)]
struct Makeup {
    content: usize,
    digits: usize,
    symbols: usize,
    numbers: usize,
}

/// Whether a hash that moves by `shift` bits a token surely takes so many values, from 1 up.
#[inline]
fn has_different(ids: &[u32], shift: u32, mut lacking: usize, seen: &mut Vec<u32>) -> bool {
    let bits = (16 * lacking).next_power_of_two().max(64);
    seen.clear();
    seen.resize(bits / 32, 0);
    let mut hash = 0u64;
    ids.iter().any(|&id| {
        hash = hash.unbounded_shl(shift).wrapping_add(id.into());
        let bit = (hash.wrapping_mul(MIX) >> (64 - bits.trailing_zeros())) as usize;
        let (word, mask) = (&mut seen[bit / 32], 1 << (bit % 32));
        lacking -= usize::from(*word & mask == 0);
        *word |= mask;
        lacking == 0
    })
}

/// How many characters are letters and digits by their first byte alone, and how many are not
/// white space.
fn rough_counts(text: &[u8]) -> [usize; 3] {
    // Sums that fit in a byte are vectorised.
    text.chunks(240).fold([0; 3], |[letters, digits, chars], chunk| {
        let (mut more_letters, mut more_digits, mut more_chars) = (0u8, 0u8, 0u8);
        for &byte in chunk {
            let within = |first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
            let is_ascii = (byte | 0x20).wrapping_sub(b'a') < 26;
            let is_letter = is_ascii | within(0xc4, 0xd8) | within(0xe4, 0xed);
            more_letters = more_letters.wrapping_add(is_letter.into());
            more_digits = more_digits.wrapping_add(within(b'0', b'9').into());
            more_chars = more_chars.wrapping_add(((byte > b' ') & !within(0x80, 0xbf)).into());
        }
        let more = [more_letters, more_digits, more_chars].map(usize::from);
        [letters + more[0], digits + more[1], chars + more[2]]
    })
}
