//! What a model's own text was like, as far as its words and their probabilities tell.

use std::f32::consts::LOG2_10;
use std::f64::consts::{E, SQRT_2};

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::Result;
use crate::lm::ngrams::shard::NEVER;
use crate::lm::{END_ID, MAX_ORDER, Model, State, UNKNOWN_ID};
use crate::text::SPACE;
use crate::text::char_cache::CharCache;

/// A word of at least this log2 probability is always in the sample.
const COMMON: f32 = -13.0;
/// The text that a model makes up: so many phrases of so many tokens, each chosen among so many.
const PHRASES: usize = 64;
const PHRASE_TOKENS: usize = 24;
const CANDIDATES: usize = 32;

/// What a character is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Space = 1,
    Letter,
    /// It says as much as several letters, as in Chinese, Japanese and Korean.
    Syllable,
    Digit,
    Symbol,
}

impl Kind {
    #[inline]
    pub(crate) fn of(c: char) -> Self {
        static KINDS: CharCache = CharCache::new();
        let all = [Self::Space, Self::Letter, Self::Syllable, Self::Digit, Self::Symbol];
        all[usize::from(KINDS.get(c, |c| Self::find(c) as u8)) - 1]
    }

    fn find(c: char) -> Self {
        match (c.general_category_group(), u32::from(c)) {
            _ if c.is_whitespace() || c.general_category() == GeneralCategory::Format => {
                Self::Space
            }
            (GeneralCategoryGroup::Letter, 0x3000..=0x9fff | 0xac00..=0xd7af | 0x20000..) => {
                Self::Syllable
            }
            // These marks go with emoji.
            (_, 0x20d0..=0x20ff | 0xfe00..=0xfe0f) => Self::Symbol,
            (GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark, _) => Self::Letter,
            (GeneralCategoryGroup::Number, _) => Self::Digit,
            _ => Self::Symbol,
        }
    }

    #[inline]
    pub(crate) fn is_letter(self) -> bool {
        matches!(self, Self::Letter | Self::Syllable)
    }

    /// How many letters it is worth.
    #[inline]
    pub(crate) fn letters(self) -> usize {
        if self == Self::Syllable { 3 } else { usize::from(self == Self::Letter) }
    }
}

/// A word that stands for itself and perhaps for others like it.
pub(crate) struct SampledWord {
    pub(crate) id: u32,
    /// The probability of them all, without context.
    pub(crate) weight: f64,
    /// Without the token for a space.
    pub(crate) spelling: String,
}

/// What each model is charged, in log10, for a word that none of them knows. One that has counted
/// unknown words would otherwise win every text that has many, against one that has not.
pub(crate) fn strangers_charges<'a>(models: impl IntoIterator<Item = &'a OwnWords>) -> Vec<f64> {
    let mut charges = Vec::from_iter(models.into_iter().map(|own| own.unknown_penalty));
    if charges.iter().all(|&charge| charge < 0.0) {
        charges.fill(0.0);
    }
    charges
}

/// A few thousand of a model's words, which together are like all of them.
pub(crate) struct OwnWords {
    pub(crate) sample: Vec<SampledWord>,
    /// What must be added to the log10 probability of `<unk>` to make it no more probable than the
    /// rarest word. It is 0 unless the model has counted unknown words.
    pub(crate) unknown_penalty: f64,
}

impl OwnWords {
    pub(crate) fn of(model: &Model) -> Self {
        let (mut sample, mut rarest) = (Vec::new(), 0f32);
        for id in END_ID + 1..model.id_count() {
            let prob = model.unigram_prob(id);
            if prob > NEVER {
                rarest = rarest.min(prob);
                // One in 2^k of the words that are 2^k times too rare stands for them all.
                let halvings = (COMMON - prob * LOG2_10).max(0.0);
                if id.trailing_zeros() as f32 >= halvings {
                    let weight = libm::exp2((prob * LOG2_10 + halvings.ceil()).into());
                    sample.push(SampledWord { id, weight, spelling: String::new() });
                }
            }
        }
        let ids = Vec::from_iter(sample.iter().map(|word| word.id));
        let mut spell = |id: u32, word: &[u8]| {
            if let Ok(at) = ids.binary_search(&id) {
                sample[at].spelling = String::from_utf8_lossy(word).replace(SPACE, "");
            }
        };
        match model.binary().map(|binary| binary.stored_words().peekable()) {
            None => ids
                .iter()
                .for_each(|&id| spell(id, model.vocabulary().word(id).unwrap_or_default())),
            Some(mut words) => {
                if words.peek().is_none() {
                    guess_words(model, &mut spell);
                }
                words.for_each(|(id, word)| spell(id, word));
            }
        }
        let unknown = model.unigram_prob(UNKNOWN_ID);
        Self { sample, unknown_penalty: (f64::from(rarest) - f64::from(unknown)).min(0.0) }
    }

    /// Some text that the model makes up, and the bits a token that context gains on it.
    ///
    /// Each token is drawn from a few candidates, which works even where n-grams cannot be listed.
    pub(crate) fn made_up(&self, model: &Model) -> Result<(String, f64)> {
        let mut total = 0.0;
        let ends = Vec::from_iter(self.sample.iter().map(|word| {
            total += word.weight;
            total
        }));
        let has_words = !model.description().tokenizer.tokens.are_symbols();
        let (mut text, mut gain, mut state) = (String::new(), 0.0, State::default());
        let steps = if ends.is_empty() { 0 } else { PHRASES * PHRASE_TOKENS };
        for step in 0..steps {
            if step % PHRASE_TOKENS == 0 {
                state = model.start::<{ MAX_ORDER - 1 }>()?;
            }
            // Multiples of an irrational number are spread as evenly as random ones.
            let [offset, choice] = [E, SQRT_2].map(|by| (step as f64 * by).fract());
            let mut sum = 0.0;
            let words: [_; CANDIDATES] = std::array::from_fn(|index| {
                let point = total * (index as f64 + offset) / CANDIDATES as f64;
                &self.sample[ends.partition_point(|&end| end < point).min(ends.len() - 1)]
            });
            words.iter().for_each(|word| model.prefetch(&state, word.id));
            let candidates = words.map(|word| {
                let ratio = model.step(&state, word.id).0.log10_prob - model.unigram_prob(word.id);
                sum += libm::exp10f(ratio);
                (word, ratio, sum)
            });
            let chosen = candidates.iter().find(|each| each.2 > choice as f32 * sum);
            let Some(&(word, ratio, _)) = chosen else { continue };
            model.advance(&mut state, word.id);
            gain += f64::from(ratio * LOG2_10) / steps as f64;
            text += &word.spelling;
            if has_words || word.spelling.is_empty() {
                text.push(' ');
            }
        }
        Ok((text, gain))
    }
}

/// A binary that keeps only hashes can still be asked for letters and numbers. Any other word is
/// taken to be an ordinary one.
fn guess_words(model: &Model, spell: &mut impl FnMut(u32, &[u8])) {
    (0..model.id_count()).for_each(|id| spell(id, b"abcdefghi"));
    let numbers = (0..10_000).flat_map(|n| {
        [n.to_string(), format!("{}.{}", n / 10, n % 10), format!("{}.{:02}", n / 100, n % 100)]
    });
    for word in ('!'..='~').map(String::from).chain(numbers) {
        spell(model.word_id(&word), word.as_bytes());
    }
}
